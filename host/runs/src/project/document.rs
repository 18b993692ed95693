//! The text of a project file, and errors that name a line of it.

use crate::{Error, Result};
use glassbox_model::{cut, saved_text};
use glassbox_sources::Reach;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const MAX_BYTES: u64 = 1 << 20;
const LONGEST_PROBLEM: usize = 700;

pub struct Document {
    path: PathBuf,
    text: String,
}

impl Document {
    pub fn read(path: &Path, reach: &Reach) -> Result<Document> {
        let unreadable = |reason: String| Error::Invalid(format!("cannot read {}: {reason}", path.display()));
        let located = reach.locate(path).map_err(|error| unreadable(error.to_string()))?;
        let file = fs::metadata(&*located).map_err(|error| unreadable(error.to_string()))?;
        if !file.is_file() || file.len() > MAX_BYTES {
            return Err(unreadable(format!("it must be a regular file of at most {} MiB", MAX_BYTES >> 20)));
        }
        let bytes = fs::read(&*located).map_err(|error| unreadable(error.to_string()))?;
        Ok(Document { path: path.to_owned(), text: saved_text(&bytes) })
    }

    pub fn parse(&self) -> Result<DeTable<'_>> {
        let invalid = |error: toml::de::Error| {
            self.error(
                error.span().map_or(0, |span| span.start),
                format!("this is not valid TOML: {}", error.message()),
            )
        };
        DeTable::parse(&self.text).map(Spanned::into_inner).map_err(invalid)
    }

    pub fn error(&self, offset: usize, problem: impl Display) -> Error {
        let line = self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
        let problem: String = problem.to_string().chars().filter(|&c| c == '\n' || !c.is_control()).collect();
        Error::Invalid(format!("{}:{line}: {}", self.path.display(), cut(&problem, LONGEST_PROBLEM)))
    }

    /// Names the line of the longest start of `key` that the file has.
    pub fn error_at_key<'k>(&self, key: impl Iterator<Item = &'k str>, problem: impl Display) -> Error {
        let root = DeValue::Table(self.parse().unwrap_or_default());
        let (mut value, mut offset) = (&root, 0);
        for part in key {
            let loosely =
                || value.as_table()?.iter().find(|(key, _)| plain_key(key.get_ref()) == part).map(|(_, inner)| inner);
            let by_index = || value.get(part.parse::<usize>().ok()?);
            let Some(inner) = value.get(part).or_else(loosely).or_else(by_index) else { break };
            (value, offset) = (inner.get_ref(), inner.span().start);
        }
        self.error(offset, problem)
    }
}

pub fn plain_key(key: &str) -> String {
    key.to_ascii_lowercase().replace('-', "_")
}
