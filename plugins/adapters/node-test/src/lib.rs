//! Node's own test runner, `node --test`.

use glassbox_sdk::adapter::{Launch, Run};
use journal::command;
use runner::{Examined, Hooked, export_hooked, hooks};

const RUNNER: Hooked = Hooked {
    name: "node-test",
    is_named: |line| command::names_with(line, "node", "--test"),
    no_tests: &["Could not find "],
    // Node takes its options before the file, and the hook knows which title to match.
    select: |_, file| vec![file.to_owned()],
    examined: Some(Examined { files: &[], is_node_itself: true, can_wait: false }),
};
const MODULES: &[(&str, &str)] = &[("tests.cjs", include_str!("../hooks/tests.cjs"))];

fn install(run: &Run) -> Launch {
    hooks::node(Launch::default(), run, RUNNER.name, include_str!("../hooks/preload.cjs"), MODULES)
}

export_hooked!(RUNNER, install);
