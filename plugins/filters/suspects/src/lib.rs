//! Ranks the lines that failed tests ran in a trial, one for each function.
//!
//! A function's score under a cause is the weighted sum of `signals`. What was just edited comes first.

mod signals;
#[cfg(test)]
mod tests;
mod words;

use glassbox_sdk::filter::{Filter, Item, Pick, Request};
use glassbox_sdk::{AttrsExt, Error, Manifest, Plugin, Result, export, key, kind, manifest, value};
use signals::{Cause, Function, Ranked};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A summary shows so many. Each cause has a place among them, if there is room.
const SHOWN: usize = 5;
const CAUSES_WITH_A_PLACE: usize = 3;
/// One bug often fails tests in several ways, so a function gains this share of its scores under other causes.
const SHARE_OF_OTHER_CAUSES: f64 = 0.25;
const SCHEMA: &str = r#"{"type": "object", "additionalProperties": false, "properties": {
    "test_names": {"type": "boolean", "description": "false: the words of the failed tests' names do not count"}}}"#;

static READS_TEST_NAMES: AtomicBool = AtomicBool::new(true);

struct Suspects;

impl Plugin for Suspects {
    fn describe() -> Manifest {
        Manifest { config_schema: SCHEMA.to_owned(), ..manifest!() }.attr(key::STAGE, value::stage::SUSPECTS)
    }

    fn configure(config_json: &str) -> Result<()> {
        let settings: serde_json::Value = serde_json::from_str(config_json).map_err(Error::invalid)?;
        READS_TEST_NAMES.store(settings["test_names"] != false, Relaxed);
        Ok(())
    }
}

/// A function under one cause.
struct Scored {
    cause: u32,
    /// The index of its most suspect line.
    line: usize,
    is_edited: bool,
    score: f64,
}

impl Filter for Suspects {
    fn select(_: Request, items: Vec<Item>) -> Result<Vec<Pick>> {
        let mut by_place = BTreeMap::<_, Function<'_>>::new();
        for (index, item) in items.iter().enumerate().filter(|(_, item)| item.kind == kind::SUSPECT) {
            let place = [key::FILE, key::FIRST_LINE, key::FUNCTION].map(|key| item.attrs.value(key));
            by_place.entry(place).or_default().lines.push((index, item));
        }
        let functions = Vec::from_iter(by_place.into_values());
        let mut causes = BTreeMap::<u32, Cause<'_>>::new();
        for test in items.iter().filter(|item| item.kind == kind::TEST) {
            causes.entry(test.cause.unwrap_or_default()).or_default().tests.push(test);
        }

        let mut scored = Vec::from_iter(functions.iter().map(|_| Vec::new()));
        for (&number, cause) in &causes {
            for Ranked { function, line, score } in cause.score(&functions, READS_TEST_NAMES.load(Relaxed)) {
                scored[function].push(Scored {
                    cause: number,
                    line,
                    is_edited: items[line].attrs.has(key::EDITED),
                    score,
                });
            }
        }
        scored.retain(|scores| !scores.is_empty());
        for scores in &mut scored {
            scores.sort_by(|a, b| b.is_edited.cmp(&a.is_edited).then(b.score.total_cmp(&a.score)));
        }
        let total = |scores: &[Scored]| {
            scores[0].score + SHARE_OF_OTHER_CAUSES * scores[1..].iter().map(|other| other.score).sum::<f64>()
        };
        scored.sort_by(|a, b| b[0].is_edited.cmp(&a[0].is_edited).then(total(b).total_cmp(&total(a))));
        give_each_cause_a_place(&mut scored, causes.keys().copied().take(CAUSES_WITH_A_PLACE));
        Ok(scored.iter().map(|scores| Pick { cause: Some(scores[0].cause), ..Pick::whole(scores[0].line) }).collect())
    }
}

/// Moves a cause's best function among those that are shown, at the cost of the last that is no cause's best.
fn give_each_cause_a_place(ranked: &mut [Vec<Scored>], causes: impl Iterator<Item = u32> + Clone) {
    let best_of = |ranked: &[Vec<Scored>], cause: u32| {
        let score = |place: usize| ranked[place].iter().find(|own| own.cause == cause).map(|own| (place, own.score));
        (0..ranked.len()).rev().filter_map(score).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(place, _)| place)
    };
    for cause in causes.clone() {
        let kept = Vec::from_iter(causes.clone().filter_map(|other| best_of(ranked, other)));
        let spare = (0..SHOWN.min(ranked.len())).rfind(|place| !kept.contains(place) && !ranked[*place][0].is_edited);
        if let (Some(place @ SHOWN..), Some(spare)) = (best_of(ranked, cause), spare) {
            ranked[spare..=place].rotate_right(1);
        }
    }
}

export!(Suspects: filter);
