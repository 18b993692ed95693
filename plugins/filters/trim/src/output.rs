//! A program's output: all of it if it is short, else its start, its end, and its problems with their neighbours.
//!
//! An item may stand for several adjacent records, so lengths here are counted in records.

use glassbox_sdk::filter::Item;
use glassbox_sdk::level;
use glassbox_sdk::view::LogRecord;
use std::collections::HashMap;

/// A green run needs no more than these, and any other keeps them first.
const CLOSING_RECORDS: u64 = 20;
/// On each side of a problem.
const NEIGHBOURS: u64 = 8;
/// A step of a CI job begins by saying what it runs.
const START_OF_A_STEP: u64 = 30;
const REPEATS_KEPT: u32 = 20;
/// One record in so many of those that are allowed is for the start, for the end, and for a warning.
const START_SHARE: u64 = 100;
const END_SHARE: u64 = 10;
const WARNINGS_SHARE: u64 = 50;

pub fn of_green_run(items: &[Item]) -> Vec<usize> {
    covering(items, (0..items.len()).rev(), CLOSING_RECORDS)
}

/// The most important first.
pub fn of_any_run(items: &[Item], allowed: u64) -> Vec<usize> {
    let (all, mut kept) =
        (0..items.len(), Kept { items, order: Vec::new(), has: vec![false; items.len()], records: 0 });
    kept.add(of_green_run(items));
    kept.add(covering(items, all.clone(), allowed / START_SHARE));

    let mut repeats = HashMap::<u64, u32>::new();
    let problems = all.clone().filter(|&index| {
        let Item { level, template, .. } = items[index];
        level >= level::WARN
            && (template == 0 || *repeats.entry(template).and_modify(|seen| *seen += 1).or_insert(1) <= REPEATS_KEPT)
    });
    let (errors, warnings): (Vec<usize>, Vec<usize>) = problems.partition(|&index| items[index].level >= level::ERROR);
    let with_neighbours = |&index: &usize| {
        let sides =
            [covering(items, index + 1..items.len(), NEIGHBOURS), covering(items, (0..index).rev(), NEIGHBOURS)];
        [vec![index], sides.concat()].concat()
    };
    let steps = all.clone().filter(|&index| LogRecord::new(&items[index].attrs).starts_step());
    let steps = steps.map(|index| covering(items, index..items.len(), START_OF_A_STEP));
    let warnings = warnings.iter().take((allowed / WARNINGS_SHARE) as usize).map(with_neighbours);
    for stretch in errors.iter().map(with_neighbours).chain(steps).chain(warnings) {
        if kept.records < allowed - allowed / END_SHARE {
            kept.add(stretch);
        }
    }

    kept.add(covering(items, all.clone().rev(), allowed / END_SHARE));
    if items.iter().map(|item| item.count).sum::<u64>() <= allowed {
        kept.add(all.rev().collect());
    }
    kept.order
}

struct Kept<'a> {
    items: &'a [Item],
    order: Vec<usize>,
    has: Vec<bool>,
    records: u64,
}

impl Kept<'_> {
    fn add(&mut self, indices: Vec<usize>) {
        for index in indices.into_iter().filter(|&index| !std::mem::replace(&mut self.has[index], true)) {
            self.order.push(index);
            self.records += self.items[index].count;
        }
    }
}

/// As many of the `indices` as it takes to have so many records.
fn covering(items: &[Item], indices: impl Iterator<Item = usize>, records: u64) -> Vec<usize> {
    let mut covered = 0;
    let is_needed = |&index: &usize| {
        covered += items[index].count;
        covered - items[index].count < records
    };
    indices.take_while(is_needed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use glassbox_sdk::kind;

    /// The stretches of records that are kept of 10,000, of which those in `errors` have one template.
    fn stretches(allowed: u64, block_length: usize, errors: &[usize]) -> Vec<(usize, usize)> {
        let block = |start: usize| {
            let has_error = errors.iter().any(|error| (start..start + block_length).contains(error));
            let item = Item::new(kind::OUTPUT, if has_error { level::ERROR } else { level::UNKNOWN }, "");
            Item { count: block_length as u64, template: 7, ..item }
        };
        let mut kept = of_any_run(&Vec::from_iter((0..10_000).step_by(block_length).map(block)), allowed);
        kept.sort_unstable();
        let runs = kept.chunk_by(|left, right| left + 1 == *right);
        runs.map(|run| (run[0] * block_length, (run[run.len() - 1] + 1) * block_length)).collect()
    }

    #[test]
    fn a_short_output_stays_whole() {
        assert_eq!(stretches(10_000, 1, &[]), [(0, 10_000)]);
    }

    #[test]
    fn a_long_one_keeps_its_start_its_end_and_what_is_around_an_error() {
        assert_eq!(stretches(2_000, 1, &[5_000]), [(0, 20), (4_992, 5_009), (9_800, 10_000)]);
        assert_eq!(stretches(2_000, 50, &[5_000]), [(0, 50), (4_950, 5_100), (9_800, 10_000)]);
    }

    #[test]
    fn an_error_that_repeats_does_not_fill_the_room() {
        let errors = Vec::from_iter((1_000..9_000).step_by(100));
        assert_eq!(stretches(2_000, 1, &errors).len(), 2 + REPEATS_KEPT as usize);
    }
}
