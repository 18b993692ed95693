//! Vitest. Results come from its main process; its workers say where and when each test runs.

use glassbox_sdk::adapter::{Launch, Run};
use glassbox_sdk::{AttrsExt, Test, key};
use journal::command;
use runner::{Examined, Hooked, export_hooked, hooks, rerun};

const RUNNER: Hooked = Hooked {
    name: "vitest",
    is_named: |line| command::names_any(line, &["vitest"]),
    no_tests: &["No test files found"],
    select,
    examined: Some(Examined {
        files: &[("adapters/vitest/hooks/trial.cjs", include_str!("../hooks/trial.cjs"))],
        is_node_itself: false,
        can_wait: true,
    }),
};
const MODULES: &[(&str, &str)] =
    &[("main.cjs", include_str!("../hooks/main.cjs")), ("worker.cjs", include_str!("../hooks/worker.cjs"))];

/// Vitest joins the titles with spaces up to version 4, and with ` > ` after it.
fn select(test: &Test, file: &str) -> Vec<String> {
    let project = test.attrs.value(key::PROJECT).map(|project| format!("--project={project}"));
    let title = rerun::exactly(&test.name).replace(" › ", "[ >]+");
    [file.to_owned(), "-t".to_owned(), title].into_iter().chain(project).collect()
}

fn install(run: &Run) -> Launch {
    hooks::node(Launch::default(), run, RUNNER.name, include_str!("../hooks/preload.cjs"), MODULES)
}

export_hooked!(RUNNER, install);
