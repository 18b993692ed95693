//! Installs hooks in Node processes and in pytest.

use glassbox_sdk::adapter::{Launch, Run};
use glassbox_sdk::files::{self, Root};
use journal::command;

/// Holds the id of the test process in all that it starts, where hooks then stay inert.
const IN_TEST: &str = "GLASSBOX_IN_TEST";
const PYTHON_FOLDER: &str = "python";
const SHIM_FOLDER: &str = "python/bin";
const PYTHON_LAUNCHERS: [&str; 7] = ["pytest", "python", "python3", "coverage", "uv", "poetry", "pipenv"];
const MAX_SCRIPT_BYTES: u32 = 64 * 1024;

/// `modules` are the names and sources of the files beside the preload.
#[must_use]
pub fn node(launch: Launch, run: &Run, adapter: &str, preload: &str, modules: &[(&str, &str)]) -> Launch {
    let launch = journal::node::preload(launch, run, adapter, preload)
        .set(IN_TEST, "")
        .file("lib/runner/hooks/attempts.cjs", include_str!("../hooks/attempts.cjs"))
        .file("lib/runner/hooks/failure.cjs", include_str!("../hooks/failure.cjs"));
    modules
        .iter()
        .fold(launch, |launch, (name, source)| launch.file(&format!("adapters/{adapter}/hooks/{name}"), *source))
}

/// Has pytest load the first of `modules`, each a name and a source, as a plugin.
///
/// It is found through an entry point on `PYTHONPATH`. If a script overwrites that variable the
/// plugin is merely absent, where `PYTEST_PLUGINS` would make it a fatal import error.
#[must_use]
pub fn pytest(launch: Launch, run: &Run, modules: &[(&str, &str)]) -> Launch {
    let plugin = modules[0].0;
    let package = format!("{PYTHON_FOLDER}/{plugin}-0.dist-info");
    let mut launch = launch
        .set(IN_TEST, "")
        // First, so that under another glassbox the modules of this one are found.
        .prepend("PYTHONPATH", &run.scratch_path(PYTHON_FOLDER), ":")
        .file(&format!("{package}/METADATA"), format!("Metadata-Version: 2.1\nName: {plugin}\nVersion: 0\n"))
        .file(&format!("{package}/entry_points.txt"), format!("[pytest11]\n{plugin} = {plugin}_entry\n"))
        .file(&format!("{PYTHON_FOLDER}/{plugin}_entry.py"), entry_module(plugin));
    for (name, source) in [("glassbox_journal", include_str!("../hooks/glassbox_journal.py"))].iter().chain(modules) {
        launch = launch.file(&format!("{PYTHON_FOLDER}/{name}.py"), *source);
    }
    let programs = programs_to_shim(&scripts(run));
    if !programs.is_empty() {
        launch = launch.prepend("PATH", &run.scratch_path(SHIM_FOLDER), ":");
    }
    let shim = journal::shim::script(include_str!("../hooks/restore-python-path.sh"));
    programs.iter().fold(launch, |launch, name| launch.executable(&format!("{SHIM_FOLDER}/{name}"), shim.clone()))
}

/// pytest dies of a plugin that it cannot import, as on a Python that is too old for it.
fn entry_module(plugin: &str) -> String {
    format!("try:\n    from {plugin} import *\nexcept Exception:\n    pass\n")
}

/// The command line, and the start of the files in which it may set variables.
fn scripts(run: &Run) -> String {
    let named = run.command.line.split_whitespace().filter(|word| word.ends_with(".sh") || word.starts_with("./"));
    let implied = [("make", "Makefile"), ("just", "justfile"), ("npm", "package.json")];
    let implied = implied.iter().filter(|(program, _)| command::names_any(&run.command, &[program]));
    let mut text = run.command.line.clone();
    for path in named.chain(implied.map(|&(_, file)| file)) {
        if let Ok(bytes) = files::read(Root::Project, path.trim_start_matches("./"), 0, MAX_SCRIPT_BYTES) {
            text += "\n";
            text += &String::from_utf8_lossy(&bytes);
        }
    }
    text
}

/// A shim for a program that is not installed would fool a script that looks for it.
fn programs_to_shim(scripts: &str) -> Vec<&'static str> {
    let is_used = |name: &&str| scripts.split(|c: char| !c.is_alphanumeric() && c != '/').any(|word| word == *name);
    let is_probed = |name: &&str| {
        ["command -v", "which", "type", "hash"].iter().any(|probe| scripts.contains(&format!("{probe} {name}")))
    };
    if !scripts.contains("PYTHONPATH") {
        return Vec::new();
    }
    PYTHON_LAUNCHERS.into_iter().filter(is_used).filter(|name| !is_probed(name)).collect()
}

#[cfg(test)]
mod tests {
    #[track_caller]
    fn check(scripts: &str, expected: &[&str]) {
        assert_eq!(super::programs_to_shim(scripts), expected);
    }

    #[test]
    fn only_what_runs_with_another_python_path_gets_a_shim() {
        check("pytest -x", &[]);
        check("PYTHONPATH=src python3 -m pytest", &["pytest", "python3"]);
        check("export PYTHONPATH=.\ncommand -v uv || pytest", &["pytest"]);
    }
}
