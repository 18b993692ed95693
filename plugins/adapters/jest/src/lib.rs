//! Jest. Its hooks sit in its modules, and leave its reporters and its configuration alone.

use glassbox_sdk::adapter::{Launch, Run};
use glassbox_sdk::{AttrsExt, Test, key};
use journal::command;
use runner::{Examined, Hooked, export_hooked, hooks, rerun};

const RUNNER: Hooked = Hooked {
    name: "jest",
    is_named: |line| command::names_any(line, &["jest"]),
    no_tests: &["No tests found"],
    select,
    examined: Some(Examined {
        files: &[
            ("adapters/jest/hooks/trial.cjs", include_str!("../hooks/trial.cjs")),
            ("adapters/jest/hooks/inert.cjs", include_str!("../hooks/inert.cjs")),
        ],
        is_node_itself: false,
        can_wait: true,
    }),
};
const MODULES: &[(&str, &str)] = &[
    ("jasmine.cjs", include_str!("../hooks/jasmine.cjs")),
    ("main.cjs", include_str!("../hooks/main.cjs")),
    ("worker.cjs", include_str!("../hooks/worker.cjs")),
];

/// Jest takes a path for a pattern, in which the brackets of `app/[id]/page.test.js` would mean something.
fn select(test: &Test, file: &str) -> Vec<String> {
    let file = if file.contains(['[', '(', '+', '$']) { rerun::escaped(file) } else { file.to_owned() };
    let project = test.attrs.value(key::PROJECT).map(|project| format!("--selectProjects={project}"));
    [file, "-t".to_owned(), rerun::full_title(test)].into_iter().chain(project).collect()
}

fn install(run: &Run) -> Launch {
    hooks::node(Launch::default(), run, RUNNER.name, include_str!("../hooks/preload.cjs"), MODULES)
}

export_hooked!(RUNNER, install);
