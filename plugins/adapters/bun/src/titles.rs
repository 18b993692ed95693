//! What Bun does not tell of a test, and its file's source does: where its titles part, and where it is declared.

use glassbox_sdk::{AttrsExt, Location, Test, key};
use runner::source;
use std::collections::BTreeMap;

const MAX_LOOKUPS: usize = 200;
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// By file: the titles of its `describe`s.
#[derive(Default)]
pub struct Sources(BTreeMap<String, Vec<String>>);

impl Sources {
    /// Names an attempt as the output would have, so that history knows it for the same test.
    pub fn with_titles(&mut self, mut attempt: Test) -> Test {
        let file = attempt.attrs.value(key::FILE).unwrap_or_default();
        let groups =
            self.0.entry(file.to_owned()).or_insert_with(|| group_titles(&source::read(file).unwrap_or_default()));
        attempt.name = if attempt.name.is_empty() { format!("a test of {file}") } else { split(&attempt.name, groups) };
        attempt
    }
}

/// Gives the failures that have no frame, such as timeouts, the line that alone quotes their title.
pub fn locate(tests: &mut [Test]) {
    for test in tests.iter_mut().filter(|test| test.location.is_none() && !test.message.is_empty()).take(MAX_LOOKUPS) {
        let file = test.attrs.value(key::FILE).unwrap_or_default().to_owned();
        let title = test.name.rsplit(" › ").next().unwrap_or_default();
        let quoted = QUOTES.map(|quote| format!("({quote}{title}{quote}"));
        let source = source::read(&file).unwrap_or_default();
        let lines = (1..).zip(source.lines()).filter(|(_, line)| quoted.iter().any(|title| line.contains(title)));
        if let [(line, _)] = Vec::from_iter(lines)[..] {
            test.location = Some(Location { file, line, column: 0 });
        }
    }
}

fn group_titles(source: &str) -> Vec<String> {
    let title = |call: &str| {
        let argument = call.split_once('(')?.1.trim_start();
        let quote = argument.chars().next().filter(|first| QUOTES.contains(first))?;
        Some(argument[1..].split_once(quote)?.0.to_owned())
    };
    source.split("describe").skip(1).filter(|call| call.starts_with(['(', '.'])).filter_map(title).collect()
}

/// A group comes later in the source than the one around it.
fn split(mut name: &str, mut groups: &[String]) -> String {
    let mut titles = Vec::new();
    let starts = |name: &str, title: &str| name.strip_prefix(title).is_some_and(|rest| rest.starts_with(' '));
    while let Some(at) =
        (0..groups.len()).rev().filter(|&at| starts(name, &groups[at])).max_by_key(|&at| groups[at].len())
    {
        titles.push(groups[at].as_str());
        (name, groups) = (&name[groups[at].len() + 1..], &groups[at + 1..]);
    }
    titles.push(name);
    titles.join(" › ").replace(" > ", " › ")
}

#[cfg(test)]
mod tests {
    #[track_caller]
    fn check(name: &str, expected: &str) {
        let source = "import { describe } from 'bun:test';
            describe('cart', () => { describe.skip(`sum (net)`, f) }); describe(\"cart page\", f); describe(name, f)";
        assert_eq!(super::split(name, &super::group_titles(source)), expected);
    }

    #[test]
    fn a_name_parts_after_the_titles_of_groups() {
        check("cart sum (net) rounds up", "cart › sum (net) › rounds up");
        check("cart page opens", "cart page › opens");
        check("cart cart is empty", "cart › cart is empty");
        check("carts are made", "carts are made");
    }
}
