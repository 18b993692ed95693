//! The second pass leaves the project byte for byte as the first run left it, and as a bare run would.

use super::{run, shop};
use crate::support::Project;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const SNAPSHOTS: &str = "it('snap', () => expect(process.hrtime().join()).toMatchSnapshot());\n";

fn files_in(folder: &Path) -> BTreeMap<PathBuf, (Vec<u8>, SystemTime)> {
    let files =
        walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file());
    let read = |path: &Path| (std::fs::read(path).unwrap(), path.metadata().unwrap().modified().unwrap());
    files.map(|entry| (entry.path().strip_prefix(folder).unwrap().to_owned(), read(entry.path()))).collect()
}

/// Reports hold times, so the bytes are compared with a copy that the line itself takes, and the names with a bare run's.
#[track_caller]
fn check(prepare: impl Fn(&Project), line: &str, written: &[&str]) {
    let [watched, bare] = [(); 2].map(|()| shop("tests").with_env("PYTHONDONTWRITEBYTECODE", ""));
    [&watched, &bare].into_iter().for_each(&prepare);
    let summary = run(&watched, &format!("{line}; code=$?; echo once >> count; cp -a . ../first; exit $code"));
    assert!(summary["suspects"][0]["values"].is_string(), "{summary:#}");
    let (mut now, first) = (files_in(&watched.dir()), files_in(&watched.dir().with_file_name("first")));
    let changed = Vec::from_iter(now.keys().chain(first.keys()).filter(|path| now.get(*path) != first.get(*path)));
    assert!(changed.is_empty(), "{line} changed {changed:?}");
    assert_eq!(now.remove(Path::new("count")).unwrap().0, b"once\n");
    assert!(written.iter().all(|path| now.keys().any(|own| own.starts_with(path))), "{:?}", now.keys());

    bare.bare(line);
    let is_steady = |path: &&PathBuf| !path.starts_with(".nyc_output") && !path.starts_with("coverage/tmp");
    assert_eq!(
        Vec::from_iter(now.keys().filter(is_steady)),
        Vec::from_iter(files_in(&bare.dir()).keys().filter(is_steady))
    );
}

fn add_snapshot(project: &Project, file: &str) {
    project.write(file, std::fs::read_to_string(project.path(file)).unwrap() + SNAPSHOTS);
}

#[test]
#[ignore = "needs pytest"]
fn pytest() {
    let settings = "[pytest]\nlog_file = tests.log\naddopts = --cov=. --cov-report=xml --basetemp=kept\n";
    let prepare = |project: &Project| _ = project.write("pytest.ini", settings);
    check(
        prepare,
        "pytest --junitxml=junit.xml",
        &["junit.xml", ".coverage", "coverage.xml", "tests.log", ".pytest_cache", "__pycache__"],
    );
}

#[test]
#[ignore = "needs coverage.py"]
fn unittest() {
    check(|_| {}, "coverage run -m unittest", &[".coverage", "__pycache__"]);
}

#[test]
#[ignore = "needs Jest"]
fn jest() {
    let line = "node_modules/.bin/jest -u --coverage --json --outputFile=report.json pricing.test.js";
    check(|project| add_snapshot(project, "pricing.test.js"), line, &["coverage", "report.json", "__snapshots__"]);
}

#[test]
#[ignore = "needs Vitest"]
fn vitest() {
    let prepare = |project: &Project| {
        add_snapshot(project, "typed/pricing.test.mts");
        project.write("vitest.config.mjs", "export default { cacheDir: 'cache', test: { globals: true } };");
    };
    let line = "node_modules/.bin/vitest run typed --update=true --coverage --coverage.reportOnFailure --reporter=junit --outputFile=junit.xml";
    check(prepare, line, &["coverage", "junit.xml", "cache", "typed/__snapshots__"]);
}

#[test]
#[ignore = "needs Mocha, c8 and nyc"]
fn mocha() {
    let mocha = "node_modules/.bin/mocha --reporter xunit --reporter-option output=junit.xml pricing.test.js";
    check(|_| {}, &format!("node_modules/.bin/c8 {mocha}"), &["junit.xml", "coverage"]);
    check(|_| {}, &format!("node_modules/.bin/nyc --cache=false {mocha}"), &["junit.xml", ".nyc_output"]);
}

#[test]
fn node_test() {
    let reporters = "--test-reporter=lcov --test-reporter-destination=lcov.info --test-reporter junit --test-reporter-destination junit.xml";
    check(
        |_| {},
        &format!("node --test --experimental-test-coverage {reporters} pricing.test.js"),
        &["lcov.info", "junit.xml"],
    );
}
