//! Node's own test runner, `node --test`.

mod printed;

use glassbox_sdk::adapter::{Command, Launch, Run, TestAdapter};
use glassbox_sdk::{Confidence, Manifest, Plugin, Report, Result, export, manifest};
use journal::command;
use runner::{Hooked, hooks};

const RUNNER: Hooked = Hooked {
    name: "node-test",
    is_named: |line| command::names_with(line, "node", "--test"),
    no_tests: &["Could not find "],
    read_printed: printed::read,
};
const MODULES: &[(&str, &str)] = &[("tests.cjs", include_str!("../hooks/tests.cjs"))];

struct NodeTest;

impl Plugin for NodeTest {
    fn describe() -> Manifest {
        manifest!().wants(&["launch", "run-files", "project-files"])
    }
}

impl TestAdapter for NodeTest {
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

export!(NodeTest: adapter);
