//! What a pushed run says of where it ran: its CI job, and its commit's place in the history.

use glassbox_sealed::CiJob;
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::process::{Command, Stdio};

const HASH_DIGITS: usize = 40;

/// A stored format, as it waits in outboxes: fields are only added.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CommitFacts {
    /// Epoch milliseconds. It orders the commits, as an old one may be run again later.
    pub committed_at: Option<i64>,
    /// The remote's default branch.
    pub main_branch: Option<String>,
    /// The remote has the run's branch, but not this commit on it.
    pub is_unpublished: bool,
}

impl CommitFacts {
    /// What git cannot tell is left out.
    pub fn read(folder: &Path, commit: &str, branch: Option<&str>) -> CommitFacts {
        let git = |args: &[&str]| {
            let mut git = Command::new("git");
            // A partial clone would otherwise fetch what it lacks.
            git.args(args).current_dir(folder).env("GIT_ALLOW_PROTOCOL", "").stdin(Stdio::null());
            let output = git.output().ok().filter(|output| output.status.success())?;
            Some(String::from_utf8_lossy(&output.stdout).into_owned())
        };
        let seconds =
            |text: String| text.lines().find(|line| line.starts_with("committer "))?.rsplit(' ').nth(1)?.parse().ok();
        let head = git(&["symbolic-ref", "refs/remotes/origin/HEAD"]);
        let beyond =
            |branch| git(&["rev-list", "-1", "--end-of-options", commit, &format!("^refs/remotes/origin/{branch}")]);
        CommitFacts {
            is_unpublished: branch.and_then(beyond).is_some_and(|commits| !commits.is_empty()),
            committed_at: git(&["cat-file", "--", "commit", commit])
                .and_then(seconds)
                .map(|at: i64| at.saturating_mul(1000)),
            main_branch: head.and_then(|name| Some(name.trim().strip_prefix("refs/remotes/origin/")?.to_owned())),
        }
    }
}

/// None outside CI.
pub fn ci_job() -> Option<CiJob> {
    job_in(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
}

fn job_in(variable: impl Fn(&str) -> Option<String>) -> Option<CiJob> {
    let has = |name| variable(name).is_some_and(|value| !["false", "0"].contains(&&*value.to_lowercase()));
    let joined = |names: &[&str], gap: &str| Vec::from_iter(names.iter().filter_map(|name| variable(name))).join(gap);
    let first = |names: &[&str]| names.iter().find_map(|name| variable(name));
    // Buildkite may say `HEAD`.
    let commit = first(&["GITHUB_SHA", "CI_COMMIT_SHA", "BUILDKITE_COMMIT", "CIRCLE_SHA1", "GIT_COMMIT"]);
    let commit = commit.filter(|hash| hash.len() >= HASH_DIGITS);
    Some(if has("GITHUB_ACTIONS") || has("GITHUB_RUN_ID") {
        let event = variable("GITHUB_EVENT_PATH").and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
        let event = serde_json::from_slice::<serde_json::Value>(&event).unwrap_or_default();
        let repository = joined(&["GITHUB_SERVER_URL", "GITHUB_REPOSITORY"], "/");
        let branch = variable("GITHUB_REF_NAME").filter(|_| variable("GITHUB_REF_TYPE").as_deref() != Some("tag"));
        // No variable names a leg. The usual ones differ in their system, or in a runtime that an action puts on the path.
        let (path, tools) = (variable("PATH").unwrap_or_default(), variable("RUNNER_TOOL_CACHE"));
        let runtimes = String::from_iter(path.split(':').filter_map(|folder| folder.strip_prefix(tools.as_ref()?)));
        CiJob {
            commit,
            leg: joined(&["RUNNER_OS", "RUNNER_ARCH"], " ") + &runtimes,
            name: joined(&["GITHUB_WORKFLOW", "GITHUB_JOB"], " / "),
            url: variable("GITHUB_RUN_ID").map(|id| format!("{repository}/actions/runs/{id}")),
            attempt: joined(&["GITHUB_RUN_ID", "GITHUB_RUN_ATTEMPT"], "."),
            branch: variable("GITHUB_HEAD_REF").or(branch),
            is_for_review: has("GITHUB_HEAD_REF"),
            main_branch: event["repository"]["default_branch"].as_str().map(str::to_owned),
        }
    } else if has("GITLAB_CI") {
        // Each leg of a matrix has a name of its own here, so each job is an attempt.
        CiJob {
            commit,
            leg: String::new(),
            name: joined(&["CI_JOB_NAME"], ""),
            url: variable("CI_JOB_URL"),
            attempt: joined(&["CI_JOB_ID"], ""),
            branch: first(&["CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_COMMIT_BRANCH", "CI_COMMIT_REF_NAME"]),
            is_for_review: has("CI_MERGE_REQUEST_IID"),
            main_branch: variable("CI_DEFAULT_BRANCH"),
        }
    } else if has("CI") || has("JENKINS_URL") {
        CiJob {
            commit,
            leg: String::new(),
            name: first(&["BUILDKITE_LABEL", "CIRCLE_JOB", "JOB_NAME"]).unwrap_or_default(),
            url: first(&["BUILDKITE_BUILD_URL", "CIRCLE_BUILD_URL", "BUILD_URL"]),
            attempt: joined(&["BUILDKITE_BUILD_ID", "BUILDKITE_RETRY_COUNT", "CIRCLE_BUILD_NUM", "BUILD_TAG"], "."),
            branch: first(&["BUILDKITE_BRANCH", "CIRCLE_BRANCH", "CHANGE_BRANCH", "BRANCH_NAME"]),
            is_for_review: ["BUILDKITE_PULL_REQUEST", "CIRCLE_PULL_REQUEST", "CHANGE_ID"].into_iter().any(has),
            main_branch: variable("BUILDKITE_PIPELINE_DEFAULT_BRANCH"),
        }
    } else {
        return None;
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(variables: &str) -> Option<CiJob> {
        job_in(|name| {
            variables.split(' ').find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
        })
    }

    #[test]
    fn a_pull_request_from_a_forks_main_is_marked() {
        let github = job("GITHUB_ACTIONS=true GITHUB_HEAD_REF=main GITHUB_REF_NAME=7/merge").unwrap();
        let gitlab = job("GITLAB_CI=true CI_MERGE_REQUEST_IID=7 CI_MERGE_REQUEST_SOURCE_BRANCH_NAME=main").unwrap();
        for job in [github, gitlab] {
            assert_eq!((job.branch.as_deref(), job.is_for_review), (Some("main"), true));
        }
        assert!(!job("CI=true BUILDKITE_PULL_REQUEST=false").unwrap().is_for_review);
        assert!(job("CI=false").is_none());
    }
}
