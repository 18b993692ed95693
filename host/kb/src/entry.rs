//! An entry, and what it is made and changed from.

use crate::conclusions::AGENT;
use crate::{Backer, Retraction};
use glassbox_diagnose::fingerprint::Fingerprint;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// What the store lists an approved entry as while a reviewer has to look at it again.
pub(crate) const REOPENED: &str = "reopened";
/// Of the question that may follow a problem.
const LONGEST_QUESTION: usize = 1_010;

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
    /// The causes that it is tied to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<Fingerprint>,
    /// Those that the agent would tie it to. Approving it again accepts them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub proposed_causes: Vec<Fingerprint>,
    /// The ids of the ties that a person removed, which the agent does not make again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub untied_from: Vec<String>,
    /// The conversations that stand behind it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub concluded_by: Vec<Backer>,
    /// A conversation took it back. Approving it clears this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retraction: Option<Retraction>,
    /// When someone other than the agent first decided on it, changed it or recorded it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vouched_at: Option<i64>,
    /// The name of the token that it came to the service with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recorded_by: Option<String>,
    /// Who last decided on it or changed it, in the service or with `glassbox review`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reviewed_by: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reviewed_at: Option<i64>,
    /// When its problem was last edited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reworded_at: Option<i64>,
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
    /// Neither rejected nor deleted.
    pub fn is_open(&self) -> bool {
        self.status != Status::Rejected && self.deleted_at.is_none()
    }

    /// It is approved, but the agent has since taken it back or proposed a tie.
    pub fn is_reopened(&self) -> bool {
        self.status == Status::Approved && (self.retraction.is_some() || !self.proposed_causes.is_empty())
    }

    pub(crate) fn listed_as(&self) -> &'static str {
        if self.is_reopened() { REOPENED } else { self.status.name() }
    }

    pub(crate) fn set_status(&mut self, status: Status) {
        if status == Status::Approved && self.status != status {
            self.duplicate_of = None;
        }
        self.status = status;
    }

    /// A reviewer's word on all that the entry shows.
    pub(crate) fn decide(&mut self, status: Status) {
        self.set_status(status);
        if status == Status::Approved {
            self.retraction = None;
            for cause in std::mem::take(&mut self.proposed_causes) {
                self.source_run_id.get_or_insert_with(|| cause.run_id.clone());
                self.add_cause(&cause);
            }
        }
        self.vouch();
    }

    /// Later than before, even if the clock is not.
    pub(crate) fn touch(&mut self) {
        self.updated_at = glassbox_model::now_ms().max(self.updated_at.saturating_add(1));
    }

    /// The problem without a question at its end, which says nothing of this failure and matches every other.
    ///
    /// Stored entries of the agent's may have theirs, in any wording, right below the summary; its present ones have
    /// a blank line there.
    pub fn symptom(&self) -> &str {
        let problem = self.problem.trim();
        let has_question = self.source == AGENT
            && self.reworded_at.is_none()
            && problem.lines().nth(1).is_some_and(|line| !line.trim().is_empty());
        let is_asked = |line: &str| crate::is_stock(line) || has_question && !is_detail(line);
        let mut kept = problem;
        while let Some((before, _)) = kept
            .rsplit_once('\n')
            .filter(|(before, last)| problem.len() - before.len() <= LONGEST_QUESTION && is_asked(last))
        {
            kept = before;
        }
        if kept.len() == problem.len() { &self.problem } else { kept }
    }

    /// Its texts, under the names that retrievers know them by.
    pub(crate) fn fields(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let texts =
            [("problem", self.symptom()), ("root-cause", &self.root_cause), ("fix", &self.fix), ("repro", &self.repro)];
        let tags = self.tags.iter().map(|tag| ("tag", tag.as_str()));
        let evidence = self.evidence.iter().map(|place| ("evidence", place.as_str()));
        texts.into_iter().chain(tags).chain(evidence).filter(|(_, text)| !text.is_empty())
    }
}

/// A line of a list in a summary, or of an error that was pasted.
fn is_detail(line: &str) -> bool {
    line.starts_with([' ', '\t', '-', '*'])
        || ["Error: ", "Exception: ", "error: ", "ERROR "].iter().any(|mark| line.contains(mark))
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
        let old = entry.clone();
        replace(&mut entry.repo, &self.repo);
        replace(&mut entry.problem, &self.problem);
        replace(&mut entry.root_cause, &self.root_cause);
        replace(&mut entry.fix, &self.fix);
        replace(&mut entry.tags, &self.tags);
        replace(&mut entry.evidence, &self.evidence);
        replace(&mut entry.repro, &self.repro);
        if entry.problem != old.problem {
            entry.reworded_at = Some(glassbox_model::now_ms());
        }
        // A client may send the whole entry back, which decides nothing.
        match self.status.filter(|status| *status != old.status) {
            Some(status) => entry.decide(status),
            None if *entry != old => entry.vouch(),
            None => {}
        }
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
    /// An entry that is neither rejected nor deleted said the same already. It gained the tags, evidence and causes.
    Merged,
    /// Stored, with `duplicateOf` naming an entry that says nearly the same.
    Flagged,
}
