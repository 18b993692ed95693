//! The main job: run a command or digest files, correlate the evidence, and answer within a budget.
//!
//! ```text
//! capture ─▶ correlate ─▶ summary (filters, then rendering)
//!    └─▶ store ─▶ query, view
//! ```
//!
//! Invariant (no strategy): nothing here knows a runner, a log format or a ranking formula.
//! Invariant (degrade): a missing source or a failing plugin is a warning, never a failed run.

mod budget;
mod capture;
mod confinement;
mod correlate;
mod error;
mod evidence;
mod history;
mod knowledge;
mod latest;
mod levels;
mod plan;
mod project;
mod query;
mod repo;
mod request;
mod service;
mod settings;
mod shared;
mod summary;
mod text;
mod upload;
pub mod view;

pub use budget::Budget;
pub use capture::{ScratchFolder, learn_env_files, read_log};
pub use confinement::Confinement;
pub use error::Error;
pub use glassbox_docker::Savepoint;
pub use knowledge::{Diagnosis, Recorded};
pub use latest::Scope;
pub use levels::Levels;
pub use query::{Query, QueryType, Reply};
pub use request::{DigestRequest, RunRequest, SummaryOptions};
pub use service::{Finished, Runs, Started};
pub use settings::Settings;
pub use upload::Upload;

pub type Result<T> = std::result::Result<T, Error>;
