//! Calls to a test adapter.

use super::reports::checked_report;
use super::{MAX_CONFIDENCE, ensure};
use crate::bindings::adapter;
use crate::capability::files::stays_inside;
use crate::error::excerpt;
use crate::grant::Grant;
use crate::instance::exported;
use crate::{Error, Fault, Plugin, Roots};
use glassbox_model::{Attrs, Report};
use std::path::Path;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Command {
    /// The user's shell text.
    pub line: String,
    /// Empty unless `line` is one simple command.
    pub argv: Vec<String>,
    pub attrs: Attrs,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Run {
    pub command: Command,
    /// The `run` root as the test process sees it.
    pub scratch_dir: String,
    pub attrs: Attrs,
}

/// What an adapter wants in place before the command starts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launch {
    pub env: Vec<EnvEdit>,
    pub files: Vec<ScratchFile>,
    /// Globs, inside the project, of the reports that the command may write.
    pub collect: Vec<String>,
    pub attrs: Attrs,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EnvEdit {
    pub name: String,
    pub value: String,
    pub mode: EditMode,
    pub separator: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditMode {
    Set,
    SetIfUnset,
    Prepend,
    Append,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScratchFile {
    /// Inside the scratch folder.
    pub path: String,
    pub contents: Vec<u8>,
    pub executable: bool,
}

impl Command {
    pub fn from_line(line: &str) -> Command {
        let is_simple = !line.contains(['|', '&', ';', '<', '>', '(', ')', '$', '`', '\n']);
        let argv = shlex::split(line).filter(|_| is_simple).unwrap_or_default();
        Command { line: line.to_owned(), argv, attrs: Attrs::default() }
    }
}

impl EnvEdit {
    /// The variable's new value. An empty one gets no separator: in a `PATH`, that would add `.`.
    pub fn apply(&self, current: Option<&str>) -> String {
        let EnvEdit { value, separator, .. } = self;
        match (self.mode, current) {
            (EditMode::SetIfUnset, Some(current)) => current.to_owned(),
            (EditMode::Set, _) | (_, None | Some("")) => value.clone(),
            (EditMode::Prepend, Some(current)) => format!("{value}{separator}{current}"),
            (EditMode::Append, Some(current)) => format!("{current}{separator}{value}"),
        }
    }
}

impl Plugin {
    /// How sure the adapter is, from 0 to 100, that the command starts its runner.
    pub fn detect(&self, command: &Command) -> Result<u8, Error> {
        self.with_instance(None, |mut instance| {
            let guest = exported!(instance, adapter)?;
            Ok(instance.call(|store| guest.call_detect(store, &lower_command(command)))?.min(MAX_CONFIDENCE))
        })
    }

    pub fn prepare(&self, run: &Run, roots: &Roots) -> Result<Launch, Error> {
        if !self.manifest().wanted().any(|grant| grant == Grant::Launch) {
            return Ok(Launch::default());
        }
        if !self.identity().grants.holds(Grant::Launch) {
            return Err(self.identity().denial(Grant::Launch).of(self.name()));
        }
        self.with_instance(Some(roots), |mut instance| {
            let guest = exported!(instance, adapter)?;
            checked_launch(instance.call(|store| guest.call_prepare(store, &lower_run(run)))??)
        })
    }

    /// Reads what the run left behind. A command that timed out has no exit code.
    pub fn parse(&self, run: &Run, roots: &Roots, exit_code: Option<i32>) -> Result<Report, Error> {
        self.with_instance(Some(roots), |mut instance| {
            let guest = exported!(instance, adapter)?;
            checked_report(instance.read(|store| guest.call_parse(store, &lower_run(run), exit_code))??)
        })
    }
}

fn lower_command(command: &Command) -> adapter::Command {
    let Command { line, argv, attrs } = command.clone();
    adapter::Command { line, argv, attrs: attrs.0 }
}

fn lower_run(run: &Run) -> adapter::Run {
    let command = lower_command(&run.command);
    adapter::Run { command, scratch_dir: run.scratch_dir.clone(), attrs: run.attrs.0.clone() }
}

fn checked_launch(launch: adapter::Launch) -> Result<Launch, Fault> {
    for glob in &launch.collect {
        ensure!(stays_inside(glob), "the glob \"{}\" lies outside the project", excerpt(glob));
    }
    Ok(Launch {
        env: launch.env.into_iter().map(checked_edit).collect::<Result<_, _>>()?,
        files: launch.files.into_iter().map(checked_file).collect::<Result<_, _>>()?,
        collect: launch.collect,
        attrs: Attrs(launch.attrs),
    })
}

fn checked_edit(adapter::EnvEdit { name, value, mode, separator }: adapter::EnvEdit) -> Result<EnvEdit, Fault> {
    let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'=');
    ensure!(is_name, "\"{}\" cannot name an environment variable", excerpt(&name));
    ensure!(!value.contains('\0') && !separator.contains('\0'), "the value of {} holds a NUL", excerpt(&name));
    let mode = match mode {
        adapter::EditMode::Set => EditMode::Set,
        adapter::EditMode::SetIfUnset => EditMode::SetIfUnset,
        adapter::EditMode::Prepend => EditMode::Prepend,
        adapter::EditMode::Append => EditMode::Append,
    };
    Ok(EnvEdit { name, value, mode, separator })
}

pub(super) fn checked_file(file: adapter::ScratchFile) -> Result<ScratchFile, Fault> {
    let adapter::ScratchFile { path, contents, executable } = file;
    let is_inside = stays_inside(&path) && Path::new(&path).file_name().is_some();
    ensure!(is_inside, "\"{}\" is no file inside the scratch folder", excerpt(&path));
    Ok(ScratchFile { path, contents, executable })
}
