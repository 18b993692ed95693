//! Which request and which tests each record of a log belongs to.

use glassbox_model::value::tie;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tie {
    /// The event that caused the record.
    pub request: Option<(usize, TiedBy)>,
    /// Several when tests ran in parallel and nothing but its time speaks for the record.
    pub tests: Vec<u32>,
}

impl Tie {
    pub const NONE: &'static Tie = &Tie { request: None, tests: Vec::new() };
}

/// What a record shares with its request; `docs/summary.md` has the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TiedBy {
    Id,
    Path,
    Time,
}

impl TiedBy {
    pub fn name(self) -> &'static str {
        match self {
            TiedBy::Id => tie::ID,
            TiedBy::Path => tie::PATH,
            TiedBy::Time => tie::TIME,
        }
    }
}

/// Run-length encoded, as neighbouring records mostly share their tie.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LogTies {
    /// Each distinct tie, once.
    pub ties: Vec<Tie>,
    /// The line from which a tie holds, and its index in `ties`; ascending.
    pub stretches: Vec<(u64, u32)>,
}

impl LogTies {
    pub(crate) fn at(&self, line: u64) -> Option<&Tie> {
        let after = self.stretches.partition_point(|&(start, _)| start <= line);
        self.ties.get(self.stretches[after.checked_sub(1)?].1 as usize)
    }
}
