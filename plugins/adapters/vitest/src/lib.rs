//! Vitest. Results come from its main process; its workers say where and when each test runs.

mod printed;

use glassbox_sdk::adapter::{Command, Launch, Run, TestAdapter};
use glassbox_sdk::{Confidence, Manifest, Plugin, Report, Result, export, manifest};
use journal::command;
use runner::{Hooked, hooks};

const RUNNER: Hooked = Hooked {
    name: "vitest",
    is_named: |line| command::names_any(line, &["vitest"]),
    no_tests: &["No test files found"],
    read_printed: printed::read,
};
const MODULES: &[(&str, &str)] =
    &[("main.cjs", include_str!("../hooks/main.cjs")), ("worker.cjs", include_str!("../hooks/worker.cjs"))];

struct Vitest;

impl Plugin for Vitest {
    fn describe() -> Manifest {
        manifest!().wants(&["launch", "run-files", "project-files"])
    }
}

impl TestAdapter for Vitest {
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

export!(Vitest: adapter);
