//! A conversation as its readers see it. This is a stored format: fields are only added.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default)]
pub struct Question {
    pub repo: String,
    pub question: String,
    /// Text to digest.
    pub log: Option<String>,
    /// A stored run to start from.
    pub run_id: Option<String>,
    /// A command to run first, under the repository's permissions.
    pub command: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Any of these.
    pub repos: Option<Vec<String>>,
    pub status: Option<Status>,
    /// Words that are all found in the id, the user's messages or the results, in any letter case.
    pub text: Option<String>,
    pub limit: u32,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "SessionStatus")]
pub enum Status {
    #[default]
    Queued,
    Running,
    Completed,
    Failed,
    Aborted,
    /// Its process ended first.
    Interrupted,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Status::Queued => "queued",
            Status::Running => "running",
            Status::Completed => "completed",
            Status::Failed => "failed",
            Status::Aborted => "aborted",
            Status::Interrupted => "interrupted",
        }
    }

    pub fn is_at_rest(self) -> bool {
        !matches!(self, Status::Queued | Status::Running)
    }
}

/// A conversation. Times are epoch milliseconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub id: String,
    pub repo: String,
    pub question: String,
    pub status: Status,
    pub created_at: i64,
    pub updated_at: i64,
    /// As `provider/id`; null if none was used.
    pub model: Option<String>,
    /// The answer to the newest message.
    pub result: Option<Conclusion>,
    pub kb_hits: Vec<KbHit>,
    pub usage: Usage,
    pub run_ids: Vec<String>,
    /// The entry that its newest conclusion became, unless that was taken back.
    pub kb_entry_id: Option<String>,
    /// Every entry that its conclusions made or repeat and have not taken back, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kb_entry_ids: Vec<String>,
    pub error: Option<Failure>,
}

impl Session {
    pub fn answer(&self) -> Answer {
        let Session { id, status, result, kb_hits, usage, error, .. } = self.clone();
        Answer { id, status, result, kb_hits, usage, error }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    pub id: String,
    pub status: Status,
    pub result: Option<Conclusion>,
    pub kb_hits: Vec<KbHit>,
    pub usage: Usage,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Conclusion {
    pub summary: String,
    pub root_cause: String,
    pub fix: String,
    /// Mostly `path:line`. One that does not hold ends in ` (unverified: REASON)`.
    pub evidence: Vec<String>,
    pub repro: String,
    pub tags: Vec<String>,
    #[schemars(range(min = 0, max = 1))]
    pub confidence: f64,
    /// False when the answer was put together from evidence alone.
    pub model_used: bool,
    /// The places that `evidence` names, checked against the repository.
    pub citations: Vec<Citation>,
    /// For each item of `evidence`, the indices of its `citations`. An item holds if it has some, and all are verified.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence_citations: Vec<Vec<usize>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Citation {
    pub path: String,
    pub line: u32,
    /// Of a range.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end_line: Option<u32>,
    pub verified: bool,
    /// Why it does not hold.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What stands on that line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KbHit {
    pub id: String,
    /// From 0 to 1; 1 for an entry that was recorded against the same failure.
    pub score: f64,
    pub problem: String,
    pub root_cause: String,
    pub fix: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    /// Replies of the model.
    pub turns: u64,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, more: Usage) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.cache_read_tokens = self.cache_read_tokens.saturating_add(more.cache_read_tokens);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(more.cache_write_tokens);
        self.turns += more.turns;
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "SessionFailure")]
pub struct Failure {
    pub code: String,
    pub message: String,
}
