//! The causes and the flaky tests that cost a team most.

use crate::{Result, Runs};
use glassbox_diagnose::fingerprint::Fingerprint;
use glassbox_model::{Caller, now_ms};
use glassbox_store::team::Cost;
use schemars::JsonSchema;
use serde::Serialize;

const MOST_LISTED: u32 = 50;

/// Of the pushed runs. Each list has the 50 whose runs took longest in all, those first.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Costs {
    causes: Vec<CauseCost>,
    flaky_tests: Vec<FlakeCost>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CauseCost {
    #[serde(flatten)]
    spent: Spent,
    /// The short name of its fingerprint.
    id: String,
    headline: String,
    /// Of its runs, those on the main branch.
    runs_on_main: u64,
    /// The approved entry that summaries offer for it.
    known_fix: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FlakeCost {
    #[serde(flatten)]
    spent: Spent,
    /// With its project and its file.
    test: String,
    /// Of its runs, those in which no retry made up for it.
    red_runs: u64,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Spent {
    repo: String,
    runs: u64,
    /// What those runs took in all.
    duration_ms: u64,
    /// Epoch milliseconds.
    last_seen_at: i64,
    last_run_id: String,
}

impl Spent {
    fn of<T>(Cost { repo, runs, duration_ms, last_seen, last_run, .. }: Cost<T>) -> Spent {
        Spent { repo, runs, duration_ms, last_seen_at: last_seen, last_run_id: last_run }
    }
}

impl Runs {
    /// Of the last `days`. It blocks.
    pub fn costs(&self, caller: &Caller, repo: Option<&str>, days: u32) -> Result<Costs> {
        let repos = caller.repos_within(repo)?;
        let Some(store) = self.0.store.existing()? else { return Ok(Costs::default()) };
        let since = now_ms() - i64::from(days) * 24 * 3600 * 1000;
        let cause = |cost: Cost<Fingerprint>| {
            let known_fix = self.0.knowledge.approved_for(&cost.repo, &cost.subject)?.map(|entry| entry.id);
            let (id, headline) = (cost.subject.id(), cost.subject.headline.clone());
            Ok(CauseCost { id, headline, known_fix, runs_on_main: cost.runs_of_note, spent: Spent::of(cost) })
        };
        let flake = |cost: Cost<String>| {
            let test = Vec::from_iter(cost.subject.lines().filter(|part| !part.is_empty())).join(" › ");
            FlakeCost { test, red_runs: cost.runs_of_note, spent: Spent::of(cost) }
        };
        Ok(Costs {
            causes: store
                .costly_causes(repos.as_deref(), since, MOST_LISTED)?
                .into_iter()
                .map(cause)
                .collect::<Result<_>>()?,
            flaky_tests: store.costly_flakes(repos.as_deref(), since, MOST_LISTED)?.into_iter().map(flake).collect(),
        })
    }
}
