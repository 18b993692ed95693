//! Groups the failures among the chosen items into causes.

use super::{Draft, LONGEST_STATEMENT};
use crate::recall::CauseKey;
use crate::{Cause, Failure};
use glassbox_model::value::outcome;
use glassbox_model::{CUT_MARK, Item, cut_middle, key, view};
use std::collections::HashSet;

const NAMES_PER_FAILURE: usize = 3;
/// Above what an item holds of one, so that it is not cut twice.
const LONGEST_NAME: usize = 210;
const PROJECTS_NAMED: usize = 12;
const LONGEST_RERUN: usize = 500;
/// For the run's page, which lists them.
const TESTS_KEPT: usize = 50;

/// The filters' numbers of the causes, in the order in which a diagnosis numbers them. A failure that no filter
/// has given a number is a cause of its own.
pub fn cause_keys(items: &[&Item]) -> Vec<CauseKey> {
    let mut causes = Vec::new();
    for failure in items.iter().filter(|item| item.is_failure()) {
        if failure.cause.is_none() || !causes.contains(&failure.cause) {
            causes.push(failure.cause);
        }
    }
    causes
}

impl Draft<'_> {
    /// In the order of [`cause_keys`].
    pub(super) fn causes(&self, items: &[&Item]) -> Vec<Cause> {
        let mut causes = Vec::<(CauseKey, Cause)>::new();
        for item in items.iter().filter(|item| item.is_failure()) {
            match causes.iter_mut().find(|(key, _)| key.is_some() && *key == item.cause) {
                Some((_, cause)) => {
                    let location = item.attrs.get(key::LOCATION).filter(|&own| Some(own) != cause.location.as_deref());
                    let project = projects(item).filter(|own| Some(own) != cause.project.as_ref());
                    cause.failures.push(Failure { location: location.map(String::from), project, ..failure(item) });
                    cause.unlisted = cause.unlisted.saturating_sub(item.count);
                }
                None => causes.push((item.cause, self.cause(item))),
            }
        }
        causes.into_iter().map(|(_, cause)| cause).collect()
    }

    fn cause(&self, first: &Item) -> Cause {
        let test = view::Test::new(&first.attrs);
        let owned = |value: Option<&str>| value.filter(|value| !value.is_empty()).map(String::from);
        let recalled = self.recalled.iter().find(|recalled| recalled.cause.is_some() && recalled.cause == first.cause);
        let explained = first.cause.and_then(|cause| self.failures_by_cause.get(&cause));
        Cause {
            fingerprint: recalled.map(|recalled| recalled.fingerprint.id()),
            failure_type: owned(first.attrs.get(key::TYPE).or(test.outcome().filter(|&name| name != outcome::FAILED))),
            project: projects(first),
            phase: owned(test.phase()),
            history: owned(test.history()),
            team: recalled.and_then(|recalled| recalled.team.clone()),
            location: owned(test.location().or(test.file())),
            function: owned(first.attrs.get(key::FUNCTION)),
            code: test.statement().map(|code| cut_middle(code.trim(), LONGEST_STATEMENT).into_owned()),
            experiment: None,
            // Half a line would run something else.
            rerun: owned(first.attrs.get(key::RERUN).filter(|line| line.len() <= LONGEST_RERUN)),
            failures: vec![failure(first)],
            unlisted: explained.map_or(0, |count| count.saturating_sub(first.count)),
        }
    }
}

fn failure(item: &Item) -> Failure {
    Failure {
        evidence: item.id,
        count: item.count,
        tests: item.tests.iter().copied().take(TESTS_KEPT).collect(),
        names: first_names(names(item), NAMES_PER_FAILURE, LONGEST_NAME),
        location: None,
        project: None,
        error: item.text.clone(),
    }
}

/// A test that fails alike in several projects is named once.
fn names(item: &Item) -> impl Iterator<Item = &str> {
    let (mut seen, has_projects) = (HashSet::new(), item.attrs.has(key::PROJECT));
    item.attrs.all(key::NAME).filter(move |name| !has_projects || seen.insert(*name))
}

fn projects(item: &Item) -> Option<String> {
    let mut seen = HashSet::new();
    let distinct = item.attrs.all(key::PROJECT).filter(|project| !project.is_empty() && seen.insert(*project));
    Some(first_names(distinct, PROJECTS_NAMED, LONGEST_NAME).join(", ")).filter(|names| !names.is_empty())
}

/// At most `most` names of `longest` bytes, and a cut mark if there are more.
pub fn first_names<'a>(names: impl Iterator<Item = &'a str>, most: usize, longest: usize) -> Vec<String> {
    let mut names: Vec<String> = names.take(most + 1).map(|name| cut_middle(name, longest).into_owned()).collect();
    if let Some(more) = names.get_mut(most) {
        CUT_MARK.clone_into(more);
    }
    names
}
