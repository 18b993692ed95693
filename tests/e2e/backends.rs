//! Backends that nobody names are found.

use crate::engine::{Container, IDLE};
use crate::support::{Project, assert_hides, assert_shows, eventually, free_port};
use serde_json::Value;
use std::net::TcpStream;
use std::process::Stdio;

/// What each of the fixture's servers logs when it answers 500.
const LOGGED: &str = "the ledger is closed";
const NO_BACKEND: &str = "no backend log was seen";

fn project() -> (Project, u16) {
    let port = free_port();
    let project = Project::copy_of("tests/fixtures/servers").with_node_modules("tests").with_python();
    (project.with_env("PORT", &port.to_string()), port)
}

#[track_caller]
fn assert_found(summary: &Value) {
    assert_shows(&summary["backend_logs"], &[LOGGED]);
    assert_hides(summary, &[NO_BACKEND]);
}

#[test]
#[ignore = "needs Playwright"]
fn a_web_server_whose_output_playwright_ignores_is_read_and_stays_unprinted() {
    let (project, _) = project();
    for server in ["node server.js", "perl server.pl"] {
        let summary = project.run(&[], &format!("FIXTURE='{server}' npx playwright test"));
        assert_found(&summary);
        assert_eq!(summary["causes"][0]["project"], "desktop, phone", "{summary:#}");
        assert_hides(&project.query(&["output"]), &[LOGGED]);
    }
}

#[test]
#[ignore = "needs Playwright and uvicorn"]
fn a_python_web_server_gives_its_traceback_and_its_statements() {
    let (project, _) = project();
    let summary = project.run(&[], "FIXTURE=\"uvicorn api:app --port $PORT\" npx playwright test --project desktop");
    assert_found(&summary);
    assert_shows(&summary, &["line 18, in orders", "is_open=1 → 0 rows"]);
}

#[test]
#[ignore = "needs Node"]
fn a_server_beside_the_tests_is_read() {
    let (project, port) = project();
    let tests = "'node --test orders.test.js'";
    assert_found(&project.run(&[], &format!("npx start-server-and-test 'node server.js' {port} {tests}")));
    assert_found(&project.run(&[], &format!("npx concurrently -k -s first 'perl server.pl' {tests}")));
}

#[test]
#[ignore = "needs Node and pytest"]
fn a_fixtures_child_is_read_wherever_its_output_goes() {
    let (project, _) = project();
    for (server, stdio, tests) in [
        ("node server.js", "inherit", "node --test orders.test.js"),
        ("node server.js", "pipe", "node --test orders.test.js"),
        ("perl server.pl", "ignore", "node --test orders.test.js"),
        ("node server.js", "PIPE", "pytest"),
        ("perl server.pl", "DEVNULL", "pytest"),
    ] {
        assert_found(&project.run(&[], &format!("FIXTURE='{server}' STDIO={stdio} {tests}")));
    }
}

#[test]
#[ignore = "needs Node"]
fn a_server_that_was_running_is_read_from_its_file_or_said_to_be_unseen() {
    for has_file in [true, false] {
        let (project, port) = project();
        project.write("api.log", "ERROR from last week\n");
        let file = std::fs::File::options().append(true).open(project.path("api.log")).unwrap();
        let output = if has_file { file.into() } else { Stdio::null() };
        let mut server = project.program("perl").arg("server.pl").stdout(output).stderr(Stdio::null()).spawn().unwrap();
        eventually("it listens", || {
            project.bare(&format!("node -e 'fetch(\"http://127.0.0.1:{port}\")'")).status.success()
        });
        let summary = project.run(&[], "node --test orders.test.js");
        server.kill().and_then(|()| server.wait()).unwrap();
        if has_file {
            assert_found(&summary);
            assert_hides(&summary, &["last week"]);
        } else {
            assert_shows(&summary["warnings"], &[NO_BACKEND, &port.to_string(), "--log-file", "target_containers"]);
        }
    }
}

#[test]
#[ignore = "needs Node and a Docker engine"]
fn a_container_on_the_port_is_read_with_its_compose_siblings_and_no_other() {
    let (project, port) = project();
    let label = format!("--label=com.docker.compose.project=shop-{port}");
    let answer = format!(
        r#"read -r line; while read -r header && [ ${{#header}} -gt 1 ]; do :; done
        case $line in */orders*) echo "ERROR {LOGGED}" >/proc/1/fd/1; status=500 ;; *) status=200 ;; esac
        printf 'HTTP/1.0 %s Done\r\n\r\n' $status"#
    );
    project.write("answer.sh", answer);
    let mount = format!("--volume={}:/answer.sh:ro", project.path("answer.sh").display());
    let serve = format!("echo ERROR from last week; nc -ll -p {port} -e sh /answer.sh & {IDLE}");
    let api = Container::run(&["--network=host", &label, &mount], &serve);
    let (database, stranger) = (Container::run(&[&label], IDLE), Container::run(&[], IDLE));
    eventually("it listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());

    let (of_database, of_stranger) =
        (database.logging("echo FATAL disk is full"), stranger.logging("echo FATAL not ours"));
    let summary = project.run(&[], &format!("{of_database}; {of_stranger}; node --test orders.test.js"));
    assert_found(&summary);
    assert_shows(&summary["backend_logs"], &[&api.name]);
    let logs = project.query(&["backend_logs"]);
    assert_shows(&logs, &["disk is full"]);
    assert_hides(&logs, &["not ours", "last week"]);
}
