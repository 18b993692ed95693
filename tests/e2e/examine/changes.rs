//! What changed: the edits that the failing test ran come first, and no others are shown.

use super::{commit, edit, places, run, shop};
use crate::support::{Project, assert_hides};
use serde_json::{Value, json};

/// The shop without its bug.
fn mended() -> Project {
    let project = shop("tests");
    edit(&project, "test_pricing.py", "\"de\"", "\"DE\"");
    edit(&project, "pricing.test.js", "\"de\"", "\"DE\"");
    project
}

fn diffs(summary: &Value) -> Vec<&str> {
    summary["changes"].as_array().into_iter().flatten().map(|change| change["diff"].as_str().unwrap()).collect()
}

#[test]
#[ignore = "needs pytest"]
fn of_the_edits_since_head_only_those_that_ran_are_shown() {
    let project = mended();
    commit(&project);
    edit(&project, "pricing.py", "price * count", "price + count");
    edit(&project, "pricing.py", "return 0\n", "return 0.0\n");
    edit(&project, "pricing.py", "def total(", "# Rounded to cents.\ndef total(");
    project.write("unused.py", "def other():\n    return 1\n");
    let summary = run(&project, "pytest");
    assert_eq!(
        (&*places(&summary)[0], &summary["suspects"][0]["why"].as_str().unwrap()[..11]),
        ("net pricing.py:11", "just edited")
    );
    let diff =
        "-return sum(price * count for price, count in items)\n+return sum(price + count for price, count in items)";
    assert_eq!(summary["changes"], json!([{"cause": 1, "file": "pricing.py", "line": 11, "diff": diff}]));
}

#[test]
fn the_last_green_run_counts_before_head_and_needs_no_git() {
    for has_git in [true, false] {
        let (project, line) = (mended(), "node --test pricing.test.js");
        if has_git {
            commit(&project);
        }
        edit(&project, "pricing.js", "Promise.resolve()", "Promise.resolve(1)");
        assert_eq!(run(&project, line)["status"], "OK");
        edit(&project, "pricing.js", "* 100) / 100", "* 100) / 10");
        if has_git {
            commit(&project);
        }
        let summary = run(&project, line);
        assert_eq!((&*places(&summary)[0], diffs(&summary).len()), ("total pricing.js:14", 1), "{summary:#}");
        assert_hides(&summary["changes"], &["await"]);
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_constant_and_a_removal_are_edits_too() {
    let project = mended();
    edit(&project, "pricing.py", "{\"GB\": 0.2, \"DE\": 0.19}", "{\n    \"GB\": 0.2,\n    \"DE\": 0.19,\n}\nLIMIT = 5");
    edit(&project, "pricing.js", "  if (country in", "  country = country.toUpperCase();\n  if (country in");
    edit(&project, "pricing.test.js", "\"DE\"", "\"de\"");
    commit(&project);
    edit(&project, "pricing.py", "0.19,\n}\nLIMIT = 5", "0.91,\n}\nLIMIT = 6");
    let summary = run(&project, "pytest");
    assert_eq!(
        (&*places(&summary)[0], diffs(&summary)),
        ("RATES pricing.py:3", vec!["-\"DE\": 0.19,\n+\"DE\": 0.91,"])
    );

    edit(&project, "pricing.js", "  country = country.toUpperCase();\n", "");
    let summary = run(&project, "node --test pricing.test.js");
    assert_eq!(
        (&*places(&summary)[0], diffs(&summary)),
        ("rateFor pricing.js:4", vec!["-country = country.toUpperCase();"])
    );
}
