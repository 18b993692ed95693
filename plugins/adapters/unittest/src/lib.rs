//! Python's `unittest`, and the runners that are built on it, such as Django's.

use glassbox_sdk::adapter::{Launch, Run};
use journal::command;
use runner::hooks::{self, Python};
use runner::{Examined, Hooked, export_hooked};

const RUNNER: Hooked = Hooked {
    name: "unittest",
    is_named: |line| command::names_any(line, &["unittest"]) || command::names_with(line, "manage.py", "test"),
    no_tests: &["NO TESTS RAN", "Ran 0 tests"],
    // The hook knows each test's dotted name.
    select: |_, _| Vec::new(),
    examined: Some(Examined {
        files: &[
            ("python/glassbox_unittest_trial.py", include_str!("../hooks/glassbox_unittest_trial.py")),
            ("python/on-import/unittest=glassbox_unittest_trial.watch", ""),
        ],
        is_node_itself: false,
        can_wait: false,
    }),
};
const PYTHON: Python<'_> = Python {
    modules: &[
        ("glassbox_unittest", include_str!("../hooks/glassbox_unittest.py")),
        ("glassbox_unittest_run", include_str!("../hooks/glassbox_unittest_run.py")),
    ],
    on_import: &[("unittest", "glassbox_unittest.watch"), ("django.test.runner", "glassbox_unittest.watch_django")],
    pytest_plugin: None,
};

fn install(run: &Run) -> Launch {
    hooks::python(Launch::default(), run, &PYTHON)
}

export_hooked!(RUNNER, install);
