//! Installs hooks in Node processes and in pytest.

use glassbox_sdk::adapter::{Launch, Run};
use glassbox_sdk::{AttrsExt, key};
use journal::scripts::Scripts;

const PYTHON_PATH: &str = "PYTHONPATH";
const PYTHON_FOLDER: &str = "python";
/// An entry point needs a distribution. pip leaves the one of this name out of `pip freeze` and `pip list`.
const DISTRIBUTION: &str = "wsgiref";
const PYTHON_LAUNCHERS: [&str; 7] = ["pytest", "python", "python3", "coverage", "uv", "poetry", "pipenv"];
const PYTHON_MODULES: [(&str, &str); 4] = [
    ("glassbox_entry", include_str!("../hooks/glassbox_entry.py")),
    ("glassbox_environment", include_str!("../hooks/glassbox_environment.py")),
    ("glassbox_journal", include_str!("../hooks/glassbox_journal.py")),
    ("glassbox_loader", include_str!("../hooks/glassbox_loader.py")),
];

/// `modules` are the names and sources of the files beside the preload.
#[must_use]
pub fn node(launch: Launch, run: &Run, adapter: &str, preload: &str, modules: &[(&str, &str)]) -> Launch {
    let launch = journal::node::preload(launch, run, adapter, preload)
        .file("lib/runner/hooks/attempts.cjs", include_str!("../hooks/attempts.cjs"))
        .file("lib/runner/hooks/failure.cjs", include_str!("../hooks/failure.cjs"))
        .file("lib/runner/hooks/variables.cjs", include_str!("../hooks/variables.cjs"));
    modules
        .iter()
        .fold(launch, |launch, (name, source)| launch.file(&format!("adapters/{adapter}/hooks/{name}"), *source))
}

/// Has pytest load the first of `modules`, each a name and a source, as a plugin.
///
/// It is found through an entry point on `PYTHONPATH`. If a script overwrites that variable, or another user cannot
/// read the folder, the plugin is merely absent, where `PYTEST_PLUGINS` would make it a fatal import error.
#[must_use]
pub fn pytest(launch: Launch, run: &Run, modules: &[(&str, &str)]) -> Launch {
    let package = format!("{PYTHON_FOLDER}/{DISTRIBUTION}-0.dist-info");
    let mut launch = launch
        .file(&format!("{package}/METADATA"), format!("Metadata-Version: 2.1\nName: {DISTRIBUTION}\nVersion: 0\n"))
        .file(&format!("{package}/entry_points.txt"), "[pytest11]\nglassbox = glassbox_entry\n")
        .file(&format!("{PYTHON_FOLDER}/plugins/{}", modules[0].0), "");
    for (name, source) in PYTHON_MODULES.iter().chain(modules) {
        launch = launch.file(&format!("{PYTHON_FOLDER}/{name}.py"), *source);
    }
    launch.attrs.add(key::HIDDEN_FROM_TESTS, "");

    let scripts = Scripts::of(run);
    if !needs_python_path_as_it_is(&scripts) {
        // First, so that under another glassbox the modules of this one are found.
        launch = launch.prepend(PYTHON_PATH, &run.scratch_path(PYTHON_FOLDER), ":");
    }
    journal::shim::install(launch, run, &scripts, &programs_to_shim(&scripts))
}

/// Setting it would take away a default, or the empty entry by which Python imports from the working directory.
fn needs_python_path_as_it_is(scripts: &Scripts) -> bool {
    scripts.tests_whether_set(PYTHON_PATH) || scripts.joins_blindly(PYTHON_PATH)
}

fn programs_to_shim(scripts: &Scripts) -> Vec<&'static str> {
    let lacks_hooks = scripts.overwrites(PYTHON_PATH) || needs_python_path_as_it_is(scripts);
    let is_needed = lacks_hooks && scripts.names_any(&["pytest"]);
    PYTHON_LAUNCHERS.into_iter().filter(|name| is_needed && scripts.calls(name)).collect()
}

#[cfg(test)]
mod tests {
    #[track_caller]
    fn check(line: &str, expected: &[&str]) {
        assert_eq!(super::programs_to_shim(&super::Scripts::read(line, &|_| None)), expected);
    }

    #[test]
    fn only_what_runs_pytest_with_another_python_path_gets_a_shim() {
        check("pytest -x", &[]);
        check("PYTHONPATH=src python3 -m pytest", &["pytest", "python3"]);
        check("PYTHONPATH=src python3 -m unittest", &[]);
    }
}
