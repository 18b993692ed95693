//! From chunks of bytes to records: [`Lines`] splits, [`Cue`] tells what a line looks like, and
//! [`Records`] keeps a stack trace with its message.
//!
//! ```text
//! lines.feed(chunk, |line| records.push(Part::bare(line.offset, line.text()), &mut out));
//! records.release(lines.position(), &mut out);
//! ```
//!
//! Invariant: where a chunk ends changes neither lines nor records.
//! Invariant: at most [`MAX_RECORD_BYTES`] of the stream are held back.

mod cue;
mod lines;
mod records;
pub mod scan;

pub use cue::{Cue, announces_more, is_exception_name};
pub use lines::{Line, Lines};
pub use records::{Head, Part, Records};

/// A longer line is cut here, and a longer stack trace goes on in a new record.
pub const MAX_RECORD_BYTES: usize = 256 * 1024;

/// Folds `value` into `hash`. Templates are stored between runs, so this never changes.
#[inline(always)]
pub const fn mix(hash: u64, value: u64) -> u64 {
    (hash ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}
