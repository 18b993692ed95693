//! Jobs that cannot start, are ended from outside, or lose their service.

use super::{Site, in_the_end};
use crate::support::{Project, assert_shows};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

/// The run must also have been stored so.
#[track_caller]
fn assert_lost(site: &Site, summary: &Value, words: &[&str]) {
    assert_eq!(summary["status"], "KILLED", "{summary:#}");
    assert_shows(&summary["reason"], words);
    assert_eq!(site.project.query(&["summary"])["summary"], *summary);
}

#[test]
#[ignore = "needs a Kubernetes cluster"]
fn a_pod_that_cannot_start_is_a_result_that_says_why() {
    let site = Site::start(Project::new());
    let fails = |job: Value, words: &[&str]| {
        site.configure(job, json!({}));
        assert_lost(&site, &site.run("true"), words);
    };
    fails(json!({"image": "localhost:1/absent:1"}), &["cannot get the image localhost:1/absent:1", "`job.image`"]);
    fails(json!({"image": "localhost/busybox:1"}), &["glassbox did not start", "needs glibc"]);
    fails(json!({"cpus": 1000, "startSeconds": 15}), &["did not start within 15 s", "Insufficient cpu", "`job.cpus`"]);
    site.jobs.await_no_job();

    site.jobs.kubectl(&["create", "quota", "small", "--hard=limits.memory=100Mi"]);
    in_the_end("the quota holds", || site.jobs.list("quota")[0]["status"]["hard"].is_object());
    fails(json!({"startSeconds": 15}), &["exceeded quota: small", "raise the quota"]);
    let range = json!({"limits": [{"type": "Container", "max": {"cpu": "100m"}}]});
    site.jobs.create(&json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "slow"}, "spec": range}));
    fails(json!({}), &["refused the Job's pod", "maximum cpu"]);
    site.jobs.await_no_job();
}

#[test]
#[ignore = "needs a Kubernetes cluster"]
fn nothing_runs_where_the_policy_is_not_enforced() {
    let site = Site::with_network(Project::new(), "");
    assert_lost(&site, &site.run("true"), &["does not enforce", "GLASSBOX_JOB_OPEN_NETWORK=1"]);
    site.jobs.await_no_job();
}

#[test]
#[ignore = "needs a Kubernetes cluster"]
fn a_command_ends_at_the_deadline_with_its_evidence_and_a_deleted_pod_is_told() {
    let site = Site::start(Project::new());
    site.configure(json!({"deadlineSeconds": 3}), json!({}));
    let summary = site.post(json!({"command": "echo so far; sleep 600", "timeoutMs": 0})).ok()["summary"].take();
    assert_eq!(summary["status"], "TIMEOUT");
    assert_shows(&summary, &["time limit of 3 s", "job.deadlineSeconds", "so far"]);
    site.jobs.await_no_job();

    site.configure(json!({}), json!({}));
    site.begin("echo under way; sleep 600");
    site.jobs.kubectl(&["delete", "pods", "--all", "--wait=false"]);
    assert_lost(&site, &site.latest(), &["deleted by something else"]);
    site.jobs.await_no_job();
}

/// A stopped service keeps its connections open, as one does whose machine has lost power.
#[test]
#[ignore = "needs a Kubernetes cluster"]
fn no_job_outlives_its_service_but_one_outlives_its_first_lease() {
    let (dead, alive) = (Site::start(Project::new()), Site::start(Project::new()));
    alive.begin("echo under way; until [ -e /tmp/end ]; do sleep 1; done");
    dead.begin("echo under way; sleep 600");
    dead.configure(json!({"cpus": 1000}), json!({}));
    dead.post(json!({"command": "true", "waitMs": 1})).ok();
    in_the_end("a second Job waits for a node", || dead.jobs.list("pods").len() == 2);
    kill(Pid::from_raw(dead.service.pid().cast_signed()), Signal::SIGSTOP).unwrap();
    dead.jobs.await_no_job();

    let pod = alive.jobs.list("pods").remove(0);
    alive.jobs.kubectl(&["exec", pod["metadata"]["name"].as_str().unwrap(), "--", "touch", "/tmp/end"]);
    assert_eq!(alive.latest()["status"], "OK");
}
