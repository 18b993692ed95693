use crate::{Budget, Levels, Settings, Upload};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// What is left unset comes from the [`Settings`].
#[derive(Clone, Debug, Default)]
pub struct RunRequest {
    /// Run by the system shell.
    pub command: String,
    pub cwd: Option<PathBuf>,
    pub env: Vec<(String, String)>,
    /// Whether the command reads this process's standard input, and not an empty one. A confined command never does.
    pub inherits_stdin: bool,
    pub sandbox_id: Option<String>,
    pub containers: Vec<String>,
    pub log_files: Vec<PathBuf>,
    pub source_maps: Option<PathBuf>,
    /// On wall time, in place of the default limits. Zero means no limit.
    pub timeout: Option<Duration>,
    /// Whether the test's requests carry a trace id.
    pub is_traced: bool,
    /// The savepoint to restore afterwards, whatever the outcome.
    pub restore: Option<String>,
    pub summary: SummaryOptions,
}

#[derive(Clone, Debug, Default)]
pub struct DigestRequest {
    /// Where the project is; the paths do not depend on it.
    pub cwd: Option<PathBuf>,
    /// Files, folders and archives; `-` is standard input.
    pub paths: Vec<PathBuf>,
    pub uploads: Vec<Upload>,
    /// A log that the caller holds as text.
    pub text: Option<String>,
    pub source_maps: Option<PathBuf>,
    pub sandbox_id: Option<String>,
    pub summary: SummaryOptions,
}

pub(crate) enum DigestInput<'a> {
    Path(&'a Path),
    Upload(&'a Upload),
    Text(&'a str),
}

impl DigestRequest {
    pub(crate) fn inputs(&self) -> impl Iterator<Item = DigestInput<'_>> {
        self.paths.iter().map(|path| DigestInput::Path(path)).chain(self.uploads.iter().map(DigestInput::Upload))
    }
}

impl<'a> DigestInput<'a> {
    pub fn name(&self) -> Cow<'a, str> {
        match self {
            DigestInput::Path(path) => path.to_string_lossy(),
            DigestInput::Upload(upload) => upload.name.as_str().into(),
            DigestInput::Text(_) => "text".into(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SummaryOptions {
    pub budget: Option<Budget>,
    /// A negative number drops that many from the end.
    pub body_chars: Option<i64>,
    pub levels: Option<Levels>,
}

impl SummaryOptions {
    pub(crate) fn or(self, other: SummaryOptions) -> SummaryOptions {
        SummaryOptions {
            budget: self.budget.or(other.budget),
            body_chars: self.body_chars.or(other.body_chars),
            levels: self.levels.or(other.levels),
        }
    }

    pub(crate) fn or_defaults(self, settings: &Settings) -> SummaryOptions {
        self.or(SummaryOptions {
            budget: None,
            body_chars: Some(settings.body_chars as i64),
            levels: settings.levels.clone(),
        })
    }
}
