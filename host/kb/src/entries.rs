//! Adding, reviewing and listing entries.

use crate::conclusions::AGENT;
use crate::entry::REOPENED;
use crate::row::{clean, digest, folded, row};
use crate::terms::terms;
use crate::{Action, Added, Draft, Edit, Entry, Error, Knowledge, Outcome, Result, Status};
use glassbox_model::{Role, now_ms, search_words};
use glassbox_store::kb::{Filter, Reader, Writer};
use std::collections::HashSet;

/// Two entries with this share of their terms in common seem to say the same.
const NEARLY_THE_SAME: f64 = 0.6;
const REPEATS_COMPARED: u32 = 8;
const TWINS_COMPARED: u32 = 1_000;

/// Which entries to list; the deleted ones are listed apart.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub repo: Option<String>,
    pub status: Option<Status>,
    /// Words that are all found in the texts or the id, in any letter case. `#word` also finds a tag.
    pub text: Option<String>,
    pub is_deleted: bool,
    /// Only those that wait for a reviewer: the pending ones and the [reopened](Entry::is_reopened) ones.
    pub needs_review: bool,
    pub limit: u32,
    pub offset: u32,
}

#[derive(Default)]
pub struct Page {
    /// Newest first.
    pub entries: Vec<Entry>,
    pub total: u32,
}

impl Knowledge {
    pub fn add(&self, draft: Draft) -> Result<Added> {
        let (entry, decided) = self.admit(draft)?;
        self.store.open()?.write_kb(|kb| insert(kb, entry, decided))
    }

    /// The clean entry of a draft, and the status that its author gave it.
    pub(crate) fn admit(&self, draft: Draft) -> Result<(Entry, Option<Status>)> {
        let decided = draft.status.filter(|status| *status != Status::Pending);
        self.check(if decided.is_some() { Role::Administer } else { Role::Contribute }, &draft.repo)?;
        let first_status = if self.may_approve() { self.first_status()? } else { Status::Pending };
        let mut entry = draft.into_entry(first_status, now_ms());
        entry.recorded_by = self.caller.as_ref().map(|caller| caller.name.clone());
        if decided.is_some() {
            self.sign(&mut entry);
        }
        clean(&mut entry, &self.home.masker()?).map_err(Error::Invalid)?;
        Ok((entry, decided))
    }

    fn sign(&self, entry: &mut Entry) {
        entry.reviewed_by = self.caller.as_ref().map(|caller| caller.name.clone());
        entry.reviewed_at = self.caller.as_ref().map(|_| now_ms());
    }

    pub(crate) fn first_status(&self) -> Result<Status> {
        Ok(if self.home.config()?.knowledge.review_required { Status::Pending } else { Status::Approved })
    }

    pub fn get(&self, id: &str) -> Result<Entry> {
        self.read(|kb| find(kb, id))?.filter(|entry| self.sees(&entry.repo)).ok_or_else(|| Error::not_found(id))
    }

    pub fn edit(&self, id: &str, edit: &Edit) -> Result<Entry> {
        self.edit_if(id, edit, |_| true)
    }

    /// Fails with [`Error::Changed`] unless the entry is still as it was when the caller saw it.
    pub fn edit_if(&self, id: &str, edit: &Edit, is_as_seen: impl Fn(&Entry) -> bool) -> Result<Entry> {
        let masker = self.home.masker()?;
        self.change_one(id, |entry| {
            if !is_as_seen(entry) {
                return Err(Error::Changed);
            }
            edit.apply_to(entry);
            clean(entry, &masker).map_err(Error::Invalid)
        })
    }

    /// On all of the entries, or on none.
    pub fn act(&self, ids: &[impl AsRef<str>], action: Action) -> Result<Vec<Entry>> {
        self.change(ids, |entry| {
            match action {
                Action::Approve => entry.decide(Status::Approved),
                Action::Reject => entry.decide(Status::Rejected),
                Action::Delete => entry.deleted_at = entry.deleted_at.or(Some(now_ms())),
                Action::Restore if entry.deleted_at.take().is_some() => entry.vouch(),
                Action::Restore => {}
            }
            Ok(())
        })
    }

    pub(crate) fn change_one(&self, id: &str, change: impl Fn(&mut Entry) -> Result<()>) -> Result<Entry> {
        Ok(self.change(&[id], change)?.remove(0))
    }

    fn change(&self, ids: &[impl AsRef<str>], change: impl Fn(&mut Entry) -> Result<()>) -> Result<Vec<Entry>> {
        let Some(store) = self.store.existing()? else {
            return ids.first().map_or(Ok(Vec::new()), |id| Err(Error::not_found(id.as_ref())));
        };
        store.write_kb(|kb| {
            let mut changed = Vec::new();
            for id in ids.iter().map(AsRef::as_ref) {
                let old = find(kb, id)?.filter(|old| self.sees(&old.repo)).ok_or_else(|| Error::not_found(id))?;
                let mut entry = old.clone();
                change(&mut entry)?;
                self.check(Role::Administer, &entry.repo)?;
                if entry != old {
                    self.sign(&mut entry);
                    entry.touch();
                    kb.put(row(&entry))?;
                }
                changed.push(entry);
            }
            Ok(changed)
        })
    }

    pub fn list(&self, listing: &Listing) -> Result<Page> {
        let text = folded(listing.text.as_deref().unwrap_or_default());
        let statuses: Option<&[&str]> = match (listing.status, listing.needs_review) {
            (None, false) => None,
            (None, true) => Some(&[Status::Pending.name(), REOPENED]),
            (Some(Status::Approved), false) => Some(&[Status::Approved.name(), REOPENED]),
            (Some(Status::Approved), true) => Some(&[REOPENED]),
            (Some(Status::Rejected), true) => Some(&[]),
            (Some(status), _) => Some(&[status.name()]),
        };
        let repos = self.repos_within(listing.repo.as_deref())?;
        let filter =
            Filter { repos: repos.as_deref(), statuses, words: &search_words(&text), is_deleted: listing.is_deleted };
        self.read(|kb| kb.page(&filter, listing.limit, listing.offset).map(|(entries, total)| Page { entries, total }))
    }

    /// Those that have an entry now, the deleted included.
    pub fn listed_repos(&self) -> Result<Vec<String>> {
        Ok(self.read(|kb| kb.listed_repos())?.into_iter().filter(|repo| self.sees(repo)).collect())
    }

    /// Those that have had an entry.
    pub fn repos(&self) -> Result<Vec<String>> {
        Ok(self.read(|kb| kb.repos())?.into_iter().filter(|repo| self.sees(repo)).collect())
    }

    /// Notes that these entries were put before someone.
    pub fn count_showing<'a>(&self, ids: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let ids: Vec<&str> = ids.into_iter().collect();
        if ids.is_empty() {
            return Ok(());
        }
        Ok(self.store.open()?.count_showing(&ids)?)
    }
}

/// Our own ids are also found when they are typed in other letter case.
pub(crate) fn find(kb: &Reader<'_>, id: &str) -> std::result::Result<Option<Entry>, glassbox_store::Error> {
    match kb.entry(id)? {
        None => kb.entry(&id.trim().to_uppercase().replacen("KB_", "kb_", 1)),
        found => Ok(found),
    }
}

/// Stores a clean entry, or merges it into its twin. `decided` is the status that its author gave it.
pub(crate) fn insert(kb: &mut Writer<'_>, mut entry: Entry, decided: Option<Status>) -> Result<Added> {
    let twins = twins(kb, &entry.repo, &digest(&entry))?;
    let added = match twins.iter().find(|twin| can_take_in(twin, &entry)).cloned() {
        Some(mut twin) => {
            // The agent's ties are made apart, as it may take them back.
            let causes = if entry.source == AGENT { Vec::new() } else { entry.causes.clone() };
            twin.complete_backers();
            merge(&mut twin, &Entry { causes, ..entry.clone() });
            if entry.source != AGENT {
                twin.vouch();
            }
            if decided.is_some_and(|status| status != twin.status) {
                (twin.reviewed_by, twin.reviewed_at) = (entry.reviewed_by, entry.reviewed_at);
            }
            twin.set_status(decided.unwrap_or(twin.status));
            twin.times_recorded = twin.times_recorded.saturating_add(1);
            twin.touch();
            Added { entry: twin, outcome: Outcome::Merged }
        }
        None => {
            let refused = twins.iter().rfind(|twin| twin.status == Status::Rejected && !twin.is_withdrawn());
            // Even where no review is required, the agent does not overrule one.
            if refused.is_some() && entry.source == AGENT {
                entry.status = Status::Pending;
            }
            entry.duplicate_of = match refused {
                Some(twin) => Some(twin.id.clone()),
                None => near_repeat(kb, &entry)?,
            };
            let outcome = if entry.duplicate_of.is_some() { Outcome::Flagged } else { Outcome::Created };
            Added { entry, outcome }
        }
    };
    kb.put(row(&added.entry))?;
    Ok(added)
}

/// The entries that say the same, oldest first, less the deleted.
pub(crate) fn twins(kb: &Reader<'_>, repo: &str, digest: &str) -> Result<Vec<Entry>> {
    Ok(kb.with_digest(repo, digest, TWINS_COMPARED)?)
}

/// Whether a repeat may be merged into its twin: it must neither vanish there nor get past a review.
pub(crate) fn can_take_in(twin: &Entry, repeat: &Entry) -> bool {
    twin.is_open() == repeat.is_open() && !would_skip_review(twin, repeat)
}

/// Gives an entry what its repeat adds.
pub(crate) fn merge(entry: &mut Entry, repeat: &Entry) {
    for (list, more) in [(&mut entry.tags, &repeat.tags), (&mut entry.evidence, &repeat.evidence)] {
        let known: HashSet<String> = list.iter().cloned().collect();
        list.extend(more.iter().filter(|item| !known.contains(*item)).cloned());
    }
    if entry.repro.is_empty() {
        entry.repro.clone_from(&repeat.repro);
    }
    repeat.causes.iter().for_each(|cause| entry.add_cause(cause));
}

/// Whether merging would put something unreviewed into an approved entry.
fn would_skip_review(entry: &Entry, repeat: &Entry) -> bool {
    if entry.status != Status::Approved || repeat.status != Status::Pending {
        return false;
    }
    let mut merged = entry.clone();
    merge(&mut merged, repeat);
    merged != *entry
}

/// An entry that was recorded against the same cause, or that has most of the same terms. One that was taken back
/// is not held against its correction.
fn near_repeat(kb: &Reader<'_>, entry: &Entry) -> Result<Option<String>> {
    for cause in &entry.causes {
        let recorded = crate::known::recorded_for(kb, &entry.repo, cause)?;
        if let Some(other) = recorded.into_iter().rfind(|other| other.retraction.is_none()) {
            return Ok(Some(other.id));
        }
    }
    let said = |entry: &Entry| -> HashSet<String> {
        [entry.symptom(), &entry.root_cause, &entry.fix].into_iter().flat_map(terms).collect()
    };
    let own = said(entry);
    let wanted: Vec<String> = own.iter().cloned().collect();
    for is_approved in [true, false] {
        let Some(scope) = kb.scope(Some(&entry.repo), is_approved)? else { continue };
        for (id, _) in kb.search(scope, &wanted, REPEATS_COMPARED)? {
            let theirs = kb.entry::<Entry>(&id)?.filter(|other| other.retraction.is_none());
            let theirs = theirs.as_ref().map(said).unwrap_or_default();
            if own.intersection(&theirs).count() as f64 >= NEARLY_THE_SAME * own.union(&theirs).count() as f64 {
                return Ok(Some(id));
            }
        }
    }
    Ok(None)
}
