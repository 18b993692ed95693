//! What the team's runs say of a failure.

use super::{RIGHT, TEST, Team, WRONG, shell};
use crate::support::{Project, assert_hides, assert_shows};
use serde_json::Value;

const FLAGS: [&str; 2] = ["--push", "--no-examine"];

fn said(laptop: &Project, line: &str) -> Value {
    laptop.run(&["--no-examine"], line)["causes"][0]["team"].take()
}

#[test]
#[ignore = "needs Node.js"]
fn a_cause_fails_on_main_from_the_commit_that_brought_it_until_the_one_that_mends_it() {
    let team = Team::start();
    let token = team.token("ci", "contribute", "shop");
    let (laptop, first) = (team.checkout(&token), team.job(&token, 1, 1));
    laptop.write("tax.js", WRONG).run(&FLAGS, TEST);
    let from_a_fork = team.job(&token, 9, 1).with_env("GITHUB_HEAD_REF", "main");
    from_a_fork.write("tax.js", WRONG).run(&FLAGS, TEST);
    assert_eq!(said(&laptop, TEST), Value::Null, "neither an edit nor a pull request is the main branch");

    let breaking = team.commit("tax.js", WRONG);
    let broken = team.job(&token, 2, 1);
    let later = team.commit("README", "The shop.");
    team.job(&token, 3, 1).run(&FLAGS, TEST);
    assert_eq!(said(&laptop, TEST), format!("also fails on main, since {} or earlier", &later[..10]));
    // They end late, and a job that lacks the test says nothing of it.
    broken.run(&FLAGS, TEST);
    first.run(&FLAGS, TEST);
    team.commit("README", "The whole shop.");
    team.job(&token, 4, 1).with_env("GITHUB_JOB", "lint").run(&FLAGS, "true");
    assert_eq!(said(&laptop, TEST), format!("also fails on main, since {}", &breaking[..10]));
    assert_eq!(said(team.checkout(&token).with_env("BANK_IS_DOWN", "1").write("tax.js", RIGHT), TEST), Value::Null);

    team.commit("tax.js", RIGHT);
    team.job(&token, 5, 1).run(&FLAGS, TEST);
    broken.run(&FLAGS, TEST);
    assert_eq!(said(&laptop, TEST), Value::Null);
    let costs = team.service.get("/api/costs?repo=shop").ok();
    assert_eq!((&costs["causes"][0]["runs"], &costs["causes"][0]["runsOnMain"]), (&5.into(), &3.into()), "{costs:#}");
    assert_shows(&costs["causes"][0], &["no rate for this year"]);
}

#[test]
fn a_build_that_is_broken_on_main_is_said_to_be() {
    let team = Team::start();
    let token = team.token("ci", "contribute", "shop");
    team.commit("build", "true");
    team.job(&token, 1, 1).run(&FLAGS, "sh build");
    let breaking = team.commit("build", "echo 'Error: the bundler cannot find its entry' >&2; exit 1");
    team.job(&token, 2, 1).run(&FLAGS, "sh build");

    let (laptop, sentence) = (team.checkout(&token), format!("also fails on main, since {}", &breaking[..10]));
    let summary = laptop.run(&FLAGS, "sh build");
    assert_eq!(summary["team"], sentence, "{summary:#}");
    let page = team.service.get(&format!("/api/runs/{}", summary["run_id"].as_str().unwrap())).ok();
    assert_eq!(page["causes"][0]["team"], sentence, "{page:#}");
    assert!(String::from_utf8_lossy(&laptop.glassbox(&["run", "--", "sh build"]).stdout).contains(&sentence));
    assert_eq!(laptop.run(&[], "echo 'Error: the disk is full' >&2; exit 1")["team"], Value::Null);
}

#[test]
#[ignore = "needs Node.js"]
fn a_test_is_flaky_when_another_attempt_passes_it_and_not_when_another_leg_does() {
    let team = Team::start();
    let token = team.token("ci", "contribute", "shop");
    let laptop = team.checkout(&token).with_env("BANK_IS_DOWN", "1");
    let leg = |attempt, bank| {
        let job = team.job(&token, 7, attempt).with_env("BANK_IS_DOWN", bank).with_env("GITHUB_REF_NAME", "next");
        job.run(&FLAGS, TEST)
    };
    for (attempt, bank) in [(1, "1"), (1, ""), (2, ""), (2, "1")] {
        leg(attempt, bank);
    }
    assert_eq!(said(&laptop, TEST), Value::Null);
    assert_eq!(team.service.get("/api/costs").ok()["flakyTests"], Value::Array(Vec::new()));

    leg(3, "");
    assert_eq!(said(&laptop, TEST), Value::Null, "that may have been the leg that always passes");
    leg(3, "");
    assert_eq!(said(&laptop, TEST), "flaky in CI: failed by chance 2 times in 14 days");
    let flaky = team.service.get("/api/costs").ok()["flakyTests"].take();
    assert_eq!((flaky.as_array().unwrap().len(), &flaky[0]["redRuns"]), (1, &2.into()), "{flaky:#}");
    assert_shows(&flaky, &["reaches the bank"]);
}

#[test]
#[ignore = "needs Node.js"]
fn a_checkout_outside_ci_speaks_for_its_commit_despite_its_reports() {
    let team = Team::start();
    let token = team.token("nightly", "contribute", "shop");
    let commit = team.commit("tax.js", WRONG);
    team.checkout(&token).write("results.xml", "<testsuite/>").run(&FLAGS, TEST);
    let laptop = team.checkout(&token);
    shell(&laptop, "git checkout -qb feature");
    assert_shows(&said(&laptop, TEST), &["also fails on main", &commit[..10]]);
}

#[test]
#[ignore = "needs Node.js"]
fn legs_are_told_apart_by_their_system_and_a_laptop_has_no_attempts() {
    let team = Team::start();
    let token = team.token("ci", "contribute", "shop");
    let laptop = team.checkout(&token);
    laptop.run(&FLAGS, TEST);
    let laptop = laptop.with_env("BANK_IS_DOWN", "1");
    laptop.run(&FLAGS, TEST);
    let leg = |attempt, system, bank| {
        team.job(&token, 7, attempt).with_env("RUNNER_OS", system).with_env("BANK_IS_DOWN", bank).run(&FLAGS, TEST)
    };
    for (attempt, system, bank) in [(1, "macOS", "1"), (1, "Linux", ""), (2, "Linux", "")] {
        leg(attempt, system, bank);
    }
    assert_hides(&said(&laptop, TEST), &["flaky"]);
    leg(3, "macOS", "");
    assert_shows(&said(&laptop, TEST), &["flaky in CI: failed by chance once"]);
}

#[test]
#[ignore = "needs Node.js"]
fn a_commit_that_main_never_had_does_not_speak_for_it() {
    let team = Team::start();
    let token = team.token("ci", "contribute", "shop");
    let (laptop, first) = (team.checkout(&token), shell(&team.remote, "git -C shop rev-parse HEAD"));
    let for_a_comment = team.job(&token, 1, 1).with_env("GITHUB_SHA", &first);
    for checkout in [&laptop, &for_a_comment] {
        shell(checkout.write("tax.js", WRONG), "git commit -qam Mine");
        checkout.run(&FLAGS, TEST);
    }
    assert_eq!(said(&laptop, TEST), Value::Null);
}

#[test]
#[ignore = "needs Node.js"]
fn a_cause_whose_test_no_longer_runs_on_a_red_main_was_last_seen_there() {
    let team = Team::start();
    let token = team.token("ci", "contribute", "shop");
    let breaking = team.commit("tax.js", WRONG);
    let laptop = team.checkout(&token);
    team.job(&token, 1, 1).run(&FLAGS, TEST);
    team.commit("tax.test.js", "require('node:test')('ships', () => { throw new Error('the parcel has no label') });");
    team.job(&token, 2, 1).run(&FLAGS, TEST);
    assert_eq!(said(&laptop, TEST), format!("last seen on main at {}", &breaking[..10]));
}
