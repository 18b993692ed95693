//! A plugin's folder, as its `plugin.toml` describes it.

use crate::text;
use anyhow::{anyhow, ensure};
use glassbox_plugins::{Kind, is_name};
use serde::Deserialize;
use std::path::{Path, PathBuf};

pub(crate) const FILE: &str = "plugin.toml";
/// Cargo cannot tell a package of such a name from the one that it depends on.
const TAKEN_NAMES: [&str; 4] = ["glassbox-sdk", "wit-bindgen", "core", "std"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Rust,
    Js,
    Python,
}

impl Language {
    pub const ALL: [Language; 3] = [Language::Rust, Language::Js, Language::Python];

    pub fn name(self) -> &'static str {
        match self {
            Language::Rust => "rust",
            Language::Js => "js",
            Language::Python => "python",
        }
    }

    /// The file that the author edits.
    pub fn source(self) -> &'static str {
        match self {
            Language::Rust => "src/lib.rs",
            Language::Js => "plugin.js",
            Language::Python => "app.py",
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Project {
    #[serde(skip)]
    pub(crate) dir: PathBuf,
    pub(crate) name: String,
    pub(crate) kind: Kind,
    #[serde(rename = "lang")]
    pub(crate) language: Language,
}

impl Project {
    /// The project that `dir` is, or lies in.
    pub fn find(dir: &Path) -> anyhow::Result<Project> {
        let dir = dir.ancestors().find(|dir| dir.join(FILE).is_file()).ok_or_else(|| {
            anyhow!(
                "there is no {FILE} in {} or above it\n  go to the plugin's folder, or make one with `glassbox plugin new`",
                dir.display()
            )
        })?;
        let path = dir.join(FILE);
        let project: Project = toml::from_str(&text::read(&path)?)
            .map_err(|error: toml::de::Error| anyhow!("{} is wrong: {}", path.display(), error.to_string().trim()))?;
        check_name(&project.name)?;
        Ok(Project { dir: dir.to_owned(), ..project })
    }

    pub fn component(&self) -> PathBuf {
        self.dir.join(format!("{}.wasm", self.name))
    }

    /// Whether the main source was saved after the last build.
    pub fn is_stale(&self) -> bool {
        let modified = |path: PathBuf| path.metadata().and_then(|file| file.modified()).ok();
        modified(self.component()).is_some_and(|built| modified(self.dir.join(self.language.source())) > Some(built))
    }
}

/// Stricter than the host, as the name is also that of a folder, a crate and an npm package.
pub(crate) fn check_name(name: &str) -> anyhow::Result<()> {
    ensure!(
        is_name(name) && name.starts_with(|c: char| c.is_ascii_alphabetic()) && !name.contains('.'),
        "{name:?} cannot name a plugin\n  use up to 64 letters, digits, `-` and `_`, and start with a letter"
    );
    ensure!(
        !TAKEN_NAMES.contains(&name.replace('_', "-").as_str()),
        "{name:?} cannot name a plugin, as it names a library that plugins use\n  choose another"
    );
    Ok(())
}
