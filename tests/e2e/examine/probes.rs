//! Probes: in tests, in the servers that the command starts, and in pages.

use super::{ask, shop};
use crate::support::{Project, assert_shows, free_port, repository};
use serde_json::{Value, json};

#[track_caller]
fn probe(project: &Project, line: &str, args: &[&str]) -> Value {
    assert_eq!(project.run(&["--no-examine"], line)["status"], "FAILED");
    ask(project, &[&["probe"], args].concat())
}

#[test]
#[ignore = "needs pytest, Jest, Vitest and Mocha"]
fn each_runner_gives_the_values_of_the_failing_test_alone() {
    let project = shop("tests");
    for (line, place) in [
        ("pytest", "pricing.py:5"),
        ("python -m unittest", "pricing.py:5"),
        ("node_modules/.bin/jest pricing.test.js", "pricing.js:4"),
        ("node_modules/.bin/mocha pricing.test.js", "pricing.js:4"),
        ("node --test pricing.test.js", "pricing.js:4"),
        ("node_modules/.bin/vitest run --globals typed", "typed/pricing.mts:6"),
    ] {
        let answer = probe(&project, line, &[place, "country + '!'", "RATES['DE']", "nope"]);
        assert_eq!(answer["answer"], format!("{place} was reached once"), "{line}: {answer:#}");
        let values = &answer["hits"][0]["values"];
        assert_eq!((&values["country + '!'"], &values["RATES['DE']"]), (&json!("'de!'"), &json!("0.19")), "{line}");
        assert_shows(&values["nope"], &["is not defined"]);
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_line_that_is_never_reached_is_said_to_be_so_and_bad_places_are_refused() {
    let project = shop("tests");
    for (line, file, unreached) in [("pytest", "pricing.py", 6), ("node --test pricing.test.js", "pricing.js", 5)] {
        let place = format!("{file}:{unreached}");
        assert_eq!(probe(&project, line, &[&place, "country"])["answer"], format!("{place} was never reached"));
        assert_shows(&ask(&project, &["probe", "typed/pricing.mts:6", "1"]), &["never reached", "loaded that file"]);
    }
    project.refuses(&["examine", "latest", "probe", "pricing.js:99", "1"], &["has 17 lines"]);
    project.refuses(&["examine", "latest", "probe", "../base/config.json:1", "1"], &["no source file"]);
    project.refuses(&["examine", "latest", "--test", "britain", "order"], &["no failed test", "germany"]);
    project.run(&[], "true");
    project.refuses(&["examine", "latest", "order"], &["no test failed"]);
}

#[test]
#[ignore = "needs pytest and the MCP client"]
fn many_hits_are_folded_and_fit_the_budget() {
    let project = Project::new().with_python();
    project.write(
        "test_a.py",
        "def test_a():\n    for n in range(400):\n        parity = max(\n            n % 2, 0)\n    assert 0\n",
    );
    let answer = probe(&project, "pytest", &["test_a.py:3", "n % 2"]);
    let hits =
        json!([{"hit": 1, "count": 200, "values": {"n % 2": "0"}}, {"hit": 2, "count": 200, "values": {"n % 2": "1"}}]);
    assert_eq!((&answer["answer"], &answer["hits"]), (&json!("test_a.py:3 was reached 400 times"), &hits));

    let mut mcp = project.mcp(&[]);
    let text = mcp.text("examine_test", json!({"run_id": "latest", "question": "probe", "args": ["test_a.py:3", "n"]}));
    let answer: Value = serde_json::from_str(&text).unwrap();
    let hits = answer["hits"].as_array().unwrap();
    assert!(mcp.tokens(&text) <= 1_000 && hits.len() + answer["omitted"].as_u64().unwrap() as usize == 400, "{text}");
    assert_eq!([&hits[0]["values"]["n"], &hits[hits.len() - 1]["values"]["n"]], ["0", "399"]);
}

#[test]
#[ignore = "needs pytest"]
fn a_server_is_probed_whether_the_test_or_the_line_starts_it() {
    let (project, port) = (Project::new().with_python(), free_port());
    let server = "from http.server import *\nclass H(BaseHTTPRequestHandler):\n    def do_GET(self):\n        self.send_error(404)\n\
        ThreadingHTTPServer(('127.0.0.1', PORT), H).serve_forever()\n";
    project.write("server.py", server.replace("PORT", &port.to_string()));
    project.write("server.js", format!("require('http').createServer((request, response) => {{\n  response.writeHead(404).end();\n}}).listen({port});\n"));
    let wait = format!("until curl -so page http://127.0.0.1:{port}/up; do sleep 0.1; done");
    let get = format!("    urllib.request.urlopen('http://127.0.0.1:{port}/cart')\n");

    project.write("test_a.py", format!("import urllib.request\ndef test_a():\n{get}"));
    let answer = probe(&project, &format!("node server.js & {wait}; pytest"), &["server.js:2", "request.url"]);
    assert_eq!(answer["hits"], json!([{"hit": 1, "values": {"request.url": "'/cart'"}}]), "{answer:#}");
    assert_shows(&answer["notes"], &["the whole command was run"]);

    let fixture = format!(
        "@pytest.fixture(scope='session')\ndef server():\n    child = subprocess.Popen(['python', 'server.py'])\n    os.system('{wait}')\n    yield\n    child.kill()\n"
    );
    project.write(
        "test_a.py",
        format!("import os, pytest, subprocess, urllib.request\n{fixture}def test_a(server):\n{get}"),
    );
    let answer = probe(&project, "pytest", &["server.py:4", "self.path"]);
    assert_shows(&answer["hits"], &["'/cart'"]);
    assert_eq!(answer.get("notes"), None);
}

#[test]
#[ignore = "needs Playwright, Chromium and esbuild"]
fn a_page_is_probed_through_its_source_map() {
    let (project, port) =
        (Project::copy_of("tests/fixtures/examine-page").with_node_modules("tests"), free_port().to_string());
    let project = project.with_env("PORT", &port);
    let esbuild = repository("web/node_modules/.bin/esbuild");
    let built =
        project.bare(&format!("{} src/cart.ts --bundle --minify --sourcemap --outdir=public", esbuild.display()));
    assert!(built.status.success(), "{built:?}");
    let answer =
        probe(&project, "node_modules/.bin/playwright test", &["src/cart.ts:7", "line.price", "sum", "lines.length"]);
    let values = Vec::from_iter(answer["hits"].as_array().into_iter().flatten().map(|hit| &hit["values"]));
    let expected = [
        json!({"line.price": "3", "sum": "0", "lines.length": "2"}),
        json!({"line.price": "\"4\"", "sum": "3", "lines.length": "2"}),
    ];
    assert_eq!(values, Vec::from_iter(&expected), "{answer:#}");
    assert_eq!(answer.get("notes"), None, "{answer:#}");
    assert_eq!(
        ask(&project, &["probe", "public/index.html:4", "greeting"])["hits"][0]["values"]["greeting"],
        "\"hello\""
    );
    assert_shows(&ask(&project, &["probe", "server.cjs:4", "request.url"])["hits"], &["'/cart.js'"]);
}

#[test]
#[ignore = "needs pytest"]
fn a_program_that_the_test_starts_is_probed() {
    let project = Project::new().with_python();
    project.write("tool.py", "def double(n):\n    return n + 2\nprint(double(3))\n");
    project.write("tool.js", "function double(n) {\n  return n + 2;\n}\nconsole.log(double(3));\n");
    for (program, file) in [("python", "tool.py"), ("node", "tool.js")] {
        let python = format!(
            "import subprocess\ndef test_a():\n    assert int(subprocess.check_output(['{program}', '{file}'])) == 6\n"
        );
        let node = format!(
            "require('node:test').test('a', () => require('assert').equal(+require('child_process').execSync('{program} {file}'), 6));"
        );
        project.write("test_a.py", python).write("a.test.js", node);
        for line in ["pytest", "node --test"] {
            let answer = probe(&project, line, &[&format!("{file}:2"), "n"]);
            assert_eq!(
                (&answer["hits"][0]["values"]["n"], answer.get("notes")),
                (&json!("3"), None),
                "{line}: {answer:#}"
            );
        }
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_polluted_test_is_probed_after_its_polluter() {
    let project = Project::new().with_python();
    project.write("test_a.py", "seen = []\ndef test_a(): seen.append(1)\ndef test_b():\n    assert not seen\n");
    super::commit(&project);
    let answer = probe(&project, "pytest --junitxml=report.xml", &["test_a.py:4", "seen"]);
    assert_eq!(answer["hits"][0]["values"]["seen"], "[1]");
    assert_eq!(answer["notes"], json!(["it passed alone, so these values are from a run after the tests before it"]));
}
