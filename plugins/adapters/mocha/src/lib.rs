//! Mocha. Its hook listens to the runner beside the reporter, in the main process and in each parallel worker.

use glassbox_sdk::adapter::{Launch, Run};
use journal::command;
use runner::{Examined, Hooked, export_hooked, hooks, rerun};

const RUNNER: Hooked = Hooked {
    name: "mocha",
    is_named: |line| command::names_any(line, &["mocha", "_mocha"]),
    no_tests: &["No test files found"],
    select: |test, file| vec![file.to_owned(), "-g".to_owned(), rerun::full_title(test)],
    examined: Some(Examined {
        files: &[("adapters/mocha/hooks/trial.cjs", include_str!("../hooks/trial.cjs"))],
        is_node_itself: false,
        can_wait: true,
    }),
};
const MODULES: &[(&str, &str)] =
    &[("main.cjs", include_str!("../hooks/main.cjs")), ("tests.cjs", include_str!("../hooks/tests.cjs"))];

fn install(run: &Run) -> Launch {
    hooks::node(Launch::default(), run, RUNNER.name, include_str!("../hooks/preload.cjs"), MODULES)
}

export_hooked!(RUNNER, install);
