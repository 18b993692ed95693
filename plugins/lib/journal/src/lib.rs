//! How hooks inside a test process report to their adapter. `plugins/lib/journal/README.md` has the format.
//!
//! Hooks append JSON lines to `journal/ADAPTER/*.jsonl` in the scratch folder, and [`read`] turns
//! them into a report. [`node::preload`] gets a hook into every Node process.
//!
//! Invariant (partial results): a damaged line costs that line, and a warning says so.
//! Invariant (bounded): no journal makes a report larger than the limits in `reader` allow.

mod attempts;
pub mod command;
pub mod invocation;
pub mod lasting;
mod line;
pub mod node;
mod plan;
mod reader;
pub mod scripts;
mod shell;
pub mod shim;
pub mod text;

pub use reader::{Journal, Reader, each_line, read, read_all};
