//! The types that every other crate shares, and the pure logic on them.
//!
//! Invariant (no I/O): nothing here touches a file, a socket or a process.

mod attrs;
mod evidence;
mod level;
mod log;
mod run;
mod saved_text;
mod secrets;
mod selection;
mod time;

pub use attrs::Attrs;
pub use evidence::{Event, Location, Outcome, Report, Test, kind};
pub use level::Level;
pub use log::{Arrival, LogBatch, LogRecord};
pub use run::{Run, Status, TestCounts};
pub use saved_text::saved_text;
pub use secrets::{Masker, Secrets};
pub use selection::{Item, Pick, SelectionRequest, Span};
pub use time::{MILLISECOND, SECOND, Timestamp, now};
