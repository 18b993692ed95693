//! Decides whether the cases of one suite that have the same name are attempts of one test.
//!
//! Gradle, gotestsum, pytest and xcodebuild list each attempt. Other writers list a test once however often it ran,
//! so their namesakes are different tests, and the pass of one must not hide the failure of another.

use crate::xml::Element;
use glassbox_sdk::value::{outcome, phase};
use glassbox_sdk::{AttrsExt, Test, key, stack};
use reporting::failure::Failure;
use reporting::{Findings, Namesakes, has_failed};

/// The languages of the writers that list each attempt.
const EXTENSIONS: [&str; 8] = [".java", ".kt", ".groovy", ".scala", ".go", ".py", ".swift", ".m"];
const ROOTS_OF_OTHER_WRITERS: [&str; 3] = ["jest tests", "vitest tests", "Mocha Tests"];

/// What the attempts of this case would share, unless it cannot be one.
pub fn key(ancestors: &[Element], case: &Element, test: &Test) -> Option<String> {
    let suite = ancestors.last().filter(|parent| parent.name == "testsuite")?;
    // A suite that counts no failure has counted only the last attempt.
    let is_forgiven = suite.attr("failures") == "0" && suite.count(&["errors"]) == 0;
    (!has_failed(test) || is_forgiven || is_pytest(ancestors, suite) || may_be_retried(&ancestors[0], case, test))
        .then(|| ["classname", "name", "file", "line"].map(|key| case.attr(key)).join("\n"))
}

fn may_be_retried(root: &Element, case: &Element, test: &Test) -> bool {
    let (class, name) = (case.attr("classname"), case.attr("name"));
    let files = test.attrs.value(key::FILE).into_iter().chain(test.location.iter().map(|at| at.file.as_str()));
    let is_other_language =
        |file: &str| stack::has_source_extension(file) && !EXTENSIONS.iter().any(|known| file.ends_with(known));
    let has_frames_of = |package: &str| test.stack.contains(package);
    let is_other_writer = ["", "test", name].contains(&class)
        || files.into_iter().any(is_other_language)
        || ROOTS_OF_OTHER_WRITERS.contains(&root.attr("name"))
        || root.attr("noNamespaceSchemaLocation").contains("surefire")
        || has_frames_of(".feature:")
        || ((has_frames_of("org.testng.") || has_frames_of(".maven.surefire.")) && !has_frames_of("org.gradle."));
    // Gradle names the invocations of a parameterised or repeated test without their method.
    let is_invocation = name.starts_with('[') || name.starts_with("repetition ");
    !is_other_writer && !is_invocation
}

fn is_pytest(ancestors: &[Element], suite: &Element) -> bool {
    suite.attr("name") == "pytest" || ancestors.first().is_some_and(|root| root.attr("name") == "pytest tests")
}

pub fn merge(namesakes: Namesakes, ancestors: &[Element], suite: &Element, findings: &mut Findings) {
    if !is_pytest(ancestors, suite) {
        return namesakes.merge_retries(findings);
    }
    // pytest's names are unique. It lists an attempt that was run again as if it had passed,
    // and a failed test once more if its teardown failed too.
    for mut group in namesakes.groups() {
        let tests = findings.tests();
        let mut last = group.remove(group.len() - 1);
        let failed = group.iter().rposition(|&index| has_failed(&tests[index]));
        match failed {
            Some(position) if tests[last].attrs.value(key::PHASE) == Some(phase::TEARDOWN) => {
                let message = format!("in teardown: {}", tests[last].message);
                std::mem::swap(&mut group[position], &mut last);
                findings.fail_afterwards(last, Failure { message, ..Failure::default() });
            }
            Some(position) if tests[last].outcome == outcome::SKIPPED => {
                std::mem::swap(&mut group[position], &mut last)
            }
            _ => {}
        }
        findings.merge_attempts(&group, last);
    }
}
