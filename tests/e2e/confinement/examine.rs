//! Trials of a confined run are confined, and a probe is code.

use super::agent_tools::results;
use super::{SECRET, committed, write};
use crate::support::Project;
use serde_json::json;

fn shop() -> Project {
    let project = committed(Project::copy_of("tests/fixtures/examine"));
    project.write(
        "pricing.js",
        std::fs::read_to_string(project.path("pricing.js")).unwrap().replace("return 0;", "return 1;"),
    );
    project
}

fn examine(question: &str, args: &[&str]) -> (&'static str, serde_json::Value) {
    ("examine_test", json!({"run_id": "latest", "question": question, "args": args}))
}

#[test]
fn the_agent_gets_suspects_and_its_probe_stays_in_the_sandbox() {
    let project = shop();
    let outside = project.dir().with_file_name("outside");
    write(&outside, SECRET);
    let fs = "process.mainModule.require('fs')";
    let (read, change) = (format!("{fs}.readFileSync({outside:?}, 'utf8')"), format!("{fs}.writeFileSync('made', '')"));
    let run = ("run_test", json!({"command": "node --test pricing.test.js"}));
    let calls = [run, examine("probe", &["pricing.js:4", "country", &read, &change]), examine("base", &[])];
    let [summary, probed, base] = results(&project, json!({"mode": "read-only"}), calls);
    assert!(summary.contains("rateFor(country='de') → 1") && summary.contains("just edited"), "{summary}");
    assert!(probed.contains("'de'") && probed.contains("ENOENT") && !probed.contains(SECRET), "{probed}");
    assert!(base.contains("fails at HEAD") && base.contains("20 !== 23.8"), "{base}");
    assert!(!project.path("made").exists());
    project.refuses(&["examine", "latest", "order"], &["was confined", "through the service"]);
}

#[test]
fn a_probe_needs_the_permission_to_run_code() {
    let run = ("run_test", json!({"command": "node --test pricing.test.js"}));
    let calls = [run, examine("probe", &["pricing.js:4", "country"]), examine("order", &[])];
    let [_, probed, order] = results(&shop(), json!({"bash": {"allow": ["^node --test"]}}), calls);
    assert!(probed.starts_with("Error") && probed.contains("node -e"), "{probed}");
    assert!(order.contains("fails alone"), "{order}");
}
