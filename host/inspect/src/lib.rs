//! Reads a sealed run: [`query`] answers a model within a token budget, and [`view`] gives a person's page its parts.
//!
//! Invariant (read-only): nothing here changes a run, diagnoses it again or knows how it was captured.
//! Every call blocks: from async code, use `spawn_blocking`.

pub mod query;
mod recent;
mod search;
mod timeline;
pub mod view;

pub use recent::Recent;

use glassbox_diagnose::fingerprint::Fingerprint;
use glassbox_diagnose::{Diagnosis, FilterStep};
use glassbox_model::{Invalid, Outcome, Run, Usage};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::io;

pub type Result<T> = std::result::Result<T, Error>;

/// Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The caller asked for something that cannot be, or is not there.
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Unreadable(#[from] io::Error),
}

impl From<Invalid> for Error {
    fn from(Invalid(message): Invalid) -> Error {
        Error::Invalid(message)
    }
}

/// What was made of a run when it finished. A stored format: fields are only added.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Analysis {
    /// Version 0.1.0 stored only the reply.
    pub diagnosis: Option<Diagnosis>,
    /// In the order in which the diagnosis numbers them, then those that it had no room for.
    pub causes: Vec<Fingerprint>,
    pub filters: Vec<FilterStep>,
    pub plugins: Vec<Usage>,
}

/// By a test's identity: the id of each run that had it, with its outcome there, newest first.
pub type EarlierResults = HashMap<String, Vec<(String, Outcome)>>;

/// The other runs of a run's workspace.
pub trait History: Send + Sync {
    /// Newest first, the run itself included.
    fn runs(&self, run: &Run) -> io::Result<Vec<Run>>;

    fn earlier_results(&self, run: &Run) -> io::Result<EarlierResults>;
}
