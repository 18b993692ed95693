//! Folds the items that differ only in their variable parts into one, with a count.

use clues::{is_failed_request, is_noise};
use glassbox_sdk::filter::{Filter, Item, Pick, Request};
use glassbox_sdk::{AttrsExt, Manifest, Plugin, Result, export, key, kind, level, manifest};
use std::collections::BTreeMap;

struct Fold;

impl Plugin for Fold {
    fn describe() -> Manifest {
        manifest!().attr(key::ORDER, 20)
    }
}

impl Filter for Fold {
    fn select(_: Request, items: Vec<Item>) -> Result<Vec<Pick>> {
        let mut groups = Vec::<Vec<usize>>::new();
        let mut by_likeness = BTreeMap::new();
        for (index, item) in items.iter().enumerate() {
            match likeness(item).map(|likeness| *by_likeness.entry(likeness).or_insert(groups.len())) {
                Some(group) if group < groups.len() => groups[group].push(index),
                _ => groups.push(vec![index]),
            }
        }
        Ok(groups.into_iter().map(|group| pick(group, &items)).collect())
    }
}

/// None for what must stay apart.
fn likeness(item: &Item) -> Option<impl Ord + '_> {
    if item.template == 0
        || [kind::TEST, kind::OUTPUT, kind::ACTION, kind::ACCESSIBILITY_TREE, kind::PROBLEM]
            .contains(&item.kind.as_str())
    {
        return None;
    }
    // What went well in one test says nothing about another.
    let test = item.tests.first().filter(|_| item.level < level::WARN && !is_failed_request(item));
    let said = if item.kind == kind::NETWORK { wording(&item.text) } else { String::new() };
    Some((&item.kind, &item.source, item.template, item.level, is_noise(item), test, said))
}

/// One path may give many answers, so requests fold only if theirs have the same words.
fn wording(body: &str) -> String {
    let words = clues::head(body, 2_000).split(|c: char| !c.is_alphanumeric() && c != '-');
    words.filter(|word| !word.bytes().any(|byte| byte.is_ascii_digit())).collect()
}

/// The one that stands for the rest: from a failed test, and the first, except that of successful
/// requests and statements the last is what the test was left with.
fn pick(mut group: Vec<usize>, items: &[Item]) -> Pick {
    let first = &items[group[0]];
    if first.kind == kind::NETWORK && !is_failed_request(first) || first.kind == kind::SQL && first.level < level::WARN
    {
        group.reverse();
    }
    let rank = |&position: &usize| {
        (items[group[position]].tests.is_empty(), !items[group[position]].attrs.has(key::LAST_OF_SOURCE))
    };
    let shown = group.remove((0..group.len()).min_by_key(rank).unwrap_or_default());
    Pick { group: group.into_iter().map(|index| index as u32).collect(), ..Pick::whole(shown) }
}

export!(Fold: filter);

#[cfg(test)]
mod tests {
    use super::*;

    fn item(kind: &str, level: u8, template: u64, tests: &[u32]) -> Item {
        Item { template, tests: tests.to_vec(), ..Item::new(kind, level, "") }
    }

    fn folded(items: Vec<Item>) -> Vec<(u32, Vec<u32>)> {
        let picks = Fold::select(Request { token_budget: 800, attrs: vec![] }, items).unwrap();
        picks.into_iter().map(|pick| (pick.index, pick.group)).collect()
    }

    #[test]
    fn errors_fold_across_tests_under_one_from_a_failed_test() {
        let error = |template, tests| item("log", level::ERROR, template, tests);
        let items = vec![error(7, &[]), error(7, &[1]), error(8, &[1]), error(7, &[2])];
        assert_eq!(folded(items), [(1, vec![0, 3]), (2, vec![])]);
    }

    #[test]
    fn successful_requests_fold_within_a_test_under_the_last() {
        let request = |tests| item("network", level::INFO, 7, tests);
        assert_eq!(folded(vec![request(&[1]), request(&[1]), request(&[2])]), [(1, vec![0]), (2, vec![])]);
    }
}
