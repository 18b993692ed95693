//! What filters get and answer; the `filter` interface of `wit/plugin.wit` explains the fields.

use crate::{Attrs, EvidenceId, Level, Timestamp, kind};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Item {
    /// What it was made from; of several, the first. Filters do not see it.
    pub id: EvidenceId,
    pub kind: String,
    pub source: String,
    pub time: Timestamp,
    pub level: Level,
    pub template: u64,
    pub count: u64,
    pub tests: Vec<u32>,
    pub cause: Option<u32>,
    pub overhead: u32,
    pub text: String,
    pub attrs: Attrs,
}

impl Item {
    /// A failure is what a cause explains; all else is evidence.
    pub fn is_failure(&self) -> bool {
        self.kind == kind::TEST || self.kind == kind::PROBLEM
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pick {
    pub index: u32,
    pub spans: Vec<Span>,
    pub group: Vec<u32>,
    pub cause: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SelectionRequest {
    pub token_budget: u32,
    pub attrs: Attrs,
}
