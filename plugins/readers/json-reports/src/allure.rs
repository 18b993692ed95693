//! Allure's results: a file for each attempt of a test, and containers that hold the fixtures of some of them.
//! A generated report has the same in `data/test-cases`, under other keys.
//!
//! The host joins the files by the attrs that `docs/evidence.md` describes.

pub mod files;

use crate::stream;
use glassbox_sdk::value::{outcome, problem};
use glassbox_sdk::{AttrsExt, Event, Test, key};
use reporting::failure::Failure;
use reporting::json::{Fields, Value};
use reporting::{Findings, has_failed, text, time, title_path};
use std::io::BufRead;

pub fn recognize(document: &Value) -> bool {
    let is_result = document.has("name") && (document.has("status") || document.has("stage"));
    let step = &document["steps"][0];
    (document.has("uuid") && (document.has("historyId") || is_container(document)))
        || (is_result && document.has("uuid") && document["labels"].is_array() && document.has("start"))
        || (is_result
            && document["statusDetails"].has("trace")
            && ["failed", "broken"].contains(&document.text("status")))
        || (is_result && step.has("status") && step.has("start") && step.has("stop"))
        || (is_result && document.has("uid") && document["time"].is_object())
}

fn is_container(document: &Value) -> bool {
    ["befores", "afters"].iter().any(|key| document[key].is_array())
}

pub fn read(input: &mut dyn BufRead, findings: &mut Findings) {
    let document = stream(input, &[], &["history"], findings, &mut |_, _, _| {});
    if is_container(&document) || document.has("children") {
        add_fixtures(&document, findings);
    } else if document["hidden"] != true && (document.has("name") || document.has("status")) {
        add_result(&document, findings);
    }
}

fn add_fixtures(container: &Value, findings: &mut Findings) {
    for fixture in container.items("befores").iter().chain(container.items("afters")).filter(|stage| is_failed(stage)) {
        let problem =
            Event::problem(problem::GLOBAL_ERROR, format!("{}: {}", fixture.text("name"), failure(fixture).text()));
        let results = container.items("children").iter().filter_map(Value::as_str);
        findings.event(results.fold(problem, |problem, id| problem.attr(key::OF_RESULT, id)));
    }
}

fn add_result(result: &Value, findings: &mut Findings) {
    let failed_attempt = result["extra"].items("retries").iter().find(|attempt| is_failed(attempt));
    let outcome = match result.text("status").to_ascii_lowercase().as_str() {
        "passed" if failed_attempt.is_some() => outcome::FLAKY,
        "passed" => outcome::PASSED,
        "failed" => outcome::FAILED,
        "broken" => outcome::ERRORED,
        "skipped" => outcome::SKIPPED,
        _ => return findings.incomplete(format!("the result of {} does not say how it ended", name(result))),
    };
    let mut test = Test::new(name(result), outcome);
    let times = if result.has("time") { &result["time"] } else { result };
    test.started = time::from_ms(times.number("start"));
    test.duration_ms = if test.started == 0 { 0 } else { (times.number("stop") - times.number("start")) as u64 };
    if result.has("uuid") {
        test.attrs.add(key::RESULT_ID, result.text("uuid"));
    }
    // Writers may leave a browser or another parameter out of the id.
    if let Some(id) =
        ["historyId", "fullName"].iter().map(|key| result.text(key)).find(|id| !id.is_empty() && result.has("uuid"))
    {
        let values: Vec<&str> = parameters(result).map(|parameter| parameter.text("value")).collect();
        test.attrs.add(key::TEST_ID, format!("{id} {} {values:?}", test.name));
    }
    if let Some(attempt) = failed_attempt.filter(|_| outcome == outcome::FLAKY) {
        Failure::parse(attempt.text("statusDetails")).add_to(&mut test);
    }
    if has_failed(&test) {
        let class = result.text("fullName").rsplit_once('.').map_or("", |(class, _)| class);
        let mut failure = failure(result).located_in(class);
        let body = if result.has("testStage") { &result["testStage"] } else { result };
        let path: Vec<&Value> =
            std::iter::successors(Some(body), |outer| outer.items("steps").iter().rfind(|step| is_failed(step)))
                .collect();
        if path.len() > 1 {
            failure.message += &format!("\nstep: {}", title_path(path[1..].iter().map(|step| step.text("name"))));
        }
        failure.add_to(&mut test);
        let attachments = path.iter().flat_map(|step| step.items("attachments"));
        attachments.for_each(|attachment| test.attrs.add(key::ATTACHMENT, attachment.text("source")));
    }
    findings.test(test);
}

fn is_failed(stage: &Value) -> bool {
    ["failed", "broken"].iter().any(|status| stage.text("status").eq_ignore_ascii_case(status))
}

/// Those that tell one test from another.
fn parameters(result: &Value) -> impl Iterator<Item = &Value> {
    result.items("parameters").iter().filter(|parameter| parameter["excluded"] != true)
}

fn name(result: &Value) -> String {
    const MAX_VALUE_BYTES: usize = 60;
    let label = |name: &str| {
        result.items("labels").iter().find(|label| label.text("name") == name).map_or("", |label| label.text("value"))
    };
    let name = title_path([label("parentSuite"), label("suite"), label("subSuite"), result.text("name")]);
    let shown = parameters(result).filter(|parameter| !["masked", "hidden"].contains(&parameter.text("mode")));
    // With their names, by which the host knows a password.
    let values: Vec<String> = shown
        .map(|parameter| (parameter.text("name"), parameter.text("value").trim_matches('\'')))
        .filter(|(_, value)| !name.contains(value) && value.len() <= MAX_VALUE_BYTES)
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    // pytest's names end with an id for their parameters.
    if values.is_empty() || name.ends_with(']') { name } else { format!("{name} ({})", values.join(", ")) }
}

fn failure(stage: &Value) -> Failure {
    let details = &stage["statusDetails"];
    let either = |key: &str, generated: &str| {
        text::clean(if stage.has(generated) { stage.text(generated) } else { details.text(key) })
    };
    Failure::with_summary(&either("message", "statusMessage"), &either("trace", "statusTrace"))
        .with_values(details.text("expected"), details.text("actual"))
}
