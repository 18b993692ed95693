//! The command line.

use crate::support::{Project, assert_shows};
use serde_json::json;

fn stdout(project: &Project, args: &[&str]) -> String {
    String::from_utf8(project.glassbox(args).stdout).unwrap()
}

#[test]
fn it_exits_as_the_command_did() {
    let project = Project::new();
    let code = |args: &[&str]| project.glassbox(&[&["run"], args].concat()).status.code();
    assert_eq!(code(&["--", "true"]), Some(0));
    assert_eq!(code(&["--", "exit 7"]), Some(7));
    assert_eq!(code(&["--", "no-such-program"]), Some(127));
    assert_eq!(code(&["--", "kill -TERM $$"]), Some(143));
    assert_eq!(code(&["--timeout", "100", "--", "sleep", "60"]), Some(124));
    assert_eq!(code(&["--budget", "many", "--", "true"]), Some(125));
}

#[test]
fn several_words_reach_the_program_as_they_are() {
    let project = Project::new();
    project.glassbox(&[
        "run",
        "--",
        "WHO=a b",
        "sh",
        "-c",
        "printf '%s|' \"$WHO\" \"$@\" > seen",
        "sh",
        "$HOME; *",
        "--json",
    ]);
    assert_eq!(std::fs::read_to_string(project.path("seen")).unwrap(), "a b|$HOME; *|--json|");
}

#[test]
fn mistakes_are_named_with_the_next_step() {
    let project = Project::new();
    project.write("notes.wasm", "not a component").write("file", "");
    for (args, mentions) in [
        (&["query", "abc", "summary"][..], &["run not found: abc", "latest"][..]),
        (&["query", "abc", "nonsense"], &["nonsense", "backend_logs"]),
        (&["run", "--without", "nope", "--", "true"], &["nope", "rank"]),
        (&["run", "--plugin", "notes.wasm", "--", "true"], &["notes.wasm", "not WebAssembly"]),
        (&["run", "--levels", "LOUD", "--", "true"], &["LOUD", "WARN"]),
        (&["run", "--base-dir", "file/base", "--", "true"], &["file/base", "--base-dir"]),
        (&["digest", "gone.log"], &["gone.log"]),
        (&["savepoint", "list"], &["--container"]),
    ] {
        let output = project.glassbox(args);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && mentions.iter().all(|word| message.contains(word)), "{args:?}: {message}");
    }
    assert_eq!(project.json(&["runs", "--json"]), json!([]), "a refused call leaves no run");
}

#[test]
fn the_text_form_puts_the_cause_first_and_passes_on_no_escapes() {
    let project = Project::new();
    project.write("r.xml", r#"<testsuite><testcase name="pays"><failure message="card declined"/></testcase><testcase name="ships"/></testsuite>"#);
    project.write("app.log", "ERROR \x1b]0;title\x07\x1b[2Jgateway down\n");
    let text = stdout(&project, &["digest", "r.xml", "app.log"]);
    let places = ["FAILED: 1 failed, 1 passed", "pays", "card declined", "gateway down"].map(|part| text.find(part));
    assert!(places.is_sorted() && places[0] == Some(0), "{text}");
    assert!(!text.contains(['\x1b', '\x07']), "{text:?}");
}

#[test]
fn runs_are_listed_by_their_label() {
    let project = Project::new();
    project.run(&["--sandbox-id", "a"], "true");
    project.run(&["--sandbox-id", "b"], "false");
    assert_eq!(project.json(&["runs", "--json"]).as_array().unwrap().len(), 2);
    assert_eq!(project.json(&["runs", "--json", "--sandbox-id", "a"])[0]["status"], "OK");
    assert_eq!(project.query(&["runs"])["runs"].as_array().unwrap().len(), 1);
    assert!(stdout(&project, &["runs"]).contains("[b] false"));
}

#[test]
fn the_default_base_directory_ignores_itself_in_git() {
    let project = Project::new();
    project.write("config.json", r#"{"version": 1, "name": "someone else's"}"#);
    assert!(project.command(&["run", "--", "true"]).env_remove("GLASSBOX_BASE_DIR").output().unwrap().status.success());
    assert_eq!(std::fs::read_to_string(project.path(".glassbox/.gitignore")).unwrap(), "*\n");
}

#[test]
fn pages_hold_every_line_once() {
    let project = Project::new();
    project.run(&[], "seq -f 'line %g' 400; exit 1");
    let (mut lines, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let page = project.query(&["output", "--budget", "500", "--offset", &offset.to_string()]);
        lines.extend(page["output"].as_array().unwrap().iter().map(|line| line.as_str().unwrap().to_owned()));
        offset = page["next_offset"].clone();
    }
    let expected: Vec<String> =
        ["[stdout]".to_owned()].into_iter().chain((1..=400).map(|n| format!("line {n}"))).collect();
    assert_eq!(lines, expected);
    assert_shows(&project.query(&["search", "LINE 399"]), &["line 399"]);
}

#[test]
fn a_record_longer_than_a_page_can_be_read_to_its_end() {
    let project = Project::new();
    project.run(&[], "seq -s ' ' -f 'word%g' 3000; exit 1");
    let second = project.query(&["output", "--offset", "5"]);
    assert_shows(&second, &["word3000"]);
}

#[test]
fn debug_agent_is_the_same_command() {
    let project = Project::new();
    let alias = |args: &[&str]| project.program(env!("CARGO_BIN_EXE_debug-agent")).args(args).output().unwrap();
    assert_eq!(alias(&["run", "--", "exit 7"]).status.code(), Some(7));
    assert_eq!(project.query(&["summary"])["summary"]["exit_code"], 7);
    assert!(String::from_utf8(alias(&["sync", "--help"]).stdout).unwrap().contains("Usage: debug-agent sync"));
    assert!(String::from_utf8(alias(&["completions", "fish"]).stdout).unwrap().contains("complete -c debug-agent"));
}

#[test]
fn bash_completes_commands_and_their_values() {
    let project = Project::new();
    project.write("script", project.succeeds(&["completions", "bash"]));
    let ask = r#". ./script; COMP_WORDS=(glassbox mcp install cu); COMP_CWORD=3; _glassbox glassbox cu install; echo "${COMPREPLY[@]}""#;
    assert_eq!(project.program("bash").args(["-c", ask]).output().unwrap().stdout, b"cursor\n");
}

#[test]
fn each_command_has_a_man_page() {
    let project = Project::new();
    project.succeeds(&["man", "pages"]);
    let page = |name: &str| std::fs::read_to_string(project.path(&format!("pages/{name}.1"))).unwrap();
    assert!(page("glassbox").contains("glassbox\\-backup(1)") && page("glassbox-kb-add").contains("approve"));
}
