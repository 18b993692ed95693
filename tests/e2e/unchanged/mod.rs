//! The invariant that the command is unchanged. Each set-up in `tests/fixtures/unchanged` is run bare and under
//! glassbox, and must end with the same exit code, print the same counts and leave the same files.

mod input;

use crate::support::{Project, repository};
use regex::Regex;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::LazyLock;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    /// For all of its set-ups.
    files: BTreeMap<String, String>,
    setups: BTreeMap<String, Setup>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Setup {
    line: String,
    files: BTreeMap<String, String>,
    env: BTreeMap<String, String>,
    /// A shell line that comes before glassbox is started, in the same shell.
    before: String,
    /// A shell line that must succeed once the run is over.
    after: String,
    exit: i32,
    /// How many tests glassbox must have seen, if its hooks can work here.
    tests: Option<u64>,
    needs_root: bool,
}

#[derive(Debug, PartialEq)]
struct Outcome {
    exits: [Option<i32>; 2],
    counts: Vec<String>,
    files: BTreeMap<String, String>,
}

static COUNT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"\d+ (passed|failed|skipped|total|errors?|warnings?)|(?m)^(. (tests|pass|fail) |TOTAL|.*[Aa]ll files).*",
    )
    .unwrap()
});
/// Process ids and times in the names of files.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d{3,}").unwrap());
/// Files that hold times or ids. They are only searched for our hooks.
static VOLATILE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\.(pyc|xml)$|^\.coverage|^(raw|\.nyc_output|coverage/tmp)/").unwrap());

fn outcome(project: &Project, table: &Table, setup: &Setup, launcher: &str) -> Outcome {
    fs::remove_dir_all(project.dir()).unwrap();
    for (path, contents) in table.files.iter().chain(&setup.files) {
        project.write(path, contents);
        if contents.starts_with("#!") {
            fs::set_permissions(project.path(path), fs::Permissions::from_mode(0o755)).unwrap();
        }
    }
    std::os::unix::fs::symlink(repository("tests/node_modules"), project.path("node_modules")).unwrap();
    let printed = project.dir().with_file_name("printed");
    let shell = |script: &str| {
        let mut shell = project.program("sh");
        shell.args(["-c", script]).envs(&setup.env).env("NO_COLOR", "1");
        shell.env("NODES", repository("tests/other-nodes/node_modules")).env("PRINTED", &printed);
        shell.env("LINE", format!("exec >\"$PRINTED\" 2>&1; {}", setup.line)).output().unwrap().status.code()
    };
    let exits = [shell(&format!("{}\nexec {launcher} \"$LINE\"", setup.before)), shell(&setup.after)];
    let printed = fs::read_to_string(&printed).unwrap();
    println!("{launcher} {}\n{printed}", setup.line);
    let counts = COUNT.find_iter(&printed).map(|count| count.as_str().to_owned()).collect();
    Outcome { exits, counts, files: files_left(project) }
}

fn files_left(project: &Project) -> BTreeMap<String, String> {
    let entries = walkdir::WalkDir::new(project.dir()).into_iter().map(Result::unwrap);
    let describe = |entry: walkdir::DirEntry| {
        let path = entry.path().strip_prefix(project.dir()).unwrap().to_string_lossy().into_owned();
        let text = String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).into_owned();
        let mode = entry.metadata().unwrap().permissions().mode();
        if !VOLATILE.is_match(&path) {
            return (path, format!("{mode:o} {text}"));
        }
        let names_hooks = ["glassbox-run-", "glassbox-hooks-", "glassbox_"].iter().any(|name| text.contains(name));
        let name = if path.starts_with(".nyc_output") { ".nyc_output".into() } else { NUMBER.replace_all(&path, "N") };
        (format!("{name}{}", if names_hooks { " names our hooks" } else { "" }), String::new())
    };
    entries.filter(|entry| entry.file_type().is_file()).map(describe).collect()
}

fn difference(table: &Table, setup: &Setup) -> Option<String> {
    let project = Project::new().with_python();
    let mut bare = outcome(&project, table, setup, "sh -c");
    let mut watched = outcome(&project, table, setup, &format!("'{}' run --", crate::support::BINARY));
    if bare.exits != [Some(setup.exit), Some(0)] {
        return Some(format!("without glassbox it ends with {:?}", bare.exits));
    }
    bare.files.retain(|path, text| watched.files.get(path) != Some(text) || watched.files.remove(path).is_none());
    if bare != watched {
        return Some(format!("\n  bare: {bare:?}\n  under glassbox: {watched:?}"));
    }
    let summary = project.query(&["summary"]);
    let seen = [&summary, &summary["summary"]].iter().find_map(|summary| summary["tests"]["total"].as_u64());
    setup.tests.filter(|&expected| Some(expected) != seen).map(|expected| format!("of {expected} tests: {summary}"))
}

fn check(name: &str) {
    let text = fs::read_to_string(repository(&format!("tests/fixtures/unchanged/{name}.yaml"))).unwrap();
    let table: Table = yaml_serde::from_str(&text).unwrap();
    let setups = table.setups.iter().filter(|(_, setup)| !setup.needs_root || nix::unistd::geteuid().is_root());
    let differences = setups.filter_map(|(name, setup)| Some(format!("{name}: {}", difference(&table, setup)?)));
    let differences: Vec<String> = differences.collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
#[ignore = "needs Node in several versions, c8 and nyc"]
fn node() {
    check("node");
}

#[test]
#[ignore = "needs Jest, Vitest and Playwright"]
fn node_runners() {
    check("node-runners");
}

#[test]
#[ignore = "needs pytest"]
fn python() {
    check("python");
}

#[test]
#[ignore = "needs Node, pytest and make"]
fn scripts() {
    check("scripts");
}
