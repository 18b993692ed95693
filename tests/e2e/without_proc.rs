//! Systems without `/proc`, each made in a mount namespace. The one that stands for macOS also adopts no orphans, and has
//! its temp folder behind a link.

use crate::browser::{site, test_named};
use crate::support::{BINARY, Mcp, Project, Service, assert_hides, assert_shows, eventually, free_port};
use nix::libc;
use seccompiler::{SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

/// `./system PROGRAM…` runs a program there. Its `ps` and `lsof` get the real `/proc` back, or else they fail.
const SYSTEM: &str = r#"#!/bin/sh -e
[ -n "$INSIDE" ] || INSIDE=1 exec unshare --map-root-user --mount "$0" "$@"
for tool in $TOOLS; do mount --bind tool "$(command -v "$tool")"; done
mount -t tmpfs none /proc
exec "$@"
"#;
const TOOL: &str = r#"#!/bin/sh
echo "$0 $PPID" >>"$TOOL_CALLS"
exec unshare --mount sh -c 'umount /proc && umount "$0" && exec "$0" "$@"' "$0" "$@"
"#;
/// For a command that needs `/proc` on Linux, as Chromium does.
const WITH_PROC: &str = "unshare --mount sh -c 'umount /proc && exec \"$@\"' sh";

/// Notes the ids of three processes: one is known only by its session, one by its variable, and one by its parent.
const SCATTER: &str = r#"
    stay() { echo "$1 echo \$\$ >>pids; exec sleep 600"; }
    (env -i sh -c "$(stay)" &)
    (setsid sh -c "$(stay "trap '' INT TERM HUP;")" &)
    env -i setsid sh -c "$(stay)" &
    until [ "$(cat pids 2>/dev/null | wc -l)" = 3 ]; do sleep 0.02; done
    touch ready
"#;

/// Waits for the start of the supervisor's next `ps` but one.
const UNTIL_LISTED: &str = r#"calls() { grep -c "ps $PPID$" "$TOOL_CALLS"; }; enough=$(($(calls) + 2))
    until [ "$(calls)" -ge $enough ]; do sleep 0.05; done"#;

#[derive(Clone, Copy, PartialEq)]
enum System {
    Linux,
    MacOs,
    /// Where an agent's shell may not run `ps`.
    MacOsSandbox,
}

impl System {
    /// The filter stays with the thread, and so with all that `test` starts.
    fn with(self, project: Project, test: impl FnOnce(&Project) + Send) {
        for (name, script) in [("system", SYSTEM), ("tool", TOOL), ("scatter.sh", SCATTER)] {
            fs::set_permissions(project.write(name, script).path(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        let (link, calls) = (project.tmp_dir().with_file_name("var"), project.tmp_dir().with_file_name("calls"));
        symlink(project.tmp_dir(), &link).unwrap();
        let project =
            project.with_env("TMPDIR", link.to_str().unwrap()).with_env("TOOL_CALLS", calls.to_str().unwrap());
        let project = project.with_env("TOOLS", if self == System::MacOs { "ps lsof" } else { "" });
        std::thread::scope(|scope| {
            scope.spawn(|| {
                if self != System::Linux {
                    forbid_adopting_orphans();
                }
                test(&project);
            });
        });
    }
}

fn forbid_adopting_orphans() {
    let option = libc::PR_SET_CHILD_SUBREAPER as u64;
    let condition = SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, option).unwrap();
    let rules = [(libc::SYS_prctl, vec![SeccompRule::new(vec![condition]).unwrap()])].into();
    let (refusal, machine) = (SeccompAction::Errno(libc::EINVAL as u32), std::env::consts::ARCH.try_into().unwrap());
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, refusal, machine).unwrap();
    seccompiler::apply_filter(&seccompiler::BpfProgram::try_from(filter).unwrap()).unwrap();
}

fn glassbox(project: &Project, args: &[&str]) -> Command {
    let mut command = project.program(project.path("system"));
    command.arg(BINARY).args(args);
    command
}

#[track_caller]
fn summary(mut command: Command) -> Value {
    let output = command.output().unwrap();
    serde_json::from_slice::<Value>(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))["summary"].take()
}

#[track_caller]
fn run(project: &Project, line: &str) -> Value {
    summary(glassbox(project, &["run", "--json", "--", line]))
}

/// The noted processes that still run, and the files in the temp folder.
fn remains(project: &Project) -> Vec<String> {
    let runs = |pid: &&str| fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "));
    let files = fs::read_dir(project.tmp_dir()).unwrap().map(|file| format!("{file:?}"));
    fs::read_to_string(project.path("pids")).unwrap().lines().filter(runs).map(str::to_owned).chain(files).collect()
}

#[test]
#[ignore = "needs pytest and Jest"]
fn a_failing_test_is_diagnosed_as_it_is_with_proc() {
    for (fixture, line) in [("pytest", "pytest"), ("jest", "npx jest cart")] {
        let project = Project::copy_of(&format!("tests/fixtures/{fixture}")).with_node_modules("tests").with_python();
        let usual = project.run(&[], line);
        assert!(usual["causes"][0].is_object(), "{usual:#}");
        fs::remove_dir_all(project.base_dir()).unwrap();
        System::MacOs.with(project, |project| {
            let found = run(project, line);
            let places = |summary: &Value, list: &str| {
                let items = summary[list].as_array().into_iter().flatten();
                Vec::from_iter(items.map(|item| json!([item["test"], item["location"], item["file"], item["line"]])))
            };
            assert_eq!((&found["tests"], &found["warnings"]), (&usual["tests"], &usual["warnings"]));
            for list in ["causes", "suspects"] {
                assert_eq!(places(&found, list), places(&usual, list), "{found:#}");
            }
        });
    }
}

#[test]
#[ignore = "needs ps and lsof"]
fn daemons_are_ended_and_a_bystander_is_not() {
    for system in [System::Linux, System::MacOs] {
        system.with(Project::new(), |project| {
            // The supervisor has to see the process that is known only by its parent.
            let wait = if system == System::MacOs { UNTIL_LISTED } else { ":" };
            let line =
                format!(". ./scatter.sh; echo $GLASSBOX_SCRATCH >folder; {wait}; until [ -f go ]; do sleep 0.02; done");
            let command = glassbox(project, &["run", "--json", "--", &line]).stdout(Stdio::piped()).spawn().unwrap();
            eventually("it is ready", || fs::read(project.path("folder")).is_ok_and(|folder| !folder.is_empty()));
            let folder = fs::read_to_string(project.path("folder")).unwrap();
            let mut bystander =
                Command::new("sleep").arg("600").env("GLASSBOX_SCRATCH", folder.trim()).spawn().unwrap();
            project.write("go", "");
            let output = command.wait_with_output().unwrap();
            let is_spared = bystander.try_wait().unwrap().is_none();
            bystander.kill().and_then(|()| bystander.wait()).unwrap();
            assert_shows(
                &serde_json::from_slice(&output.stdout).unwrap(),
                &["OK", "ended what the command left running"],
            );
            assert_eq!((remains(project), is_spared), (Vec::new(), true));
        });
    }
}

#[test]
#[ignore = "needs ps and lsof"]
fn a_timeout_or_a_kill_ends_the_tree() {
    const HANG: &str = ". ./scatter.sh; echo 'Error: last words'; sleep 600";
    for system in [System::Linux, System::MacOs] {
        system.with(Project::new(), |project| {
            let found = summary(glassbox(project, &["run", "--json", "--timeout", "3000", "--", HANG]));
            assert_shows(&found, &["TIMEOUT", "last words"]);
            assert_eq!(remains(project), [""; 0]);
        });
    }
    System::MacOs.with(Project::new(), |project| {
        let line = format!("trap 'echo printed && touch survived' INT; {HANG}");
        let mut killed = glassbox(project, &["run", "--", &line]).spawn().unwrap();
        eventually("it is ready", || project.path("ready").exists());
        killed.kill().and_then(|()| killed.wait()).unwrap();
        eventually("nothing remains", || remains(project).is_empty());
        assert!(project.path("survived").exists(), "printing killed it");
    });
}

#[test]
fn where_nothing_lists_processes_the_session_is_ended_and_the_run_says_so() {
    System::MacOsSandbox.with(Project::new(), |project| {
        let found = run(project, "bash -c 'set -m; sleep 600 & echo $! >pids'");
        assert_shows(&found["warnings"], &["`ps` cannot be run", "ended what the command left running"]);
        assert_eq!(remains(project), [""; 0]);
    });
}

#[test]
#[ignore = "needs Node"]
fn digest_and_mcp_work_and_the_service_runs_no_command() {
    System::Linux.with(Project::new(), |project| {
        project.write("app.log", "INFO started\nERROR the pool is empty\n");
        assert_shows(&summary(glassbox(project, &["digest", "--json", "app.log"])), &["the pool is empty"]);

        let mut mcp = Mcp::connect(project, &["./system", BINARY, "mcp"]);
        let line = "test -e /proc/self || echo Error: $((2 * 4)) is not 7; exit 1";
        assert_shows(&mcp.call("run_test_and_get_summary", json!({"entry_command": line})), &["8 is not 7"]);

        let repo = json!({"name": "app", "workdir": project.dir(), "permissions": {"bash": {"allow": [""]}}});
        project.configure(&json!({"repos": [repo]}).to_string());
        let service = Service::of(project, glassbox(project, &["serve"]));
        let request = json!({"repo": "app", "command": "ls", "waitMs": 0});
        service.post("/api/runs", &request).refuses(503, &["cannot be confined", "/proc is not mounted"]);
    });
}

#[test]
#[ignore = "needs Node, ps and lsof"]
fn the_file_of_the_server_behind_a_port_is_read() {
    let project = Project::copy_of("tests/fixtures/servers").with_env("PORT", &free_port().to_string());
    System::MacOs.with(project, |project| {
        project.write("café api.log", "ERROR from last week\n");
        // The first scan takes two calls.
        let tests =
            r#"until [ "$(grep -c lsof "$TOOL_CALLS")" -gt 2 ]; do sleep 0.05; done; node --test orders.test.js"#;
        let script = r#"perl server.pl >>'café api.log' 2>&1 & trap "kill $!" EXIT
            until perl -MIO::Socket::INET -e 'exit !IO::Socket::INET->new("127.0.0.1:$ENV{PORT}")'; do sleep 0.05; done
            "$@""#;
        let mut command = project.program(project.path("system"));
        command.args(["sh", "-c", script, "sh", BINARY, "run", "--json", "--", tests]);
        let found = summary(command);
        assert_shows(&found["backend_logs"], &["the ledger is closed"]);
        assert_hides(&found, &["last week", "no backend log was seen"]);
    });
}

#[test]
#[ignore = "needs pytest, Selenium, chromedriver, ps and lsof"]
fn a_browser_that_no_hook_announces_is_recorded_under_a_long_temp_folder() {
    System::MacOs.with(site("tests").with_python(), |project| {
        let long = project.tmp_dir().join("t".repeat(100));
        fs::create_dir(&long).unwrap();
        let line = format!("TMPDIR={} {WITH_PROC} pytest test_selenium.py", project.tmp_dir().display());
        glassbox(project, &["run", "--", &line]).env("TMPDIR", long).output().unwrap();
        let test = test_named(project, "test_greeting");
        assert_shows(&test["accessibility_tree"], &[r#"[heading "Welcome"]"#]);
    });
}
