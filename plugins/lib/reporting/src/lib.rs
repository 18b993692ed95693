//! What the readers of reports share.
//!
//! Invariant (partial results): damaged input gives what came before the damage, and the problem `incomplete-report`.
//! Invariant (bounded): every text that leaves through [`Findings`] has a limit, and so has their sum.

mod attempts;
pub mod failure;
mod findings;
pub mod frames;
pub mod json;
pub mod lines;
pub mod statement;
pub mod text;
pub mod time;

pub use attempts::Namesakes;
pub use findings::{Findings, has_failed, title_path};
