//! Which of a failed test's SQL statements may explain a wrong value.

use glassbox_sdk::filter::Item;
use glassbox_sdk::{AttrsExt, key};

const READS: [&str; 2] = ["select", "with"];
const WRITES: [&str; 5] = ["insert", "update", "delete", "replace", "merge"];
/// Of the last statements, so many may be shown.
const RECENT: usize = 8;

/// Of those that succeeded, the latest first: the last one, a write that changed nothing, the last write, then the rest.
/// None if the last one failed, as that tells more. Transactions and schemas say nothing of values.
pub fn telling(items: &[Item], latest: impl Iterator<Item = usize>) -> Vec<usize> {
    let starts_with = |index: usize, verbs: &[&str]| {
        let verb = items[index].text.split(|c: char| !c.is_ascii_alphabetic()).find(|word| !word.is_empty());
        verb.is_some_and(|verb| verbs.iter().any(|known| verb.eq_ignore_ascii_case(known)))
    };
    let has_failed = |index: usize| items[index].attrs.has(key::FAILURE);
    let is_of_data = |&index: &usize| has_failed(index) || starts_with(index, &READS) || starts_with(index, &WRITES);
    let mut recent = Vec::from_iter(latest.filter(is_of_data).take(RECENT));
    let Some(&last) = recent.first().filter(|&&last| !has_failed(last)) else { return Vec::new() };
    recent.retain(|&index| !has_failed(index));
    let last_write = recent.iter().copied().find(|&index| starts_with(index, &WRITES));
    recent.sort_by_key(|&index| {
        let attrs = &items[index].attrs;
        let changed_nothing =
            starts_with(index, &WRITES) && (attrs.value(key::ROWS) == Some("0") || attrs.has(key::ROLLED_BACK));
        (index != last, !changed_nothing, Some(index) != last_write)
    });
    recent
}
