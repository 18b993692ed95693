//! Fits lists of any length into a reply, in bounded memory, and says how to get the rest.

use glassbox_budget::{Budget, largest};
use serde_json::{Map, Value, json};

/// The entries of a list from an offset on, as far as they could ever fit, and the count of all.
pub struct List {
    name: &'static str,
    offset: usize,
    entries: Vec<Value>,
    bytes_left: usize,
    total: usize,
}

impl List {
    pub fn new(name: &'static str, offset: usize, budget: Budget) -> List {
        List { name, offset, entries: Vec::new(), bytes_left: budget.most_bytes(), total: 0 }
    }

    /// `entry` is called only if it may be shown.
    pub fn offer(&mut self, entry: impl FnOnce() -> Value) {
        self.total += 1;
        if self.total > self.offset && self.bytes_left > 0 {
            let entry = entry();
            self.bytes_left = self.bytes_left.saturating_sub(entry.to_string().len());
            self.entries.push(entry);
        }
    }

    #[must_use]
    pub fn of(mut self, entries: impl Iterator<Item = Value>) -> List {
        entries.for_each(|entry| self.offer(|| entry));
        self
    }

    /// Counts entries that come after all that were offered.
    pub fn count_more(&mut self, more: usize) {
        self.total += more;
    }
}

pub struct Page {
    /// An object with the fields before the lists. If one is an empty object, the lists go there.
    pub head: Value,
    pub lists: Vec<List>,
    pub budget: Budget,
}

impl Page {
    pub fn render(&self) -> String {
        let longest = self.lists.iter().map(|list| list.entries.len()).max().unwrap_or_default();
        // All lists advance together, so one offset pages them all and a long one starves none.
        let count = largest(longest, |count| self.budget.holds(&self.with(count).to_string()));
        // One entry at least, cut if need be, or paging would never get past it.
        self.budget.fit_json(self.with(count.max(1)))
    }

    fn with(&self, count: usize) -> Value {
        // A list that stopped holding entries must not be skipped over by the others' progress.
        let is_cut_short = |list: &&List| list.offset + list.entries.len() < list.total;
        let count =
            self.lists.iter().filter(is_cut_short).map(|list| list.entries.len().max(1)).fold(count, usize::min);
        let mut reply = self.head.clone();
        let nest = reply
            .as_object()
            .and_then(|head| head.iter().find(|(_, value)| **value == json!({})))
            .map(|(key, _)| key.clone());
        let mut omitted = Map::new();
        for list in &self.lists {
            let shown = &list.entries[..count.min(list.entries.len())];
            let left = list.total.saturating_sub(list.offset + shown.len());
            if left > 0 {
                omitted.insert(list.name.into(), left.into());
            }
            match &nest {
                Some(key) => reply[key][list.name] = shown.into(),
                None => reply[list.name] = shown.into(),
            }
        }
        if let Some(list) = self.lists.first().filter(|_| !omitted.is_empty()) {
            reply["omitted"] = omitted.into();
            if nest.is_none() {
                reply["next_offset"] = (list.offset + count).into();
            }
        }
        reply
    }
}
