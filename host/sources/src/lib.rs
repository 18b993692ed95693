//! Keeps what streams and log files say during a run, and when each line arrived.
//!
//! Invariant (bounded): no source, however fast or long, takes more than a fixed amount of memory and disk.
//! Invariant (degrade, and say so): a source that cannot be read gives a warning, never an error or a hang.

mod container_events;
mod file;
mod last_words;
mod listeners;
mod reach;
mod spool;

use glassbox_model::Event;

pub use container_events::{MOST_CONTAINER_EVENTS, container_event, exited_with};
pub use file::FileFollower;
pub use last_words::{LAST_WORDS_LINES, continues_record, last_words_start};
pub use listeners::{Listener, OutputFile, OutputFiles, listener_on};
pub use reach::{Located, Reach};
pub use spool::{Spool, Spooled};

/// What one log file or container gave.
#[derive(Debug, Default)]
pub struct Collected {
    pub name: String,
    pub log: Spooled,
    /// The source was silent during the run, and `log` holds its last lines from before.
    pub before_run: bool,
    pub events: Vec<Event>,
    pub warnings: Vec<String>,
}

impl Collected {
    /// Finishes `spool`. Its own warnings stay in `log`.
    pub fn from_spool(name: String, spool: Spool, mut warnings: Vec<String>) -> Collected {
        let log = spool.finish().unwrap_or_else(|error| {
            warnings.push(format!("the log of {name} could not be read back from the temp folder: {error}"));
            Spooled::default()
        });
        Collected { name, log, warnings, ..Collected::default() }
    }
}
