//! Makes the summary of every run in `tests/recorded/base.zip` again, without its checkout, a runner or a browser.
//! `UPDATE_EXPECT=1` rewrites the expected files, and `tests/recorded/record.py` records the runs anew.

use crate::support::{Project, repository};
use expect_test::expect_file;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::panic::catch_unwind;
use std::path::Path;
use std::process::Stdio;

const BUDGET: u32 = 1_000;

/// An entry of an example's `faults.json`.
#[derive(Deserialize)]
struct Fault {
    name: String,
    facts: Vec<Fact>,
    /// Secrets that the app handles.
    absent: Vec<String>,
}

#[derive(Deserialize)]
struct Fact {
    what: String,
    /// Patterns, of which one must match.
    any: Vec<String>,
}

#[test]
fn recorded_runs_give_the_expected_summaries_and_name_every_planted_fault() {
    assert!(!Path::new("/tmp/recorded").exists(), "the runs' checkouts must be gone; is record.py still running?");
    let replies = remake_summaries();

    let mut problems = Vec::new();
    for (name, reply) in &replies {
        let pretty = format!("{:#}\n", serde_json::from_str::<Value>(reply).unwrap());
        let file = repository(&format!("tests/recorded/expected/{name}.json"));
        // Caught, so that one run of the test prints the diff of every summary.
        if catch_unwind(|| expect_file![file].assert_eq(&pretty)).is_err() {
            problems.push(format!("{name}: differs from its expected file"));
        }
        if glassbox_budget::count_tokens(reply) > BUDGET {
            problems.push(format!("{name}: over its budget"));
        }
    }
    for app in ["faultshop", "faultdesk"] {
        for fault in read_json::<Vec<Fault>>(&repository(&format!("examples/{app}/faults.json"))) {
            let name = format!("{app}-{}", fault.name);
            let reply = replies.get(&name).unwrap_or_else(|| panic!("{name} has not been recorded"));
            problems.extend(fault.problems_in(reply).iter().map(|problem| format!("{name}: {problem}")));
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

/// The replies' text by the run's name, from one `glassbox mcp`.
fn remake_summaries() -> BTreeMap<String, String> {
    let project = Project::new();
    let archive = File::open(repository("tests/recorded/base.zip")).unwrap();
    zip::ZipArchive::new(archive).unwrap().extract(project.base_dir()).unwrap();
    let run_ids: BTreeMap<String, String> = read_json(&project.base_dir().join("runs.json"));

    // Plain JSON-RPC, as the official client would need Node and its packages.
    let mut server = project.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut request = |id: &str, method: &str, params: Value| {
        let message = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        writeln!(server.stdin.as_ref().unwrap(), "{message}").unwrap();
        let mut answer: Value = serde_json::from_str(&answers.next().unwrap().unwrap()).unwrap();
        assert!(answer["result"].is_object() && answer["result"]["isError"] != true, "{id}: {answer}");
        answer["result"].take()
    };
    let client = json!({"name": "recorded", "version": "1"});
    request("start", "initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}));
    let remake = |(name, run_id): (String, String)| {
        // Without a budget, the query would answer with the stored summary.
        let arguments = json!({"run_id": run_id, "query": {"type": "summary", "token_budget": BUDGET}});
        let result = request(&name, "tools/call", json!({"name": "query_telemetry", "arguments": arguments}));
        (name, result["content"][0]["text"].as_str().unwrap().to_owned())
    };
    let replies = run_ids.into_iter().map(remake).collect();
    server.wait().unwrap();
    replies
}

impl Fault {
    fn problems_in(&self, reply: &str) -> Vec<String> {
        let readable = readable(&serde_json::from_str(reply).unwrap());
        let is_shown = |pattern: &String| {
            let pattern = fancy_regex::Regex::new(&format!("(?i){pattern}")).unwrap();
            [reply, &readable].iter().any(|text| pattern.is_match(*text).unwrap())
        };
        let missing = self.facts.iter().filter(|fact| !fact.any.iter().any(is_shown));
        let leaked = self.absent.iter().filter(|secret| reply.contains(*secret));
        let missing = missing.map(|fact| format!("does not show {}", fact.what));
        missing.chain(leaked.map(|secret| format!("leaks {secret}"))).collect()
    }
}

/// A reply's values, unescaped. A source position is added as `file:line`, which is how the facts spell it.
fn readable(value: &Value) -> String {
    match value {
        Value::Array(items) => Vec::from_iter(items.iter().map(readable)).join(" "),
        Value::Object(fields) => {
            let position = fields.get("source").or(fields.get("file")).zip(fields.get("line"));
            let position = position.map(|(file, line)| format!("{}:{}", readable(file), readable(line)));
            Vec::from_iter(fields.values().map(readable).chain(position)).join(" ")
        }
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn read_json<T: serde::de::DeserializeOwned>(file: &Path) -> T {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}
