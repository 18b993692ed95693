//! When the second pass does not start, and when it stops.

use super::{run, shop};
use crate::support::{Project, assert_shows};
use serde_json::json;

/// Its test notes each of its runs, and then does `body`.
fn counting(body: &str) -> Project {
    let project = Project::new().with_python();
    project.write(
        "test_a.py",
        format!("import os, socket, time\ndef test_a():\n    open('runs', 'a').write('.')\n    {body}\n"),
    );
    project
}

fn runs(project: &Project) -> usize {
    let count = std::fs::read(project.path("runs")).unwrap().len();
    std::fs::remove_file(project.path("runs")).map(|()| count).unwrap()
}

#[test]
#[ignore = "needs pytest and the MCP client"]
fn a_flag_an_argument_and_the_project_file_turn_it_off_and_a_green_run_has_none() {
    let project = counting("assert 'GREEN' in os.environ");
    run(&project, "pytest");
    assert_eq!(runs(&project), 2);
    run(&project, "GREEN=1 pytest");
    assert_eq!(runs(&project), 1);
    assert_eq!(project.run(&["--no-examine"], "pytest")["causes"][0].get("experiment"), None);
    assert_eq!(runs(&project), 1);
    project.mcp(&[]).call("run_test_and_get_summary", json!({"entry_command": "pytest", "examine": false}));
    assert_eq!(runs(&project), 1);
    project.write("glassbox.toml", "\u{feff}[Run]\r\nExamine = false\r\n").run(&[], "pytest");
    assert_eq!(runs(&project), 1);
    project
        .write("glassbox.toml", "[run]\nexamine = \"no\"\n")
        .refuses(&["run", "pytest"], &["`examine`", "true or false"]);

    let project = counting("assert 0").with_env("GLASSBOX_SAVEPOINT_CONTAINER", "db");
    project
        .mcp(&[])
        .call("run_deterministic_scenario", json!({"entry_command": "pytest", "restore_savepoint_after": false}));
    assert_eq!(runs(&project), 1);
}

/// The name is reserved, and the tests look it up in a stand-in, so nothing leaves this machine.
#[test]
#[ignore = "needs pytest"]
fn a_test_that_reached_another_machine_is_not_run_again() {
    let project = counting("socket.getaddrinfo('db.invalid', 5432, flags=socket.AI_NUMERICHOST)");
    assert_eq!(run(&project, "pytest")["causes"][0]["experiment"], "not run again, as it reached db.invalid");
    assert_eq!(runs(&project), 1);

    let test = "require('node:test').test('a', (t, done) => { require('fs').appendFileSync('runs', '.');\n\
        require('net').connect({ host: 'db.invalid', port: 5432, lookup: (h, o, end) => end(new Error('no')) }).on('error', done); });";
    project.write("a.test.js", test);
    assert_eq!(run(&project, "node --test")["causes"][0]["experiment"], "not run again, as it reached db.invalid");
    assert_eq!(runs(&project), 1);
}

#[test]
#[ignore = "needs pytest and the MCP client"]
fn a_trial_that_hangs_ends_with_the_allowance_or_before_wait_ms() {
    let project = counting("time.sleep(600 * (os.path.getsize('runs') - 1)); assert 0");
    let summary = project.run(&["--examine-time", "3s"], "pytest");
    assert_eq!(
        (&summary["status"], &summary["causes"][0]["experiment"]),
        (&json!("FAILED"), &json!("no time to run it again"))
    );
    runs(&project);

    let mut mcp = project.write("glassbox.toml", "[run]\nexamine_ms = 600000\n").mcp(&[]);
    let mut reply = mcp.call("run_test_and_get_summary", json!({"entry_command": "pytest", "wait_ms": 8_000}));
    // An overloaded machine may take longer than its margin to store the run.
    if reply["summary"]["status"] == "RUNNING" {
        reply =
            mcp.call("query_telemetry", json!({"run_id": "latest", "query": {"type": "summary", "wait_ms": 30_000}}));
    }
    assert_eq!(reply["summary"]["causes"][0]["experiment"], "no time to run it again", "{reply:#}");
}

#[test]
fn the_runner_is_started_as_its_hook_saw_it() {
    let project = shop("tests").with_env("UNWANTED", "1");
    let test = "const { test } = require('node:test');\ntest('a', () => { throw new Error(`${process.env.MADE} ${process.env.UNWANTED} ${process.cwd()}`); });";
    project.write("sub/a.test.js", test);
    let summary = run(
        &project,
        "mktemp -u XXXXXX > name; cd sub && env -u UNWANTED MADE=$(cat ../name) node --test; code=$?; rm ../name; exit $code",
    );
    assert_eq!(summary["causes"][0]["experiment"], "fails alone", "{summary:#}");
    assert_shows(&super::ask(&project, &["order"]), &["fails alone; files and rows"]);
}

#[test]
#[ignore = "needs pytest"]
fn no_question_runs_a_test_without_the_secret_that_it_was_given() {
    let url = |name: &str| format!("postgres://app:Hk29xLq7-{name}@localhost/{name}");
    let project = counting("open('used', 'a').write(os.environ.get('DATABASE_URL', 'default')[-7:]); assert 0");
    let project = project.with_env("DATABASE_URL", &url("staging"));
    project.run(&["--no-examine"], &format!("DATABASE_URL={} pytest", url("scratch")));
    project.refuses(&["examine", "latest", "flaky", "1"], &["DATABASE_URL", "export"]);

    project.write("test.sh", format!("DATABASE_URL={} pytest", url("scratch"))).run(&["--no-examine"], "sh test.sh");
    assert_shows(&super::ask(&project, &["flaky", "1"]), &["failed 1 of 1", "the whole command was run"]);
    assert_eq!(std::fs::read_to_string(project.path("used")).unwrap(), "scratch".repeat(3));
}

#[test]
#[ignore = "needs Python"]
fn a_script_that_builds_its_own_suite_is_not_run_again() {
    let project = shop("tests");
    let script = "import sys, unittest\nresult = unittest.TextTestRunner().run(unittest.TestLoader().discover('.'))\n\
        open('runs', 'a').write('.')\nsys.exit(not result.wasSuccessful())\n";
    assert_eq!(run(project.write("run.py", script), "python run.py")["tests"]["failed"], 1);
    assert_eq!(runs(&project), 1);
}

/// A runner for the next trial is started while one runs. The test holds a lock from its set-up until it has run.
#[test]
#[ignore = "needs Jest, Vitest and Mocha"]
fn no_set_up_runs_while_another_trial_does() {
    let lock = "const fs = require('fs');\ntry { fs.mkdirSync('lock'); } catch { fs.writeFileSync('overlap', ''); }\n";
    let test = "it('a', () => {});\nit('b', async () => {\n  await new Promise((done) => setTimeout(done, 1500));\n\
        require('fs').rmSync('lock', { recursive: true, force: true });\n  require('./app')();\n});\n";
    for (packages, line) in [
        ("tests", "jest --globalSetup ./global.js"),
        ("tests", "jest --setupFiles ./lock.js"),
        ("tests/year-old", "jest --setupFilesAfterEnv ./lock.js"),
        ("tests", "vitest run"),
        ("tests", "mocha --require ./lock.js a.test.js"),
    ] {
        let project = Project::new().with_node_modules(packages);
        project.write("lock.js", lock).write("global.js", format!("module.exports = () => {{\n{lock}}};"));
        project.write("vitest.config.mjs", "export default { test: { globals: true, setupFiles: ['lock.js'] } };");
        project.write("app.js", "module.exports = function app() {\n  throw new Error('no');\n};\n");
        project.write("a.test.js", test).write("package.json", "{}");
        let summary = run(&project, &format!("node_modules/.bin/{line}"));
        assert_shows(&summary["suspects"][0]["values"], &["app() raised"]);
        assert!(!project.path("overlap").exists(), "{line}");
    }
}
