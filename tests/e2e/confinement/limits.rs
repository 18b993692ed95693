//! Memory, processes, disk and CPU. Each command here is bounded, so a limit that fails does the machine no harm.

use super::machines::site_after;
use super::{Site, node};
use crate::support::{Project, assert_hides, assert_shows};
use serde_json::{Value, json};

/// Far longer than the watch needs. A command that gets through it ends as `OK`.
const LINGER: &str = "sleep 60";

impl Site {
    #[track_caller]
    fn ends(&self, line: &str, field: &str) {
        let summary = self.summary(json!({"command": format!("{line}\n{LINGER}")}));
        assert_eq!(summary["status"], "KILLED", "{line}: {summary:#}");
        assert_shows(&summary["warnings"][0], &["was ended", "limit of", &format!("`permissions.limits.{field}`")]);
    }

    fn limit(&self, limits: Value) {
        self.permit(json!({"limits": limits}));
    }
}

fn python(script: &str) -> String {
    format!("python3 -c 'import mmap, os, tempfile, threading, time\n{script}'")
}

fn holding(megabytes: u32) -> String {
    python(&format!("held = b\"x\" * ({megabytes} << 20); time.sleep(60)"))
}

fn fill(file: &str, megabytes: u32) -> String {
    format!("head -c {megabytes}M /dev/zero >{file}")
}

#[test]
fn memory_counts_what_all_processes_use_and_not_what_they_reserve() {
    let site = Site::start(Project::new(), json!({"limits": {"memoryMb": 100}}));
    site.ends(&holding(150), "memoryMb");
    site.ends(&format!("for n in 1 2 3 4; do setsid {} & done", holding(40)), "memoryMb");
    site.ends(&format!("{} && {}", fill("/dev/shm/a", 70), holding(50)), "memoryMb");
    site.ends(
        &python("f = os.memfd_create(\"a\")\nfor _ in range(150): os.write(f, bytes(1 << 20))\ntime.sleep(60)"),
        "memoryMb",
    );

    site.succeeds(&node("new WebAssembly.Memory({initial: 1, maximum: 65536}); setTimeout(() => {}, 300)"));
    site.succeeds(&python("held = b\"x\" * (40 << 20); os.fork(); os.fork(); time.sleep(0.5)"));
    site.limit(json!({"memoryMb": 400}));
    site.succeeds(&python("held = b\"x\" * (150 << 20); time.sleep(0.3)"));
}

#[test]
fn processes_and_threads_count_alike() {
    let site = Site::start(Project::new(), json!({"limits": {"processes": 20}}));
    site.ends("for n in $(seq 40); do sleep 60 & done", "processes");
    site.ends(&python("for _ in range(40): threading.Thread(target=time.sleep, args=[60]).start()"), "processes");
    site.succeeds("for n in $(seq 400); do /bin/true; done");
}

#[test]
fn disk_counts_every_place_that_can_be_written() {
    let project = Project::new();
    project.write("large", vec![1; 30 << 20]);
    let site = Site::start(project, json!({"limits": {"diskMb": 10}}));
    for file in ["/tmp/a", "/dev/shm/a", "in-the-copy"] {
        site.ends(&fill(file, 20), "diskMb");
    }
    site.ends(&["/var/tmp/a", "~/a", "$GLASSBOX_SCRATCH/a"].map(|file| fill(file, 4)).join(" && "), "diskMb");
    site.ends("mkdir /tmp/many && cd /tmp/many && touch $(seq 4000)", "diskMb");
    site.ends(&python("f = tempfile.TemporaryFile(); f.write(bytes(20 << 20)); time.sleep(60)"), "diskMb");
    assert_shows(&site.summary(json!({"command": fill("/dev/shm/a", 20)}))["warnings"], &["limits.diskMb"]);

    site.permit(json!({"mode": "read-write", "limits": {"diskMb": 10}}));
    let modest = format!("echo more >>large && truncate -s 1G sparse && {} && sleep 0.3", fill("small", 6));
    let summary = site.summary(json!({"command": modest}));
    assert_eq!(summary["status"], "OK", "{summary:#}");
    assert_hides(&summary, &["diskMb"]);
    site.ends(&fill("grown", 20), "diskMb");
}

#[test]
fn cpu_time_is_summed_over_processes_that_have_ended_too() {
    let site = Site::start(Project::new(), json!({"limits": {"cpuSeconds": 1}}));
    let busy = python("while time.process_time() < 0.3: pass");
    site.ends(&format!("for n in 1 2 3 4 5; do {busy}; done"), "cpuSeconds");
}

#[test]
fn they_hold_for_a_user_without_capabilities() {
    let site = site_after(Project::new(), "true", 1234);
    site.limit(json!({"memoryMb": 100, "processes": 20, "diskMb": 10}));
    site.ends(&holding(150), "memoryMb");
    site.ends("for n in $(seq 40); do sleep 60 & done", "processes");
    site.ends(&format!("mkdir -m 300 /tmp/unlisted && {}", fill("/tmp/unlisted/a", 20)), "diskMb");
}

#[test]
fn a_disk_that_is_smaller_than_the_limit_is_not_kept_full() {
    let site = site_after(Project::new(), "mount -t tmpfs -o size=40m tmpfs $TMPDIR", 1234);
    let summary = site.summary(json!({"command": format!("{}; {LINGER}", fill("/tmp/a", 38))}));
    assert_eq!(summary["status"], "KILLED", "{summary:#}");
    assert_shows(&summary["warnings"], &["free space", "TMPDIR"]);
}

#[test]
fn the_agents_shell_is_told_the_limit() {
    let call = ("shell", json!({"command": format!("{}; {LINGER}", fill("/tmp/a", 20))}));
    let [said] = super::agent_tools::results(&Project::new(), json!({"limits": {"diskMb": 10}}), [call]);
    assert!(said.contains("10 MiB") && said.contains("permissions.limits.diskMb"), "{said}");
}
