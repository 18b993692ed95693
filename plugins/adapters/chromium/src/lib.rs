//! Ships the Node preload that gives the recorder a session on the pipe to the test's Chromium, and holds the test's
//! commands while the recorder catches up. The evidence goes to the recorder, so this adapter reports nothing itself.
//!
//! A browser that another kind of process starts with a debugging port, such as chromedriver's, needs no hook:
//! the recorder finds it among the run's processes.

use glassbox_sdk::adapter::{Command, Launch, Run, TestAdapter};
use glassbox_sdk::{AttrsExt, Confidence, Manifest, Plugin, Report, Result, export, key, manifest};

const NAME: &str = "chromium";
/// Any command may start a browser, and no runner's adapter should rank below this one.
const CONFIDENCE: Confidence = 2;
const MODULES: [(&str, &str); 4] = [
    ("tap.cjs", include_str!("../hooks/tap.cjs")),
    ("relay.cjs", include_str!("../hooks/relay.cjs")),
    ("gate.cjs", include_str!("../hooks/gate.cjs")),
    ("recorder.cjs", include_str!("../hooks/recorder.cjs")),
];

struct Chromium;

impl Plugin for Chromium {
    fn describe() -> Manifest {
        manifest!().wants(&["launch", "project-files"])
    }
}

impl TestAdapter for Chromium {
    fn detect(_: Command) -> Confidence {
        CONFIDENCE
    }

    fn prepare(run: Run) -> Result<Launch> {
        if !run.attrs.has(key::RECORDER_SOCKET) {
            return Ok(Launch::default());
        }
        let launch = journal::node::preload(Launch::default(), &run, NAME, include_str!("../hooks/preload.cjs"));
        Ok(MODULES
            .iter()
            .fold(launch, |launch, (name, source)| launch.file(&format!("adapters/{NAME}/hooks/{name}"), *source)))
    }

    fn parse(_: Run, _: Option<i32>) -> Result<Report> {
        Ok(Report::default())
    }
}

export!(Chromium: adapter);
