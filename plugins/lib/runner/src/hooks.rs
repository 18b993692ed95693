//! Installs hooks in Node and Python processes.

use glassbox_sdk::adapter::{Launch, Run};
use glassbox_sdk::{AttrsExt, key};
use journal::scripts::Scripts;

const PYTHON_PATH: &str = "PYTHONPATH";
const PYTHON_FOLDER: &str = "python";
/// An entry point needs a distribution. pip leaves the one of this name out of `pip freeze` and `pip list`.
const DISTRIBUTION: &str = "wsgiref";
const PYTHON_LAUNCHERS: [&str; 7] = ["pytest", "python", "python3", "coverage", "uv", "poetry", "pipenv"];
const PYTHON_RUNNERS: [&str; 3] = ["pytest", "unittest", "manage.py"];
const PYTHON_MODULES: [(&str, &str); 12] = [
    ("sitecustomize", include_str!("../hooks/glassbox_site.py")),
    ("glassbox_attempts", include_str!("../hooks/glassbox_attempts.py")),
    ("glassbox_children", include_str!("../hooks/glassbox_children.py")),
    ("glassbox_entry", include_str!("../hooks/glassbox_entry.py")),
    ("glassbox_environment", include_str!("../hooks/glassbox_environment.py")),
    ("glassbox_failure", include_str!("../hooks/glassbox_failure.py")),
    ("glassbox_hiding", include_str!("../hooks/glassbox_hiding.py")),
    ("glassbox_journal", include_str!("../hooks/glassbox_journal.py")),
    ("glassbox_loader", include_str!("../hooks/glassbox_loader.py")),
    ("glassbox_recorder", include_str!("../hooks/glassbox_recorder.py")),
    ("glassbox_state", include_str!("../hooks/glassbox_state.py")),
    ("glassbox_task", include_str!("../hooks/glassbox_task.py")),
];
const NODE_MODULES: [(&str, &str); 9] = [
    ("attempts.cjs", include_str!("../hooks/attempts.cjs")),
    ("command.cjs", include_str!("../hooks/command.cjs")),
    ("failure.cjs", include_str!("../hooks/failure.cjs")),
    ("modules.cjs", include_str!("../hooks/modules.cjs")),
    ("printed.cjs", include_str!("../hooks/printed.cjs")),
    ("servers.cjs", include_str!("../hooks/servers.cjs")),
    ("task.cjs", include_str!("../hooks/task.cjs")),
    ("variables.cjs", include_str!("../hooks/variables.cjs")),
    ("watchdog.cjs", include_str!("../hooks/watchdog.cjs")),
];

/// An adapter's hooks for Python. None of its modules is loaded before it is needed.
pub struct Python<'a> {
    /// Names and sources.
    pub modules: &'a [(&'a str, &'a str)],
    /// Each is a module, and the `MODULE.FUNCTION` of a hook that gets it once it is imported.
    /// A process that runs tests imports `glassbox_attempts`.
    pub on_import: &'a [(&'a str, &'a str)],
    /// The module that pytest loads as a plugin.
    pub pytest_plugin: Option<&'a str>,
}

/// `modules` are the names and sources of the files beside the preload.
#[must_use]
pub fn node(launch: Launch, run: &Run, adapter: &str, preload: &str, modules: &[(&str, &str)]) -> Launch {
    let shared = NODE_MODULES.iter().map(|(name, source)| (format!("lib/runner/hooks/{name}"), source));
    let own = modules.iter().map(|(name, source)| (format!("adapters/{adapter}/hooks/{name}"), source));
    let launch = journal::node::preload(launch, run, adapter, preload);
    shared.chain(own).fold(launch, |launch, (path, source)| launch.file(&path, *source))
}

/// Python finds the hooks as `sitecustomize` on `PYTHONPATH`, and pytest its plugins through an entry point there. If a
/// script overwrites that variable, or another user cannot read the folder, they are merely absent, where
/// `PYTEST_PLUGINS` would make that a fatal import error.
#[must_use]
pub fn python(launch: Launch, run: &Run, hooks: &Python<'_>) -> Launch {
    let package = format!("{PYTHON_FOLDER}/{DISTRIBUTION}-0.dist-info");
    let mut launch = launch
        .file(&format!("{package}/METADATA"), format!("Metadata-Version: 2.1\nName: {DISTRIBUTION}\nVersion: 0\n"))
        .file(&format!("{package}/entry_points.txt"), "[pytest11]\nglassbox = glassbox_entry\n");
    for plugin in hooks.pytest_plugin.into_iter().chain(["glassbox_hiding"]) {
        launch = launch.file(&format!("{PYTHON_FOLDER}/plugins/{plugin}"), "");
    }
    for (module, hook) in hooks.on_import.iter().chain(&[("subprocess", "glassbox_children.watch")]) {
        launch = launch.file(&format!("{PYTHON_FOLDER}/on-import/{module}={hook}"), "");
    }
    for (name, source) in PYTHON_MODULES.iter().chain(hooks.modules) {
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
    let is_needed = lacks_hooks && scripts.names_any(&PYTHON_RUNNERS);
    PYTHON_LAUNCHERS.into_iter().filter(|name| is_needed && scripts.calls(name)).collect()
}

#[cfg(test)]
mod tests {
    #[track_caller]
    fn check(line: &str, expected: &[&str]) {
        assert_eq!(super::programs_to_shim(&super::Scripts::read(line, &|_| None)), expected);
    }

    #[test]
    fn only_what_runs_tests_with_another_python_path_gets_a_shim() {
        check("pytest -x", &[]);
        check("PYTHONPATH=src python3 -m pytest", &["pytest", "python3"]);
        check("PYTHONPATH=src python3 -m unittest", &["python3"]);
        check("PYTHONPATH=src python3 build.py", &[]);
    }
}
