pub use crate::bindings::imports::glassbox::plugin::evidence::{Event, Location, Report, Test};
use crate::{AttrsExt, Level, key, kind, level, stack};

impl Test {
    pub fn new(name: impl Into<String>, outcome: &str) -> Test {
        Test {
            name: name.into(),
            outcome: outcome.to_owned(),
            started: 0,
            duration_ms: 0,
            message: String::new(),
            stack: String::new(),
            location: None,
            attrs: Vec::new(),
        }
    }
}

impl From<stack::Frame<'_>> for Location {
    fn from(frame: stack::Frame<'_>) -> Location {
        Location { file: frame.path().to_owned(), line: frame.line, column: frame.column.unwrap_or(0) }
    }
}

impl Event {
    pub fn new(kind: &str, level: Level, text: impl Into<String>) -> Event {
        Event { kind: kind.to_owned(), time: 0, level, test: None, text: text.into(), attrs: Vec::new() }
    }

    /// What failed outside any test; the types are in [`value::problem`](crate::value::problem).
    pub fn problem(problem_type: &str, text: impl Into<String>) -> Event {
        Event::new(kind::PROBLEM, level::ERROR, text).attr(key::TYPE, problem_type)
    }

    #[must_use]
    pub fn attr(mut self, key: &str, value: impl ToString) -> Event {
        self.attrs.add(key, value);
        self
    }
}

#[allow(clippy::derivable_impls, reason = "the type is generated")]
impl Default for Report {
    fn default() -> Report {
        Report { tests: Vec::new(), events: Vec::new(), warnings: Vec::new(), attrs: Vec::new() }
    }
}
