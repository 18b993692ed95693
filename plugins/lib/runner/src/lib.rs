//! What the adapters of test runners share: installing hooks, reading the command's output,
//! and naming the ways in which a run ends without a failed test.

mod ending;
pub mod examine;
pub mod hooks;
pub mod jvm;
pub mod output;
pub mod rerun;
pub mod source;
mod totals;

pub use ending::{Hooked, STOP_CODES, word_interruptions};
pub use examine::Examined;
pub use totals::Totals;
