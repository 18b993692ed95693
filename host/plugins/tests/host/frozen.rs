//! Plugins that were built against the released interface keep working: see `tests/fixtures/frozen`.

use crate::support::*;
use glassbox_model::{Attrs, Item, Level, SelectionRequest};
use glassbox_plugins::{Bundled, Choice, Kind, Plugin, Plugins, sha256_of};
use std::collections::BTreeSet;
use std::fs;

const RELEASED: &str = include_str!("../../../../tests/fixtures/frozen/plugin.wit");
const PRESENT: &str = include_str!("../../../../wit/plugin.wit");

fn components() -> Vec<Bundled> {
    Bundled::read_dir(&repository().join("tests/fixtures/frozen")).unwrap()
}

fn frozen(kind: Kind) -> Plugin {
    let mut warnings = Vec::new();
    let mut found =
        Plugins::with_options(components(), &Choice::default(), options()).unwrap().of_kind(kind, &mut warnings);
    assert_eq!((found.len(), warnings), (1, vec![]), "{kind:?}");
    found.remove(0)
}

#[test]
fn the_fixtures_were_not_rebuilt() {
    let all: Vec<&[u8]> = components().into_iter().map(wasm_of).chain([RELEASED.as_bytes()]).collect();
    assert_eq!(sha256_of(&all.concat()), "770aa40eabb4a4f39d8ae4d554a69ec6c7e08ea1be953b062b1bab5bcd4de5fb");
}

#[test]
fn each_world_loads() {
    let names = ["adapter", "reader", "parser", "filter", "retriever", "embedder"].map(|name| format!("frozen-{name}"));
    assert_eq!(Kind::ALL.map(|kind| frozen(kind).name().to_owned()), names);
}

#[test]
fn the_adapter_and_the_reader_answer() {
    let dir = tempfile::tempdir().unwrap();
    let roots = roots_in(dir.path());
    fs::create_dir(&roots.run).unwrap();
    fs::write(roots.run.join("failed.checks"), "pays\n").unwrap();
    let (adapter, run) = (frozen(Kind::TestAdapter), run("./checks"));
    assert_eq!(adapter.detect(&run.command).unwrap(), 90);
    assert_eq!(adapter.prepare(&run, &roots).unwrap().env[0].value, "/scratch/failed.checks");
    assert_eq!(adapter.parse(&run, &roots, Some(1)).unwrap().tests[0].name, "pays");
    let reader = frozen(Kind::ReportReader);
    assert_eq!(reader.recognize("failed.checks", b"pays\n").unwrap(), 90);
    assert_eq!(reader.read_report(&roots, "failed.checks").unwrap().tests[0].name, "pays");
}

#[test]
fn the_parser_answers() {
    let (plugin, log) = (frozen(Kind::LogParser), b"1|up\n7|down\n");
    assert_eq!(plugin.sniff(&Attrs::default(), log).unwrap(), 90);
    let mut parser = plugin.open_parser(&Attrs::default(), log).unwrap();
    let records = [parser.feed(log).unwrap().records, parser.finish().unwrap().records].concat();
    assert_eq!(records.iter().map(|r| (r.offset, r.level)).collect::<Vec<_>>(), [(0, Level::INFO), (5, Level::ERROR)]);
    assert_eq!(parser.display(&["7|down"]).unwrap(), ["gravest: down"]);
}

#[test]
fn the_filter_answers() {
    let items = ["GET /healthz", "GET /cart"].map(|text| Item { text: text.to_owned(), ..Item::default() });
    let request = SelectionRequest { token_budget: 100, attrs: Attrs::default() };
    let picks = frozen(Kind::TelemetryFilter).select(&request, &items).unwrap();
    assert_eq!(picks.iter().map(|pick| pick.index).collect::<Vec<_>>(), [1]);
}

/// Each declaration with the interface or world that holds it, free of comments and layout.
fn declarations(wit: &str) -> BTreeSet<(String, String)> {
    let code: String = wit.lines().map(|line| line.split("//").next().unwrap().to_owned() + " ").collect();
    let (mut all, mut scope, mut text, mut depth) = (BTreeSet::new(), String::new(), String::new(), 0);
    for c in code.chars().filter(|c| !c.is_whitespace()) {
        depth += i32::from(c == '{') - i32::from(c == '}');
        match (c, depth) {
            ('{', 1) => scope = std::mem::take(&mut text),
            ('}', 0) => scope.clear(),
            (';', 0 | 1) | ('}', 1) if c == ';' || !text.starts_with("use") => {
                all.insert((scope.clone(), std::mem::take(&mut text).trim_end_matches(',').to_owned()));
            }
            _ => text.push(c),
        }
    }
    all
}

/// What a plugin built against `released` would notice. The host may offer more, but not demand more.
fn breaking_changes(released: &str, present: &str) -> Vec<(String, String)> {
    let (old, new) = (declarations(released), declarations(present));
    let is_exported = |scope: &str| {
        scope.strip_prefix("interface").is_some_and(|name| old.iter().any(|(_, text)| *text == format!("export{name}")))
    };
    let is_demand = |(scope, text): &&(String, String)| {
        let is_old_world = scope.starts_with("world") && old.iter().any(|(old_scope, _)| old_scope == scope);
        (is_exported(scope) && text.contains("func(")) || (is_old_world && !text.starts_with("import"))
    };
    old.difference(&new).chain(new.difference(&old).filter(is_demand)).cloned().collect()
}

#[test]
fn the_interface_has_only_grown() {
    assert_eq!(breaking_changes(RELEASED, PRESENT), []);
}

#[test]
fn a_breaking_change_is_told_from_an_addition() {
    for (from, to, breaks) in [
        ("/// Sorted by path.", "// By path.", false),
        ("interface host {", "interface host { now: func() -> u64;", false),
        ("interface host {", "interface more { run: func(); }\ninterface host {", false),
        ("interface filter {", "interface filter { explain: func();", true),
        ("record span {", "record span { line: u32,", true),
        ("enum root { run, project }", "enum root { project, run }", true),
        ("finish: func() -> batch;", "", true),
        ("world log-parser {", "world log-parser { export filter;", true),
        ("plugin@0.1.0", "plugin@0.2.0", true),
    ] {
        assert!(RELEASED.contains(from), "{from}");
        assert_eq!(!breaking_changes(RELEASED, &RELEASED.replacen(from, to, 1)).is_empty(), breaks, "{to}");
    }
}
