//! The loop between runs and entries: which entries a cause recalls, and which a run confirms.

use crate::row::row;
use crate::{Entry, Error, Knowledge, Result, Status};
use glassbox_diagnose::fingerprint::{Fingerprint, Symptoms};
use glassbox_model::{MILLISECOND, Outcome, Run, Test, now_ms};
use glassbox_plugins::{Plugins, Query};
use glassbox_store::kb::Reader;
use std::collections::HashSet;

type StoreResult<T> = std::result::Result<T, glassbox_store::Error>;

const RECORDED_COMPARED: u32 = 500;
const QUOTING_COMPARED: u32 = 10;
const AWAITING_COMPARED: u32 = 1_000;

impl Knowledge {
    /// The approved entries that surely are about this cause, best first: those that were recorded
    /// against it, or else those that are tied to no cause and quote its error.
    pub fn known_for(&self, plugins: &Plugins, repo: &str, cause: &Symptoms) -> Result<Vec<Entry>> {
        let Some(scope) = self.scope(Some(repo))? else { return Ok(Vec::new()) };
        let mut known = self.read(|kb| recorded(kb, repo, cause.keys(), |earlier| cause.repeats(earlier)))?;
        known.retain(|entry| entry.status == Status::Approved);
        known.sort_by_key(|entry| entry.confirmed_by.is_none());
        let Some(error) = cause.error.as_ref().filter(|_| known.is_empty()) else { return Ok(known) };
        let query = Query { text: error.clause.clone(), limit: QUOTING_COMPARED, ..Query::default() };
        let hits = match self.retrieve(plugins, &query, scope, None, &mut Vec::new()) {
            Err(Error::NoRetriever(_)) => Vec::new(),
            hits => hits?,
        };
        let quotes = |entry: &Entry| [&entry.problem, &entry.root_cause].iter().any(|text| error.is_in(text));
        Ok(hits.into_iter().map(|hit| hit.entry).filter(|entry| entry.was_never_tied() && quotes(entry)).collect())
    }

    /// The newest approved entry that was recorded against this cause.
    pub fn approved_for(&self, repo: &str, cause: &Fingerprint) -> Result<Option<Entry>> {
        Ok(self.read(|kb| recorded_for(kb, repo, cause))?.into_iter().find(|entry| entry.status == Status::Approved))
    }

    /// Marks the entries whose cause this run no longer has, and returns their ids.
    pub fn confirm(&self, repo: &str, run: &Run, tests: &[Test]) -> Result<Vec<String>> {
        self.confirm_those(repo, run, tests, |_| true)
    }

    /// As [`Knowledge::confirm`], for only the causes that the run can speak for.
    pub fn confirm_those(
        &self,
        repo: &str,
        run: &Run,
        tests: &[Test],
        is_meant: impl Fn(&Fingerprint) -> bool,
    ) -> Result<Vec<String>> {
        let is_mended = is_mended(run, tests);
        let is_mended = |cause: &Fingerprint| is_meant(cause) && is_mended(cause);
        let confirmed = |kb: &Reader<'_>| {
            let awaiting = kb.awaiting::<Entry>(repo, AWAITING_COMPARED)?;
            Ok(awaiting.into_iter().filter(|entry| entry.causes.iter().any(is_mended)).collect::<Vec<_>>())
        };
        if self.read(confirmed)?.is_empty() {
            return Ok(Vec::new());
        }
        self.store.open()?.write_kb(|kb| {
            let mut ids = Vec::new();
            for mut entry in confirmed(kb)? {
                (entry.confirmed_by, entry.confirmed_at) = (Some(run.id.clone()), Some(now_ms()));
                kb.put(row(&entry))?;
                ids.push(entry.id);
            }
            Ok(ids)
        })
    }
}

/// Whether the run shows that a cause is gone.
pub fn is_mended<'a>(run: &'a Run, tests: &'a [Test]) -> impl Fn(&Fingerprint) -> bool + 'a {
    let passed = std::cell::LazyCell::new(|| -> HashSet<String> {
        tests.iter().filter(|test| test.outcome == Outcome::Passed).map(Test::identity).collect()
    });
    move |cause| {
        let is_later = (run.started / MILLISECOND) as i64 > cause.seen_at && cause.run_id != run.id;
        let is_green_again = run.status == glassbox_model::Status::Ok && cause.has_command_of(run);
        is_later
            && if cause.tests.is_empty() {
                is_green_again
            } else {
                cause.tests.iter().all(|test| passed.contains(test))
            }
    }
}

/// Of any status, newest first.
pub(crate) fn recorded_for(kb: &Reader<'_>, repo: &str, cause: &Fingerprint) -> StoreResult<Vec<Entry>> {
    recorded(kb, repo, &cause.keys, |earlier| cause.is_same_as(earlier))
}

fn recorded<'a>(
    kb: &Reader<'_>,
    repo: &str,
    keys: impl IntoIterator<Item = &'a String>,
    is_repeated: impl Fn(&Fingerprint) -> bool,
) -> StoreResult<Vec<Entry>> {
    let (mut found, mut compared) = (Vec::new(), HashSet::new());
    for key in keys {
        let entries = kb.with_clue::<Entry>(repo, key, RECORDED_COMPARED)?.into_iter();
        found
            .extend(entries.filter(|entry| compared.insert(entry.id.clone()) && entry.causes.iter().any(&is_repeated)));
    }
    found.sort_by_key(|entry| std::cmp::Reverse(entry.created_at));
    Ok(found)
}
