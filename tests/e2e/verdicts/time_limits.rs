use crate::support::{Project, assert_shows};
use serde_json::json;

#[test]
fn silence_ends_a_command_unless_the_user_set_a_limit() {
    let project = Project::new().with_env("GLASSBOX_IDLE_TIMEOUT_MS", "1000");
    let output = project.glassbox(&["run", "--", "echo waiting for a lock; sleep 600"]);
    assert_eq!(output.status.code(), Some(124));
    let printed = String::from_utf8(output.stdout).unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
    assert_shows(&printed.into(), &["TIMEOUT", "1 s with neither output nor test progress", "--timeout 5m", "a lock"]);

    assert_eq!(project.run(&["--timeout", "5m"], "sleep 3")["status"], "OK");
    assert_shows(&project.run(&["--timeout", "0.5s"], "sleep 600"), &["TIMEOUT", "time limit of 0.5 s"]);
    project.refuses(&["run", "--timeout", "soon", "--", "true"], &["90s, 5m"]);
}

#[test]
#[ignore = "needs Node.js and Python"]
fn output_or_test_progress_keeps_a_command_alive() {
    let project = &Project::new().with_python().with_env("GLASSBOX_IDLE_TIMEOUT_MS", "8000");
    let python = "import time, pytest\n@pytest.mark.parametrize('i', range(11))\n\
                  def test_slow(i): open('py.began', 'w').close(); time.sleep(1)\n";
    let node = "for (let i = 0; i < 11; i++) require('node:test')(`${i}`, (_, done) => {\n\
                require('node:fs').writeFileSync('js.began', ''); setTimeout(done, 1000); });";
    project.write("test_long.py", python).write("long.test.js", node);
    // However slowly a runner starts, only its tests are silent.
    let quietly = |runner, name| format!("until [ -e {name}.began ]; do echo; sleep 1; done & {runner} >{name}.log");
    let lines =
        [quietly("pytest", "py"), quietly("node --test", "js"), "seq 11 | xargs -I N sh -c 'echo N; sleep 1'".into()];
    std::thread::scope(|scope| {
        for line in lines {
            scope.spawn(move || assert_eq!(project.run(&[], &line)["status"], "OK", "{line}"));
        }
    });
}

#[test]
#[ignore = "needs Node.js and Python"]
fn a_healthy_suite_that_runs_out_of_time_blames_no_test() {
    let project = Project::new().with_python().with_node_modules("tests").with_env("NO_COLOR", "1");
    let tests = "for (let i = 0; i < 200; i++) test(`${i}`, () => new Promise((done) => setTimeout(done, 1000)));";
    project.write("package.json", "{}").write("jest/a.test.js", tests).write("vitest/a.test.js", tests);
    project.write("pw/a.spec.js", format!("const {{ test }} = require('@playwright/test');\n{tests}"));
    project.write(
        "test_long.py",
        "import time, pytest\n@pytest.mark.parametrize('i', range(200))\ndef test_slow(i): time.sleep(1)\n",
    );
    let lines = ["pytest", "npx jest jest/", "npx vitest run --globals vitest/", "npx playwright test pw/"];
    let check = |line| {
        let summary = project.run(&["--timeout", "20s"], line);
        let counts = &summary["tests"];
        assert_eq!((&summary["status"], &counts["total"]), (&json!("TIMEOUT"), &json!(200)), "{line}: {summary:#}");
        assert_eq!((&counts["failed"], &summary["causes"]), (&json!(0), &json!([])), "{line}: {summary:#}");
        let never_ran = format!("{} of 200 tests never ran", 200 - counts["passed"].as_u64().unwrap());
        assert_shows(&summary["reason"], &["time limit of 20 s", &never_ran, "--timeout 5m", "timeout_ms"]);
    };
    std::thread::scope(|scope| lines.into_iter().for_each(|line| drop(scope.spawn(move || check(line)))));
}
