//! How a command runs, and the invariant that nothing outlives its run: no process and no scratch file, on any path out.

use crate::support::{BINARY, Project, assert_shows, eventually};
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use serde_json::{Value, json};
use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

/// Starts a process in each place where one could be missed, and notes their ids. All of them hold the output pipes.
const SCATTER: &str = r#"
    stay() { echo "$1 echo \$\$ >>pids; exec sleep 600"; }
    sh -c "$(stay)" &
    setsid sh -c "$(stay)" &
    (setsid sh -c "$(stay)" &)
    (setsid sh -c "$(stay "trap '' INT TERM HUP;")" &)
    mkdir "$GLASSBOX_SCRATCH/locked"; touch "$GLASSBOX_SCRATCH/locked/file"; chmod 500 "$GLASSBOX_SCRATCH/locked"
    until [ "$(cat pids 2>/dev/null | wc -l)" = 4 ]; do sleep 0.02; done
    echo $$ >>pids
    echo 'Error: last words'
    touch ready
"#;
const SCATTER_AND_HANG: &str = "sh -c '. ./scatter.sh; sleep 600'";

fn scattering() -> Project {
    let project = Project::new();
    project.write("scatter.sh", SCATTER);
    project
}

fn wait_until_ready(project: &Project) {
    eventually("the command is ready", || project.path("ready").exists());
    assert_eq!(remains(project).len(), 6, "five processes and a scratch folder");
}

/// The command's processes that are alive, and the files in the temp folder.
fn remains(project: &Project) -> Vec<String> {
    let pids = fs::read_to_string(project.path("pids")).unwrap();
    assert_eq!(pids.lines().count(), 5);
    let alive = pids.lines().filter(|pid| kill(Pid::from_raw(pid.parse().unwrap()), None).is_ok()).map(str::to_owned);
    alive.chain(fs::read_dir(project.tmp_dir()).unwrap().map(|file| format!("{file:?}"))).collect()
}

/// In a process group of its own, as a shell starts it.
fn start_hanging(project: &Project) -> (Child, Pid) {
    let mut command = project.command(&["run", "--json", "--", SCATTER_AND_HANG]);
    let glassbox = command.process_group(0).stdout(Stdio::piped()).spawn().unwrap();
    let group = Pid::from_raw(glassbox.id().cast_signed());
    wait_until_ready(project);
    (glassbox, group)
}

fn summary_of(stdout: &[u8]) -> Value {
    serde_json::from_slice::<Value>(stdout).unwrap()["summary"].take()
}

#[test]
fn what_a_command_leaves_running_is_ended_and_does_not_hang_the_run() {
    let project = scattering();
    let summary = project.run(&[], ". ./scatter.sh");
    assert_eq!(summary["status"], "OK");
    assert_shows(&summary["warnings"], &["sleep"]);
    assert_eq!(remains(&project), [""; 0]);
}

#[test]
fn a_timeout_ends_the_tree_and_keeps_the_evidence() {
    let project = scattering();
    let output = project.glassbox(&["run", "--json", "--timeout", "3000", "--", SCATTER_AND_HANG]);
    assert_eq!(output.status.code(), Some(124));
    assert_shows(&summary_of(&output.stdout), &["TIMEOUT", "last words"]);
    assert_eq!(remains(&project), [""; 0]);
}

#[test]
fn an_interrupted_command_gets_time_to_report_and_no_more() {
    let project = Project::new();
    let line = "trap 'sleep 0.3; echo report written' INT; while :; do sleep 0.05; done";
    assert_eq!(project.run(&["--timeout", "1000"], line)["status"], "TIMEOUT");
    assert_shows(&project.query(&["output"]), &["report written"]);
}

#[test]
fn ctrl_c_ends_the_tree_and_keeps_the_evidence() {
    let project = scattering();
    let (glassbox, group) = start_hanging(&project);
    killpg(group, Signal::SIGINT).unwrap();
    let output = glassbox.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    assert_shows(&summary_of(&output.stdout), &["KILLED", "last words"]);
    assert_eq!(remains(&project), [""; 0]);
}

#[test]
fn killing_glassbox_and_its_group_ends_the_tree() {
    let project = scattering();
    let (mut glassbox, group) = start_hanging(&project);
    killpg(group, Signal::SIGKILL).unwrap();
    glassbox.wait().unwrap();
    eventually("nothing remains", || remains(&project).is_empty());
}

#[test]
#[ignore = "needs Node"]
fn canceling_the_call_or_closing_the_connection_ends_the_tree() {
    for closes in [false, true] {
        let project = scattering();
        let mut mcp = project.mcp(&[]);
        mcp.order(json!({"call": "run_test_and_get_summary", "arguments": {"entry_command": SCATTER_AND_HANG}, "detach": true}));
        wait_until_ready(&project);
        let still_open = (!closes).then_some(mcp).map(|mut mcp| (mcp.order(json!({"cancel": true})), mcp));
        eventually("nothing remains", || remains(&project).is_empty());
        if let Some((_, mut mcp)) = still_open {
            assert_eq!(
                mcp.call("run_test_and_get_summary", json!({"entry_command": "true"}))["summary"]["status"],
                "OK"
            );
        }
    }
}

#[test]
fn a_command_has_no_terminal_and_no_ignored_signal() {
    let project = Project::new();
    project
        .write("probe.sh", "(: </dev/tty) 2>/dev/null || echo no terminal; grep -E 'Sig(Blk|Ign)' /proc/self/status");
    project.bare(&format!("trap '' INT HUP; {BINARY} run -- 'sh probe.sh >found'"));
    let found = fs::read_to_string(project.path("found")).unwrap();
    let lines = Vec::from_iter(found.lines());
    assert_eq!(lines[0], "no terminal");
    // The bits above these are the C library's own signals.
    assert!(lines.len() == 3 && lines[1..].iter().all(|mask| mask.ends_with("0000000")), "{found}");
}

#[test]
fn death_by_a_signal_is_told_from_an_exit_code() {
    let project = Project::new();
    let verdict = |line| {
        let summary = project.run(&[], line);
        format!("{} {}", summary["status"].as_str().unwrap(), summary["exit_code"])
    };
    assert_eq!(verdict("cd . && A=1 sh -c 'kill -KILL $$'"), "KILLED 137");
    assert_eq!(verdict("kill -TERM $$"), "KILLED 1");
    assert_eq!(verdict("sh -c 'exit 137'"), "FAILED 137");
    assert_eq!(verdict("no-such-program"), "FAILED 127");
    assert_eq!(verdict("A=1 sh -c 'exit $A'"), "FAILED 1");
}

#[test]
fn output_just_before_the_exit_is_kept() {
    let project = Project::new();
    project.run(&[], "sleep 600 & seq 200000; printf 'the very end' >&2; exit 1");
    assert_shows(&project.query(&["search", "199999"]), &["199999"]);
    assert_shows(&project.query(&["search", "very end"]), &["the very end"]);
}

#[test]
#[ignore = "needs Node"]
fn a_server_whose_binary_was_replaced_still_runs_commands() {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let installed = folder.path().join("glassbox");
    fs::hard_link(BINARY, &installed).unwrap();
    let project = Project::new();
    let mut mcp = crate::support::Mcp::connect(&project, &[installed.to_str().unwrap(), "mcp"]);
    mcp.tools();
    fs::remove_file(&installed).unwrap();
    fs::write(&installed, "another version").unwrap();
    assert_eq!(mcp.call("run_test_and_get_summary", json!({"entry_command": "exit 3"}))["summary"]["exit_code"], 3);
}
