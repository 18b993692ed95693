//! Rewritten lines in a real shell, beside the lines as they were typed.

use super::{answer, event, project, rewritten, with_input};
use crate::support::{Project, eventually};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Output, Stdio};

const REPORT: &str = r#"echo '<testsuite><testcase name="pays"><failure>card declined
by the bank
twice</failure></testcase><testcase name="ships"/></testsuite>' > junit.xml"#;

/// With a script `./pytest`, which also counts its runs.
fn with_runner(project: Project, script: &str) -> Project {
    project.write("pytest", format!("#!/bin/sh\necho ran >> runs\n{script}")).write("web/.keep", "");
    fs::set_permissions(project.path("pytest"), fs::Permissions::from_mode(0o755)).unwrap();
    project
}

fn in_shell(project: &Project, shell: &str, line: &str) -> Output {
    let mut command = project.program(shell);
    command.args(["-c", line]);
    with_input(command, b"typed\n")
}

fn routed(project: &Project, line: &str) -> (Option<i32>, String) {
    let output = in_shell(project, "bash", &rewritten(project, line).unwrap());
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn exit_codes_arguments_variables_and_input_are_those_of_the_bare_line() {
    let script = r#"{ printf '%s|' "$A" "$B" "$@"; cat; } > "$HOME/seen"; case $1 in -*) kill $1 $$;; esac; exit $1"#;
    let project = with_runner(project(), script);
    project.write("web/pytest", "not executable");
    for (shell, line) in [
        ("sh", "./pytest 0 && echo then; exit $?"),
        ("sh", "./pytest 3 && exit 9"),
        ("bash", "./pytest 3 || true"),
        ("bash", "./pytest 3 2>&1 | tail -5"),
        ("bash", "set -o pipefail; ./pytest 3 2>&1 | tail -5"),
        ("bash", "set -e; ./pytest 125; exit 9"),
        ("bash", "./pytest -KILL; exit $?"),
        ("bash", "web/pytest"),
        ("bash", "gone/pytest"),
        ("bash", r#"X='1  2'; A=$X B='$c *' ./pytest 0 "$X" $X p*t '' 'a;b' </dev/null"#),
    ] {
        let effects = |line: &str| {
            let code = in_shell(&project, shell, line).status.code();
            let take = |file| (fs::read_to_string(&file).ok(), fs::remove_file(&file).is_ok());
            (code, take(project.home().join("seen")), take(project.path("runs")))
        };
        assert_eq!(effects(&rewritten(&project, line).unwrap()), effects(line), "{line}");
    }
}

#[test]
fn tail_keeps_the_verdict_and_the_last_line_works_from_another_folder() {
    let project = with_runner(project(), &format!("{REPORT}; seq 100; exit 1")).with_env("GLASSBOX_BASE_DIR", "");
    let (code, text) = routed(&project, "cd web && ../pytest 2>&1 | tail -3");
    assert!(
        code == Some(0) && text.starts_with("FAILED: 1 failed, 1 passed\npays") && text.contains("twice"),
        "{text}"
    );
    let words = shlex::split(text.split("more: glassbox ").nth(1).unwrap()).unwrap();
    assert!(project.succeeds(&Vec::from_iter(words[..5].iter().map(String::as_str))).contains("99"), "{text}");
}

#[test]
fn what_ran_no_tests_prints_what_the_bare_command_would() {
    let errors = String::from_iter((1..=80).map(|n| format!("src/a{n}.ts(3,7): error TS2322: not a number.\n")));
    let project = with_runner(project(), "cat errors; exit 2");
    project.write("errors", &errors);
    let (code, text) = routed(&project, "./pytest");
    assert!(code == Some(2) && text.starts_with(&format!("FAILED: exit 2\n{errors}")), "{text}");
    let (_, text) = routed(&project, "./pytest | tail -5");
    assert!(text.starts_with("FAILED") && text.contains("TS2322"), "{text}");
}

#[test]
fn a_variable_that_no_shell_could_set_reaches_the_runner() {
    let project = project().with_env("app.mode", "x7");
    project.write("pytest", "#!/bin/bash\nprintenv app.mode\n");
    fs::set_permissions(project.path("pytest"), fs::Permissions::from_mode(0o755)).unwrap();
    let (code, text) = routed(&project, "./pytest");
    assert!(code == Some(0) && text.contains("x7"), "{text}");
}

#[test]
fn prints_that_were_asked_for_are_shown() {
    let (_, text) = routed(&with_runner(project(), &format!("{REPORT}; seq 3000; exit 1")), "./pytest -s");
    assert!(text.contains("card declined") && text.contains("\n1499\n1500\n"), "{text}");
}

#[test]
fn the_bare_command_runs_once_where_glassbox_cannot() {
    let obstacles: [fn(Project) -> Project; 3] = [
        |project| project.with_env("GLASSBOX_BASE_DIR", "pytest/base"),
        |project| project.with_env("TMPDIR", "pytest/tmp"),
        |project| {
            project.write("glassbox.toml", "[broken");
            project
        },
    ];
    for obstruct in obstacles {
        let project = obstruct(with_runner(project(), "echo own words; exit 3"));
        let (code, text) = routed(&project, "./pytest");
        assert!(code == Some(3) && text.starts_with("own words\nwarning: run without glassbox: "), "{text}");
        assert_eq!(fs::read_to_string(project.path("runs")).unwrap(), "ran\n");
    }
}

#[test]
fn a_long_run_meets_no_limit_and_tells_how_far_it_is_before_the_client_stops_waiting() {
    let project = with_runner(project(), "echo compiling; until [ -e go-on ]; do sleep 0.05; done; exit 3");
    let project = project.with_env("GLASSBOX_EXECUTE_TIMEOUT_MS", "1");
    let mut event = event(&project, "./pytest");
    event["tool_input"]["timeout"] = 1_000.into();
    let line = answer(&project, &event)["updatedInput"]["command"].take();
    let errors = fs::File::create(project.tmp_dir().join("errors")).unwrap();
    let mut shell = project.program("bash");
    let mut shell = shell.args(["-c", line.as_str().unwrap()]).stdout(Stdio::null()).stderr(errors).spawn().unwrap();
    eventually("it tells", || fs::read_to_string(project.tmp_dir().join("errors")).unwrap().starts_with("RUNNING"));
    project.write("go-on", "");
    assert_eq!(shell.wait().unwrap().code(), Some(3));
}
