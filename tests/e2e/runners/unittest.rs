use super::{assert_bare_verdict, check, check_reruns};
use crate::support::{Project, assert_hides, assert_shows};

const FAILURES: [&str; 3] = [
    "errored Prices › setUpClass tests/test_cart.py:30 setup",
    "errored Stock › test_counts tests/test_cart.py:21 setup",
    "failed Cart › test_rates tests/test_cart.py:12",
];
const DJANGO_FAILURES: [&str; 2] =
    ["failed Activating › test_activates shop/tests.py:19", "failed Joining › test_joins shop/tests.py:12"];

fn project(fixture: &str) -> Project {
    Project::copy_of(&format!("tests/fixtures/{fixture}")).with_python()
}

#[test]
#[ignore = "needs Python"]
fn subtests_class_fixtures_and_imports_are_reported() {
    let (project, line) = (project("unittest"), "python -m unittest discover -s tests");
    let summary = check(&project, line, [1, 1], &FAILURES);
    assert_shows(
        &summary["causes"],
        &["country='fr'", "looking up fr", "load-error", "tests/test_broken.py:1 import absent_module"],
    );
    assert!(summary["output"].is_null(), "{summary:#}");
    check_reruns(&project, &summary, "=1)");
    assert_bare_verdict(&project, line, &summary);
}

#[test]
#[ignore = "needs pytest"]
fn a_folder_with_the_name_of_a_standard_module_is_the_projects_own() {
    for folder in ["tests/unittest", "tests/asyncio"] {
        let project = Project::new().with_python();
        let test = "import unittest\nclass Cart(unittest.TestCase):\n    def test_adds(self):\n        self.fail()\n";
        project.write(&format!("{folder}/test_cart.py"), test);
        for runner in ["pytest", "python -m unittest discover -s"] {
            let expected = format!("failed Cart › test_adds {folder}/test_cart.py:4");
            check(&project, &format!("{runner} {folder}"), [0, 0], &[&expected]);
        }
        project.write(&format!("{folder}/test_cart.py"), "\nimport absent_module");
        let summary = project.run(&[], &format!("python -m unittest discover -s {folder}"));
        assert_shows(&summary["causes"], &[&format!("{folder}/test_cart.py:2")]);
    }
}

#[test]
#[ignore = "needs Python"]
fn without_the_hook_the_printed_failures_are_read() {
    let expected = [
        FAILURES[0],
        "failed Cart › test_rates (country='fr') tests/test_cart.py:12",
        "failed Stock › test_counts tests/test_cart.py:21",
    ];
    let summary =
        check(&project("unittest"), "python -I -m unittest discover -s tests -p '*cart.py'", [1, 1], &expected);
    assert_shows(&summary["causes"], &["21 not less than 20", "no price list"]);
}

#[test]
#[ignore = "needs Django"]
fn django_shows_the_clients_answer_and_the_statement_that_changed_nothing() {
    let project = project("django");
    let summary = check(&project, "python manage.py test", [1, 0], &DJANGO_FAILURES);
    assert_shows(&summary, &["This field is required.", "email='BO@EXAMPLE.TEST' → 0 rows"]);
    assert_hides(&summary, &["tr0ub4dor&3"]);
    assert_hides(&project.query(&["test", "test_activates"]), &["tr0ub4dor&3"]);
    check_reruns(&project, &summary, "Ran 1 test ");
}

#[test]
#[ignore = "needs Django"]
fn djangos_workers_report() {
    let summary = check(&project("django"), "python manage.py test --parallel 2", [1, 0], &DJANGO_FAILURES[..]);
    assert_shows(&summary, &["This field is required."]);
}

#[test]
#[ignore = "needs Python"]
fn the_projects_own_sitecustomize_still_runs() {
    let project = project("unittest");
    project.write("site/sitecustomize.py", "print('customized')\nVALUE = 7");
    let line = "PYTHONPATH=$PYTHONPATH:site python -c 'import sitecustomize; print(sitecustomize.VALUE)' 2>&1";
    project.run(&[], line);
    assert_eq!(project.query(&["output"])["output"], serde_json::json!(["[stdout]", "customized", "7"]));
}
