//! Which runs a store keeps, as its users see it. `host/store/tests/retention.rs` has the rules.

use crate::support::{Project, Service, assert_shows};

const LIMIT: &str = "GLASSBOX_RUN_STORE_MAX_ENTRIES";

#[test]
fn every_upload_that_was_answered_is_there() {
    let project = Project::new();
    let service = Service::start(&project);
    let upload = |number| service.upload("", &[("app.log", &format!("ERROR job {number} failed\n"))]).ok();
    let ids = Vec::from_iter((0..120).map(|number| upload(number)["run_id"].take()));
    assert_eq!(service.get("/api/runs").ok()["total"], 120);
    for (number, id) in ids.iter().enumerate() {
        let output = service.get(&format!("/api/runs/{}/query?type=search&text=job", id.as_str().unwrap())).ok();
        assert_shows(&output, &[&format!("job {number} failed")]);
    }
}

#[test]
fn a_digest_without_the_variable_does_not_cut_a_store_that_is_kept_larger() {
    let project = Project::new();
    project.write("app.log", "ERROR out of stock\n");
    assert!(project.command(&["digest", "app.log"]).env(LIMIT, "5000").output().unwrap().stderr.is_empty());
    let copy_a_year_old = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2001)
        INSERT INTO runs (id, workspace, run, details, summary)
        SELECT i, workspace, json_set(run, '$.id', '' || i, '$.started', (run ->> 'started') - 365 * 86400 * 1000000000),
               details, summary FROM n, runs WHERE seq = 1";
    let database = rusqlite::Connection::open(project.base_dir().join("glassbox.sqlite")).unwrap();
    database.execute(copy_a_year_old, []).unwrap();

    project.succeeds(&["backup", "copy"]);
    for base_dir in [project.base_dir(), project.path("copy")] {
        let base_dir = ["--base-dir", base_dir.to_str().unwrap()];
        // The third is due to read the whole store.
        (0..3).for_each(|_| drop(project.digest(&[base_dir[0], base_dir[1], "app.log"])));
        assert_eq!(project.json(&["runs", "--json", base_dir[0], base_dir[1]]).as_array().unwrap().len(), 2005);
    }
    let listed = project.query(&["runs"]);
    assert!(listed["next_offset"].is_number() && listed.to_string().len() < 20_000, "{listed}");
}
