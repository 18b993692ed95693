use crate::{Invalid, cut};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// Names one piece of a sealed run's evidence. Sealing fixes the order of tests, events and logs, so places serve as ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum EvidenceId {
    /// Written `test-3`.
    Test(u32),
    /// Written `12`.
    Event(usize),
    /// The record of a log that starts at a line; written `0-345`.
    Record { log: usize, line: u64 },
}

impl Default for EvidenceId {
    fn default() -> EvidenceId {
        EvidenceId::Event(0)
    }
}

impl fmt::Display for EvidenceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            EvidenceId::Test(number) => write!(f, "test-{number}"),
            EvidenceId::Event(index) => write!(f, "{index}"),
            EvidenceId::Record { log, line } => write!(f, "{log}-{line}"),
        }
    }
}

impl FromStr for EvidenceId {
    type Err = Invalid;

    fn from_str(id: &str) -> Result<EvidenceId, Invalid> {
        let parsed = match id.split_once('-') {
            Some(("test", number)) => number.parse().map(EvidenceId::Test),
            Some((log, line)) => log.parse().and_then(|log| Ok(EvidenceId::Record { log, line: line.parse()? })),
            None => id.parse().map(EvidenceId::Event),
        };
        let id = cut(id, 60);
        parsed.map_err(|_| Invalid(format!("{id:?} is no entry's id; give one from the timeline, such as 12 or 0-345")))
    }
}

impl From<EvidenceId> for String {
    fn from(id: EvidenceId) -> String {
        id.to_string()
    }
}

impl TryFrom<String> for EvidenceId {
    type Error = Invalid;

    fn try_from(id: String) -> Result<EvidenceId, Invalid> {
        id.parse()
    }
}
