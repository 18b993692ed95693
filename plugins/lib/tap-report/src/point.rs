//! Turns a test point and its diagnostics into a test.

use crate::yaml;
use glassbox_sdk::value::{outcome, problem};
use glassbox_sdk::{Attrs, AttrsExt, Location, Test};
use reporting::failure::Failure;
use reporting::{Findings, frames};

#[derive(Default)]
pub struct Point {
    pub is_ok: bool,
    pub number: Option<usize>,
    pub description: String,
    /// It has a SKIP or TODO directive, so `not ok` is no failure.
    pub is_excused: bool,
    pub duration_ms: f64,
    pub yaml: String,
    /// The comments after a failed point, where producers without YAML explain it.
    pub comments: String,
    /// What was printed before it.
    pub output: String,
}

impl Point {
    /// The test and its output, unless the point only sums up subtests or stands for a problem.
    /// `has_failed_subtest` is none if it has no subtests.
    pub fn conclude(
        self,
        ordinal: usize,
        has_failed_subtest: Option<bool>,
        findings: &mut Findings,
    ) -> Option<(Test, String)> {
        let fields = yaml::fields(&self.yaml);
        let is_failed = !self.is_ok && !self.is_excused;
        let is_suite = fields.value("type") == Some("suite");
        let failure_type = fields.value("failureType");
        let is_own_failure =
            is_failed && failure_type.map_or(has_failed_subtest != Some(true), |kind| kind != "subtestsFailed");
        if (is_suite || has_failed_subtest.is_some()) && !is_own_failure {
            return None;
        }
        let outcome = match failure_type {
            _ if self.is_excused => outcome::SKIPPED,
            _ if self.is_ok => outcome::PASSED,
            Some("testTimeoutFailure") => outcome::TIMED_OUT,
            Some("cancelledByParent" | "testAborted") => outcome::INTERRUPTED,
            _ => outcome::FAILED,
        };
        let name = Some(self.description.trim()).filter(|name| !name.is_empty());
        let mut test =
            Test::new(name.map_or_else(|| format!("test {}", self.number.unwrap_or(ordinal)), str::to_owned), outcome);
        test.duration_ms = fields.number("duration_ms").unwrap_or(self.duration_ms).round() as u64;
        if !is_failed {
            return Some((test, String::new()));
        }
        let failure = if fields.is_empty() { Failure::parse(&self.comments) } else { failure(&fields, &self.yaml) };
        if is_suite {
            findings.problem(problem::GLOBAL_ERROR, &format!("{}: {}", test.name, failure.text()), "");
            return None;
        }
        // Node makes a point of each file whose process ended badly; only the output says why.
        if fields.has("exitCode") && failure_type.is_some() {
            let problem_type = if self.output.contains("Error") { problem::LOAD_ERROR } else { problem::CRASH };
            let exit_code = fields.value("exitCode").unwrap_or_default();
            findings.problem(problem_type, &format!("{}exit code {exit_code}", self.output), &test.name);
            return None;
        }
        failure.add_to(&mut test);
        Some((test, self.output))
    }
}

fn failure(fields: &Attrs, block: &str) -> Failure {
    let first = |keys: &[&str]| keys.iter().find_map(|key| fields.value(key));
    let mut message = first(&["message", "error"]).unwrap_or_default().to_owned();
    if let Some(name) = fields.value("name").filter(|name| name.ends_with("Error") && !message.starts_with(name)) {
        message = format!("{name}: {message}");
    }
    // Node's assertions have the values in their message already.
    if fields.value("code") != Some("ERR_ASSERTION") {
        const COMPARED: [&str; 9] =
            ["operator", "expected", "wanted", "actual", "found", "got", "diff", "data", "values"];
        for (key, value) in fields.iter().filter(|(key, _)| COMPARED.contains(&key.as_str())) {
            message += &format!("\n{key}:{}{value}", if value.contains('\n') { '\n' } else { ' ' });
        }
    }
    let frames = first(&["stack"]).unwrap_or_default().lines().map(str::trim).filter(|line| !line.is_empty());
    let stack: Vec<String> = frames
        .map(|line| match line.ends_with(|c: char| c == ')' || c.is_ascii_digit()) && line.contains([':', '<']) {
            true if !line.contains(": ") => format!("    at {}", line.trim_start_matches("at ")),
            _ => line.to_owned(),
        })
        .collect();
    let mut failure = Failure::with_summary(&message, &stack.join("\n"));
    if failure.message.is_empty() && failure.stack.is_empty() {
        block.trim().clone_into(&mut failure.message);
    }
    failure.location = failure.location.or_else(|| place(first(&["at", "location"])?));
    failure
}

/// `file:line:column`, or a mapping of them.
fn place(value: &str) -> Option<Location> {
    frames::location(value).or_else(|| {
        let fields = yaml::fields(value);
        let number = |keys: [&str; 2]| keys.iter().find_map(|key| fields.number(key)).unwrap_or(0);
        let file = fields.value("file").or(fields.value("fileName"))?.to_owned();
        Some(Location { file, line: number(["line", "lineNumber"]), column: number(["column", "columnNumber"]) })
    })
}
