//! A finished run as data. A [`SealedRun`] is all that a diagnosis or a query needs: neither the checkout nor the machine
//! that made it.
//!
//! Invariant (no I/O): a run's files are read and written only through the [`RunFiles`] that the caller hands in.
//! Invariant (stored format): every type here that is serialised only gains fields.

pub mod bundle;
mod details;
mod examination;
mod files;
pub mod log;
mod mentions;
mod run;
mod seal;
mod source_lines;
mod ties;

pub use details::{CiJob, Details, Fence, Log, Revision, Screenshot, SummaryOptions};
pub use examination::{Change, Examination, POLLUTED, SourceLine, Suspect};
pub use files::{InMemory, RunFile, RunFiles};
pub use mentions::{Frame, Mention, Original, Resolved, note_frame, resolve_text};
pub use run::SealedRun;
pub use seal::{PrintedFailures, Seal};
pub use source_lines::{Excerpt, LINES_AROUND, RecordedLine, SourceFile, SourceLines, relative_path};
pub use ties::{LogTies, Tie, TiedBy};
