//! componentize-py, from the project's `.venv`.

use super::{WIT, printed_by, run};
use crate::Project;
use crate::text::failed_to;
use anyhow::ensure;
use std::fs;
use std::path::Path;

const GET_PYTHON: &str = "install Python 3.11 or later: https://www.python.org/downloads";
const RENEW_VENV: &str = "list componentize-py in requirements.txt, and delete .venv";
/// For editors and type checkers only: the component gets its own.
const BINDINGS: &str = "vendor/bindings";

pub fn build(project: &Project, output: &Path) -> anyhow::Result<()> {
    let venv = project.dir.join(".venv");
    project.install_once("requirements.txt", ".venv", || install(project, &venv))?;
    let componentize_py = || {
        let mut command = project.tool(venv.join("bin/componentize-py"));
        // By this variable it finds the packages that the plugin imports.
        command.env("VIRTUAL_ENV", &venv).args(["--quiet", "--wit-path", WIT, "--world", project.kind.name()]);
        command
    };
    let bindings = project.dir.join(BINDINGS);
    if bindings.exists() {
        fs::remove_dir_all(&bindings).map_err(failed_to("renew", &bindings))?;
    }
    run(componentize_py().args(["bindings", BINDINGS]), RENEW_VENV)?;
    let arguments = ["componentize", "app", "--python-path", ".", "--python-path", "vendor/sdk/python", "--output"];
    run(componentize_py().args(arguments).arg(output), RENEW_VENV).map(drop)
}

fn install(project: &Project, venv: &Path) -> anyhow::Result<()> {
    if !venv.join("bin/pip").exists() {
        let probe = "import importlib.util as i; print(bool(i.find_spec('ensurepip')))";
        ensure!(
            printed_by(project.tool("python3").args(["-c", probe]), GET_PYTHON)? == "True",
            "this Python cannot make virtual environments; nothing was built\n  on Debian and Ubuntu, run: sudo apt install python3-venv"
        );
        run(project.tool("python3").args(["-m", "venv"]).arg(venv), GET_PYTHON)?;
    }
    let flags = ["--quiet", "--disable-pip-version-check", "--requirement", "requirements.txt"];
    run(project.tool(venv.join("bin/python")).args(["-m", "pip", "install"]).args(flags), RENEW_VENV).map(drop)
}
