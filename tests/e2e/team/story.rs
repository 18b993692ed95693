//! From a red job to a colleague's summary.

use super::{TEST, Team, WRONG, call};
use crate::support::{assert_hides, assert_shows};
use serde_json::json;

#[test]
#[ignore = "needs Node.js and the MCP client"]
fn a_fix_for_a_red_job_reaches_another_checkouts_first_summary() {
    let team = Team::start();
    let [ci, reviewer, colleague] = [("ci", "contribute"), ("reviewer", "administer"), ("colleague", "read")]
        .map(|(name, role)| team.token(name, role, "shop"));
    let commit = team.commit("tax.js", WRONG);

    let job = team.job(&ci, 41, 1);
    let output = job.glassbox(&["run", "--push", "--", TEST]);
    let (printed, id) = (String::from_utf8_lossy(&output.stdout), job.query(&[])["run_id"].take());
    let (id, page) = (id.as_str().unwrap(), printed.lines().last().unwrap());
    assert_eq!((output.status.code(), page), (Some(1), &*format!("{}/#/runs/{id}", team.service.url)), "{output:?}");
    assert_eq!(job.succeeds(&["push"]).trim(), page);

    let listed = team.service.get(&format!("/api/runs?repo=Shop&branch=main&commit={}", &commit[..7])).ok();
    assert_eq!((&listed["total"], &listed["items"][0]["pushedBy"]), (&json!(1), &json!("ci")), "{listed:#}");
    assert_shows(&listed, &[id, &commit, "https://git.example.test/acme/shop/actions/runs/41"]);
    for other in ["repo=bank", "branch=next", "commit=0000000"] {
        assert_eq!(team.service.get(&format!("/api/runs?{other}")).ok()["total"], 0, "{other}");
    }
    assert_eq!(team.service.get(&format!("/api/runs/{id}/summary")).ok(), job.query(&[]));
    assert_shows(
        &team.service.get(&format!("/api/runs/{id}/query?type=search&text=rate")).ok(),
        &["no rate for this year"],
    );

    let fix = json!({"run_id": id, "root_cause": "The table ends with last year", "fix": "Add this year's rate"});
    let recorded = job.mcp(&[]).call("record_fix", fix);
    let entry = recorded["id"].as_str().unwrap();
    assert_shows(&recorded, &["pending", &format!("{}/#/kb/{entry}", team.service.url)]);
    assert_hides(&team.checkout(&colleague).run(&[], TEST), &["Add this year's rate"]);

    call(&team.service, &ci, "POST", &format!("/api/kb/{entry}/approve"), "").refuses(403, &["administer"]);
    let approved = call(&team.service, &reviewer, "POST", &format!("/api/kb/{entry}/approve"), "").ok();
    assert_eq!((&approved["recordedBy"], &approved["reviewedBy"]), (&json!("ci"), &json!("reviewer")));

    let laptop = team.checkout(&colleague);
    let summary = laptop.run(&[], TEST);
    assert_shows(&summary["known_issues"], &[entry, "The table ends with last year", "Add this year's rate"]);
    assert_shows(&summary["causes"][0]["team"], &["also fails on main", &commit[..10]]);
    assert!(laptop.succeeds(&["query", "latest", "--format", "text"]).contains("also fails on main"));

    laptop.bare(&format!("{TEST} >saved.log"));
    assert_shows(&laptop.digest(&["saved.log"])["known_issues"], &[entry]);
    let mut mcp = laptop.mcp(&[]);
    assert_shows(&mcp.call("run_test_and_get_summary", json!({"entry_command": TEST})), &["Add this year's rate"]);
    assert_shows(&mcp.call("search_knowledge", json!({"query": "tax table rate"})), &[entry]);
    assert_eq!(team.service.get("/api/costs").ok()["causes"][0]["knownFix"], entry);

    team.commit("tax.js", super::RIGHT);
    let green = team.job(&ci, 42, 1).run(&["--push"], TEST);
    assert_eq!(team.service.get(&format!("/api/kb/{entry}")).ok()["confirmedBy"], green["run_id"]);
}

#[test]
fn an_entry_needs_no_review_only_if_its_token_may_approve() {
    let team = Team::start();
    team.home.configure(
        &json!({"server": {"authToken": super::ADMINISTRATOR}, "knowledge": {"reviewRequired": false}}).to_string(),
    );
    for (role, status) in [("contribute", "pending"), ("administer", "approved")] {
        let laptop = team.checkout(&team.token(role, role, "shop"));
        let added = laptop.json(&["kb", "add", "--json", "--approve", "--problem", &format!("Seen by {role}")]);
        let stored = team.service.get(&format!("/api/kb/{}", added["entry"]["id"].as_str().unwrap())).ok();
        assert_eq!((&stored["status"], &stored["repo"]), (&json!(status), &json!("shop")));
        assert_eq!(laptop.json(&["kb", "export"]), json!([]));
    }
    let token = team.token("third", "contribute", "shop");
    let draft = |status| json!({"repo": "shop", "problem": "Slipped in", "status": status}).to_string();
    call(&team.service, &token, "POST", "/api/kb", draft(Some("approved"))).refuses(403, &["administer"]);
    assert_eq!(call(&team.service, &token, "POST", "/api/kb", draft(None)).ok()["entry"]["status"], "pending");
}

#[test]
fn a_project_file_cannot_name_the_service() {
    let project = crate::support::Project::new();
    project.run(&[], "true");
    project.refuses(&["push"], &["GLASSBOX_SERVER"]);
    project.write("glassbox.toml", "[run]\nserver = \"http://127.0.0.1:9\"\n");
    project.refuses(&["run", "--push", "--", "true"], &["server"]);
}
