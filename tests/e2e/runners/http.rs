use super::check;
use crate::support::{Project, assert_shows};

fn project() -> Project {
    Project::copy_of("tests/fixtures/http-client").with_node_modules("tests").with_python()
}

/// Each test is named after the path that it asks for.
#[track_caller]
fn check_request(project: &Project, path: &str, test: &str, sent: &str) {
    let request = project.query(&["network_request_full", &format!("/{path}"), "--test", test]);
    assert_eq!(request["test"], test);
    assert_eq!(request["status"], 500);
    assert_eq!(request["request_headers"]["x-agent-trace-id"], "trace-7");
    assert_eq!(request["request_body"], sent);
    assert_eq!(request["response_body"], format!("ledger/{path} is locked"));
    assert_eq!(request["response_headers"]["x-request-id"], format!("id-{path}"));
}

#[test]
#[ignore = "needs Jest"]
fn node_calls_are_tied_to_their_tests() {
    let project = project();
    // The lines are those of the last assertions: the ones before check that the test sees what it would have.
    let expected = [
        "failed fetch api.test.js:15",
        "failed http api.test.js:22",
        "failed refused api.test.js:27",
        "timed-out never api.test.js:25",
    ];
    check(&project, "GLASSBOX_TRACE_ID=trace-7 npx jest", [0, 0], &expected);
    check_request(&project, "fetch", "fetch", "amount=7");
    check_request(&project, "http", "http", "amount=8");
    assert_shows(&project.query(&["network_request_full", "/refused"]), &["ECONNREFUSED"]);
    assert_shows(&project.query(&["network_request_full", "/never"]), &["no response"]);
}

#[test]
#[ignore = "needs pytest"]
fn python_calls_are_tied_to_their_tests() {
    let project = project();
    let expected = [
        "failed test_httpx test_api.py:27",
        "failed test_playwright test_api.py:37",
        "failed test_requests test_api.py:21",
        "failed test_urllib test_api.py:31",
    ];
    check(&project, "GLASSBOX_TRACE_ID=trace-7 pytest", [0, 0], &expected);
    check_request(&project, "requests", "test_requests", "amount=7");
    check_request(&project, "playwright", "test_playwright", "amount=9");
    check_request(&project, "httpx", "test_httpx", "amount=8");
    assert_shows(&project.query(&["network_request_full", "/never"]), &["timed out"]);
}

#[test]
#[ignore = "needs Node"]
fn calls_are_recorded_however_node_test_is_started() {
    let project = Project::new();
    let source = "const { test, after } = require('node:test');
        const server = require('http').createServer((_, reply) => reply.writeHead(500).end('ledger is locked'));
        after(() => server.close().closeAllConnections());
        test('pays', async () => {
          await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
          await (await fetch(`http://127.0.0.1:${server.address().port}/pay`)).text();
          throw new Error('not paid');
        });";
    project.write("pay.test.js", source);
    for command in [&["node", "--test", "pay.test.js"][..], &["node", "pay.test.js"]] {
        project.glassbox(&[&["run", "--"], command].concat());
        assert_shows(&project.query(&["network_request_full", "/pay", "--test", "pays"]), &["ledger is locked"]);
    }
}

#[track_caller]
fn check_many_calls(line: &str) {
    let project = Project::copy_of("tests/fixtures/many-calls").with_python();
    let summary = project.run(&["--no-examine"], line);
    assert_eq!(summary["tests"]["passed"], 20, "{summary:#}");
    assert_shows(&summary["causes"], &["the vendor refused [redacted]"]);
    assert!(summary["warnings"].is_null(), "{summary:#}");

    let request = |path: &str| project.query(&["network_request_full", path]);
    for path in ["/items/0", "/items/900", "/items/901"] {
        assert!(request(path)["omitted"]["response_body"].as_u64() > Some(30_000), "{:#}", request(path));
    }
    assert_eq!(request("/basket")["response_body"], "it is empty");
    assert_eq!(request("/items/900")["request_body"], "amount=7");
    assert_shows(&request("/never"), &["no response", "dies"]);
    let passing = request("/items/100");
    assert!(passing["status"] == 200 && passing["response_body"].is_null(), "{passing:#}");
    assert_shows(&passing["body_missing"], &["its test passed"]);
    let kept = [10, 30, 190].into_iter().filter(|item| request(&format!("/items/{item}"))["response_body"].is_string());
    assert_eq!(Vec::from_iter(kept), [10]);
}

#[test]
#[ignore = "needs Node"]
fn of_many_node_calls_only_passing_ones_lose_their_bodies() {
    check_many_calls("node --test");
}

#[test]
#[ignore = "needs pytest"]
fn of_many_python_calls_only_passing_ones_lose_their_bodies() {
    check_many_calls("pytest");
}

#[test]
#[ignore = "needs Node"]
fn a_huge_header_costs_no_later_call() {
    let source = "const { test } = require('node:test'), http = require('node:http');
        test('pays', async () => {
          const server = http.createServer({ maxHeaderSize: 1 << 23 }, (_, answer) => answer.end('ledger is locked'));
          await new Promise((listening) => server.listen(0, '127.0.0.1', listening).unref());
          const get = (path, headers) => new Promise((ended) =>
            http.get({ port: server.address().port, host: '127.0.0.1', path, headers }, (it) => it.resume().on('end', ended)));
          await get('/huge', { 'x-note': 'a b '.repeat(400_000) });
          await get('/pay');
          throw new Error('not paid');
        });";
    let project = Project::new();
    project.write("pay.test.js", source).run(&["--no-examine"], "node --test");
    assert_shows(&project.query(&["network_request_full", "/pay"]), &["ledger is locked"]);
}

#[test]
#[ignore = "needs pytest"]
fn a_killed_test_shows_the_events_that_it_had_read_of_a_stream() {
    let source = "import os, httpx, socket, threading
def test_follows():
    server, has_read = socket.create_server(('127.0.0.1', 0)), threading.Semaphore(0)
    def answer():
        client, _ = server.accept()
        client.sendall(b'HTTP/1.1 200 OK\\r\\n\\r\\n')
        for event in [b'the import has begun', b'quota exceeded']:
            client.sendall(b'data: ' + event + b'\\n')
            has_read.acquire()
    threading.Thread(target=answer).start()
    with httpx.stream('GET', f'http://127.0.0.1:{server.getsockname()[1]}/events', trust_env=False) as stream:
        for line in stream.iter_lines():
            if 'quota' in line:
                os.kill(os.getpid(), 9)
            has_read.release()
";
    let project = Project::new().with_python();
    project.write("test_stream.py", source).run(&["--no-examine"], "pytest");
    assert_shows(&project.query(&["network_request_full", "/events"]), &["quota exceeded"]);
}
