//! What running a test again shows: it fails alone, another test pollutes it, or it is flaky.

use super::{ask, commit, edit, run, shop};
use crate::support::{Project, assert_shows};
use serde_json::{Value, json};

fn experiment(summary: &Value) -> &str {
    summary["causes"][0]["experiment"].as_str().unwrap_or_else(|| panic!("{summary:#}"))
}

#[test]
#[ignore = "needs pytest"]
fn the_polluter_is_named_in_python() {
    let project = Project::new().with_python();
    let case = |name: &str, body: &str| format!("    def test_{name}(self): {body}\n");
    let file = |cases: &[String]| format!("import unittest, state\nclass T(unittest.TestCase):\n{}", cases.concat());
    project.write("state.py", "seen = set()\n");
    project.write(
        "test_a.py",
        file(&[case("a", "pass"), case("b", "state.seen.add(1)"), case("c", "pass"), case("d", "state.seen.add(2)")]),
    );
    project.write("test_b.py", file(&[case("clean", "self.assertNotIn(1, state.seen)")]));
    for line in ["pytest", "python -m unittest"] {
        assert_eq!(experiment(&run(&project, line)), "passes alone; fails after T › test_b (test_a.py)");
    }
    edit(&project, "test_b.py", "assertNotIn(1, state.seen)", "assertLess(len(state.seen), 2)");
    project.run(&["--no-examine"], "pytest");
    assert_eq!(
        ask(&project, &["order"])["answer"],
        "passes alone; fails after T › test_b (test_a.py) and after T › test_d (test_a.py)"
    );
}

#[test]
#[ignore = "needs Jest, Vitest and Mocha"]
fn the_polluter_is_named_in_node() {
    let project = Project::new().with_node_modules("tests");
    let tests = "const { it } = globalThis.it ? globalThis : require('node:test');\nlet currency = 'EUR';\n\
        it('a', () => {});\nit('dollars', () => { currency = 'USD'; });\nit('c', () => {});\n\
        it('euros', () => { if (currency !== 'EUR') throw new Error(currency); });\n";
    project.write("a.test.js", tests).write("package.json", "{}");
    for line in [
        "node_modules/.bin/jest",
        "node_modules/.bin/vitest run --globals",
        "node_modules/.bin/mocha a.test.js",
        "node --test",
    ] {
        assert_eq!(experiment(&run(&project, line)), "passes alone; fails after dollars (a.test.js)", "{line}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_fails_every_other_time_is_flaky_and_one_that_fails_otherwise_has_no_values() {
    let project = Project::new().with_python();
    project.write(
        "turn.py",
        "import os\ndef turn():\n    open('turns', 'a').write('.')\n    return os.path.getsize('turns')\n",
    );
    project.write(
        "test_turn.py",
        "from turn import turn\ndef test_before(): pass\ndef test_even():\n    odd = turn() % 2\n    assert not odd\n",
    );
    let summary = run(&project, "pytest");
    assert_eq!(
        (experiment(&summary), &summary["status"], &summary["tests"]["failed"]),
        ("flaky: failed 4 of 7 runs", &json!("FAILED"), &json!(1))
    );

    // It fails twice in a row, and only its draw tells that it may be chance.
    let chance = "import random\nfrom turn import turn\ndef test_drawn():\n    lucky = random.choice([turn() > 2])\n    assert lucky\n";
    let summary = run(project.write("test_drawn.py", chance), "rm turns; pytest test_drawn.py");
    assert_eq!(experiment(&summary), "flaky: failed 2 of 7 runs");

    edit(&project, "test_turn.py", "turn() % 2", "turn()");
    let summary = run(&project, "rm turns; pytest test_turn.py");
    assert!(experiment(&summary).starts_with("fails differently when run again"), "{summary:#}");
    assert_shows(&summary["causes"][0]["error"], &["assert not 1"]);
    assert_eq!((&summary["suspects"][0]["function"], summary["suspects"][0].get("values")), (&json!("turn"), None));
}

#[test]
fn history_calls_a_test_flaky_only_on_the_same_code_and_selection() {
    let history = |project: &Project, line: &str| project.run(&["--no-examine"], line)["causes"][0]["history"].clone();
    for has_git in [true, false] {
        let project = shop("tests");
        if has_git {
            commit(&project);
        }
        let mut last = Value::Null;
        for (old, new) in [("0;", "0.19;"), ("0.19;", "0.1;"), ("0.1;", "0.190;"), ("0.190;", "0.2;")] {
            edit(&project, "pricing.js", &format!("return {old}"), &format!("return {new}"));
            last = history(&project, "node --test pricing.test.js");
        }
        assert_eq!(last, "newly failing");
    }
    let project = Project::new();
    project.write("a.test.js", "require('node:test').test('a', () => require('assert').ok(!process.env.A && !require('fs').existsSync('../down')));");
    let after = |steps: [&str; 4]| steps.map(|step| history(&project, step))[3].clone();
    assert_eq!(after(["node --test", "A=1 node --test", "node --test", "A=1 node --test"]), "newly failing");
    let toggle = "node --test; code=$?; rm ../down || touch ../down; exit $code";
    assert_eq!(after([toggle; 4]), "flaky");
}

#[test]
#[ignore = "needs pytest"]
fn a_failure_that_always_comes_back_or_never_is_not_counted_as_flaky() {
    let project = Project::new().with_python();
    let test = "seen = []\ndef test_other(): pass\ndef test_cold():\n    seen.append(1)\n    assert len(seen) > 1\n";
    let summary = run(project.write("test_a.py", test), "pytest");
    assert_eq!(experiment(&summary), "fails alone, but has passed after other tests or on a second try");

    project.write("test_a.py", "import os\ndef test_once():\n    assert os.system('rm data')\n");
    assert!(experiment(&run(&project, "touch data; pytest")).starts_with("failed only in the first of 7 runs"));

    let tests =
        "let n = 0;\nfor (const _ of [1, 2]) require('node:test').it('counts', () => require('assert').equal(++n, 1));";
    let summary = run(project.write("a.test.js", tests), "node --test");
    assert_eq!(experiment(&summary), "fails with only the tests of the same name");
}
