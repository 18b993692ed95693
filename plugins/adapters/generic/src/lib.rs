//! Serves any command: has its tools print at once and without notices, and has the host pick up the
//! reports that it wrote. The report readers decide which of those files are reports.

use glassbox_sdk::adapter::{Command, Launch, Run, TestAdapter};
use glassbox_sdk::{Confidence, Manifest, Plugin, Report, Result, export, key, manifest};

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

/// Not `CI`, which changes what runners do about snapshots, retries and `.only`. Python takes any word for "yes":
/// by this one the hooks tell our setting, which they hide from tests, from one that a script has made.
const UNATTENDED: [(&str, &str); 2] = [("PYTHONUNBUFFERED", "glassbox"), ("npm_config_update_notifier", "false")];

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
        let attrs = vec![(key::HIDDEN_FROM_TESTS.to_owned(), String::new())];
        let launch = Launch { collect: REPORTS.map(str::to_owned).into(), attrs, ..Launch::default() };
        Ok(UNATTENDED.iter().fold(launch, |launch, (name, value)| launch.set_if_unset(name, value)))
    }

    fn parse(_: Run, _: Option<i32>) -> Result<Report> {
        Ok(Report::default())
    }
}

export!(Generic: adapter);
