//! Reads logs of any size in bounded memory; `docs/inputs.md` is the manual.
//!
//! [`unpack`] finds the files in folders and archives. [`ingest`] takes one stream through
//! decode → bound → mask → parse → store, and [`StoredLog`] reads its records back.
//!
//! Invariant (no format): only parser plugins know what a line means.
//! Invariant (masked first): neither a plugin nor the stored file sees text that was not masked.
//! Invariant (source lines): a record's line number is the one in its source.

mod ingest;
mod json_array;
mod stored;
mod unpack;

pub use ingest::{Input, LogInfo, ingest};
pub use json_array::JsonArray;
pub use stored::{BlockPlace, Record, StoredLog};
pub use unpack::{Error, Member, Skipped, unpack, unpack_as, unpack_stream};
