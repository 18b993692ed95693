//! pytest, through a plugin that it finds by an entry point.

mod printed;

use glassbox_sdk::adapter::{Command, Launch, Run, TestAdapter};
use glassbox_sdk::{Confidence, Manifest, Plugin, Report, Result, export, manifest};
use journal::command;
use runner::{Hooked, hooks};

const RUNNER: Hooked = Hooked {
    name: "pytest",
    is_named: |line| command::names_any(line, &["pytest", "py.test"]),
    no_tests: &["ERROR: not found", "ERROR: file or directory not found", "no tests ran", " deselected in "],
    read_printed: printed::read,
};
const MODULES: &[(&str, &str)] = &[
    ("glassbox_pytest", include_str!("../hooks/glassbox_pytest.py")),
    ("glassbox_failure", include_str!("../hooks/glassbox_failure.py")),
    ("glassbox_recorder", include_str!("../hooks/glassbox_recorder.py")),
    ("glassbox_actions", include_str!("../hooks/glassbox_actions.py")),
];

struct Pytest;

impl Plugin for Pytest {
    fn describe() -> Manifest {
        manifest!().wants(&["launch", "run-files", "project-files"])
    }
}

impl TestAdapter for Pytest {
    fn detect(command: Command) -> Confidence {
        RUNNER.detect(&command)
    }

    fn prepare(run: Run) -> Result<Launch> {
        Ok(hooks::pytest(Launch::default(), &run, MODULES))
    }

    fn parse(run: Run, exit_code: Option<i32>) -> Result<Report> {
        RUNNER.parse(&run, exit_code)
    }
}

export!(Pytest: adapter);
