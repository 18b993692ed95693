//! What is known of a run's causes: in this store, and at the team's service.

use super::history;
use crate::context::Context;
use crate::{Error, Result, Runs};
use glassbox_diagnose::fingerprint::Symptoms;
use glassbox_diagnose::{CAUSES_RECALLED, KnownIssue, Recollection};
use glassbox_kb::Entry;
use glassbox_model::{Caller, Masker, cut};
use glassbox_plugins::Plugins;
use glassbox_sealed::Details;
use glassbox_team::{Patience, Visit};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

/// Of a cause, each of which costs a query.
const MOST_KEYS: usize = 1_000;
/// More than a summary shows of them.
const MOST_ISSUES_SENT: usize = 3;
const LONGEST_TEXT_SENT: usize = 1_000;

/// What a client asks the service about a run.
#[derive(Deserialize, JsonSchema)]
pub struct Recall {
    repo: String,
    /// As `glassbox run` works them out.
    #[schemars(with = "Vec<serde_json::Map<String, serde_json::Value>>", length(max = CAUSES_RECALLED))]
    causes: Vec<Symptoms>,
}

#[derive(Serialize, Deserialize)]
struct Answer {
    items: Vec<Recollection>,
}

/// For one run, which may be diagnosed more than once, and waits for the service only so long in all.
pub struct Memory<'a> {
    context: &'a Context,
    visit: Option<Visit<'a>>,
    /// What the service has said, by the short name of each cause.
    told: RefCell<HashMap<String, Recollection>>,
}

impl<'a> Memory<'a> {
    /// A service asks no other about its own runs.
    pub fn new(context: &'a Context, details: &Details) -> Memory<'a> {
        let team = context.team.as_ref().filter(|_| details.fence.is_none() && details.pushed_by.is_none());
        Memory { context, visit: team.map(|team| team.visit(Patience::Brief)), told: RefCell::default() }
    }

    pub fn recall(
        &self,
        plugins: &Plugins,
        repo: &str,
        causes: &[Symptoms],
        masker: &Masker,
        warnings: &mut Vec<String>,
    ) -> Vec<Recollection> {
        let mut known = self.context.recall(plugins, repo, causes).unwrap_or_else(|error| {
            warnings.push(format!("known issues were not looked up: {error}"));
            vec![Recollection::default(); causes.len()]
        });
        let (Some(visit), told) = (&self.visit, &mut *self.told.borrow_mut()) else { return known };
        let ids = Vec::from_iter(causes.iter().map(|cause| cause.fingerprint.id()));
        let (new_ids, new): (Vec<_>, Vec<_>) = ids.iter().zip(causes).filter(|(id, _)| !told.contains_key(*id)).unzip();
        match (!new.is_empty()).then(|| visit.post("api/recall", &json!({"repo": repo, "causes": new}))) {
            Some(Ok(Answer { items })) => told.extend(new_ids.into_iter().cloned().zip(items)),
            Some(Err(error)) if told.is_empty() => {
                warnings.push(format!("{error}; its known fixes and history are left out"))
            }
            _ => {}
        }
        for (own, id) in known.iter_mut().zip(ids) {
            let mut theirs = told.get(&id).cloned().unwrap_or_default();
            let texts =
                theirs.known_issues.iter_mut().flat_map(|it| [&mut it.root_cause, &mut it.problem, &mut it.fix]);
            texts.for_each(|text| masker.mask_in_place(text));
            // The team's have been reviewed by more eyes.
            theirs.known_issues.append(&mut own.known_issues);
            *own = Recollection { team: theirs.team.or(own.team.take()), ..theirs };
        }
        known
    }

    /// Sends what waits in the outbox, if time is left. Answers how much is then.
    pub fn flush(&self) -> glassbox_team::Result<Duration> {
        let Some(visit) = &self.visit else { return Ok(Duration::ZERO) };
        for refusal in visit.flush(None).into_iter().filter_map(|delivery| delivery.answer.err()) {
            tracing::warn!("the outbox was not emptied: {refusal}");
        }
        visit.time_left()
    }
}

impl Context {
    fn recall(&self, plugins: &Plugins, repo: &str, causes: &[Symptoms]) -> Result<Vec<Recollection>> {
        let issue = |Entry { id, root_cause, problem, fix, confirmed_by, .. }| KnownIssue {
            id,
            root_cause,
            problem,
            fix,
            confirmed: confirmed_by.is_some(),
            ..KnownIssue::default()
        };
        let recall = |cause: &Symptoms| {
            let known_issues = self.knowledge.known_for(plugins, repo, cause)?.into_iter().map(issue).collect();
            let team = self.store.existing()?.map(|store| history::of(store, repo, cause)).transpose()?.flatten();
            Ok(Recollection { known_issues, team })
        };
        causes.iter().map(recall).collect()
    }
}

impl Runs {
    /// The service's side. It blocks.
    pub fn recall(&self, caller: &Caller, Recall { repo, causes }: &Recall) -> Result<Vec<Recollection>> {
        caller.check_repo(repo)?;
        if causes.len() > CAUSES_RECALLED || causes.iter().any(|cause| cause.keys().count() > MOST_KEYS) {
            return Err(Error::Invalid(format!(
                "ask about at most {CAUSES_RECALLED} causes, of {MOST_KEYS} keys each"
            )));
        }
        let mut known = self.0.recall(&self.plugins()?, repo.trim(), causes)?;
        for issues in known.iter_mut().map(|known| &mut known.known_issues) {
            issues.truncate(MOST_ISSUES_SENT);
            let texts = issues.iter_mut().flat_map(|it| [&mut it.root_cause, &mut it.problem, &mut it.fix]);
            texts.for_each(|text| *text = cut(text, LONGEST_TEXT_SENT).into_owned());
        }
        let shown = known.iter().flat_map(|known| &known.known_issues);
        self.0.knowledge.count_showing(shown.map(|issue| issue.id.as_str()))?;
        Ok(known)
    }
}
