//! `sdk/evidence` is the one vocabulary: the docs, the other SDKs, the hooks and the sources are checked against it.

use crate::support::repository;
use glassbox_model::{key, kind, stack, value};
use regex::Regex;
use std::collections::BTreeSet;
use std::fs;
use walkdir::WalkDir;

const VALUES: [&[&str]; 12] = [
    value::outcome::ALL,
    value::phase::ALL,
    value::history::ALL,
    value::problem::ALL,
    value::browser_issue::ALL,
    value::container::ALL,
    value::resource::ALL,
    value::stream::ALL,
    value::log_outcome::ALL,
    value::doubt::ALL,
    value::tie::ALL,
    value::stage::ALL,
];

/// Their `attrs` are those of HTML elements.
const OTHER_ATTRS: [&str; 2] =
    ["plugins/lib/playwright-trace/src/accessibility.rs", "plugins/lib/playwright-trace/src/dom.rs"];

fn read(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap()
}

fn captured<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found.get(1).unwrap().as_str()).collect()
}

#[test]
fn the_manual_has_every_name_and_no_other() {
    let page = read("docs/evidence.md");
    let documented: BTreeSet<&str> = captured("`([^`]+)`", &page).into_iter().collect();
    let names: BTreeSet<&str> = [key::ALL, kind::ALL].into_iter().chain(VALUES).flatten().copied().collect();
    assert_eq!(Vec::from_iter(names.difference(&documented)), [&""; 0], "missing from docs/evidence.md");

    let in_tables = page.lines().filter(|line| line.starts_with('|')).flat_map(|row| captured("`([^`]+)`", row));
    let is_name =
        |span: &&str| span.starts_with(char::is_alphabetic) && span.chars().all(|c| matches!(c, 'a'..='z' | '-'));
    // A function of adapters, a field of events, and two methods of the console.
    let prose = ["parse", "text", "warn", "error"];
    let unknown =
        Vec::from_iter(in_tables.filter(is_name).filter(|span| !names.contains(span) && !prose.contains(span)));
    assert_eq!(unknown, [""; 0], "missing from sdk/evidence");
}

#[test]
fn the_other_sdks_have_the_same_kinds_and_keys() {
    let script = read("sdk/js/vocabulary.js");
    let (js_kinds, js_keys) = script.split_once("export const Key").unwrap();
    let (python_kinds, python_keys) = (read("sdk/python/glassbox/kind.py"), read("sdk/python/glassbox/key.py"));
    for (source, names) in
        [(js_kinds, kind::ALL), (js_keys, key::ALL), (&python_kinds, kind::ALL), (&python_keys, key::ALL)]
    {
        let declared = captured(r#"(?m)^ *([A-Z_]+(?::| =) "[^"]*")"#, source);
        let expected = names.iter().map(|name| format!("{} = {name:?}", name.to_uppercase().replace('-', "_")));
        assert_eq!(Vec::from_iter(declared.iter().map(|line| line.replace(':', " ="))), Vec::from_iter(expected));
    }
}

#[test]
fn the_hooks_agree_on_what_a_library_is() {
    let check = |hook: &str, declaration: &str, files: &[&str]| {
        let library = Regex::new(&captured(declaration, &read(hook))[0].replace(r"\/", "/")).unwrap();
        files.iter().for_each(|file| assert_eq!(library.is_match(file), stack::is_library(file), "{hook}: {file}"));
    };
    check(
        "plugins/lib/runner/hooks/failure.cjs",
        "const LIBRARY = /(.*)/;",
        &[
            "/a/node_modules/b/c.js",
            "file:///a/node_modules/.pnpm/b/c.mjs",
            "/a/my_node_modules/b.js",
            "/a/src/testing/b.ts",
        ],
    );
    check(
        "plugins/lib/runner/hooks/glassbox_failure.py",
        r#"_LIBRARY = re.compile\(r"(.*)"\)"#,
        &[
            "<string>",
            "/a/site-packages/b.py",
            "/a/dist-packages/b.py",
            "/opt/lib/python3.12/os.py",
            "/usr/lib64/python3.9/os.py",
            "/a/lib/python_tools/b.py",
            "/a/tests/test_b.py",
        ],
    );
}

/// Tests are left out: by spelling the names, they pin them.
#[test]
fn no_source_spells_out_a_key_or_a_kind() {
    let literal = Regex::new(
        r#"(?x)
          attrs \s* \. (?: get|has|value|values|all|number|set|push|add|flag|remove ) (?: ::<\w+> )? \( \s* "([a-z-]+)"
        | \. (?: with|attr ) \( \s* "([a-z-]+)",
        | (?: (?: Event|Item )::new\( \s* | (?: event|item )\.kind \s [!=]= \s ) "([a-z-]+)"
        "#,
    )
    .unwrap();
    let unit_tests = Regex::new(r"(?m)^#\[cfg\(test\)\]\nmod \w+ \{|^#\[test\]").unwrap();
    let is_skipped = |entry: &walkdir::DirEntry| {
        ["target", "tests", "tests.rs", "node_modules", "vendor", "fuzz"].iter().any(|name| entry.file_name() == *name)
            || OTHER_ATTRS.iter().any(|path| entry.path().ends_with(path))
    };
    let (mut sources, mut found) = (0, Vec::new());
    for folder in ["host", "plugins", "sdk", "examples/plugins"] {
        for entry in WalkDir::new(repository(folder)).into_iter().filter_entry(|entry| !is_skipped(entry)) {
            let path = entry.unwrap().into_path();
            if path.extension().is_some_and(|extension| extension == "rs") {
                sources += 1;
                let source = fs::read_to_string(&path).unwrap();
                let uses = literal.captures_iter(unit_tests.split(&source).next().unwrap());
                let known =
                    uses.map(|found| found.extract()).filter(|(_, [name])| key::is_known(name) || kind::is_known(name));
                found.extend(known.map(|(text, _)| format!("{}: {text}", path.display())));
            }
        }
    }
    assert!(sources > 100, "only {sources} sources were found");
    assert!(found.is_empty(), "use the constants of `key` and `kind`:\n{}", found.join("\n"));
}
