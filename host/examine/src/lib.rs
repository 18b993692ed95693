//! Runs failed tests again: unasked, in the [`second_pass`] that finds suspects, and to [`ask`] a question.
//! `docs/examine.md` is the manual. Every function blocks, within a tokio runtime.
//!
//! Invariant (the first run alone gives the verdict): nothing here changes a run's status, tests or events.
//! Invariant (no runner): adapters choose tests and instrument them, and a filter ranks.

mod changes;
mod lab;
mod likeness;
mod order;
mod questions;
mod second_pass;
mod spectrum;
mod subjects;
mod suspects;

pub use lab::Lab;
pub use questions::{Answer, Question, ask};
pub use second_pass::second_pass;
pub use subjects::has_failed_subtest;

/// Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("the time ran out before the test had run again; allow more with `wait_ms` or --timeout")]
    OutOfTime,
    #[error(transparent)]
    Capture(#[from] glassbox_capture::Error),
}

pub type Result<T> = std::result::Result<T, Error>;
