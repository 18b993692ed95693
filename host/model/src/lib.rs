//! The types that every other crate shares, and the pure logic on them.
//!
//! Invariant (no I/O): nothing here touches a file, a socket or a process.

mod attrs;
mod caller;
mod counts;
mod encoding;
mod evidence;
mod id;
mod invalid;
mod level;
mod levels;
mod log;
mod plugins;
mod run;
mod secrets;
mod selection;
mod shape;
mod text;
mod time;
pub mod trial;
mod words;

pub use attrs::Attrs;
pub use caller::{Caller, Forbidden, Role};
pub use counts::{KnownCounts, TestCounts, Unlisted};
pub use encoding::{SAMPLE_BYTES, Utf16Transcoder, decode, saved_text};
pub use evidence::{Event, Location, Outcome, Report, THINNED, Test, WORDING_BYTES};
pub use glassbox_evidence::{diff, key, kind, stack, value, view};
pub use id::EvidenceId;
pub use invalid::Invalid;
pub use level::Level;
pub use levels::Levels;
pub use log::{Arrival, LogBatch, LogRecord};
pub use plugins::{Origin, Usage, Wish};
pub use run::{Run, SoFar, Status};
pub use secrets::{MARK, Masker, Secrets, is_masked};
pub use selection::{Item, Pick, SelectionRequest, Span};
pub use shape::shape;
pub use text::{CUT_MARK, cut, cut_body, cut_middle};
pub use time::{MILLISECOND, SECOND, Timestamp, now, now_ms};
pub use words::{SHORTEST_PART_OF_AN_ID, camel_case_parts, is_unspaced, search_words};
