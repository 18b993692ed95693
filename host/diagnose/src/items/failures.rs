//! Failed tests as items.

use super::shape::shape;
use super::{LONGEST_TEXT, small_attrs};
use glassbox_model::{EvidenceId, Item, Level, Test, cut, cut_middle, key, kind};
use rustc_hash::FxHashMap;

const MOST_TESTS: usize = 2_000;
const MOST_TESTS_ALIKE: usize = 300;

/// Once many failures have said the same, further ones only add to a count, and leave room for one that differs.
pub fn collect<'a>(failed: impl Iterator<Item = (u32, &'a Test)>) -> Vec<Item> {
    let mut items = Vec::<Item>::new();
    let mut alike = FxHashMap::<u64, (usize, usize)>::default();
    for (number, test) in failed {
        let (count, latest) = alike.entry(shape(&cut(&test.message, 500))).or_default();
        if *count >= MOST_TESTS_ALIKE || (*count > 0 && items.len() >= MOST_TESTS) {
            items[*latest].count += 1;
        } else if items.len() < MOST_TESTS {
            (*count, *latest) = (*count + 1, items.len());
            items.push(test_item(number, test));
            items.extend(test.attrs.get(key::OUTPUT).filter(|output| *count == 1 && !output.trim().is_empty()).map(
                |output| Item {
                    id: EvidenceId::Test(number),
                    kind: kind::TEST_OUTPUT.to_owned(),
                    time: test.ended(),
                    count: 1,
                    tests: vec![number],
                    text: cut_middle(output.trim(), LONGEST_TEXT / 4).into_owned(),
                    ..Item::default()
                },
            ));
        }
    }
    items
}

fn test_item(number: u32, test: &Test) -> Item {
    let mut attrs =
        small_attrs(&test.attrs).with(key::NAME, cut(&test.name, 200)).with(key::OUTCOME, test.outcome.name());
    if let Some(location) = &test.location {
        attrs.push(key::LOCATION, location);
    }
    // The frame of its location would say that twice.
    let place = test.location.as_ref().map(ToString::to_string);
    let is_elsewhere = |frame: &&str| {
        let after = place.as_ref().and_then(|place| frame.split_once(place.as_str()));
        after.is_none_or(|(_, after)| after.starts_with(|c: char| c.is_ascii_digit()) || after.len() > 8)
    };
    let text = [test.message.trim_end()]
        .into_iter()
        .chain(test.stack.lines().filter(is_elsewhere))
        .collect::<Vec<_>>()
        .join("\n");
    Item {
        id: EvidenceId::Test(number),
        kind: kind::TEST.to_owned(),
        time: test.started,
        level: Level::ERROR,
        count: 1,
        tests: vec![number],
        text: cut_middle(text.trim(), LONGEST_TEXT).into_owned(),
        attrs,
        ..Item::default()
    }
}
