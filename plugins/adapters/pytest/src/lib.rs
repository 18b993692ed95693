//! pytest, through a plugin that it finds by an entry point.

use glassbox_sdk::adapter::{Launch, Run};
use journal::command;
use runner::hooks::{self, Python};
use runner::{Examined, Hooked, export_hooked};

const RUNNER: Hooked = Hooked {
    name: "pytest",
    is_named: |line| command::names_any(line, &["pytest", "py.test"]),
    no_tests: &["ERROR: not found", "ERROR: file or directory not found", "no tests ran", " deselected in "],
    select: |test, file| vec![format!("{file}::{}", test.name.replace(" › ", "::"))],
    examined: Some(Examined {
        files: &[
            ("python/glassbox_pytest_trial.py", include_str!("../hooks/glassbox_pytest_trial.py")),
            ("python/plugins/glassbox_pytest_trial", ""),
        ],
        is_node_itself: false,
        can_wait: false,
    }),
};
const PYTHON: Python<'_> = Python {
    modules: &[
        ("glassbox_pytest", include_str!("../hooks/glassbox_pytest.py")),
        ("glassbox_actions", include_str!("../hooks/glassbox_actions.py")),
    ],
    on_import: &[],
    pytest_plugin: Some("glassbox_pytest"),
};

fn install(run: &Run) -> Launch {
    hooks::python(Launch::default(), run, &PYTHON)
}

export_hooked!(RUNNER, install);
