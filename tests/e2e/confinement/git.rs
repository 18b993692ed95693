//! What git needs in a sandbox, and what it must not be left with afterwards.

use super::agent_tools::results;
use super::{COMMIT, SECRET, Site, committed, configure};
use crate::support::{Project, Service, assert_shows};
use serde_json::{Value, json};
use std::fs;

#[track_caller]
fn prepare(project: &Project, line: &str) {
    let output = project.bare(line);
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn scripts_that_gits_config_names_stay_as_they_are() {
    let project = committed(Project::new());
    for file in
        [".husky/_/pre-commit", ".husky/pre-commit", "tools/clean.py", "tools/other.py", "team.gitconfig", "hook"]
    {
        project.write(file, "");
    }
    prepare(
        &project,
        "git config core.hooksPath .husky/_ && git config filter.a.clean 'python3 tools/clean.py a.txt' && \
         git config include.path ../team.gitconfig && git config alias.later '!./absent.sh' && \
         mkdir -p .git/hooks && ln -s ../../hook .git/hooks/pre-push && git init -q nested",
    );
    let write = |path: &str| ("write_file", json!({"path": path, "content": "text"}));
    let said = results(&project, json!({"mode": "read-write"}), [write(".husky/pre-push"), write("absent.sh")]);
    assert!(said.iter().all(|said| said.contains("git's config")), "{said:?}");

    let site = Site::start(project, json!({"mode": "read-write"}));
    site.succeeds("echo >>a.txt && echo >>tools/other.py && mv nested moved && mv moved nested");
    assert_shows(&site.summary(json!({"command": "echo >absent.sh"}))["warnings"], &["absent.sh", "untrusted"]);
    assert!(!site.project.path("absent.sh").exists());
    let files =
        [".husky/pre-commit", ".husky/_/post-merge", "tools/clean.py", "team.gitconfig", "hook", "nested/.git/config"];
    site.prevents_each(files.map(|file| format!("echo >>{file}")).into_iter().chain(["mv tools moved".to_owned()]));
}

#[test]
fn what_the_operator_saves_during_a_command_stays_if_the_command_cannot_have_changed_it() {
    let project = committed(Project::new());
    let files = [".husky/pre-commit", "clean.sh"];
    for file in files {
        project.write(file, "old\n");
    }
    prepare(
        &project,
        "git config core.hooksPath .husky && git config alias.check '!./.husky/pre-commit' && \
         git config filter.a.clean ./clean.sh",
    );
    let site = Site::start(project, json!({"mode": "read-write"}));
    let [hook, filter, started, saved] = [files[0], files[1], "started", "saved"].map(|name| site.project.path(name));
    let operator = std::thread::spawn(move || {
        while !started.exists() {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        for path in [hook, filter] {
            fs::write(path.with_extension("new"), "new\n").unwrap();
            fs::rename(path.with_extension("new"), path).unwrap();
        }
        fs::write(saved, "").unwrap();
    });
    site.succeeds(
        "touch started; until test -e saved; do sleep 0.1; done; echo own >>.husky/pre-commit; echo own >>clean.sh",
    );
    operator.join().unwrap();
    let left = [files[0], "clean.sh.untrusted"].map(|name| fs::read_to_string(site.project.path(name)).expect(name));
    assert_eq!(left, ["new\n", "new\nown\n"]);
}

#[test]
fn a_git_folder_that_a_command_makes_is_set_aside() {
    let site = Site::start(Project::new(), json!({"mode": "read-write"}));
    let summary = site.summary(json!({"command": "git init -q . && git init -q deep/er && git -C deep/er status"}));
    assert_eq!(summary["status"], "OK");
    assert_shows(&summary["warnings"], &["deep/er/.git", "review"]);
    for folder in [".", "deep/er"].map(|folder| site.project.path(folder)) {
        assert!(!folder.join(".git").exists() && folder.join(".git.untrusted/config").exists());
    }
}

#[test]
fn credentials_in_gits_config_reach_neither_a_command_nor_the_model() {
    let project = committed(Project::new());
    let (as_name, in_header) = (format!("{SECRET}-as-the-name"), "cGx1bTpvcmNoYXJk");
    prepare(
        &project,
        &format!(
            "git remote add origin https://ann:{SECRET}@example.test/a.git && git remote add b https://{as_name}@example.test/b \
             && git config http.https://example.test/.extraheader 'AUTHORIZATION: basic {in_header}'"
        ),
    );
    let [read] = results(&project, json!({}), [("read_file", json!({"path": ".git/config"}))]);
    assert!(read.contains("example.test") && !read.contains("plum") && !read.contains(in_header), "{read}");
    let site = Site::start(project, json!({}));
    site.prevents_each(["ann:p", "as-the-name", "cGx1"].map(|part| format!("grep -q {part} .git/config")));
    assert!(site.succeeds("git remote get-url origin").contains("https://example.test/a.git"));
}

fn site_at(project: Project, workdir: &str, permissions: Value) -> Site {
    let permissions = super::merged(json!({"bash": {"allow": [""]}}), permissions);
    let repo = json!({"name": "app", "workdir": project.path(workdir), "permissions": permissions});
    configure(&project, json!({}), json!({"repos": [repo]}));
    Site { service: Service::start(&project), project }
}

#[test]
fn git_works_in_a_linked_worktree() {
    let project = committed(Project::new());
    prepare(&project, "git worktree add -q ../linked && echo changed >>../linked/a.txt");
    let site = site_at(project, "../linked", json!({"mode": "read-write"}));
    let output = site.succeeds("git log --format=%s && git status --short");
    assert!(output.contains("first") && output.contains("M a.txt"), "{output}");
    site.prevents_each(["cat ../project/a.txt", "git config core.fsmonitor ./tool"]);

    // No worktree of that checkout is there, whatever the file says.
    site.project.write("../stranger/.git", fs::read(site.project.path("../linked/.git")).unwrap());
    assert!(!site_at(site.project, "../stranger", json!({})).attempt("git log").0);
}

#[test]
fn in_a_subfolder_commands_see_the_whole_history_only_if_it_is_named() {
    let project = Project::new();
    project.write("app/a.txt", "own\n").write("billing/b.txt", "foreign\n");
    prepare(&project, COMMIT);
    let site = site_at(project, "app", json!({}));
    assert_shows(&site.summary(json!({"command": "git log"}))["warnings"], &["project/.git", "permissions.folders"]);
    let named = json!({"folders": [site.project.path(".git")]});
    let site = site_at(site.project, "app", named);
    assert!(
        site.succeeds("git log --format=%s -- . && git diff --exit-code . && test ! -e ../billing").contains("first")
    );
}

#[test]
fn in_a_subfolder_the_history_tool_shows_only_that_folder() {
    let project = Project::new();
    project.write("a.txt", "own\n").write("../billing/b.txt", "foreign\n");
    prepare(&project, &format!("cd .. && {COMMIT}"));
    let blob = String::from_utf8(project.bare("git rev-parse HEAD:billing/b.txt").stdout).unwrap();
    let show = |commit: &str| ("git_history", json!({"commit": commit}));
    let [commit, file] = results(&project, json!({}), [show("HEAD"), show(&blob)]);
    assert!(commit.contains("+own") && !commit.contains("foreign") && !file.contains("foreign"), "{commit}\n{file}");
}
