//! An entry, and what it is made and changed from.

use glassbox_diagnose::fingerprint::Fingerprint;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Only approved entries are retrieved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "EntryStatus")]
pub enum Status {
    #[default]
    Pending,
    Approved,
    Rejected,
}

impl Status {
    pub const ALL: [Status; 3] = [Status::Pending, Status::Approved, Status::Rejected];

    pub fn name(self) -> &'static str {
        match self {
            Status::Pending => "pending",
            Status::Approved => "approved",
            Status::Rejected => "rejected",
        }
    }
}

impl std::str::FromStr for Status {
    type Err = String;

    fn from_str(name: &str) -> Result<Status, String> {
        let status = Status::ALL.into_iter().find(|status| status.name().eq_ignore_ascii_case(name.trim()));
        status.ok_or_else(|| "a status is approved, pending or rejected".to_owned())
    }
}

/// A problem with its cause and its fix. Times are epoch milliseconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub id: String,
    pub repo: String,
    pub status: Status,
    pub tags: Vec<String>,
    pub problem: String,
    pub root_cause: String,
    pub fix: String,
    /// Places in the code, as `path:line`.
    pub evidence: Vec<String>,
    pub repro: String,
    pub created_at: i64,
    /// The conversation that concluded it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_record_id: Option<String>,
    /// The run that it was recorded against.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_run_id: Option<String>,
    /// How it came in: `agent`, `record_fix`, `manual` or `import`.
    pub source: String,
    pub updated_at: i64,
    /// How often it was offered in a summary, an answer or a tool's reply.
    pub times_shown: u32,
    /// 1, and one more for each repeat that was merged into it.
    pub times_recorded: u32,
    /// Those that it was recorded against.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<Fingerprint>,
    /// The run in which the tests of its cause passed again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confirmed_by: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confirmed_at: Option<i64>,
    /// The earlier entry that it seems to repeat. Approving it clears the flag.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duplicate_of: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deleted_at: Option<i64>,
    /// Imported fields that mean nothing here. They are exported again.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

impl Entry {
    pub(crate) fn set_status(&mut self, status: Status) {
        if status == Status::Approved && self.status != status {
            self.duplicate_of = None;
        }
        self.status = status;
    }

    /// Its texts, under the names that retrievers know them by.
    pub(crate) fn fields(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let texts =
            [("problem", &self.problem), ("root-cause", &self.root_cause), ("fix", &self.fix), ("repro", &self.repro)];
        let tags = self.tags.iter().map(|tag| ("tag", tag));
        let evidence = self.evidence.iter().map(|place| ("evidence", place));
        let all = texts.into_iter().chain(tags).chain(evidence);
        all.filter(|(_, text)| !text.is_empty()).map(|(name, text)| (name, text.as_str()))
    }
}

/// What a new entry is made from.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "EntryDraft")]
pub struct Draft {
    pub repo: String,
    pub problem: String,
    #[serde(default)]
    pub root_cause: String,
    #[serde(default)]
    pub fix: String,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(default)]
    pub evidence: Vec<String>,
    #[serde(default)]
    pub repro: String,
    /// Without one, `knowledge.reviewRequired` decides.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_record_id: Option<String>,
    #[serde(skip)]
    pub source_run_id: Option<String>,
    /// Empty means `manual`.
    #[serde(skip)]
    pub source: &'static str,
    #[serde(skip)]
    pub causes: Vec<Fingerprint>,
}

impl Draft {
    pub(crate) fn into_entry(self, status: Status, now: i64) -> Entry {
        Entry {
            id: format!("kb_{}", ulid::Ulid::generate()),
            repo: self.repo,
            status: self.status.unwrap_or(status),
            tags: self.tags,
            problem: self.problem,
            root_cause: self.root_cause,
            fix: self.fix,
            evidence: self.evidence,
            repro: self.repro,
            created_at: now,
            updated_at: now,
            source_record_id: self.source_record_id,
            source_run_id: self.source_run_id,
            source: if self.source.is_empty() { "manual" } else { self.source }.to_owned(),
            times_recorded: 1,
            causes: self.causes,
            ..Entry::default()
        }
    }
}

/// Replaces the fields that it names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "EntryEdit")]
pub struct Edit {
    pub repo: Option<String>,
    pub status: Option<Status>,
    pub problem: Option<String>,
    pub root_cause: Option<String>,
    pub fix: Option<String>,
    pub tags: Option<Vec<String>>,
    pub evidence: Option<Vec<String>>,
    pub repro: Option<String>,
}

impl Edit {
    pub(crate) fn apply_to(&self, entry: &mut Entry) {
        fn replace<T: Clone>(old: &mut T, new: &Option<T>) {
            new.iter().for_each(|new| old.clone_from(new));
        }
        replace(&mut entry.repo, &self.repo);
        replace(&mut entry.problem, &self.problem);
        replace(&mut entry.root_cause, &self.root_cause);
        replace(&mut entry.fix, &self.fix);
        replace(&mut entry.tags, &self.tags);
        replace(&mut entry.evidence, &self.evidence);
        replace(&mut entry.repro, &self.repro);
        entry.set_status(self.status.unwrap_or(entry.status));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "EntryAction")]
pub enum Action {
    Approve,
    Reject,
    Delete,
    Restore,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "EntryAdded")]
pub struct Added {
    pub entry: Entry,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "EntryOutcome")]
pub enum Outcome {
    Created,
    /// An entry said the same already. It gained the tags, evidence and causes.
    Merged,
    /// Stored, with `duplicateOf` naming an entry that says nearly the same.
    Flagged,
}
