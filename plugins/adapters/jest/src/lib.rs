//! Jest. Its hooks sit in its modules, and leave its reporters and its configuration alone.

mod printed;

use glassbox_sdk::adapter::{Launch, Run};
use journal::command;
use runner::{Hooked, export_hooked, hooks};

const RUNNER: Hooked = Hooked {
    name: "jest",
    is_named: |line| command::names_any(line, &["jest"]),
    no_tests: &["No tests found"],
    read_printed: printed::read,
};
const MODULES: &[(&str, &str)] =
    &[("main.cjs", include_str!("../hooks/main.cjs")), ("worker.cjs", include_str!("../hooks/worker.cjs"))];

fn install(run: &Run) -> Launch {
    hooks::node(Launch::default(), run, RUNNER.name, include_str!("../hooks/preload.cjs"), MODULES)
}

export_hooked!(RUNNER, install);
