//! Keeps the names of tests whole, as one that is masked cannot be run again.
//!
//! A name such as `test_login[password=short]` holds a test's data. It is masked only where it holds a known value,
//! or one that is long and made up.

use super::scan::{Find, Origin};
use super::spelling::is_slug;
use super::syntax::*;
use super::words;
use rustc_hash::FxHashMap;

const MAX_DATA: usize = 11;
const MAX_ID: usize = 200;
/// So much of a name before a value tells that a line repeats the name.
const CONTEXT: usize = 16;
const MOST_CONTEXTS: usize = 32;

/// For each value that the rules find in the name of a test, what stands before it there.
#[derive(Default)]
pub struct TestNames(FxHashMap<Box<[u8]>, Vec<Box<[u8]>>>);

impl TestNames {
    pub fn add(&mut self, name: &str, finds: &[Find]) {
        for find in finds.iter().filter(|find| is_data(name.as_bytes(), find)) {
            // Runners join a test's name to those of its file and suites in different ways.
            let before = [" > ", " › ", "::"]
                .iter()
                .fold(&name[..find.range.start], |before, joint| before.rsplit(joint).next().unwrap_or(before));
            let contexts = self.0.entry(name.as_bytes()[find.range.clone()].into()).or_default();
            if contexts.len() < MOST_CONTEXTS {
                contexts.push(before.as_bytes()[before.len().saturating_sub(CONTEXT)..].into());
            }
        }
    }

    pub fn spares(&self, text: &[u8], find: &Find) -> bool {
        self.repeats(text, find) || (is_data(text, find) && is_in_id(&text[..find.range.start]))
    }

    /// For a value that some line has named.
    pub fn spares_repeat(&self, text: &[u8], find: &Find) -> bool {
        self.repeats(text, find) || (words::is_short(&text[find.range.clone()]) && is_in_id(&text[..find.range.start]))
    }

    /// Whether the find stands in the name of a test that was added.
    fn repeats(&self, text: &[u8], find: &Find) -> bool {
        let contexts = self.0.get(&text[find.range.clone()]);
        contexts.is_some_and(|contexts| contexts.iter().any(|context| text[..find.range.start].ends_with(context)))
    }
}

fn is_data(text: &[u8], find: &Find) -> bool {
    find.origin != Origin::Shape && (find.range.len() <= MAX_DATA || is_slug(&text[find.range.clone()]))
}

/// Whether the text ends inside pytest's `test_name[…]` or Go's `TestName/…`.
fn is_in_id(before: &[u8]) -> bool {
    let bracket = skip_back(before, before.len(), MAX_ID, |byte| !b"[]\n".contains(&byte));
    let in_brackets = byte_before(before, bracket) == b'['
        && before[skip_back(before, bracket - 1, MAX_ID, is_word)..].starts_with(b"test_");
    let word = &before[skip_back(before, before.len(), MAX_ID, |byte| byte > b' ')..];
    in_brackets
        || (matches!(word, [b'T', b'e', b's', b't', b'A'..=b'Z' | b'_', ..])
            && byte(word, skip(word, 0, is_word)) == b'/')
}
