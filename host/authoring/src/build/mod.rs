//! Builds a project's component with its language's own tools, whose output goes to standard error.

mod js;
mod python;
mod rust;

use crate::project::{Language, Project};
use crate::text::{self, failed_to};
use anyhow::{anyhow, ensure};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{fs, io};

const WIT: &str = "vendor/wit";

impl Project {
    /// Writes `NAME.wasm`. A build that fails leaves the last one as it is.
    pub fn build(&self) -> anyhow::Result<PathBuf> {
        self.restore_vendored()?;
        let staging = tempfile::tempdir_in(&self.dir).map_err(failed_to("write in", &self.dir))?;
        let built = staging.path().join("plugin.wasm");
        match self.language {
            Language::Rust => rust::build(self, &built),
            Language::Js => js::build(self, &built),
            Language::Python => python::build(self, &built),
        }?;
        let component = self.component();
        fs::rename(built, &component).map_err(failed_to("write", &component))?;
        Ok(component)
    }

    fn tool(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.dir).stdin(Stdio::null()).stdout(io::stderr()).stderr(Stdio::inherit());
        command
    }

    /// Installs the project's tools into `folder`, unless that was done for this very `list` of them.
    fn install_once(
        &self,
        list: &str,
        folder: &str,
        install: impl FnOnce() -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let wanted = text::read(&self.dir.join(list))?;
        let stamp = self.dir.join(folder).join(".glassbox-installed");
        if text::read(&stamp).is_ok_and(|installed| installed == wanted) {
            return Ok(());
        }
        eprintln!("installing the tools of {list} into {folder}");
        install()?;
        text::write(&stamp, wanted)
    }
}

/// Runs a tool to its end. `remedy` says how to get it.
fn run(command: &mut Command, remedy: &str) -> anyhow::Result<Output> {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
    let output = command.output().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => anyhow!("{program} is not installed; nothing was built\n  {remedy}"),
        _ => anyhow!("cannot start {program}: {error}; nothing was built\n  {remedy}"),
    })?;
    ensure!(output.status.success(), "{program} failed ({}), and says why above; nothing was built", output.status);
    Ok(output)
}

fn printed_by(command: &mut Command, remedy: &str) -> anyhow::Result<String> {
    Ok(String::from_utf8_lossy(&run(command.stdout(Stdio::piped()), remedy)?.stdout).trim().to_owned())
}
