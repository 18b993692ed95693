//! CI jobs' logs, and the output of commands that no runner's report explains.

use crate::support::{Project, assert_hides, assert_shows, repository};
use serde_json::Value;

const FIXTURES: &str = "tests/fixtures/ci-logs";

fn fixture(name: &str) -> String {
    std::fs::read_to_string(repository(&format!("{FIXTURES}/{name}"))).unwrap()
}

fn output_of(log: &str) -> Value {
    let reply = Project::new().write("job.log", log).digest(&["job.log"]);
    assert_eq!(reply["status"], "FAILED", "{reply}");
    reply["output"].clone()
}

#[test]
fn a_github_job_shows_its_failed_step() {
    let output = output_of(&fixture("github.log"));
    let facts =
        ["test (22)", "[Run npm test", "Cart › adds tax", "Received: 107", "src/cart.test.js:4:24", "exit code 1"];
    assert_shows(&output, &facts);
    assert_hides(&output, &["2026-03-01", "\x1b", "LOG_LEVEL", "submodule"]);
}

#[test]
fn a_gitlab_job_shows_its_failed_command() {
    let output = output_of(&fixture("gitlab.log"));
    assert_shows(
        &output,
        &["[step_script: mypy shop]", "cart.py:3: error: Name \"tax\" is not defined", "exit code 1"],
    );
    assert_hides(&output, &["section_", "\x1b", "report.txt", "10%"]);
}

#[test]
#[ignore = "needs gcc"]
fn a_compilers_error_stands_out_among_its_warnings() {
    let project = Project::new();
    let unused = |number| format!("void step{number}(void) {{ int unused{number}; }}\n");
    let source: String = (0..150).map(unused).chain(["int total(void) { return tax; }\n".to_owned()]).collect();
    project.write("cart.c", source + &(150..300).map(unused).collect::<String>());

    let reply = project.run(&[], "gcc -Wall -c cart.c");
    assert_eq!(reply["exit_code"], 1);
    assert_shows(&reply["output"], &["cart.c:151:26: error:", "undeclared", "return tax;"]);
}

/// What real tools printed, and the facts in it that name the cause.
const TOOLS: &[(&str, &[&str])] = &[
    ("go-build", &["cart.go:2:20: declared and not used: x", "cart.go:2:35: undefined: tax"]),
    ("javac", &["Cart.java:1: error: incompatible types", "variable tax"]),
    ("ld", &["undefined reference to `charge'", "in function `main'"]),
    ("libtest", &["t.rs:2:25", "tax is 8%", "left: 107", "right: 108", "t.rs:3:48", "InvalidDigit", "2 failed"]),
    ("make-gcc", &["cart.c:5:15: error:", "return c->totl + tax;", "cart.c:5:22: error:", "Makefile:2: cart.o"]),
    ("mvn", &["BUILD FAILURE", "maven-resources-plugin:2.6", "in offline mode"]),
    ("mypy", &["lint.py:3: error: Name \"y\" is not defined", "Found 1 error"]),
    ("node", &["TypeError: Cannot read properties of undefined", "at total (/shop/cart.js:1:34)"]),
    ("npm", &["Missing script: \"biuld\""]),
    ("perl", &["Global symbol \"$y\"", "a.pl line 2"]),
    ("pip", &["Invalid requirement: './nothing'", "does not exist"]),
    (
        "pytest",
        &["test_cart.py::test_total", "{'milk': 2} != {'milk': 1}", "no price for jam", "test_cart.py:6", "2 failed"],
    ),
    ("python", &["JSONDecodeError: Expecting property name", "load.py\", line 3", "json.loads(t)"]),
    ("ruff", &["F821 Undefined name `y`", "lint.py:3:16", "F401", "Found 3 errors"]),
    (
        "rustc",
        &["error[E0308]", "cart.rs:3:23", "expected `String`, found `u32`", "cart.rs:4:5", "`missing`", "cart.rs:6:26"],
    ),
    ("shellcheck", &["In a.sh line 2", "SC2086", "SC3014"]),
    ("tap", &["not ok 2 - adds tax", "107 !== 108", "a.test.js:1:"]),
    ("tsc", &["cart.ts(1,7): error TS2322", "cart.ts(2,3): error TS2339"]),
];

#[test]
fn each_tools_error_is_found_in_the_middle_of_a_long_step() {
    let work =
        |what: &str| (0..200).map(|number| format!("{what} module{number} in {number} ms\n")).collect::<String>();
    let (before, after) = (work("built"), work("removed"));
    for (tool, facts) in TOOLS {
        let printed = fixture(&format!("tools/{tool}.log"));
        let header = "##[group]Run ./check\n./check\n##[endgroup]";
        let log = format!("{header}\n{before}{printed}\n{after}##[error]Process completed with exit code 1.\n");
        assert_shows(&output_of(&log), facts);
    }
}
