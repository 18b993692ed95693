//! Fingerprints a run's causes, and asks the knowledge base about each.

use crate::evidence::Evidence;
use crate::shared::Shared;
use glassbox_kb::{Cause, Entry, Fingerprint};
use glassbox_model::{Item, Status};
use glassbox_plugins::Plugins;
use std::collections::HashSet;

const CAUSES_RECALLED: usize = 10;

pub struct Recalled {
    /// The filters' number. None stands for the whole of a run that failed without a failed test.
    pub cause: Option<u32>,
    pub fingerprint: Fingerprint,
    /// Best first.
    pub entries: Vec<Entry>,
}

pub struct Recall<'a> {
    shared: &'a Shared,
    plugins: &'a Plugins,
    evidence: &'a Evidence,
    noise: HashSet<String>,
}

impl<'a> Recall<'a> {
    /// `items` are those that no filter has seen yet.
    pub fn new(shared: &'a Shared, plugins: &'a Plugins, evidence: &'a Evidence, items: &[Item]) -> Recall<'a> {
        let has_failed = evidence.run.status != Status::Ok || items.iter().any(Item::is_failure);
        Recall { shared, plugins, evidence, noise: Cause::noise_among(if has_failed { items } else { &[] }) }
    }

    /// `items` are ranked. A knowledge base that cannot be read costs only its hints.
    pub fn causes(&self, items: &[Item], warnings: &mut Vec<String>) -> Vec<Recalled> {
        let Evidence { run, tests, details, .. } = self.evidence;
        let mut numbers: Vec<Option<u32>> = Vec::new();
        for failure in items.iter().filter(|item| item.is_failure()) {
            if numbers.len() < CAUSES_RECALLED && !numbers.contains(&failure.cause) {
                numbers.push(failure.cause);
            }
        }
        if numbers.is_empty() && run.status.is_failure() {
            numbers.push(None);
        }
        let recall = |number: Option<u32>| {
            let own: Vec<&Item> = items.iter().filter(|item| item.cause == number).collect();
            let cause = Cause::new(&own, &self.noise, run, tests)?;
            let entries = self.shared.knowledge.known_for(self.plugins, &details.repo, &cause);
            let entries =
                entries.inspect_err(|error| warnings.push(format!("known issues were not looked up: {error}")));
            Some(Recalled { cause: number, fingerprint: cause.fingerprint, entries: entries.unwrap_or_default() })
        };
        numbers.into_iter().filter_map(recall).collect()
    }
}
