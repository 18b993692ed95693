//! Reads logs of any size in bounded memory; `docs/digest.md` is the manual.
//!
//! [`unpack`] finds the files in folders and archives. [`ingest`] takes one stream through
//! decode → bound → mask → parse → store, in the format of [`glassbox_sealed::log`].
//!
//! Invariant (no format): only parser plugins know what a line means.
//! Invariant (masked first): neither a plugin nor the stored file sees text that was not masked.
//! Invariant (source lines): a record's line number is the one in its source.

mod display;
mod ingest;
mod json_array;
mod unpack;

pub use display::PluginParsers;
pub use ingest::{Input, ingest};
pub use json_array::JsonArray;
pub use unpack::{Error, Member, Skipped, unpack, unpack_as, unpack_stream};
