//! pytest, through a plugin that it finds by an entry point.

mod printed;

use glassbox_sdk::adapter::{Launch, Run};
use journal::command;
use runner::{Hooked, export_hooked, hooks};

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

fn install(run: &Run) -> Launch {
    hooks::pytest(Launch::default(), run, MODULES)
}

export_hooked!(RUNNER, install);
