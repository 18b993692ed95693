//! What the second pass found. A test's number stands for its cause.

use glassbox_budget::largest;
use glassbox_model::cut;
use glassbox_model::trial::Values;
use serde::{Deserialize, Serialize};

/// A value that is cut shorter than this says nothing.
const SHORTEST_VALUE: usize = 16;

/// How an experiment begins that has found other tests to be the cause.
pub const POLLUTED: &str = "passes alone; fails";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Examination {
    /// Best first.
    pub suspects: Vec<Suspect>,
    pub changes: Vec<Change>,
    /// What running each of these tests again showed.
    pub experiments: Vec<(u32, String)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Suspect {
    pub test: u32,
    pub function: String,
    /// From the run's folder.
    pub file: String,
    pub line: u32,
    pub why: String,
    /// The name of the function that `values` are of, which may be a callback inside this one.
    pub callee: String,
    pub values: Option<Values>,
    /// The function's first line and those around `line`, in order.
    pub source: Vec<SourceLine>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SourceLine {
    pub number: u32,
    pub text: String,
    pub has_run: bool,
}

/// An edit that a failed test ran.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Change {
    pub test: u32,
    pub file: String,
    pub line: u32,
    /// Each begins with `-` or `+`.
    pub lines: Vec<String>,
}

impl Suspect {
    /// `rate_for(country='de') → 0`, in about so many bytes. The longest values are cut first, and then the last go.
    pub fn call(&self, bytes: usize) -> Option<String> {
        let Values { arguments, returned, raised, locals } = self.values.as_ref()?;
        let worded = |longest: usize, most: usize| {
            let list = |pairs: &[(String, String)]| {
                let shown = pairs.iter().take(most).map(|(name, value)| format!("{name}={}", cut(value, longest)));
                Vec::from_iter(shown.chain((pairs.len() > most).then(|| "…".to_owned()))).join(", ")
            };
            let end = match (returned, raised) {
                (Some(value), _) => format!(" → {}", cut(value, 2 * longest)),
                (None, Some(error)) if locals.is_empty() => format!(" raised {}", cut(error, longest)),
                (None, Some(error)) => format!(" raised {} with {}", cut(error, longest), list(locals)),
                (None, None) => String::new(),
            };
            format!("{}({}){end}", self.callee, list(arguments))
        };
        let all = arguments.len().max(locals.len());
        let most = largest(all, |most| worded(SHORTEST_VALUE, most).len() <= bytes).max(1);
        Some(worded(largest(bytes, |longest| worded(longest, most).len() <= bytes).max(SHORTEST_VALUE), most))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_gives_up_the_ends_of_long_values_before_whole_arguments() {
        let arguments = [("id", "7"), ("note", "'a note that goes on and on and on'"), ("tags", "[]")];
        let arguments = arguments.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        let values = Some(Values { arguments, returned: Some("None".to_owned()), ..Values::default() });
        let suspect = Suspect { callee: "save".to_owned(), values, ..Suspect::default() };
        let call = |bytes| suspect.call(bytes).unwrap();
        assert_eq!(call(200), "save(id=7, note='a note that goes on and on and on', tags=[]) → None");
        assert_eq!(call(56), "save(id=7, note='a note that goes …, tags=[]) → None");
        assert_eq!(call(10), "save(id=7, …) → None");
    }
}
