//! Cucumber JSON, as cucumber-js, Cucumber-JVM, Cucumber-Ruby and behave write it. Each scenario is a test.

use crate::stream;
use glassbox_sdk::value::{outcome, problem};
use glassbox_sdk::{AttrsExt, Location, Test, key};
use reporting::failure::Failure;
use reporting::json::{Fields, Value};
use reporting::{Findings, Namesakes, frames, time, title_path};
use std::collections::BTreeMap;
use std::io::BufRead;

pub fn recognize(document: &Value) -> bool {
    let feature = &document[0];
    let element = &feature["elements"][0];
    (feature.has("keyword")
        && (feature.has("uri") || feature.has("elements") || feature.text("location").contains(".feature")))
        || feature.text("uri").ends_with(".feature")
        || (element.has("steps") && element.has("keyword"))
        || element.has("start_timestamp")
        || ["before", "steps", "after"]
            .iter()
            .any(|key| ["result", "embeddings"].iter().any(|inner| element[key][0].has(inner)))
}

pub fn read(input: &mut dyn BufRead, findings: &mut Findings) {
    stream(input, &[""], &["embeddings"], findings, &mut |_, feature, findings| add_feature(&feature, findings));
}

fn add_feature(feature: &Value, findings: &mut Findings) {
    let elements = feature.items("elements");
    let mut lines_by_name = BTreeMap::<&str, Vec<u32>>::new();
    for element in elements {
        lines_by_name.entry(element.text("name")).or_default().push(line(element));
    }
    let (mut background, mut namesakes) = (Vec::new(), Namesakes::default());
    for element in elements {
        match element.text("type") {
            "background" => background = steps(element).filter(|step| step.has("result")).collect(),
            // Old versions list an outline itself before its examples.
            "scenario_outline" if !steps(element).any(|step| step.has("result")) => {}
            _ => {
                let steps: Vec<&Value> = background.drain(..).chain(steps(element)).collect();
                let mut test = scenario(feature, element, &steps);
                if lines_by_name[element.text("name")].iter().any(|&other| other != line(element)) {
                    test.name += &format!(" (line {})", line(element));
                }
                let key = element
                    .items("steps")
                    .iter()
                    .fold(format!("{}\n{}", test.name, element.text("id")), |key, step| key + step.text("name"));
                let Some(index) = findings.test(test) else { return };
                let printed = steps.iter().flat_map(|step| step.items("output")).filter_map(Value::as_str);
                findings.output(index, &printed.collect::<Vec<_>>().join("\n"));
                // Cucumber-Ruby lists each attempt.
                if line(element) > 0 {
                    namesakes.add(key, index);
                }
            }
        }
    }
    namesakes.merge_retries(findings);
    if let Some(step) = background.into_iter().find(|step| is_failed(step)) {
        findings.problem(problem::GLOBAL_ERROR, &failure(step).text(), file(feature));
    }
    if is_failure(feature.text("status")) {
        findings.expect_failure(&format!(
            "the feature \"{}\" has the status {}",
            feature.text("name"),
            feature.text("status")
        ));
    }
}

/// With their hooks, in the order in which they ran.
fn steps(element: &Value) -> impl Iterator<Item = &Value> {
    let steps = element
        .items("steps")
        .iter()
        .flat_map(|step| step.items("before").iter().chain([step]).chain(step.items("after")));
    element.items("before").iter().chain(steps).chain(element.items("after"))
}

fn scenario(feature: &Value, element: &Value, steps: &[&Value]) -> Test {
    let failed: Vec<&Value> = steps.iter().copied().filter(|step| is_failed(step)).collect();
    let outcome = match element.text("status") {
        status if is_failure(status) || !failed.is_empty() => outcome::FAILED,
        "passed" => outcome::PASSED,
        _ if steps.iter().all(|step| status(step) == "passed") => outcome::PASSED,
        _ => outcome::SKIPPED,
    };
    let mut test = Test::new(title_path([feature.text("name"), element.text("name")]), outcome);
    test.started = time::parse(element.text("start_timestamp"));
    // behave gives seconds, the others nanoseconds.
    let duration: f64 = steps.iter().map(|step| step["result"].number("duration")).sum();
    test.duration_ms = (duration * if element.has("location") { 1e3 } else { 1e-6 }).round() as u64;
    let file = file(feature);
    if !file.is_empty() {
        test.attrs.add(key::FILE, file);
    }
    if outcome == outcome::FAILED {
        // After the first failure, undefined steps are still listed as such.
        let told = failed.iter().enumerate().filter(|(position, step)| *position == 0 || status(step) == "failed");
        told.for_each(|(_, step)| failure(step).add_to(&mut test));
        if failed.is_empty() {
            test.message = format!("no step failed, but the scenario has the status {}", element.text("status"));
        }
        let line = failed.first().map(|step| line(step)).filter(|&line| line > 0).unwrap_or_else(|| line(element));
        test.location =
            test.location.or_else(|| (!file.is_empty()).then(|| Location { file: file.to_owned(), line, column: 0 }));
    }
    test
}

fn status(step: &Value) -> String {
    step["result"].text("status").to_ascii_lowercase()
}

fn is_failure(status: &str) -> bool {
    ["failed", "ambiguous", "undefined", "pending"].contains(&status) || status.ends_with("error")
}

/// A pending step fails the run, except under Cucumber-Ruby.
fn is_failed(step: &Value) -> bool {
    is_failure(&status(step)) && !step["result"].text("error_message").contains("(Cucumber::Pending)")
}

fn failure(step: &Value) -> Failure {
    let result = &step["result"];
    let lines: Vec<&str> = result.items("error_message").iter().filter_map(Value::as_str).collect();
    let mut failure = Failure::parse(&(lines.join("\n") + result.text("error_message")));
    let title = format!("{} {}", step.text("keyword").trim(), step.text("name"));
    let title = if step.has("name") {
        format!("step: {title}")
    } else {
        format!("hook: {} {}", title.trim(), step["match"].text("location"))
    };
    let what =
        if failure.message.is_empty() { format!("the step's status is {}", status(step)) } else { failure.message };
    failure.message = format!("{what}\n{}", title.split_whitespace().collect::<Vec<_>>().join(" "));
    failure
}

fn line(element: &Value) -> u32 {
    frames::location(element.text("location")).map_or(element.number("line") as u32, |at| at.line)
}

fn file(feature: &Value) -> &str {
    let file = feature.text("location").rsplit_once(':').map_or(feature.text("uri"), |(file, _)| file);
    ["file://", "file:", "classpath:"].iter().find_map(|scheme| file.strip_prefix(scheme)).unwrap_or(file)
}
