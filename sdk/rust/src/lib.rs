//! Write glassbox plugins in Rust. The bundled plugins use nothing else.
//!
//! Implement [`Plugin`] and the trait of each kind that you serve, then name them in [`export!`].
//! The same code compiles natively, so plain `cargo test` tests it.
//!
//! ```
//! use glassbox_sdk::filter::{Filter, Item, Pick, Request};
//! use glassbox_sdk::{Manifest, Plugin, Result, export, manifest};
//!
//! struct NoHealthChecks;
//!
//! impl Plugin for NoHealthChecks {
//!     fn describe() -> Manifest {
//!         manifest!()
//!     }
//! }
//!
//! impl Filter for NoHealthChecks {
//!     fn select(_: Request, items: Vec<Item>) -> Result<Vec<Pick>> {
//!         Ok((0..items.len()).filter(|&i| !items[i].text.contains("/healthz")).map(Pick::whole).collect())
//!     }
//! }
//!
//! export!(NoHealthChecks: filter);
//! ```

pub mod adapter;
mod attrs;
#[doc(hidden)]
pub mod bindings;
mod evidence;
pub mod examiner;
mod export;
pub mod files;
pub mod filter;
pub mod host;
pub mod lines;
pub mod logs;
mod plugin;
pub mod testing;
mod time;

pub use attrs::AttrsExt;
pub use bindings::imports::glassbox::plugin::types::{Attrs, Confidence, Error, Level, Timestamp};
pub use bindings::imports::glassbox::plugin::{endpoint, kb};
pub use evidence::{Event, Location, Report, Test};
pub use glassbox_evidence::{diff, key, kind, stack, value, view};
pub use plugin::{Manifest, Plugin};
pub use time::{days_since_1970, timestamp};

pub type Result<T> = std::result::Result<T, Error>;

/// The named points of OpenTelemetry's severity scale.
pub mod level {
    use crate::Level;

    pub const UNKNOWN: Level = 0;
    pub const TRACE: Level = 1;
    pub const DEBUG: Level = 5;
    pub const INFO: Level = 9;
    pub const WARN: Level = 13;
    pub const ERROR: Level = 17;
    pub const FATAL: Level = 21;

    /// As a filter's request has it. Each name covers four numbers.
    pub fn name(level: Level) -> Option<&'static str> {
        let names = ["TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"];
        level.checked_sub(1).map(|step| names[usize::from(step / 4).min(5)])
    }
}

/// The `report-reader` world.
pub mod reports {
    pub use crate::bindings::reports::exports::glassbox::plugin::reports::Guest as ReportReader;
}

/// The `kb-retriever` world.
pub mod retrieval {
    pub use crate::bindings::retrieval::exports::glassbox::plugin::retrieval::{Guest as Retriever, Query, Ranked};
}

/// The `embedder` world.
pub mod embedding {
    pub use crate::bindings::embedding::exports::glassbox::plugin::embedding::{Guest as Embedder, ModelInfo};
}

impl Error {
    pub fn new(kind: &str, message: impl ToString) -> Error {
        Error { kind: kind.to_owned(), message: message.to_string() }
    }

    pub fn invalid(message: impl ToString) -> Error {
        Error::new("invalid", message)
    }
}
