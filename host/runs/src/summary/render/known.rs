//! The entries of `known_issues`.

use crate::summary::recall::Recalled;
use crate::{Budget, budget, text};
use glassbox_kb::Entry;
use serde_json::{Value, json};

const MOST_SHOWN: usize = 3;
const LONGEST_TEXT: usize = 500;
/// Of a text; an entry cut shorter than this is no help.
const SHORTEST_TEXT: usize = 60;

pub struct KnownIssue {
    pub cause: Option<u32>,
    pub id: String,
    shown: Value,
}

impl KnownIssue {
    /// `number` is its cause's in the reply.
    pub fn render(&self, number: Option<usize>) -> Value {
        let mut shown = self.shown.clone();
        if let Some(number) = number {
            shown["cause"] = number.into();
        }
        shown
    }
}

/// As many as fit, each cause's best first.
pub fn choose(recalled: &[Recalled], room: Budget) -> Vec<KnownIssue> {
    let of_rank =
        |rank| recalled.iter().filter_map(move |recalled| Some((recalled.cause, recalled.entries.get(rank)?)));
    let mut wanted: Vec<(Option<u32>, &Entry)> = Vec::new();
    for (cause, entry) in (0..MOST_SHOWN).flat_map(of_rank) {
        if wanted.len() < MOST_SHOWN && wanted.iter().all(|(_, other)| other.id != entry.id) {
            wanted.push((cause, entry));
        }
    }
    for count in (1..=wanted.len()).rev() {
        let cut_to = |bytes| -> Vec<KnownIssue> {
            let issue =
                |&(cause, entry): &(_, &Entry)| KnownIssue { cause, id: entry.id.clone(), shown: shown(entry, bytes) };
            wanted[..count].iter().map(issue).collect()
        };
        let fits =
            |bytes| room.holds(&Value::from_iter(cut_to(bytes).iter().map(|issue| issue.render(Some(1)))).to_string());
        let bytes = budget::largest(LONGEST_TEXT, fits);
        if bytes >= SHORTEST_TEXT {
            return cut_to(bytes);
        }
    }
    Vec::new()
}

fn shown(entry: &Entry, bytes: usize) -> Value {
    let mut shown = json!({"id": entry.id});
    // The summary tells the problem already.
    let reason =
        if entry.root_cause.is_empty() { ("problem", &entry.problem) } else { ("root_cause", &entry.root_cause) };
    for (name, said) in [reason, ("fix", &entry.fix)].into_iter().filter(|(_, said)| !said.is_empty()) {
        shown[name] = text::cut(said, bytes).into();
    }
    if entry.confirmed_by.is_some() {
        shown["confirmed"] = true.into();
    }
    shown
}
