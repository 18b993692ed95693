//! Jest. Its hooks sit in its modules, and leave its reporters and its configuration alone.

mod printed;

use glassbox_sdk::adapter::{Command, Launch, Run, TestAdapter};
use glassbox_sdk::{Confidence, Manifest, Plugin, Report, Result, export, manifest};
use journal::command;
use runner::{Hooked, hooks};

const RUNNER: Hooked = Hooked {
    name: "jest",
    is_named: |line| command::names_any(line, &["jest"]),
    no_tests: &["No tests found"],
    read_printed: printed::read,
};
const MODULES: &[(&str, &str)] =
    &[("main.cjs", include_str!("../hooks/main.cjs")), ("worker.cjs", include_str!("../hooks/worker.cjs"))];

struct Jest;

impl Plugin for Jest {
    fn describe() -> Manifest {
        manifest!().wants(&["launch", "run-files", "project-files"])
    }
}

impl TestAdapter for Jest {
    fn detect(command: Command) -> Confidence {
        RUNNER.detect(&command)
    }

    fn prepare(run: Run) -> Result<Launch> {
        Ok(hooks::node(Launch::default(), &run, RUNNER.name, include_str!("../hooks/preload.cjs"), MODULES))
    }

    fn parse(run: Run, exit_code: Option<i32>) -> Result<Report> {
        RUNNER.parse(&run, exit_code)
    }
}

export!(Jest: adapter);
