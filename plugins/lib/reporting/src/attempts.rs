//! Tells the attempts of one test from tests that only look alike, where a format lists each attempt as a test.

use crate::{Findings, has_failed};
use glassbox_sdk::value::outcome;
use std::collections::BTreeMap;

/// The tests that nothing in their report tells apart, by their indices in [`Findings`].
#[derive(Default)]
pub struct Namesakes(BTreeMap<String, Vec<usize>>);

impl Namesakes {
    pub fn add(&mut self, key: String, index: usize) {
        self.0.entry(key).or_default().push(index);
    }

    /// The groups of more than one, each in the order of its listing.
    pub fn groups(self) -> impl Iterator<Item = Vec<usize>> {
        self.0.into_values().filter(|group| group.len() > 1)
    }

    /// A runner tries a test again only while it fails, so any other sequence is of different tests.
    pub fn merge_retries(self, findings: &mut Findings) {
        for mut group in self.groups() {
            let tests = findings.tests();
            if group.iter().all(|&index| tests[index].started > 0) {
                group.sort_by_key(|&index| tests[index].started);
            }
            if let Some((&last, earlier)) = group.split_last()
                && earlier.iter().all(|&index| has_failed(&tests[index]))
                && tests[last].outcome != outcome::SKIPPED
            {
                findings.merge_attempts(earlier, last);
            }
        }
    }
}
