//! The tools as the model is told of them, in the part of JSON Schema that every provider takes.

use crate::round::Round;
use glassbox_llm::Tool;
use serde_json::{Map, Value, json};
use std::sync::LazyLock;

pub const CONCLUDE: &str = "conclude";
/// The others show what is not this conversation's, or are no text.
pub const QUERY_TYPES: [&str; 15] = [
    "summary",
    "test",
    "tests",
    "suspects",
    "timeline",
    "search",
    "output",
    "network_by_status",
    "network_request_full",
    "console_errors",
    "page_errors",
    "backend_logs",
    "trace",
    "dom",
    "warnings",
];

#[derive(PartialEq, PartialOrd)]
enum Needs {
    Nothing,
    Checkout,
    Writing,
}

/// Always in the same order, which the provider's cache depends on.
pub fn offered(round: &Round<'_>) -> Vec<&'static Tool> {
    let has = match &round.workspace {
        Ok(workspace) if workspace.is_writable() => Needs::Writing,
        Ok(_) => Needs::Checkout,
        Err(_) => Needs::Nothing,
    };
    TOOLS.iter().filter(|(needs, _)| *needs <= has).map(|(_, tool)| tool).collect()
}

/// A parameter is its name, with `!` if it is required, its type, and what it means.
fn tool(name: &str, description: &str, parameters: &[(&str, &str, &str)]) -> Tool {
    let property = |&(name, kind, meaning): &(&str, &str, &str)| {
        let mut schema = json!({"type": kind, "description": meaning});
        if kind == "array" {
            schema["items"] = json!({"type": "string"});
        }
        (name.trim_end_matches('!').to_owned(), schema)
    };
    let properties: Map<String, Value> = parameters.iter().map(property).collect();
    let required: Vec<&str> = parameters.iter().filter_map(|(name, ..)| name.strip_suffix('!')).collect();
    let schema = json!({"type": "object", "properties": properties, "required": required});
    Tool { name: name.to_owned(), description: description.to_owned(), schema }
}

#[rustfmt::skip]
static TOOLS: LazyLock<Vec<(Needs, Tool)>> = LazyLock::new(|| {
    let file = ("path!", "string", "From the repository's root");
    let within = ("path", "string", "Only this file or folder");
    let glob = ("glob", "string", "Only files that match, such as *.py");
    let offset = ("offset", "integer", "How many results to skip");
    let (start, end) = (("start_line", "integer", "From 1"), ("end_line", "integer", "The last line wanted"));
    let command = ("command!", "string", "A shell line");
    let timeout = ("timeout_seconds", "integer", "When to end it");
    vec![
        (Needs::Checkout, tool("read_file", "Reads a text file, with line numbers.", &[file, start, end])),
        (Needs::Checkout, tool("list_files", "Lists files and folders, without those that git ignores.", &[
            within, glob, ("depth", "integer", "Levels of folders; 2, or all with a glob"), offset,
        ])),
        (Needs::Checkout, tool("search", "Finds lines in the repository's files.", &[
            ("pattern!", "string", "A regular expression"), within, glob,
            ("ignore_case", "boolean", "Match any letter case"), offset,
        ])),
        (Needs::Checkout, tool("git_history", "Lists commits, newest first, or shows the diff of one. With a path and \
            start_line, shows the commits that changed those lines.", &[
            within, start, end, ("commit", "string", "Show this commit"),
            ("text", "string", "Only commits that added or removed this text"), offset,
        ])),
        (Needs::Checkout, tool("shell", "Runs a command in the repository's root and answers with its output. For \
            tests, use run_test.", &[command, timeout])),
        (Needs::Writing, tool("edit_file", "Replaces text that stands exactly once in a file.", &[
            file, ("old_text!", "string", "As it is in the file, without line numbers"),
            ("new_text!", "string", "What replaces it"), ("replace_all", "boolean", "Replace every occurrence"),
        ])),
        (Needs::Writing, tool("write_file", "Creates a file, or replaces all of it.", &[
            file, ("content!", "string", "The whole text"),
        ])),
        (Needs::Checkout, tool("run_test", "Runs a test command and answers with a summary of its failures: errors, \
            source lines, suspect functions with their values, and what the browser and the backend did.", &[
            command, ("cwd", "string", "A folder of the repository to run in"),
            ("log_files", "array", "Backend log files to follow, from cwd"),
            ("containers", "array", "Containers whose logs to follow, if the permissions name them"),
            ("pods", "array", "Likewise, selectors of Kubernetes pods"),
            ("source_maps", "string", "The folder of a front end's source maps"), timeout,
        ])),
        (Needs::Checkout, tool("examine_test", "Runs a failed test of a run of this conversation again, to answer a \
            question. probe: the values of expressions each time that the test reaches a line, with no edit. order: which \
            test pollutes it. flaky: how often it fails, and what differs then. base: whether it fails on another revision.", &[
            ("run_id!", "string", "From a summary, or `latest`"),
            ("question!", "string", "One of: probe, order, flaky, base"),
            ("args", "array", "For probe, FILE:LINE and the expressions; for flaky, the number of runs; for base, a git revision"),
            ("test", "string", "Part of the test's name, if it is not the first that failed"), timeout,
        ])),
        (Needs::Nothing, tool("query_run", "Gets more evidence from a run or digest of this conversation.", &[
            ("run_id!", "string", "From a summary, or `latest`"),
            ("type!", "string", &format!("One of: {}", QUERY_TYPES.join(", "))),
            ("text", "string", "For search, what to find in logs and output; for trace, the id"),
            ("test", "string", "Part of a test's name"),
            ("status", "integer", "For network_by_status"), ("request_url", "string", "For network_request_full"),
            ("levels", "string", "For backend_logs, such as INFO,WARN,ERROR"),
            ("at_ms", "integer", "For dom, the time since the run began"),
            ("offset", "integer", "The next_offset of the page before"), ("from_end", "boolean", "For output, begin at its end"),
        ])),
        (Needs::Nothing, tool("search_knowledge", "Finds reviewed diagnoses of earlier problems in this repository.", &[
            ("query!", "string", "An error message or a symptom"),
        ])),
        (Needs::Nothing, tool(CONCLUDE, "Gives your answer and ends the work.", &[
            ("summary!", "string", "The answer in a few sentences, naming the symptom"),
            ("rootCause", "string", "What is wrong and why; leave it out if the question is about no fault"),
            ("fix", "string", "The change that mends it, and whether you made it"),
            ("evidence", "array", "Each is path:line or path:first-last. Quote, in backticks, only code that stands there"),
            ("repro", "string", "A command or steps that show the fault"),
            ("tags", "array", "A few keywords"),
            ("confidence!", "number", "From 0 to 1; below 0.5 for a guess"),
            ("knownIssue", "string", "The id of an earlier diagnosis, if this is the same fault"),
            ("earlierDiagnosis", "string", "After a follow-up, what became of the root cause and fix that you gave \
                before: repeated, corrected, withdrawn, or unrelated if this answer is on another matter"),
        ])),
    ]
});
