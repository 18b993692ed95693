//! `glassbox migrate`.

use super::Fleet;
use crate::stored_formats;
use crate::support::{Project, assert_shows, eventually, repository};
use serde_json::json;
use std::fs;
use std::path::Path;
use std::process::Stdio;

fn contents(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let files =
        walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten().filter(|it| it.file_type().is_file());
    files.map(|file| (file.path().display().to_string(), fs::read(file.path()).unwrap())).collect()
}

#[test]
#[ignore = "needs PostgreSQL and garage"]
fn every_kept_base_directory_gives_the_same_answers_from_a_fleet() {
    for fixture in stored_formats::fixtures() {
        let fleet = Fleet::with_s3();
        stored_formats::check(&fixture, |project| {
            let (project, runs) =
                (fleet.join(project), fs::read_dir(repository(&fixture).join("base/runs")).unwrap().count());
            let before = contents(&project.base_dir());
            assert!(project.succeeds(&["migrate"]).contains(&format!("runs           {runs} copied\n")));
            assert!(project.succeeds(&["migrate"]).contains(&format!("0 copied, and {runs} there already")));
            assert!(contents(&project.base_dir()) == before, "the base directory was changed");
            fs::remove_dir_all(project.base_dir()).unwrap();
            project
        });
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn it_goes_on_after_a_kill_and_brings_tokens_too() {
    let (fleet, project) = (Fleet::start(), Project::new());
    project.refuses(&["migrate"], &["GLASSBOX_DATABASE_URL"]);
    let mut mcp = project.mcp(&[]);
    for number in 0..60 {
        mcp.call("digest_logs", json!({"text": format!("ERROR no stock for order {number}")}));
    }
    project.succeeds(&["token", "create", "ci", "--role", "read"]);
    let (runs, project) = (project.json(&["runs", "--json"]), fleet.join(project));

    let mut first = project.command(&["migrate"]).stdout(Stdio::null()).spawn().unwrap();
    eventually("a run is copied", || {
        fs::read_dir(fleet.shared.tmp_dir().join("runs")).is_ok_and(|all| all.count() > 2)
    });
    first.kill().and_then(|()| first.wait()).unwrap();
    assert!(project.succeeds(&["migrate"]).contains("there already"));

    let elsewhere = fleet.join(Project::new());
    assert_eq!(elsewhere.json(&["runs", "--json"]), runs);
    for (number, run) in runs.as_array().unwrap().iter().rev().enumerate().take(8) {
        let found = elsewhere.json(&["query", "--json", run["run_id"].as_str().unwrap(), "search", "stock"]);
        assert_shows(&found, &[&format!("order {number}")]);
    }
    assert_shows(&elsewhere.json(&["token", "list", "--json"]), &["ci read"]);
    elsewhere.refuses(&["migrate"], &["neither a config nor a database"]);

    let second = Project::new();
    second.succeeds(&["token", "create", "ci", "--role", "read"]);
    let second = fleet.join(second);
    assert!(String::from_utf8_lossy(&second.glassbox(&["migrate"]).stderr).contains("\"ci\" was not copied"));
}
