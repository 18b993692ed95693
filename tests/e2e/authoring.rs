//! `plugin new`, `build` and `test`: the author's guide word for word, every template, and the examples.
//!
//! Compiling a JavaScript or Python component is slow, so only those of the guide and the examples
//! are run. The other templates of these languages are checked by their types.

use crate::support::{BINARY, Project, assert_hides, assert_shows, repository};
use serde_json::{Value, json};
use std::path::Path;
use std::{env, fs};

const KINDS: [&str; 6] =
    ["test-adapter", "report-reader", "log-parser", "telemetry-filter", "kb-retriever", "embedder"];

/// With the compiler that `plugin build` fetched, if it did, so that the SDK's macros are built once for both.
const CARGO_TEST: &str =
    r#"PATH=$(echo "${XDG_CACHE_HOME:-$HOME/.cache}"/glassbox/wasm-rust-*/bin):$PATH cargo test --quiet --release"#;

/// Puts glassbox on the `PATH`, and lets the Rust projects share what they compile.
fn as_author(project: Project) -> Project {
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), env::var("PATH").unwrap());
    project.with_env("PATH", &path).with_env("CARGO_TARGET_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/authoring"))
}

/// Whether the script succeeded, and all that it printed.
fn attempt(project: &Project, script: &str) -> (bool, String) {
    let output = project.bare(&format!("exec 2>&1; set -e\n{script}"));
    (output.status.success(), String::from_utf8_lossy(&output.stdout).into_owned())
}

#[track_caller]
fn check(project: &Project, script: &str, shown: &[&str]) -> Value {
    let (succeeded, printed) = attempt(project, script);
    assert!(succeeded, "{script}\n{printed}");
    assert_shows(&json!(printed), shown);
    json!(printed)
}

#[track_caller]
fn check_fails(project: &Project, script: &str, shown: &[&str]) {
    let (succeeded, printed) = attempt(project, script);
    assert!(!succeeded, "{script}\n{printed}");
    assert_shows(&json!(printed), shown);
}

/// The commands under a heading of the guide.
fn guide(heading: &str) -> String {
    let page = fs::read_to_string(repository("docs/plugin-guide.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    section.split("```sh\n").skip(1).map(|block| block.split_once("```").unwrap().0).collect()
}

#[test]
#[ignore = "needs a Rust compiler for WebAssembly"]
fn the_guide_works_in_rust_and_faults_are_found() {
    let project = as_author(Project::new());
    project.write("Cargo.toml", "[workspace]\n");
    check(&project, &guide("A log parser in Rust"), &["checks passed", "line 1, FATAL", "the disk is full"]);

    for file in ["plugin.toml", "fixtures/log-parser/sample.log", "fixtures/log-parser/sample.log.expected"] {
        let clean = fs::read_to_string(project.path("pipes").join(file)).unwrap();
        project.write(&format!("pipes/{file}"), format!("\u{feff}{}", clean.replace('\n', "\r\n")));
    }
    check(&project, "cd pipes/src; glassbox plugin test", &["ok      fixtures/log-parser/sample.log"]);

    let script = r#"cd pipes; sed -i.old 's/manifest!()/&.attr("evidense", "output").attr("pipes-dialect", 2)/' src/lib.rs
        glassbox plugin build; glassbox plugin test | grep -v '^ok' | tr '\n' '|'"#;
    check(&project, script, &["is unknown to glassbox; did you mean", "?|all "]);

    project.write("pipes/fixtures/log-parser/fatal.log", "2026-03-01T12:00:09Z|W|req-9|the disk is full\n");
    check_fails(&project, "cd pipes; glassbox plugin test", &["- line 1, FATAL", "+ line 1, WARN", "--update"]);

    // This SDK forgets unfinished lines, and counts characters; `--update` must not hide that.
    let sdk = fs::read_to_string(project.path("pipes/vendor/sdk/rust/src/lines.rs")).unwrap();
    let broken = sdk.replace("if index > 0 {", "if index > 0 || !self.partial.is_empty() {");
    let broken = broken.replace("length: self.partial.len() as u32", "length: text.chars().count() as u32");
    project.write("pipes/vendor/sdk/rust/src/lines.rs", broken);
    // Another version keeps it apart from the sound one in the shared target folder.
    let script = "cd pipes; sed -i.old 's/^version = .*/version = \"0.0.1\"/' vendor/sdk/rust/Cargo.toml
        glassbox plugin build; glassbox plugin test --update";
    check_fails(&project, script, &["FAILED  the records do not depend", "FAILED  offsets count bytes"]);
}

#[test]
#[ignore = "needs a Rust compiler for WebAssembly"]
fn every_rust_template_passes_its_tests() {
    let project = as_author(Project::new());
    for kind in KINDS {
        check(&project, &format!("glassbox plugin new my-{kind} --kind {kind} --lang rust"), &[]);
    }
    for kind in KINDS {
        let script = format!("cd my-{kind}; glassbox plugin build; glassbox plugin test; {CARGO_TEST}");
        check(&project, &script, &[&format!("ok      fixtures/{kind}/sample"), "1 passed"]);
    }
}

#[test]
#[ignore = "needs Node.js and npm"]
fn the_guide_works_in_javascript() {
    let project = as_author(Project::new());
    let printed = check(&project, &guide("A filter in JavaScript"), &["checks passed", "the card was declined"]);
    assert_hides(&printed, &["/healthz"]);
    check(&project, "glassbox digest quiet/app.log", &["/healthz"]);

    let tsc = repository("tests/node_modules/.bin/tsc");
    for kind in KINDS {
        let new = format!("glassbox plugin new my-{kind} --kind {kind} --lang js");
        check(&project, &format!("{new}; '{}' --noEmit --project my-{kind}/jsconfig.json", tsc.display()), &[]);
    }
}

#[test]
#[ignore = "needs Python and make"]
fn the_guide_works_in_python() {
    let project = as_author(Project::new());
    let shown = ["checks passed", "1 failed", "refund.sh", "the test failed, as it should"];
    check(&project, &guide("A test adapter in Python"), &shown);

    let mypy = repository("tests/.venv/bin/mypy");
    for kind in KINDS {
        let script = format!(
            "glassbox plugin new my-{kind} --kind {kind} --lang python; cd my-{kind}
            ../automake/.venv/bin/componentize-py --wit-path vendor/wit --world {kind} bindings .venv/bindings
            MYPYPATH=vendor/sdk/python:.venv/bindings '{}' --strict --cache-dir ../mypy --config-file ../mypy.ini app.py",
            mypy.display()
        );
        project.write("mypy.ini", "[mypy]\n[mypy-wit_world.*,componentize_py_types]\nignore_errors = True\n");
        check(&project, &script, &["Success"]);
    }
}

#[test]
fn mistakes_are_named_and_nothing_is_overwritten() {
    let project = as_author(Project::new());
    project.write("taken/notes.txt", "mine");
    check_fails(&project, "glassbox plugin new taken --kind embedder", &["exists already; nothing was written"]);
    assert_eq!(fs::read_dir(project.path("taken")).unwrap().count(), 1);
    for name in ["../up", "a b", "", "1st", "a.b", "glassbox-sdk"] {
        check_fails(&project, &format!("glassbox plugin new '{name}' --kind embedder"), &["cannot name a plugin"]);
    }
    check_fails(&project, "glassbox plugin new a --kind parser", &KINDS);
    check_fails(&project, "glassbox plugin build", &["no plugin.toml", "glassbox plugin new"]);

    for (lang, remedy) in [("rust", "rustup target add"), ("js", "Node.js 20"), ("python", "Python 3.11")] {
        check(&project, &format!("glassbox plugin new {lang} --kind Embedder --lang {lang}"), &[]);
        check_fails(&project, &format!("cd {lang}; glassbox plugin test"), &["run: glassbox plugin build"]);
        let without_tools = format!("cd {lang}; PATH=$PWD XDG_CACHE_HOME=$PWD '{BINARY}' plugin build");
        check_fails(&project, &without_tools, &["is not installed", remedy]);
    }
}

/// A copy of an example, built and tested.
fn example(name: &str) -> Project {
    let project = as_author(Project::copy_of(&format!("examples/plugins/{name}")));
    check(&project, "rm -rf vendor; glassbox plugin build; glassbox plugin test", &["checks passed"]);
    project
}

/// The summaries of a run over MCP, without the flags and with them.
fn before_and_after(project: &Project, flags: &[&str], arguments: &Value) -> [Value; 2] {
    [&[], flags].map(|flags| project.mcp(flags).call("run_test_and_get_summary", arguments.clone())["summary"].take())
}

#[test]
#[ignore = "needs Python and Node.js"]
fn the_python_parser_explains_a_proxys_log() {
    let project = example("haproxy");
    project.write("proxy.log", "");
    let command = "cat fixtures/log-parser/http.log >> proxy.log; exit 1";
    let run = json!({"sandbox_id": "", "entry_command": command, "log_files": ["proxy.log"]});
    let [before, after] = before_and_after(&project, &["--plugin", "./haproxy.wasm"], &run);
    assert_hides(&before, &["timed out"]);
    assert_shows(&after, &["POST /checkout 504 via pay/pay1: the server timed out before the response's headers"]);
}

#[test]
#[ignore = "needs Node.js and npm"]
fn the_javascript_filter_keeps_the_end_of_a_long_failure() {
    let project = example("both-ends");
    let test = "import test from 'node:test';
        const rows = Array.from({ length: 300 }, (_, row) => `row ${row} is booked at ${row * 7} €`);
        test('import', () => { throw new Error(['the import stopped', ...rows, 'next: close the month'].join('\\n')) });";
    project.write("import.test.mjs", test);
    let run = json!({"sandbox_id": "", "entry_command": "node --test import.test.mjs"});
    let [before, after] = before_and_after(&project, &["--plugin", "./both-ends.wasm", "--without", "budget"], &run);
    assert_hides(&before, &["row 295 "]);
    assert_shows(&after, &["the import stopped", "row 295 ", "next: close the month"]);
}

#[test]
#[ignore = "needs a Rust compiler for WebAssembly, Perl and Node.js"]
fn the_rust_adapter_names_the_assertions_of_prove() {
    let project = example("prove");
    check(&project, CARGO_TEST, &["1 passed"]);
    check(&project, "cp -r fixtures/test-adapter/refund/project/t .; glassbox plugin grant ./prove.wasm launch", &[]);
    let run = json!({"sandbox_id": "", "entry_command": "prove t"});
    let [before, after] = before_and_after(&project, &["--plugin", "./prove.wasm"], &run);
    assert_hides(&before, &["t/refund.t:5"]);
    assert_shows(&after, &["a refund is paid in full", "t/refund.t:5", "expected: '12'"]);
}
