//! Playwright Test: an extra reporter tells of tests and actions, and a hook in each worker tells the recorder
//! which attempt runs and when it fails.
//!
//! Invariant (the user's run): their reporters, trace setting and output folder stay as they are.

mod traces;

use glassbox_sdk::adapter::{Command, Launch, Run, TestAdapter};
use glassbox_sdk::{Confidence, Manifest, Plugin, Report, Result, export, manifest};
use runner::Hooked;

const PLAYWRIGHT: Hooked = Hooked {
    name: "playwright",
    examined: None,
    is_named: |command| journal::command::names_with(command, "playwright", "test"),
    no_tests: &["No tests found"],
    // The hooks know the line that declares a test.
    select: |_, file| vec![file.to_owned()],
};
const MODULES: [(&str, &str); 6] = [
    ("actions.cjs", include_str!("../hooks/actions.cjs")),
    ("keys.cjs", include_str!("../hooks/keys.cjs")),
    ("main.cjs", include_str!("../hooks/main.cjs")),
    ("reporter.cjs", include_str!("../hooks/reporter.cjs")),
    ("tracing.cjs", include_str!("../hooks/tracing.cjs")),
    ("worker.cjs", include_str!("../hooks/worker.cjs")),
];

struct Playwright;

impl Plugin for Playwright {
    fn describe() -> Manifest {
        manifest!().wants(&["launch", "run-files", "project-files"])
    }
}

impl TestAdapter for Playwright {
    fn detect(command: Command) -> Confidence {
        PLAYWRIGHT.detect(&command)
    }

    fn prepare(run: Run) -> Result<Launch> {
        let launch = Launch::default().set("PLAYWRIGHT_HTML_OPEN", "never").set("PWTEST_WATCH", "");
        Ok(runner::hooks::node(launch, &run, PLAYWRIGHT.name, include_str!("../hooks/preload.cjs"), &MODULES))
    }

    fn parse(run: Run, exit_code: Option<i32>) -> Result<Report> {
        let mut report = PLAYWRIGHT.parse(&run, exit_code)?;
        traces::add(&mut report)?;
        Ok(report)
    }
}

export!(Playwright: adapter);
