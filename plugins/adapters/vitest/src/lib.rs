//! Vitest. Results come from its main process; its workers say where and when each test runs.

mod printed;

use glassbox_sdk::adapter::{Launch, Run};
use journal::command;
use runner::{Hooked, export_hooked, hooks};

const RUNNER: Hooked = Hooked {
    name: "vitest",
    is_named: |line| command::names_any(line, &["vitest"]),
    no_tests: &["No test files found"],
    read_printed: printed::read,
};
const MODULES: &[(&str, &str)] =
    &[("main.cjs", include_str!("../hooks/main.cjs")), ("worker.cjs", include_str!("../hooks/worker.cjs"))];

fn install(run: &Run) -> Launch {
    hooks::node(Launch::default(), run, RUNNER.name, include_str!("../hooks/preload.cjs"), MODULES)
}

export_hooked!(RUNNER, install);
