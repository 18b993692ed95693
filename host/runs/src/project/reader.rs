//! Reads the tables of a project file. Its own keys match in any letter case, with `-` or `_`.

use super::document::{Document, plain_key};
use super::location::Location;
use crate::{Budget, Error, Levels, Result, RunRequest};
use glassbox_plugins::{Wish, parse_sha256};
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde_json::{Map, Value};
use std::fmt::Display;
use std::path::PathBuf;
use std::time::Duration;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub fn read(document: &Document, location: &Location) -> Result<(RunRequest, Vec<Wish>)> {
    let (mut defaults, mut wishes) = (RunRequest::default(), Vec::new());
    for field in (File { document, location }).fields(&document.parse()?) {
        match field.name().as_str() {
            "run" => defaults = run(&field)?,
            "plugins" => wishes = field.table()?.iter().map(wish).collect::<Result<_>>()?,
            _ => return Err(field.unknown("[run], [plugins.NAME]")),
        }
    }
    Ok((defaults, wishes))
}

fn run(table: &Field<'_>) -> Result<RunRequest> {
    let mut run = RunRequest::default();
    for field in table.table()? {
        match field.name().as_str() {
            "containers" => run.containers = field.texts()?,
            "pods" => run.pods = field.texts()?,
            "log_files" => run.log_files = field.texts()?.iter().map(|path| field.path(path)).collect::<Result<_>>()?,
            "source_maps" => run.source_maps = Some(field.path(&field.text()?)?),
            "timeout_ms" => run.timeout = Some(Duration::from_millis(field.count()?.into())),
            "examine" => run.second_pass.is_wanted = Some(field.get("true or false")?),
            "examine_ms" => run.second_pass.allowance = Some(Duration::from_millis(field.count()?.into())),
            "budget" => run.summary.budget = Some(Budget::new(field.count()?.into()).map_err(|e| field.error(e))?),
            "levels" => {
                run.summary.levels = Some(Levels::parse(&field.texts()?.join(",")).map_err(|e| field.error(e))?)
            }
            _ => {
                return Err(field.unknown(
                    "containers, pods, log_files, source_maps, timeout_ms, examine, examine_ms, budget, levels",
                ));
            }
        }
    }
    Ok(run)
}

fn wish(table: &Field<'_>) -> Result<Wish> {
    let mut wish = Wish { name: table.key.to_owned(), ..Wish::default() };
    if !glassbox_plugins::is_name(&wish.name) {
        return Err(table.error("a plugin's name holds only letters, digits, `-`, `_` and `.`; give a path as `file`"));
    }
    for field in table.table()? {
        match field.name().as_str() {
            "enabled" => wish.is_left_out = !field.get::<bool>("true or false")?,
            "file" => wish.file = Some(field.path(&field.text()?)?),
            "source" => wish.source = Some(source(&field)?),
            "order" => wish.order = Some(field.get("a number")?),
            "settings" => wish.settings = field.get::<Map<String, Value>>("a table")?,
            "sha256" => {
                let malformed = || field.error("give the 64 hex digits that `glassbox plugin inspect` prints");
                wish.sha256 = Some(parse_sha256(&field.text()?).ok_or_else(malformed)?);
            }
            "grant" | "grants" => {
                return Err(field.error("a project cannot grant anything; each user runs `glassbox plugin grant`"));
            }
            _ => return Err(field.unknown("enabled, file, source, sha256, order, settings")),
        }
    }
    Ok(wish)
}

/// It is quoted in a command that the user may paste, where it must not pass for a flag.
fn source(field: &Field<'_>) -> Result<String> {
    let source = field.text()?;
    let is_remote = ["https://", "oci://"].iter().any(|scheme| source.starts_with(scheme));
    if !is_remote || !source.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(field.error("give an https:// URL or an oci:// reference"));
    }
    Ok(source)
}

#[derive(Clone, Copy)]
struct File<'a> {
    document: &'a Document,
    location: &'a Location,
}

impl<'a> File<'a> {
    /// In the order in which they are written.
    fn fields(self, table: &'a DeTable<'a>) -> Vec<Field<'a>> {
        let fields =
            table.iter().map(|(key, value)| Field { file: self, key: key.get_ref(), offset: key.span().start, value });
        let mut fields: Vec<_> = fields.collect();
        fields.sort_by_key(|field| field.offset);
        fields
    }
}

struct Field<'a> {
    file: File<'a>,
    key: &'a str,
    offset: usize,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Field<'a> {
    fn name(&self) -> String {
        plain_key(self.key)
    }

    fn error(&self, problem: impl Display) -> Error {
        self.file.document.error(self.offset, format!("`{}`: {problem}", self.key))
    }

    fn unknown(&self, known: &str) -> Error {
        self.error(format!("no such key here; use one of: {known}"))
    }

    fn get<T: Deserialize<'a>>(&self, expected: &str) -> Result<T> {
        T::deserialize(self.value.clone().into_deserializer()).map_err(|_| self.error(format!("give {expected}")))
    }

    fn table(&self) -> Result<Vec<Field<'a>>> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.error("this must be a table"))?;
        Ok(self.file.fields(table))
    }

    fn count(&self) -> Result<u32> {
        self.get("a whole number, without quotes")
    }

    fn text(&self) -> Result<String> {
        self.get("a text in quotes")
    }

    /// One text stands for a list of one.
    fn texts(&self) -> Result<Vec<String>> {
        self.text().map(|text| vec![text]).or_else(|_| self.get("a list of texts in quotes"))
    }

    fn path(&self, path: &str) -> Result<PathBuf> {
        let refused =
            |reason| self.error(format!("{path:?} {reason}; only a flag or an argument can name such a path"));
        self.file.location.resolve(path).map_err(refused)
    }
}
