//! Token budgets. Invariant: a reply is counted as the bytes that are sent.

mod tokens;

pub use tokens::{count_tokens, warm_token_counter};

use glassbox_model::{Invalid, cut};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A number of o200k_base tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Budget(pub u32);

impl Budget {
    pub const SUMMARY: Budget = Budget(1_000);
    pub const QUERY: Budget = Budget(4_000);
    /// Below the 25,000 at which clients refuse a reply.
    pub const FULL: Budget = Budget(20_000);
    /// For the summary of a run in which nothing failed.
    pub const GREEN: Budget = Budget(199);
    const RANGE: std::ops::RangeInclusive<u64> = 100..=100_000;

    /// Checks a number that a user gave.
    pub fn new(tokens: u64) -> Result<Budget, Invalid> {
        if !Budget::RANGE.contains(&tokens) {
            let (least, most) = Budget::RANGE.into_inner();
            return Err(Invalid(format!("a budget of {tokens} tokens is out of range; give {least} to {most}")));
        }
        Ok(Budget(tokens as u32))
    }

    pub fn holds(self, text: &str) -> bool {
        // No token is shorter than a byte, which spares short replies the loading of the tables.
        text.len() <= self.0 as usize || (text.len() <= self.most_bytes() && count_tokens(text) <= self.0)
    }

    /// More text than this is taken not to fit, without counting it.
    pub fn most_bytes(self) -> usize {
        self.0 as usize * 12
    }

    /// The text, cut at the end if it must be.
    pub fn fit_text(self, text: &str) -> String {
        if self.holds(text) {
            return text.to_owned();
        }
        let bytes = largest(text.len().min(self.most_bytes()), |bytes| self.holds(&cut(text, bytes)));
        cut(text, bytes).into_owned()
    }

    /// The last resort for a reply that paging cannot shrink: halves its largest parts until it fits.
    pub fn fit_json(self, mut reply: Value) -> String {
        loop {
            let json = reply.to_string();
            if self.holds(&json) {
                return json;
            }
            let keep = if json.len() > 2 * self.most_bytes() { 0.5 } else { 0.8 };
            // Entries go only when no text is left to cut, as paging would skip them.
            if !shrink(&mut reply, keep, false) && !shrink(&mut reply, keep, true) {
                return self.fit_text(&json);
            }
        }
    }
}

/// The largest `n` up to `most` that `fits`, taking it that what is smaller fits too; else 0.
pub fn largest(most: usize, mut fits: impl FnMut(usize) -> bool) -> usize {
    let (mut low, mut high) = (0, most);
    while low < high {
        let middle = high - (high - low) / 2;
        if fits(middle) { low = middle } else { high = middle - 1 }
    }
    low
}

/// Makes `value` smaller, starting with its largest part; false if it cannot.
fn shrink(value: &mut Value, keep: f64, may_drop: bool) -> bool {
    /// Ids and statuses stay whole.
    const SHORT: usize = 40;
    let shrink_largest = |mut parts: Vec<&mut Value>| {
        parts.sort_by_cached_key(|part| std::cmp::Reverse(part.to_string().len()));
        parts.into_iter().any(|part| shrink(part, keep, may_drop))
    };
    match value {
        Value::String(text) if text.len() > SHORT => {
            *text = cut(text, (text.len() as f64 * keep) as usize).into_owned();
            true
        }
        Value::Array(items) => shrink_largest(items.iter_mut().collect()) || (may_drop && items.pop().is_some()),
        Value::Object(fields) => {
            let is_map = may_drop && fields.len() > 16;
            shrink_largest(fields.values_mut().collect())
                || (is_map && fields.keys().next_back().cloned().is_some_and(|last| fields.remove(&last).is_some()))
        }
        _ => false,
    }
}
