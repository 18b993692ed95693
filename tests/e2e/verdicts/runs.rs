use crate::support::{Project, assert_shows};
use serde_json::{Value, json};

#[test]
#[ignore = "needs Node.js and Python"]
fn a_pipe_does_not_hide_a_failed_test() {
    let project = Project::new().with_python();
    project.write("cart.test.js", "require('node:test')('adds tax', () => { throw new Error('107'); });");
    project.write(
        "test_cart.py",
        "import unittest\nclass Cart(unittest.TestCase):\n  def test_tax(self): self.fail('107')\n",
    );
    project.write("broken/test_pay.py", "import gone\n");
    for line in [
        "node --test | tee log",
        "python -m unittest 2>&1 | tail -9",
        "pytest broken | cat",
        "pytest test_cart.py; true",
    ] {
        let output = project.glassbox(&["run", "--json", "--", line]);
        let summary = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["summary"];
        assert_eq!((output.status.code(), &summary["exit_code"]), (Some(0), &json!(0)), "{line}");
        assert_eq!(summary["status"], "FAILED", "{line}: {summary:#}");
        assert_shows(summary, &["hides the exit code", if line.contains("broken") { "gone" } else { "107" }]);
    }
}

#[test]
#[ignore = "needs Node.js"]
fn a_second_try_that_passes_is_flaky() {
    let project = Project::new();
    project.write("cart.test.js", "require('node:test')('adds tax', () => require('node:assert')(process.env.AGAIN));");
    let summary = project.run(&[], "node --test || AGAIN=1 node --test");
    assert_eq!((&summary["status"], &summary["tests"]["flaky"]), (&json!("OK"), &json!(1)), "{summary:#}");
}

#[test]
fn what_a_green_command_prints_does_not_fail_it() {
    let summary = Project::new().run(&[], "echo 'Error: expected'; echo 'import: 3 rows failed' | cat");
    assert_eq!((&summary["status"], summary.get("tests")), (&json!("OK"), None));
}

#[test]
#[ignore = "needs Go"]
fn passes_that_a_runner_does_not_count_are_not_zero() {
    let project = Project::new();
    project.write("go.mod", "module shop\n").write(
        "cart_test.go",
        "package shop\nimport \"testing\"\nfunc TestSum(t *testing.T) {}\nfunc TestTax(t *testing.T) { t.Fail() }\n",
    );
    assert_eq!(project.run(&[], "go test")["tests"], json!({"failed": 1, "flaky": 0}));
    assert_eq!(project.run(&[], "go test -v")["tests"]["passed"], 1);
}
