//! The agent's shell, history and file tools.

use super::{SECRET, committed, configure, node, write};
use crate::model_server::{Dialect, KEY, ModelServer, Step};
use crate::support::{Project, Service};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::symlink;

/// What each call answers.
pub fn results<const N: usize>(
    project: &Project,
    permissions: Value,
    calls: [(&'static str, Value); N],
) -> [String; N] {
    let model = ModelServer::start(Dialect::OpenAi, move |asked| match calls.get(asked.number) {
        Some((tool, arguments)) => Step::call(tool, arguments.clone()),
        None => Step::call("conclude", json!({"summary": "Done.", "rootCause": "", "fix": "", "confidence": 0})),
    });
    configure(project, permissions, json!({"model": model.config()}));
    write(&project.base_dir().join("auth.json"), &json!({"openai": KEY}).to_string());
    Service::start(project).post("/debug", &json!({"repo": "app", "question": "Why?", "stream": false})).ok();
    let asked = model.asked();
    std::array::from_fn(|index| asked[index + 1].last.clone())
}

#[test]
fn the_shell_cannot_write_to_a_read_only_repository() {
    let project = committed(Project::new());
    let call = || ("shell", json!({"command": node(r#"require("fs").writeFileSync("a.txt", "changed")"#)}));
    let [refused, elsewhere] = results(
        &project,
        json!({"mode": "read-only"}),
        [call(), ("shell", json!({"command": "cp a.txt /tmp && cat /tmp/a.txt"}))],
    );
    assert!(refused.contains("EROFS") && elsewhere.contains("original"), "{refused}\n{elsewhere}");
    assert_eq!(fs::read_to_string(project.path("a.txt")).unwrap(), "original\n");
    results(&project, json!({"mode": "read-write"}), [call()]);
    assert_eq!(fs::read_to_string(project.path("a.txt")).unwrap(), "changed");
}

#[test]
fn history_runs_no_program_that_the_repository_names() {
    let project = committed(Project::new());
    project.write(".gitattributes", "* diff=loud");
    let bare = project.bare("git config diff.loud.textconv 'echo HIJACKED' && git show");
    assert!(String::from_utf8_lossy(&bare.stdout).contains("HIJACKED"));
    let [shown] = results(&project, json!({"mode": "read-only"}), [("git_history", json!({"commit": "HEAD"}))]);
    assert!(shown.contains("+original") && !shown.contains("HIJACKED"), "{shown}");
}

#[test]
fn file_tools_follow_no_link_out_and_leave_git_alone() {
    let project = committed(Project::new());
    let outside = project.dir().with_file_name("outside");
    write(&outside.join("key"), SECRET);
    for (link, target) in [("out", outside.clone()), ("dangling", outside.join("new")), ("in", ".git".into())] {
        symlink(target, project.path(link)).unwrap();
    }
    let create = |path: &str| ("write_file", json!({"path": path, "content": "text"}));
    let calls =
        [("read_file", json!({"path": "out/key"})), create("dangling"), create("in/hooks/x"), create("new/b.txt")];
    let [read, dangling, hook, _] = results(&project, json!({"mode": "read-write"}), calls);
    assert!(
        read.contains("leads out") && dangling.contains("leads out") && hook.contains("git"),
        "{read}{dangling}{hook}"
    );
    assert!(!outside.join("new").exists() && !project.path(".git/hooks/x").exists());
    assert!(project.path("new/b.txt").exists());
}
