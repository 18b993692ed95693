//! Fits what the second pass found into its share of the budget.

use super::Draft;
use crate::{Change, Diagnosis, Suspect};
use glassbox_budget::count_tokens;
use glassbox_model::value::history;
use glassbox_model::{CUT_MARK, Item, cut};
use glassbox_sealed::POLLUTED;
use serde_json::json;
use std::collections::HashSet;

/// Of the budget.
const SHARE: f64 = 0.42;
/// The suspects give way to the errors of so many causes, each up to so many tokens, but only to the first
/// below this share.
const CAUSES_IN_FULL: usize = 3;
const TOKENS_OF_AN_ERROR: u32 = 110;
const LEAST_SHARE: f64 = 0.28;
/// With the fingerprint, which an item's overhead lacks too.
const TOKENS_OF_AN_EXPERIMENT: u32 = 25;
const LONGEST_LINE: usize = 100;
/// The steps by which the suspects get shorter, until they fit.
const DETAILS: [Detail; 11] = [
    Detail { suspects: 5, with_values: 5, value_bytes: 200, changes: 3, lines: 8 },
    Detail { suspects: 5, with_values: 5, value_bytes: 130, changes: 3, lines: 6 },
    Detail { suspects: 5, with_values: 5, value_bytes: 90, changes: 2, lines: 4 },
    Detail { suspects: 5, with_values: 3, value_bytes: 90, changes: 2, lines: 4 },
    Detail { suspects: 5, with_values: 2, value_bytes: 90, changes: 1, lines: 4 },
    Detail { suspects: 5, with_values: 1, value_bytes: 70, changes: 1, lines: 2 },
    Detail { suspects: 4, with_values: 1, value_bytes: 70, changes: 1, lines: 2 },
    Detail { suspects: 3, with_values: 1, value_bytes: 70, changes: 0, lines: 0 },
    Detail { suspects: 2, with_values: 1, value_bytes: 70, changes: 0, lines: 0 },
    Detail { suspects: 1, with_values: 1, value_bytes: 70, changes: 0, lines: 0 },
    Detail { suspects: 1, with_values: 0, value_bytes: 0, changes: 0, lines: 0 },
];

#[derive(Clone, Copy)]
struct Detail {
    suspects: usize,
    with_values: usize,
    value_bytes: usize,
    changes: usize,
    /// Of each change.
    lines: usize,
}

/// Each with the number of a test of its cause.
#[derive(Default)]
pub struct Examined {
    suspects: Vec<(u32, Suspect)>,
    changes: Vec<(u32, Change)>,
}

impl Examined {
    fn tokens(&self) -> u32 {
        let suspects = self.suspects.iter().map(|(_, suspect)| json!(suspect));
        let all = suspects.chain(self.changes.iter().map(|(_, change)| json!(change)));
        all.map(|entry| count_tokens(&entry.to_string())).sum()
    }
}

impl Draft<'_> {
    /// Returns the tokens that they take of `room`.
    pub fn add_suspects(&mut self, room: u32, ranked: &[Item]) -> u32 {
        if self.sealed.seal.examination.suspects.is_empty() {
            return 0;
        }
        let mut causes = HashSet::new();
        let errors = ranked.iter().filter(|item| item.is_failure() && causes.insert(item.cause)).take(CAUSES_IN_FULL);
        let needs = Vec::from_iter(
            errors.map(|item| item.overhead + count_tokens(&cut(&item.text, 1_000)).min(TOKENS_OF_AN_ERROR)),
        );
        let beside = |needs: &[u32]| room.saturating_sub(needs.iter().map(|need| need + TOKENS_OF_AN_EXPERIMENT).sum());
        let [least, most] = [LEAST_SHARE, SHARE].map(|share| (f64::from(self.budget.0) * share) as u32);
        let share = beside(&needs).clamp(least, most).min(beside(&needs[..needs.len().min(1)]));
        let fitting = DETAILS.into_iter().map(|detail| self.examined_in(detail)).find(|all| all.tokens() <= share);
        self.examined = fitting.unwrap_or_default();
        self.examined.tokens()
    }

    fn examined_in(&self, detail: Detail) -> Examined {
        let found = &self.sealed.seal.examination;
        let suspects = found.suspects.iter().take(detail.suspects).enumerate().map(|(place, suspect)| {
            let glassbox_sealed::Suspect { test, function, file, line, why, .. } = suspect.clone();
            let values = suspect.call(detail.value_bytes).filter(|_| place < detail.with_values);
            (test, Suspect { cause: 0, function, file, line, why, values })
        });
        let changes = found.changes.iter().take(detail.changes).map(|change| {
            // What was removed must not crowd out what was added.
            let side = |sign: char| {
                let mut lines = change.lines.iter().filter(move |line| line.starts_with(sign));
                let mut shown =
                    Vec::from_iter(lines.by_ref().take(detail.lines / 2).map(|line| cut(line, LONGEST_LINE)));
                shown.extend(lines.next().map(|_| CUT_MARK.into()));
                shown
            };
            let diff = [side('-'), side('+')].concat().join("\n");
            (change.test, Change { cause: 0, file: change.file.clone(), line: change.line, diff })
        });
        Examined { suspects: suspects.collect(), changes: changes.collect() }
    }

    /// Adds those whose causes it shows, and counts the rest.
    pub(super) fn with_suspects(&self, mut diagnosis: Diagnosis) -> Diagnosis {
        let (found, causes) = (&self.sealed.seal.examination, &mut diagnosis.causes);
        for cause in causes.iter_mut() {
            cause.experiment =
                found.experiments.iter().find(|(test, _)| cause.has_test(*test)).map(|(_, text)| text.clone());
            // In a shuffled suite, a polluted test has the history of a flaky one.
            let is_polluted = cause.experiment.as_ref().is_some_and(|text| text.starts_with(POLLUTED));
            cause.history.take_if(|mark| is_polluted && mark == history::FLAKY);
        }
        let number = |test: &u32| Some(causes.iter().position(|cause| cause.has_test(*test))? + 1);
        let Examined { suspects, changes } = &self.examined;
        diagnosis.suspects =
            suspects.iter().filter_map(|(test, own)| Some(Suspect { cause: number(test)?, ..own.clone() })).collect();
        diagnosis.changes =
            changes.iter().filter_map(|(test, own)| Some(Change { cause: number(test)?, ..own.clone() })).collect();
        let shown = diagnosis.suspects.len() + diagnosis.changes.len();
        diagnosis.omitted.suspects = (found.suspects.len() + found.changes.len() - shown) as u64;
        diagnosis
    }
}
