//! TestNG's `testng-results.xml`.
//!
//! Each invocation of a method is listed, in no order. Configuration methods are no tests.

use crate::header::Header;
use crate::xml::Element;
use glassbox_sdk::value::{outcome, problem};
use glassbox_sdk::{AttrsExt, Test, key};
use reporting::failure::Failure;
use reporting::{Findings, Namesakes, has_failed, text, time, title_path};
use std::collections::BTreeSet;

const MAX_PARAMETER_BYTES: usize = 60;

/// What it keeps is of the current class.
#[derive(Default)]
pub struct Reader {
    same_parameters: Namesakes,
    /// A parameter that is made anew for a retry may print differently: `Cart@1b6d3586`.
    same_method: Namesakes,
    retried: BTreeSet<usize>,
}

impl Reader {
    pub fn visit(
        &mut self,
        ancestors: &[Element],
        element: &Element,
        findings: &mut Findings,
        header: &mut Header,
    ) -> bool {
        match element.name.as_str() {
            "test-method" => self.method(ancestors, element, findings),
            _ if ancestors.iter().any(|outer| outer.name == "test-method") => return true,
            "class" => std::mem::take(self).merge_retries(findings),
            "testng-results" => header.declare(element.count(&["passed", "failed"]), element.count(&["failed"])),
            _ => {}
        }
        false
    }

    fn method(&mut self, ancestors: &[Element], method: &Element, findings: &mut Findings) {
        let name_of =
            |kind: &str| ancestors.iter().rfind(|outer| outer.name == kind).map_or("", |outer| outer.attr("name"));
        let class = name_of("class");
        let name = title_path([class, method.attr("name")]);
        let exception = method.child("exception");
        let failure = exception.map(|exception| failure(exception).located_in(class)).unwrap_or_default();
        if method.attr("is-config") == "true" {
            if method.attr("status") == "FAIL" {
                findings.problem(problem::GLOBAL_ERROR, &format!("{name}: {}", failure.text()), "");
            }
            return;
        }
        let outcome = match method.attr("status") {
            "PASS" => outcome::PASSED,
            "SKIP" => outcome::SKIPPED,
            "SUCCESS_PERCENTAGE_FAILURE" => outcome::FLAKY,
            _ if exception.is_some_and(|thrown| thrown.attr("class").ends_with("ThreadTimeoutException")) => {
                outcome::TIMED_OUT
            }
            _ => outcome::FAILED,
        };
        // Before version 7 a retried attempt is only a skipped one with the exception that it threw.
        let is_retried = method.attr("retried") == "true"
            || (outcome == outcome::SKIPPED && exception.is_some_and(|thrown| !thrown.attr("class").contains("Skip")));
        let parameters = method.child("params").map_or(&[][..], |params| &params.children);
        let values: Vec<&str> = parameters.iter().map(|parameter| parameter.text_at(&["value"]).trim()).collect();
        let shown: Vec<&str> =
            values.iter().map(|value| &value[..value.floor_char_boundary(MAX_PARAMETER_BYTES)]).collect();
        let mut test =
            Test::new(if shown.is_empty() { name.clone() } else { format!("{name}({})", shown.join(", ")) }, outcome);
        test.started = time::parse(method.attr("started-at"));
        test.duration_ms = method.count(&["duration-ms"]) as u64;
        // TestNG, and the build tool that runs it, also write JUnit reports of the same run.
        test.attrs.add(key::REPLACES, name);
        if has_failed(&test) || is_retried || outcome == outcome::FLAKY {
            failure.add_to(&mut test);
        }
        let Some(index) = findings.test(test) else { return };
        let lines = method.child("reporter-output").map_or(&[][..], |output| &output.children);
        findings.output(index, &lines.iter().map(|line| line.text.trim()).collect::<Vec<_>>().join("\n"));
        let key = format!("{}\n{}", method.attr("name"), method.attr("signature"));
        self.same_parameters.add(format!("{key}\n{values:?}"), index);
        if outcome != outcome::SKIPPED || method.attr("retried") == "true" {
            self.same_method.add(key, index);
        }
        self.retried.extend(is_retried.then_some(index));
    }

    /// Only what TestNG marks is an attempt: other repeats come from `invocationCount` or from like parameters.
    fn merge_retries(self, findings: &mut Findings) {
        let mut merged = BTreeSet::new();
        for mut group in self.same_parameters.groups().chain(self.same_method.groups()) {
            group.retain(|index| !merged.contains(index));
            let (earlier, ended): (Vec<usize>, Vec<usize>) =
                group.iter().partition(|index| self.retried.contains(index));
            let failed = ended.iter().find(|&&index| has_failed(&findings.tests()[index]));
            if let Some(&last) = failed.or(ended.first()) {
                findings.merge_attempts(&earlier, last);
                merged.extend(earlier);
            }
        }
    }
}

fn failure(exception: &Element) -> Failure {
    let trace = ["full-stacktrace", "short-stacktrace"].iter().find_map(|name| exception.child(name));
    let summary = format!("{}: {}", exception.attr("class"), text::dedent(exception.text_at(&["message"])));
    Failure::with_summary(summary.trim_matches([':', ' ']), trace.map_or("", |trace| trace.text.trim()))
}
