use super::{assert_bare_verdict, check, check_causes, check_reruns};
use crate::support::{Project, assert_hides, assert_shows, repository};

const FAILURES: [&str; 4] = [
    "errored test_counts test_cart.py:17 setup",
    "failed TestCart › test_rounds test_cart.py:26",
    "failed TestCart › test_unknown test_cart.py:12",
    "failed test_mended_bug test_cart.py:41",
];

fn project() -> Project {
    Project::copy_of("tests/fixtures/pytest").with_python()
}

#[test]
#[ignore = "needs pytest"]
fn an_overwritten_python_path_loses_nothing_and_a_nested_run_is_not_counted() {
    let (project, line) = (project(), "PYTHONPATH=src python -m pytest --junitxml=own.xml");
    let summary = check(&project, line, [2, 1], &FAILURES);
    assert_shows(&summary, &["assert 3 == 4", "Caused by: KeyError: 'plum'", "XPASS(strict)"]);
    assert_eq!(project.query(&["test", "test_rounds"])["output"], "rounding down");
    assert!(project.path("own.xml").exists());
    assert_bare_verdict(&project, line, &summary);
    check_reruns(&project, &summary, "collected 1 item");
}

#[test]
#[ignore = "needs tox and nox"]
fn one_test_that_fails_in_several_environments_names_them_all() {
    let project = Project::new().with_python();
    let pytest = repository("tests/.venv/bin/pytest").display().to_string();
    let environment = format!("skip_install = true\nallowlist_externals = *\ncommands = {pytest} {{posargs}}");
    let session = format!("def unit(session): session.run('{pytest}', external=True)");
    project
        .write("test_a.py", "def test_adds(): assert 1 + 1 == 3")
        .write("tox.ini", format!("[tox]\nenv_list = first, second\n[testenv]\n{environment}"))
        .write("noxfile.py", format!("import nox\n@nox.session(python=False)\n{session}"));
    let summary = check_causes(&project, "VIRTUALENV_NO_SEED=1 tox", &["test_adds", "first, second"]);
    assert_eq!(summary["tests"]["failed"], 2, "{summary:#}");
    assert!(summary["warnings"].is_null(), "{summary:#}");
    check(&project, "nox", [0, 0], &["failed test_adds test_a.py:1"]);
}

#[test]
#[ignore = "needs pytest"]
fn a_subtest_fails_its_test_and_pytest_timeout_gives_a_timeout() {
    let project = Project::new().with_python();
    let source = "import time
def test_rates(subtests):
    for rate in 19, 21:
        with subtests.test(rate=rate): assert rate < 20
def test_waits(): time.sleep(99)";
    project.write("test_a.py", source);
    for method in ["signal", "thread"] {
        let expected = ["failed test_rates test_a.py:4", "timed-out test_waits test_a.py:5"];
        let summary = check(&project, &format!("pytest --timeout 3 --timeout-method {method}"), [0, 0], &expected);
        assert_shows(&summary["causes"], &["rate=21"]);
        assert_hides(&summary["causes"], &["crash"]);
    }
}

#[test]
#[ignore = "needs pytest"]
fn xdist_workers_report_and_one_that_dies_is_a_crash() {
    let project = project();
    project.write("test_die.py", "import os\ndef test_dies(): os._exit(3)");
    let expected = [&FAILURES[..], &["interrupted test_dies test_die.py"]].concat();
    assert_shows(&check(&project, "pytest -n 2", [2, 1], &expected)["causes"], &["crash"]);
}

#[test]
#[ignore = "needs pytest"]
fn what_fails_outside_tests_is_named() {
    let project = project();
    check_causes(&project, "pytest -k nothing_matches", &["no-tests"]);
    project.write("test_die.py", "import os\ndef test_first(): pass\ndef test_dies(): os.abort()");
    let summary = check_causes(&project, "pytest test_die.py", &["crash", "Fatal Python error: Aborted"]);
    assert_eq!(summary["tests"]["passed"], 1);
    project.write("test_die.py", "import atexit, os\ndef test_first(): atexit.register(os.abort)");
    check_causes(&project, "pytest test_die.py", &["crash", "died after pytest's tests"]);
    project.write("test_import.py", "import absent_module");
    check_causes(&project, "pytest", &["collection-error", "test_import.py", "No module named 'absent_module'"]);
    project.write("test_import.py", "x = max(1, 2 3)");
    let summary = check_causes(&project, "pytest", &["SyntaxError"]);
    let error = summary["causes"].as_array().unwrap().iter().find_map(|cause| cause["error"].as_str()).unwrap();
    assert!(error.contains("\n    x = max(1, 2 3)\n               ^^^\n") && !error.contains("importlib"), "{error}");
    project.write("conftest.py", "raise OSError('no settings')");
    check_causes(&project, "pytest", &["load-error", "conftest.py", "OSError: no settings"]);
}

#[test]
#[ignore = "needs pytest"]
fn an_interrupted_test_shows_where_it_hung() {
    let project = Project::new().with_python();
    project.write("test_hang.py", "def wait():\n    raise KeyboardInterrupt\ndef test_hangs(): wait()");
    check(&project, "pytest", [0, 0], &["interrupted test_hangs test_hang.py:2"]);
}

#[test]
#[ignore = "needs pytest"]
fn without_the_plugin_the_printed_failures_are_read() {
    let line = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -k 'rounds or counts'";
    let summary = check(&project(), line, [0, 0], &[FAILURES[0], "failed TestCart › test_rounds test_cart.py:26"]);
    assert_shows(&summary, &["the pytest hook never reported", "assert 3 == 4"]);
}

#[test]
#[ignore = "needs pytest and Chromium"]
fn browser_tests_have_their_actions_and_the_page_before_teardown() {
    let project = Project::copy_of("tests/fixtures/pytest-browser").with_python();
    let expected = ["failed test_playwright[chromium] test_pay.py:33", "failed test_selenium test_pay.py:39"];
    check(&project, "pytest", [0, 0], &expected);
    assert_shows(&project.query(&["test", "test_playwright"]), &[r#"click get_by_role("button")"#]);
    for name in ["test_playwright", "test_selenium"] {
        let test = project.query(&["test", name]);
        assert_shows(&test, &["click", "Card declined"]);
        assert_hides(&test, &["/session"]);
    }
}
