//! Serves any command: keeps its tools from waiting for a person, and has the host pick up the
//! reports that it wrote. The report readers decide which of those files are reports.

use glassbox_sdk::adapter::{Command, Launch, Run, TestAdapter};
use glassbox_sdk::{Confidence, Manifest, Plugin, Report, Result, export, manifest};

const REPORTS: [&str; 15] = [
    "**/*.xml",
    "**/*.trx",
    "**/*.tap",
    "**/*.har",
    "**/*[Rr]eport*.json",
    "**/*[Rr]esult*.json",
    "**/*[Tt]est*.json",
    "**/*[Tt]est*.jsonl",
    "**/*{jest,mocha,playwright,ctrf,cucumber,Cucumber,behave,rspec}*.json",
    "**/{output,out,merged}.json",
    "**/*{report,reports,results,ctrf,cucumber,cucumber-json}/*.json",
    "**/reports/*/*.json",
    "**/*-container.json",
    "**/*-attachment.{txt,log}",
    "**/trace.zip",
];

/// Not `CI`, which changes what runners do about snapshots, retries and `.only`.
const UNATTENDED: [(&str, &str); 5] = [
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("PYTHONUNBUFFERED", "1"),
    ("npm_config_update_notifier", "false"),
];

struct Generic;

impl Plugin for Generic {
    fn describe() -> Manifest {
        manifest!().wants(&["launch"])
    }
}

impl TestAdapter for Generic {
    fn detect(_: Command) -> Confidence {
        1
    }

    fn prepare(_: Run) -> Result<Launch> {
        let launch = Launch { collect: REPORTS.map(str::to_owned).into(), ..Launch::default() };
        Ok(UNATTENDED.iter().fold(launch, |launch, (name, value)| launch.set_if_unset(name, value)))
    }

    fn parse(_: Run, _: Option<i32>) -> Result<Report> {
        Ok(Report::default())
    }
}

export!(Generic: adapter);
