//! A fix on its way from a laptop or a CI job to the team's service.

use crate::row::clean;
use crate::{Added, Draft, Entry, Error, Knowledge, Outcome, Result, Status};
use glassbox_diagnose::fingerprint::Fingerprint;
use glassbox_model::{Role, now_ms};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// With their signatures and their tests' names.
const MOST_CAUSE_BYTES: usize = 256 << 10;

/// A stored format, as it waits in outboxes: fields are only added.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SentFix {
    /// `kb_` and a ULID. An entry that has it already is answered as it is, so that sending twice stores it once.
    pub id: String,
    #[serde(flatten)]
    pub draft: Draft,
    /// The cause that it is recorded against.
    #[serde(default)]
    pub cause: Option<Fingerprint>,
    /// The run in which the tests of that cause passed again.
    #[serde(default)]
    pub confirmed_by: Option<String>,
}

impl Knowledge {
    /// Masks and checks a draft, and stores nothing. Answers it as an entry too.
    pub fn prepare(&self, draft: Draft, confirmed_by: Option<String>) -> Result<(SentFix, Entry)> {
        let mut entry = Entry { confirmed_by, ..draft.into_entry(Status::Pending, now_ms()) };
        clean(&mut entry, &self.home.masker()?).map_err(Error::Invalid)?;
        let Entry { id, repo, problem, root_cause, fix, tags, evidence, repro, mut causes, confirmed_by, .. } =
            entry.clone();
        let draft = Draft { repo, problem, root_cause, fix, tags, evidence, repro, ..Draft::default() };
        Ok((SentFix { id, draft, cause: causes.pop(), confirmed_by }, Entry { status: Status::Pending, ..entry }))
    }

    /// It waits for review if that is asked for, or if the caller may not approve.
    pub fn receive(&self, SentFix { id, draft, cause, confirmed_by }: SentFix, for_review: bool) -> Result<Added> {
        let invalid = |problem: &str| Err(Error::Invalid(problem.to_owned()));
        if id.strip_prefix("kb_").is_none_or(|ulid| ulid::Ulid::from_string(ulid).is_err()) {
            return invalid("id: give kb_ and a ULID");
        } else if serde_json::json!([&cause, &confirmed_by]).to_string().len() > MOST_CAUSE_BYTES {
            return invalid("cause: it may take at most 256 KiB; record the fix against a run of fewer tests");
        }
        let source = if cause.is_some() { "record_fix" } else { "" };
        let source_run_id = cause.as_ref().map(|cause| cause.run_id.clone());
        let draft = Draft { source, source_run_id, causes: Vec::from_iter(cause), source_record_id: None, ..draft };
        let status = Some(Status::Approved).filter(|_| self.may_approve() && !for_review);
        let (mut entry, decided) = self.admit(Draft { status, ..draft })?;
        (entry.id, entry.confirmed_at, entry.confirmed_by) =
            (id, confirmed_by.as_ref().map(|_| now_ms()), confirmed_by);
        self.store.open()?.write_kb(|kb| match kb.entry::<Entry>(&entry.id)? {
            Some(entry) if self.sees(&entry.repo) => Ok(Added { entry, outcome: Outcome::Merged }),
            Some(_) => Err(Error::Invalid("id: another entry has it; give a new one".to_owned())),
            None => crate::entries::insert(kb, entry, decided),
        })
    }

    pub(crate) fn may_approve(&self) -> bool {
        self.caller.as_ref().is_none_or(|caller| caller.role == Role::Administer)
    }
}
