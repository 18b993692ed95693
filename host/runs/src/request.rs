use crate::{Question, SummaryOptions, Upload};
use glassbox_capture::DigestInput;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// What is left unset comes from the [`Settings`](crate::Settings).
#[derive(Clone, Debug, Default)]
pub struct RunRequest {
    /// Run by the system shell.
    pub command: String,
    pub cwd: Option<PathBuf>,
    pub env: Vec<(String, String)>,
    /// Whether the command reads this process's standard input, and not an empty one. A confined command never does.
    pub inherits_stdin: bool,
    /// Whether its output also goes to this process's standard error, as it comes and not masked.
    pub shows_output: bool,
    pub sandbox_id: Option<String>,
    pub containers: Vec<String>,
    /// Selectors of Kubernetes pods.
    pub pods: Vec<String>,
    pub log_files: Vec<PathBuf>,
    pub source_maps: Option<PathBuf>,
    /// On wall time, in place of the default limits. Zero means no limit.
    pub timeout: Option<Duration>,
    /// Whether the test's requests carry a trace id.
    pub is_traced: bool,
    /// The savepoint to restore afterwards, whatever the outcome.
    pub restore: Option<String>,
    pub summary: SummaryOptions,
    pub second_pass: SecondPass,
}

/// Whether, and for how long, failed tests are run again unasked.
#[derive(Clone, Copy, Debug, Default)]
pub struct SecondPass {
    pub is_wanted: Option<bool>,
    /// In place of the default.
    pub allowance: Option<Duration>,
    /// When the caller stops waiting for the summary.
    pub answer_by: Option<Instant>,
}

#[derive(Clone, Debug)]
pub struct ExamineRequest {
    pub run_id: String,
    pub question: Question,
    /// A part of a failed test's name. Without it, the question is about the first test of the first cause.
    pub test: Option<String>,
    /// None means no limit.
    pub timeout: Option<Duration>,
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

impl DigestRequest {
    /// All but the text, which has no name.
    pub(crate) fn files(&self) -> impl Iterator<Item = DigestInput<'_>> {
        self.paths.iter().map(|path| DigestInput::Path(path)).chain(self.uploads.iter().map(DigestInput::Upload))
    }
}
