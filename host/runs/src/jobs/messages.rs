//! What the service and a Job's pod tell each other. With each change, raise [`crate::JOB_PROTOCOL`].

use crate::{Diagnosis, Question};
use glassbox_capture::{Limits, Replay, Snapshot};
use glassbox_model::{Attrs, Event, Run, SoFar, Timestamp, Wish};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::time::Duration;

/// What holds for every task.
#[derive(Serialize, Deserialize)]
pub struct Setting {
    pub repo: String,
    pub root: PathBuf,
    pub hidden: Vec<PathBuf>,
    /// The selectors that may be followed.
    pub pods: Vec<String>,
    pub secrets: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub enum Task {
    /// Answered with a bundle, and in it the [`Replay`] of a red run.
    Run(Box<Planned>),
    /// Answered with the ending and the output.
    Shell { line: String, timeout: Duration },
    /// The run follows as a bundle, and in it the [`Replay`].
    Ask { subject: u32, question: Question, time: Duration },
}

#[derive(Serialize, Deserialize)]
pub struct Planned {
    /// Its command is not masked.
    pub run: Run,
    pub source_maps: Option<PathBuf>,
    pub plugin_choice: Vec<Wish>,
    pub env: Vec<(String, String)>,
    pub pods: Vec<String>,
    pub log_files: Vec<PathBuf>,
    pub limits: Limits,
}

/// Answered with the examination and its warnings.
#[derive(Serialize, Deserialize)]
pub struct SecondPass {
    pub diagnosis: Diagnosis,
    /// Those of the failed tests, by number, now with their history.
    pub attrs: Vec<(usize, Attrs)>,
    pub green: Option<Snapshot>,
    pub time: Duration,
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    SoFar(Box<SoFar>),
    /// Answered with a number for `Collect`.
    Follow(Vec<String>),
    /// Answered with a list of [`Source`]s, and then the log of each.
    Collect {
        number: u32,
        has_failed: bool,
    },
    /// The task's answer follows.
    Done,
    Failed(String),
}

#[derive(Serialize, Deserialize)]
pub struct Source {
    pub name: String,
    pub before_run: bool,
    pub events: Vec<Event>,
    pub warnings: Vec<String>,
    /// Lines, and their times.
    pub arrivals: Vec<(u64, Timestamp)>,
}

/// What a run's bundle carries beside it.
pub type Extra = Option<Replay>;
