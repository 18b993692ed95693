//! Failed tests as items.

use super::{LONGEST_TEXT, small_attrs};
use glassbox_model::{EvidenceId, Item, Level, Test, cut, cut_middle, diff, key, kind, shape, stack};
use rustc_hash::FxHashMap;

const MOST_TESTS: usize = 2_000;
const MOST_TESTS_ALIKE: usize = 300;
/// A longer one is cut in its middle, as its end tells the cases of one test apart.
const LONGEST_NAME: usize = 200;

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
    let mut attrs = small_attrs(&test.attrs)
        .with(key::NAME, cut_middle(&test.name, LONGEST_NAME))
        .with(key::OUTCOME, test.outcome.name());
    if let Some(location) = &test.location {
        attrs.push(key::LOCATION, location);
    }
    attrs.remove(key::FUNCTION);
    if let Some(function) = raising_function(test) {
        attrs.push(key::FUNCTION, cut(function, LONGEST_NAME));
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
        text: diff::abridge(text.trim(), LONGEST_TEXT).into_owned(),
        attrs,
        ..Item::default()
    }
}

/// The function at a test's location, unless that is the test itself or has no name.
fn raising_function(test: &Test) -> Option<&str> {
    let location = test.location.as_ref()?;
    let is_there = |frame: &stack::Frame<'_>| frame.line == location.line && frame.file.ends_with(&location.file);
    let own = Vec::from_iter(stack::frames(&test.stack).filter(stack::Frame::is_user));
    let is_called = !own.iter().all(is_there) || test.attrs.has(key::PHASE);
    let is_in_test_file = test.attrs.get(key::FILE).map(|file| file == location.file);
    // V8 takes a test's callback for a method of an object.
    let may_be_body = |function: &str| !is_called && is_in_test_file.unwrap_or(function.starts_with("Object."));
    let in_stack = own.iter().find(|frame| is_there(frame)).and_then(|frame| frame.function);
    let function = test.attrs.get(key::FUNCTION).or(in_stack.filter(|function| !may_be_body(function)))?;
    let name = function.rsplit(['.', ':', '#']).next()?;
    // Through a source map, a callback is named after what its line calls.
    let calls_it = |code: &str| code.contains(&format!(".{name}(")) || code.starts_with(&format!("{name}("));
    let is_test =
        test.name.split([' ', '[', '(', '.', ':', '/']).any(|word| word == name) && is_in_test_file != Some(false);
    (!name.contains('<') && !test.attrs.get(key::CODE).is_some_and(calls_it) && !is_test).then_some(function)
}

#[cfg(test)]
mod tests {
    use super::*;
    use glassbox_model::{Attrs, Location};

    #[track_caller]
    fn check(file: &str, stack: &str, expected: Option<&str>) {
        let test = Test {
            name: "Cart › test_total[3]".to_owned(),
            stack: stack.to_owned(),
            location: Some(Location { file: file.to_owned(), line: 4, column: 0 }),
            attrs: Attrs::default().with(key::FILE, "t.js").with(key::CODE, "expect(sum).toBe(3)"),
            ..Test::default()
        };
        assert_eq!(raising_function(&test), expected);
    }

    #[test]
    fn the_raising_function_is_named_unless_it_is_the_test() {
        check("cart.js", "at Cart.total (/shop/cart.js:4:2)", Some("Cart.total"));
        check("t.js", "at checkSum (t.js:4:2)\nat t.js:9:1", Some("checkSum"));
        check("t.js", "at body (t.js:4:2)\nat run (node_modules/a/a.js:1:1)", None);
        check("t.js", "at Object.toBe (t.js:4:2)\nat t.js:9:1", None);
        check("t.js", "at test_total (t.js:4:2)\nat wrapper (t.js:9:1)", None);
        check("cart.js", "at Object.<anonymous> (cart.js:4:2)", None);
    }
}
