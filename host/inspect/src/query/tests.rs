//! The queries about tests.

use super::{Asked, Reply, timeline};
use crate::{Error, Result};
use glassbox_model::{CUT_MARK, Test, cut, cut_middle, key, kind};
use glassbox_sealed::SealedRun;
use serde_json::{Value, json};

/// The test that a query names: an equal name before a part of one, and a failure before a pass.
pub fn named(sealed: &SealedRun, name: Option<&str>) -> Result<u32> {
    let wanted = name.unwrap_or_default().trim_end_matches(CUT_MARK).to_lowercase();
    let numbered = (0u32..).zip(&sealed.tests);
    let matches = numbered.filter(|(_, test)| test.identity().replace('\n', " ").to_lowercase().contains(&wanted));
    let best = matches.min_by_key(|(_, test)| (test.name.to_lowercase() != wanted, !test.outcome.had_failure()));
    best.map(|(number, _)| number).ok_or_else(|| {
        Error::Invalid(match sealed.tests.len() {
            0 => format!("run {} reported no tests; the query type output has what it printed", sealed.run.id),
            _ => format!("no test has {:?} in its name; the query type tests lists them", cut(&wanted, 100)),
        })
    })
}

/// Failures first.
pub fn all(asked: &Asked<'_>) -> Reply {
    let wanted = asked.query.test.as_deref().unwrap_or_default().to_lowercase();
    let mut tests: Vec<&Test> =
        asked.sealed.tests.iter().filter(|test| test.name.to_lowercase().contains(&wanted)).collect();
    tests.sort_by_key(|test| !test.outcome.had_failure());
    let with_first_line = |test: &Test| {
        let mut entry = brief(test);
        if let Some(line) = test.message.lines().find(|line| !line.trim().is_empty()) {
            entry["error"] = cut(line, 200).into();
        }
        entry
    };
    asked.page(json!({}), vec![asked.list("tests").of(tests.into_iter().map(with_first_line))])
}

/// One test in full, then its timeline; later pages hold only the timeline.
pub fn one(asked: &Asked<'_>) -> Result<Reply> {
    let sealed = asked.sealed;
    let number = named(sealed, asked.query.test.as_deref())?;
    let test = &sealed.tests[number as usize];
    let mut head = brief(test);
    let trees = sealed.events_of(kind::ACCESSIBILITY_TREE);
    let tree = trees.filter(|tree| tree.test_of_shown_attempt(&sealed.tests) == Some(number)).last();
    let texts = [
        ("rerun", test.attrs.get(key::RERUN).unwrap_or_default()),
        ("message", test.message.as_str()),
        ("stack", &test.stack),
        ("output", test.attrs.get(key::OUTPUT).unwrap_or_default()),
        ("accessibility_tree", tree.map_or("", |tree| &tree.text)),
    ];
    for (key, text) in texts.into_iter().filter(|(_, text)| !text.is_empty() && asked.query.offset == 0) {
        // Each gets as many bytes as the budget has tokens: together they may fill it, and one cannot.
        head[key] = cut_middle(text, asked.budget.0 as usize).into();
    }
    Ok(asked.page(head, vec![timeline::list(asked, timeline::Scope::Test(number))?]))
}

fn brief(test: &Test) -> Value {
    let mut entry = json!({"name": test.name, "outcome": test.outcome, "duration_ms": test.duration_ms});
    let location = test.location.as_ref().map(ToString::to_string);
    let attr = |key| (key, test.attrs.get(key));
    for (key, value) in [
        ("at", location.as_deref().or(test.attrs.get(key::FILE))),
        attr(key::PROJECT),
        attr(key::PHASE),
        attr(key::HISTORY),
    ] {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            entry[key] = value.into();
        }
    }
    entry
}
