//! Runners behind task runners, and several in one command.

use super::{check, check_reruns};
use crate::support::{Project, assert_hides, assert_shows};

/// Each package is its name, its test script and the source of its `a.test.js`.
fn workspace(packages: &[(&str, &str, &str)]) -> Project {
    let project = Project::new().with_node_modules("tests");
    project.write("package.json", "{}").write("pnpm-workspace.yaml", "packages: ['packages/*']");
    for (name, script, source) in packages {
        let manifest = serde_json::json!({"name": name, "scripts": {"test": script}});
        project.write(&format!("packages/{name}/package.json"), manifest.to_string());
        project.write(&format!("packages/{name}/a.test.js"), source);
    }
    project
}

#[test]
#[ignore = "needs pnpm, Jest and Mocha"]
fn the_runners_add_up_and_each_rerun_is_for_its_package() {
    let source =
        |name: &str| format!("it('passes', () => {{}});\nit('{name}', () => {{ throw new Error('no {name}'); }});");
    let project = workspace(&[("api", "mocha a.test.js", &source("orders")), ("web", "jest", &source("renders"))]);
    let expected = ["failed orders packages/api/a.test.js:2", "failed renders packages/web/a.test.js:2"];
    let summary = check(&project, "npx pnpm -r --no-bail test", [2, 0], &expected);
    assert_shows(&summary["causes"], &["cd packages/api && ", "cd packages/web && "]);
    check_reruns(&project, &summary, "1 fail");
}

#[test]
#[ignore = "needs make and pytest"]
fn a_rerun_has_the_variables_of_its_recipe() {
    let project = Project::new().with_python();
    project.write("Makefile", "export MODE = gross\ntest:\n\tTAX=7 pytest\n");
    project.write(
        "test_a.py",
        "from os import getenv\ndef test_tax(): assert (getenv('TAX'), getenv('MODE')) != ('7', 'gross')",
    );
    check_reruns(&project, &project.run(&[], "make test"), "1 failed");
}

#[test]
#[ignore = "needs concurrently, Jest and Mocha"]
fn a_runner_that_its_parent_stopped_has_not_crashed() {
    let fails = "it('orders', async () => {
        while (!require('fs').existsSync('../web/begun')) await new Promise((done) => setTimeout(done, 20));
        throw new Error('no orders');
    }).timeout(0);";
    let waits = "it('renders', () => new Promise(() => require('fs').writeFileSync('begun', '')), 99000);";
    let project = workspace(&[("api", "mocha a.test.js", fails), ("web", "jest", waits)]);
    let line =
        "npx concurrently --kill-others-on-fail 'npm test --prefix packages/api' 'npm test --prefix packages/web'";
    let summary = project.run(&[], line);
    assert_eq!(summary["causes"][0]["tests"][0], "orders", "{summary:#}");
    assert_hides(&summary["causes"], &["crash"]);
}
