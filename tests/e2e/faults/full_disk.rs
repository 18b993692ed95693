use super::disk::Disk;
use super::{assert_fails, assert_stocked, assert_tools_refuse, run, stock};
use crate::support::{Project, assert_hides, assert_shows};
use serde_json::{Value, json};
use std::fs;

const NO_SPACE: &str = "No space left on device";
const REMEDY: &str = "free some space";

#[test]
fn a_full_base_directory_refuses_each_write_and_keeps_what_it_had() {
    let project = Project::new();
    project.write("entries.json", r#"[{"repo": "shop", "problem": "Late"}]"#);
    project.write("other.json", r#"{"agent": {"maxTokens": 20000}}"#);
    let disk = Disk::over(&project, &project.base_dir());
    stock(|args| disk.glassbox(args));
    let settings = || ["config.json", "auth.json"].map(|name| fs::read(disk.path(name)).unwrap());
    let (before, mut mcp) = (settings(), disk.mcp());

    disk.fill();
    assert_fails(&disk.glassbox(&["run", "--", "touch ran"]), 125, &["glassbox.sqlite", REMEDY]);
    assert_fails(&disk.glassbox(&["kb", "import", "entries.json"]), 1, &[REMEDY]);
    assert_fails(&disk.glassbox(&["init", "--api-key", "another"]), 1, &[NO_SPACE, "unchanged", "free space"]);
    assert_fails(&disk.glassbox(&["init", "--from", "other.json", "--force"]), 1, &[NO_SPACE, "unchanged"]);
    assert_tools_refuse(&mut mcp, &[REMEDY]);
    assert!(!project.path("ran").exists());
    assert_eq!(settings(), before);

    disk.free();
    assert_eq!(run(&mut mcp, "exit 3")["exit_code"], 3);
    assert_stocked(&mut mcp);
}

#[test]
fn a_base_directory_that_fills_during_a_run_costs_the_evidence_but_not_the_verdict() {
    let project = Project::new();
    project.write("report", r#"<testsuite><testcase name="pays"><failure message="declined"/></testcase></testsuite>"#);
    let disk = Disk::over(&project, &project.base_dir());
    stock(|args| disk.glassbox(args));
    let line = format!("cat report >junit.xml; {}; exit 3", disk.filling());
    let told = ["declined", "this run was not stored", NO_SPACE, REMEDY];

    let output = disk.glassbox(&["run", "--", &line]);
    assert_eq!(output.status.code(), Some(3), "{output:?}");
    assert_shows(&String::from_utf8_lossy(&output.stdout).split_whitespace().collect::<Value>(), &told);
    disk.free();

    let mut mcp = disk.mcp();
    let summary = run(&mut mcp, &line);
    assert_eq!(summary["exit_code"], 3);
    assert_shows(&summary, &told);
    assert_tools_refuse(&mut mcp, &["disk is full", REMEDY]);

    disk.free();
    let warnings = mcp.call("query_telemetry", json!({"run_id": summary["run_id"], "query": {"type": "warnings"}}));
    assert_shows(&warnings, &["could not store it", "run it again"]);
    assert_eq!(run(&mut mcp, "true")["status"], "OK");
    assert_stocked(&mut mcp);
    assert_eq!(fs::read_dir(disk.path("runs")).unwrap().count(), 2, "only the stored runs have folders");
}

#[test]
fn an_import_that_fills_the_disk_leaves_none_of_its_entries() {
    let project = Project::new();
    let entry = |number| json!({"repo": "bulk", "problem": format!("{number} {}", ".".repeat(100_000))});
    project.write("many.json", Value::from_iter((0..60).map(entry)).to_string());
    let disk = Disk::over(&project, &project.base_dir());
    stock(|args| disk.glassbox(args));
    assert_fails(&disk.glassbox(&["kb", "import", "many.json"]), 1, &["disk is full", REMEDY]);
    assert_eq!(disk.glassbox(&["kb", "export", "--repo", "bulk"]).stdout, b"[]\n");
    assert_stocked(&mut disk.mcp());
}

#[test]
fn a_backup_onto_a_full_disk_names_that_disk() {
    let project = Project::new();
    let disk = Disk::over(&project, &project.path("backups"));
    stock(|args| disk.glassbox(args));
    disk.fill();
    assert_fails(&disk.glassbox(&["backup", "backups/today"]), 1, &["the disk of the backup is full"]);
    assert_eq!(fs::read_dir(disk.path("")).unwrap().count(), 1);
}

#[test]
fn a_full_temporary_folder_changes_no_verdict() {
    let project = Project::new();
    project.write("a.test.js", "require('node:test')('adds', () => {});");
    let disk = Disk::over(&project, &project.tmp_dir());
    let mut mcp = disk.mcp();

    // It fills after the hooks were written, and is then full before they are.
    for line in [format!("{}; node --test", disk.filling()), "node --test".to_owned()] {
        let summary = run(&mut mcp, &line);
        assert_eq!(summary["status"], "OK", "{summary:#}");
        assert_shows(&summary["warnings"], &[NO_SPACE, "TMPDIR"]);
        disk.fill();
    }
    let output = disk.glassbox(&["run", "--json", "--", "echo ERROR lost; exit 3"]);
    assert_eq!(output.status.code(), Some(3), "{output:?}");
    assert_shows(&String::from_utf8_lossy(&output.stdout).into(), &[NO_SPACE, "TMPDIR"]);

    disk.free();
    let summary = run(&mut mcp, "node --test");
    assert_eq!(summary["tests"]["passed"], 1);
    assert_hides(&summary, &[NO_SPACE]);
    assert_eq!(fs::read_dir(disk.path("")).unwrap().count(), 0);
}
