//! `docs/architecture.md`, checked against the code.

use crate::support::repository;
use regex::Regex;
use std::collections::BTreeSet;
use std::fs;
use walkdir::WalkDir;

/// The cells of the table whose heading starts so, without their first and last bar.
fn table(heading: &str) -> Vec<Vec<String>> {
    let page = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let lines = page.lines().skip_while(|line| !line.starts_with(heading)).skip(2);
    let rows = lines.take_while(|line| line.starts_with('|'));
    let rows = Vec::from_iter(rows.map(|row| row.trim_matches('|').split('|').map(String::from).collect()));
    assert!(!rows.is_empty(), "there is no table {heading}");
    rows
}

fn code_spans(cell: &str) -> impl Iterator<Item = &str> {
    cell.split('`').skip(1).step_by(2)
}

/// The names under `[dependencies]`.
fn dependencies(name: &str) -> Vec<String> {
    let manifest = fs::read_to_string(repository(&format!("host/{name}/Cargo.toml"))).unwrap();
    let lines = manifest.lines().skip_while(|line| *line != "[dependencies]").skip(1);
    let entries = lines.take_while(|line| !line.starts_with('[')).filter(|line| line.contains('='));
    entries.map(|line| line.split(['.', ' ']).next().unwrap().to_owned()).collect()
}

/// The crates in `host/` that this one uses, directly or not.
fn reached_from(name: &str) -> BTreeSet<String> {
    let own = dependencies(name).into_iter().filter_map(|used| Some(used.strip_prefix("glassbox-")?.to_owned()));
    own.filter(|used| used != "evidence").flat_map(|used| reached_from(&used).into_iter().chain([used])).collect()
}

/// The source files under `host/*/src` in which the pattern occurs, as paths in `host/`.
fn sources_with(pattern: &str) -> Vec<String> {
    let (host, pattern) = (repository("host"), Regex::new(pattern).unwrap());
    let files = WalkDir::new(&host).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let paths = files.map(|file| file.strip_prefix(&host).unwrap().display().to_string());
    let sources = paths.filter(|path| path.contains("/src/") && path.ends_with(".rs") && !path.ends_with("tests.rs"));
    sources.filter(|path| pattern.is_match(&fs::read_to_string(host.join(path)).unwrap())).collect()
}

#[test]
fn dependencies_point_down_the_table_of_crates_and_skip_what_a_crate_must_not_know() {
    let rows = table("| Crate in `host/`");
    let listed: Vec<&str> = rows.iter().flat_map(|row| code_spans(&row[0])).collect();
    assert_eq!(listed.len(), fs::read_dir(repository("host")).unwrap().count(), "{listed:?}");
    for (place, name) in listed.iter().enumerate() {
        for used in reached_from(name) {
            assert!(listed[place + 1..].contains(&&*used), "{name} depends on {used}, which is not below it");
            assert!(code_spans(&rows[place][2]).all(|unknown| unknown != used), "{name} must not know {used}");
        }
    }
}

#[test]
fn the_core_does_no_io() {
    let core = ["diagnose", "inspect", "sealed", "budget"];
    let doing_io =
        sources_with(r"\b(fs|env|process|net|tokio)::|std::\{[^}]*\b(fs|env)\b|\bnow(_ms)?\(|of_environment");
    assert!(doing_io.iter().any(|path| path.starts_with("capture/")), "the pattern finds no I/O at all");
    let is_of_core = |path: &&String| core.iter().any(|name| path.starts_with(&format!("{name}/")));
    assert_eq!(Vec::from_iter(doing_io.iter().filter(is_of_core)), [""; 0]);
    for name in core {
        assert!(reached_from(name).iter().all(|used| core.contains(&&**used) || used == "model"), "{name}");
    }
}

#[test]
fn only_the_cli_opens_the_store() {
    let mut opening = sources_with(r"LazyStore::new|Store::open");
    opening.retain(|path| !path.starts_with("store/"));
    assert_eq!(opening, ["cli/src/wiring.rs"]);
}

/// Whoever took a summary's text apart would need the tag that names a clue's cause.
#[test]
fn only_the_renderer_knows_how_a_summary_is_worded() {
    assert_eq!(
        sources_with(r"\(cause |\bresolved_errors: Vec|\[.(causes|backend_logs|leads).\]"),
        ["diagnose/src/reply/mod.rs"]
    );
}

#[test]
fn the_folders_and_files_that_it_names_exist() {
    for row in [table("| Step |"), table("| Analysis |")].concat() {
        code_spans(&row[1]).for_each(|path| assert!(repository("host").join(path).exists(), "{path}"));
    }
    for row in table("| Folder |") {
        code_spans(&row[0]).for_each(|path| assert!(repository(path).exists(), "{path}"));
    }
}
