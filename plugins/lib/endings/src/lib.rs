//! Tells how a log ended, for the status of a digest. [`OutputWatch`] follows what programs and CI jobs print, and
//! [`ServiceWatch`] a service's records; `docs/evidence.md` has the attrs by which a parser passes an [`Ending`] on.
//!
//! Invariant (unknown is not OK): an ending is free of doubt only if the log was understood.

mod closing_words;
mod document;
mod language;
mod last_words;
mod output;
mod service;

pub use closing_words::is_closing;
pub use document::Document;
pub use output::OutputWatch;
pub use service::{ServiceWatch, Statement};

use glassbox_sdk::logs::{Batch, LogRecord};
use glassbox_sdk::value::{doubt, log_outcome};
use glassbox_sdk::{Attrs, AttrsExt, key};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    #[default]
    Quiet,
    /// It says that its tests, its build or its job succeeded.
    Passed,
    /// It holds errors, which passing tests may have provoked.
    Errors,
    /// It says that it failed, or its program crashed or gave up.
    Failed,
    /// Its runner's last count holds failed tests.
    FailedTests,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    NoVerdict,
    /// Some lines tell of trouble, and no level says how bad it is.
    Trouble,
    UnfinishedJob,
    UnfinishedRecord,
    Foreign,
    /// JSON or XML that no reader knows, with no word of trouble in it.
    Data,
    UnknownReport,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ending {
    pub outcome: Outcome,
    pub doubt: Option<Doubt>,
}

impl Ending {
    fn sure(outcome: Outcome) -> Ending {
        Ending { outcome, doubt: None }
    }

    fn doubtful(doubt: Doubt) -> Ending {
        Ending { outcome: Outcome::Quiet, doubt: Some(doubt) }
    }

    /// Adds the empty record that speaks for the whole stream, which is `length` bytes long.
    pub fn close(self, length: u64, batch: &mut Batch) {
        batch.attrs.push((batch.records.len() as u32, self.attrs()));
        batch.records.push(LogRecord {
            offset: length,
            time: 0,
            template: 0,
            length: 0,
            correlation_start: 0,
            correlation_length: 0,
            level: 0,
        });
    }

    fn attrs(self) -> Attrs {
        let mut attrs = Attrs::new();
        attrs.add(
            key::OUTCOME,
            match self.outcome {
                Outcome::Quiet => log_outcome::QUIET,
                Outcome::Passed => log_outcome::PASSED,
                Outcome::Errors => log_outcome::ERRORS,
                Outcome::Failed => log_outcome::FAILED,
                Outcome::FailedTests => log_outcome::FAILED_TESTS,
            },
        );
        let (doubt, reason) = match self.doubt {
            None => return attrs,
            Some(Doubt::NoVerdict) => (doubt::OPEN, "does not say how it ended"),
            Some(Doubt::Trouble) => (doubt::OPEN, "tells of trouble, but has no levels and does not say how it ended"),
            Some(Doubt::UnfinishedJob) => (doubt::CUT_OFF, "is cut off before its job, build or tests ended"),
            Some(Doubt::UnfinishedRecord) => (doubt::UNREAD, "is cut off in the middle of a record"),
            Some(Doubt::Foreign) => {
                (doubt::UNREAD, "is not in English, so its failures cannot be told from its other lines")
            }
            Some(Doubt::Data) => (doubt::DATA, "is in no known format of a report or a log"),
            Some(Doubt::UnknownReport) => (doubt::UNREAD, "is in no known format of a report or a log"),
        };
        attrs.add(key::DOUBT, doubt);
        attrs.add(key::REASON, reason);
        attrs
    }
}
