//! The main job: takes a request through capture and diagnosis to the store, and hands stored runs to inspection.
//!
//! ```text
//! plan ─▶ capture ─▶ sealed run ─▶ diagnose ─▶ Diagnosis
//!           ▲            │            │
//!           └─ examine ◀─┼────────────┘
//!                        └─▶ store ─▶ inspect
//! ```
//!
//! This crate only connects those parts with the store, the plugins and the knowledge base.

mod conclude;
mod context;
mod error;
mod examine;
mod history;
mod jobs;
mod knowledge;
mod latest;
mod place;
mod plan;
mod plugin_reports;
mod project;
mod repo;
mod request;
mod service;
mod settings;
mod stored;
mod strategies;
mod team;
mod viewer;

pub use error::Error;
pub use glassbox_budget::Budget;
pub use glassbox_capture::{
    Cluster, Confinement, Error as CaptureError, JOB_PROTOCOL, JobSpec, NoCluster, Place, ScratchFolder, Upload,
    learn_env_files,
};
pub use glassbox_diagnose::Diagnosis;
pub use glassbox_docker::Savepoint;
pub use glassbox_examine::{Answer, Question};
pub use glassbox_inspect::query::{Query, QueryType, Reply};
pub use glassbox_model::Levels;
pub use glassbox_sealed::SummaryOptions;
pub use glassbox_team::{Delivery, Error as TeamError, Kind as ParcelKind, Patience, Team};
pub use knowledge::{Fix, Recorded, Whereabouts};
pub use latest::Scope;
pub use plugin_reports::PluginReport;
pub use request::{DigestRequest, ExamineRequest, RunRequest, SecondPass};
pub use service::{Finished, Runs, Started};
pub use settings::Settings;
pub use team::{Costs, Pushed, Recall, Received};
pub use viewer::Viewer;

pub type Result<T> = std::result::Result<T, Error>;
