//! What it takes to run a run's tests again.
//!
//! Invariant (secrets): only a masked replay is stored. No test runs without a variable that lost its value
//! so, as it might fall back on another database.

use crate::Command;
use crate::variables::Variables;
use glassbox_model::trial::Start;
use glassbox_model::{Secrets, is_masked};
use glassbox_sealed::RunFiles;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

const FILE: &str = "replay.json";
/// A shell sets them anew.
const OF_THE_SHELL: [&str; 4] = ["_", "PWD", "OLDPWD", "SHLVL"];

/// A stored format: fields are only added.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Replay {
    pub line: String,
    /// What the caller added to the environment.
    pub env: Vec<(String, String)>,
    pub containers: Vec<String>,
    pub pods: Vec<String>,
    pub log_files: Vec<PathBuf>,
    pub runners: Vec<Runner>,
    /// A hash of the sources that ran.
    pub code: Option<String>,
    /// The variables for which glassbox itself had another value, which must not stand in for a masked one.
    overridden: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Runner {
    /// Of its variables, only those that differ from glassbox's own.
    pub start: Start,
    /// Those of glassbox's own that it did not have.
    pub unset: Vec<String>,
}

impl Replay {
    pub(crate) fn of(command: &Command) -> Replay {
        let Command { line, env, containers, pods, log_files, .. } = command.clone();
        Replay { line, env, containers, pods, log_files, ..Replay::default() }
    }

    /// `given` are the variables that the command got, and `scratch` is its folder, which goes with the run.
    pub(crate) fn add(&mut self, mut start: Start, given: &Variables, scratch: &Path) {
        let own = &given.inherited;
        let is_shell_name = |name: &str| {
            name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && !name.starts_with(char::is_numeric)
        };
        let had = BTreeMap::from_iter(start.variables.iter().cloned());
        let lacked = own.keys().filter(|name| !had.contains_key(*name) && !OF_THE_SHELL.contains(&name.as_str()));
        let unset = lacked.filter(|name| is_shell_name(name)).cloned().collect();
        start.variables.retain(|variable @ (name, value)| {
            let is_of_adapter = given.added.get(name) == Some(value) && !self.env.contains(variable);
            let is_settable = !name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0');
            let is_of_run = is_of_adapter || value.contains(&*scratch.to_string_lossy());
            is_settable && !is_of_run && own.get(name) != Some(value) && !OF_THE_SHELL.contains(&name.as_str())
        });
        self.runners.push(Runner { start, unset });
    }

    pub(crate) fn learn(&self, secrets: &mut Secrets) {
        let variables = self.runners.iter().flat_map(|runner| &runner.start.variables);
        variables.for_each(|(name, value)| secrets.learn_from_env(name, value));
    }

    pub(crate) fn write(&self, secrets: &Secrets, files: &dyn RunFiles) -> io::Result<()> {
        let (masker, mut masked) = (secrets.masker(), self.clone());
        let variables = self.runners.iter().flat_map(|runner| &runner.start.variables).chain(&self.env);
        let overridden = variables.filter(|(name, value)| std::env::var_os(name).is_some_and(|own| own != **value));
        masked.overridden = overridden.map(|(name, _)| name.clone()).collect();
        masker.mask_in_place(&mut masked.line);
        masked.env.iter_mut().for_each(|(name, value)| masker.mask_value(name, value));
        for Start { arguments, variables, .. } in masked.runners.iter_mut().map(|runner| &mut runner.start) {
            // An option may name the secret that follows it.
            let line = masker.mask(&arguments.join(" ")).into_owned();
            *arguments = if is_masked(&line) { vec![line] } else { std::mem::take(arguments) };
            variables.iter_mut().for_each(|(name, value)| masker.mask_value(name, value));
        }
        files.write(FILE, &serde_json::to_vec(&masked)?)
    }

    /// None for a run that has none, as it is green or of an earlier version.
    pub fn read(files: &dyn RunFiles) -> Option<Replay> {
        serde_json::from_slice(&files.read(FILE).ok()?).ok()
    }

    /// Whether its line can be run as it was at first.
    pub fn has_whole_line(&self) -> bool {
        !is_masked(&self.line) && !self.env.iter().any(|(_, value)| is_masked(value))
    }

    /// Leaves to the environment the masked variables that it has gained since, and names the others.
    pub(crate) fn fill_in(&mut self) -> Vec<String> {
        let is_exported = |name: &String| std::env::var_os(name).is_some() && !self.overridden.contains(name);
        let mut missing = BTreeSet::new();
        for list in self.runners.iter_mut().map(|runner| &mut runner.start.variables).chain([&mut self.env]) {
            list.retain(|(name, value)| !(is_masked(value) && is_exported(name)));
            missing.extend(list.iter().filter(|(_, value)| is_masked(value)).map(|(name, _)| name.clone()));
        }
        missing.into_iter().collect()
    }
}
