//! The XML of xUnit.net, versions 2 and 3.

use crate::header::Header;
use crate::xml::Element;
use glassbox_sdk::value::{outcome, problem};
use glassbox_sdk::{AttrsExt, Test, key};
use reporting::failure::Failure;
use reporting::{Findings, time};

pub fn visit(ancestors: &[Element], element: &Element, findings: &mut Findings, header: &mut Header) -> bool {
    let is_record = |element: &Element| matches!(element.name.as_str(), "test" | "error");
    match element.name.as_str() {
        "test" => add_test(element, findings),
        "assembly" => header.declare(element.count(&["passed", "failed"]), element.count(&["failed", "errors"])),
        "error" => findings.problem(
            problem::GLOBAL_ERROR,
            &format!("{}: {}", element.attr("type"), failure(element).text()),
            "",
        ),
        _ => return ancestors.iter().any(is_record),
    }
    false
}

fn add_test(element: &Element, findings: &mut Findings) {
    let outcome = match element.attr("result") {
        "Pass" => outcome::PASSED,
        "Fail" => outcome::FAILED,
        _ => outcome::SKIPPED,
    };
    let mut test = Test::new(element.attr("name"), outcome);
    test.started = time::parse(element.attr("start-rtf"));
    test.duration_ms = time::duration_ms(element.attr("time"));
    if element.has("source-file") {
        test.attrs.add(key::FILE, element.attr("source-file"));
    }
    failure(element).add_to(&mut test);
    if let Some(index) = findings.test(test) {
        findings.output(index, element.text_at(&["output"]));
    }
}

fn failure(element: &Element) -> Failure {
    let part = |name| element.text_at(&["failure", name]);
    Failure::with_summary(part("message"), part("stack-trace"))
}
