//! Visual Studio's TRX, which `dotnet test --logger trx` writes.
//!
//! A data-driven test has a result for each row within a result of its own; the rows are the cases,
//! and the whole is one only if it failed and no row did.

use crate::header::Header;
use crate::xml::Element;
use glassbox_sdk::Test;
use glassbox_sdk::value::{outcome, problem};
use reporting::failure::Failure;
use reporting::{Findings, Namesakes, has_failed, time};

#[derive(Default)]
pub struct Reader {
    /// The depth of the result that ended last. A result that ends above it had rows.
    last_depth: usize,
    has_failed_row: bool,
    namesakes: Namesakes,
    /// Rows with different data may have one id and one name, so these are attempts only in a run that passed.
    namesakes_with_data: Namesakes,
}

fn is_result(element: &Element) -> bool {
    element.name.ends_with("TestResult") || element.name == "TestResultAggregation"
}

impl Reader {
    pub fn visit(
        &mut self,
        ancestors: &[Element],
        element: &Element,
        findings: &mut Findings,
        header: &mut Header,
    ) -> bool {
        if is_result(element) {
            let has_rows = std::mem::replace(&mut self.last_depth, ancestors.len()) > ancestors.len();
            let test = test(element);
            let (is_row, is_failed) = (ancestors.iter().any(is_result), has_failed(&test));
            if (!has_rows || (is_failed && !self.has_failed_row && !element.is_cut))
                && let Some(index) = findings.test(test)
            {
                let printed = ["StdOut", "StdErr"].map(|stream| element.text_at(&["Output", stream]));
                findings.output(index, &printed.join("\n"));
                let has_data = is_row || element.attr("testName").contains('(') || !element.has("testId");
                let key = ["testId", "testName", "computerName", "dataRowInfo"].map(|key| element.attr(key)).join("\n");
                if has_data { &mut self.namesakes_with_data } else { &mut self.namesakes }.add(key, index);
            } else {
                header.excuse(is_failed);
            }
            self.has_failed_row = is_row && (self.has_failed_row || is_failed);
            return false;
        }
        match element.name.as_str() {
            "RunInfo" => add_run_info(element, findings),
            "Counters" => {
                let failures = element.count(&["failed", "error", "timeout", "aborted"]);
                header.declare(element.count(&["passed", "failed"]), failures);
            }
            "ResultSummary" => match element.attr("outcome") {
                "Completed" | "Passed" => std::mem::take(&mut self.namesakes_with_data).merge_retries(findings),
                // A failed attempt is enough for this outcome.
                "Failed" if findings.failures_since(0) > 0 => {}
                outcome @ ("Failed" | "Error" | "Aborted" | "Timeout" | "Disconnected" | "PassedButRunAborted") => {
                    header.failure = Some(format!("the report gives the run's outcome as {outcome}"));
                }
                "InProgress" | "Pending" => findings.incomplete("the report was written before its run ended"),
                _ => {}
            },
            "TestRun" => std::mem::take(&mut self.namesakes).merge_retries(findings),
            _ => return ancestors.iter().any(|outer| is_result(outer) || outer.name == "RunInfo"),
        }
        false
    }
}

fn test(result: &Element) -> Test {
    let outcome = match result.attr("outcome") {
        "Passed" | "PassedButRunAborted" | "Completed" | "Warning" => outcome::PASSED,
        "Failed" => outcome::FAILED,
        "NotExecuted" | "NotRunnable" | "Inconclusive" | "Pending" => outcome::SKIPPED,
        "Timeout" => outcome::TIMED_OUT,
        "Aborted" | "Disconnected" | "InProgress" => outcome::INTERRUPTED,
        // The writer leaves out the default, which is "Error".
        _ => outcome::ERRORED,
    };
    let mut test = Test::new(result.attr("testName"), outcome);
    test.started = time::parse(result.attr("startTime"));
    test.duration_ms = time::duration_ms(result.attr("duration"));
    if has_failed(&test) {
        let part = |name| result.text_at(&["Output", "ErrorInfo", name]);
        Failure::with_summary(part("Message"), part("StackTrace")).add_to(&mut test);
    }
    test
}

/// Says why a run was aborted or found nothing. xUnit also repeats each failed test's name here.
fn add_run_info(info: &Element, findings: &mut Findings) {
    let text = info.text_at(&["Text"]).trim();
    match info.attr("outcome") {
        "Error" if !text.ends_with("[FAIL]") => findings.problem(problem::GLOBAL_ERROR, text, ""),
        "Warning" if findings.tests().is_empty() => findings.problem(problem::NO_TESTS, text, ""),
        _ => {}
    }
}
