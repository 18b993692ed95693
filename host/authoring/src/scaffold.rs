//! Writes a new project from `sdk/templates`, and the copy of the WIT and the SDK that it builds with.

use crate::project::{self, Language, Project, check_name};
use crate::text;
use anyhow::ensure;
use glassbox_plugins::Kind;
use std::fs;
use std::path::Path;

/// Paths in this repository, with their contents.
const CARRIED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/carried.rs"));
const NAME_PLACEHOLDER: &str = "my-plugin";
const DESCRIPTION_PLACEHOLDER: &str = "MY_DESCRIPTION";

impl Project {
    /// Makes the folder `name` in `parent`, or fills it if it is empty.
    pub fn create(parent: &Path, name: &str, kind: Kind, language: Language) -> anyhow::Result<Project> {
        check_name(name)?;
        let dir = parent.join(name);
        let is_free = dir.symlink_metadata().is_err() || fs::read_dir(&dir).is_ok_and(|mut all| all.next().is_none());
        ensure!(
            is_free,
            "{} exists already; nothing was written\n  choose another name, or move it away",
            dir.display()
        );

        for (file, template) in under(&format!("sdk/templates/{}/", language.name())) {
            let stem = file.split_once('.').map_or(file, |(stem, _)| stem);
            let path = match Kind::ALL.into_iter().find(|kind| kind.name() == stem) {
                Some(served) if served == kind => language.source(),
                Some(_) => continue,
                // Under its real name it would apply to the templates.
                None if file == "gitignore" => ".gitignore",
                None => file,
            };
            let contents = template.replace(DESCRIPTION_PLACEHOLDER, description(kind)).replace(NAME_PLACEHOLDER, name);
            text::write(&dir.join(path), contents)?;
        }
        for (file, contents) in under(&format!("sdk/templates/fixtures/{}/", kind.name())) {
            text::write(&dir.join("fixtures").join(kind.name()).join(file), contents)?;
        }
        let settings = format!("name = \"{name}\"\nkind = \"{}\"\nlang = \"{}\"\n", kind.name(), language.name());
        text::write(&dir.join(project::FILE), settings)?;
        let project = Project { dir, name: name.to_owned(), kind, language };
        project.restore_vendored()?;
        Ok(project)
    }

    /// Writes what is missing from `vendor/`, which is laid out as this repository is.
    pub(crate) fn restore_vendored(&self) -> anyhow::Result<()> {
        let vocabulary = matches!(self.language, Language::Rust).then(|| "sdk/evidence/".to_owned());
        for folder in ["wit/".to_owned(), format!("sdk/{}/", self.language.name())].into_iter().chain(vocabulary) {
            for (file, contents) in under(&folder) {
                let path = self.dir.join("vendor").join(&folder).join(file);
                if !path.exists() {
                    text::write(&path, contents)?;
                }
            }
        }
        Ok(())
    }
}

fn under(folder: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    CARRIED.iter().filter_map(move |&(path, contents)| Some((path.strip_prefix(folder)?, contents)))
}

/// What the kind's sample does, in every language.
fn description(kind: Kind) -> &'static str {
    match kind {
        Kind::TestAdapter => "Reads the results that `make check` prints",
        Kind::ReportReader => "Reads DejaGnu's .sum files",
        Kind::LogParser => "Reads logs of the form TIME|LEVEL|REQUEST|MESSAGE",
        Kind::TelemetryFilter => "Drops health checks, and the stack frames of libraries",
        Kind::KbRetriever => "Finds the entries that share words with the query",
        Kind::Embedder => "Embeds a text as the counts of its hashed words",
    }
}
