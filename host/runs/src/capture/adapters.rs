//! The test adapters' part in a run: setting up its environment, and reading its results.

use glassbox_model::{Attrs, Report};
use glassbox_plugins::{Command, Kind, Launch, Plugin, Plugins, Roots, Run};
use std::collections::BTreeMap;
use std::{fs, io};

pub struct Adapters {
    /// Those that claimed the command, the most confident first.
    claimants: Vec<Plugin>,
    run: Run,
    pub roots: Roots,
    /// The user's additions to the environment, then the adapters'.
    pub env: BTreeMap<String, String>,
    pub collect: Vec<String>,
}

impl Adapters {
    pub fn prepare(
        plugins: &Plugins,
        line: &str,
        attrs: Attrs,
        roots: Roots,
        env: BTreeMap<String, String>,
        warnings: &mut Vec<String>,
    ) -> Adapters {
        let command =
            Command { line: line.to_owned(), argv: simple_argv(line).unwrap_or_default(), attrs: Attrs::default() };
        let mut claims = Vec::new();
        for plugin in plugins.of_kind(Kind::TestAdapter, warnings) {
            match plugin.detect(&command) {
                Ok(0) => {}
                Ok(confidence) => claims.push((std::cmp::Reverse((plugin.is_chosen(), confidence)), plugin)),
                Err(error) => warnings.push(error.to_string()),
            }
        }
        claims.sort_by_key(|(rank, _)| *rank);
        let run = Run { command, scratch_dir: roots.run.to_string_lossy().into_owned(), attrs };
        let mut adapters = Adapters { claimants: Vec::new(), run, roots, env, collect: Vec::new() };
        for (_, plugin) in claims {
            let launch = plugin.prepare(&adapters.run, &adapters.roots).map_err(|error| error.to_string());
            let hooks_lost = |error| format!("the hooks of {} could not be written: {error}", plugin.name());
            warnings.extend(launch.and_then(|launch| adapters.apply(launch).map_err(hooks_lost)).err());
            adapters.claimants.push(plugin);
        }
        adapters
    }

    /// Files come first: a variable that names a missing hook would break the command.
    fn apply(&mut self, launch: Launch) -> io::Result<()> {
        for file in launch.files {
            let path = self.roots.run.join(&file.path);
            fs::create_dir_all(path.parent().unwrap_or(&self.roots.run))?;
            fs::write(&path, file.contents)?;
            #[cfg(unix)]
            if file.executable {
                fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
            }
        }
        for edit in launch.env {
            let current = self.env.get(&edit.name).cloned().or_else(|| std::env::var(&edit.name).ok());
            self.env.insert(edit.name.clone(), edit.apply(current.as_deref()));
        }
        self.collect.extend(launch.collect);
        Ok(())
    }

    pub fn parse(&self, exit_code: Option<i32>) -> Report {
        let mut report = Report::default();
        let mut run = self.run.clone();
        for plugin in &self.claimants {
            run.attrs.set("tests-reported", report.tests.len());
            match plugin.parse(&run, &self.roots, exit_code) {
                Ok(part) => report.append(part),
                Err(error) => report.warnings.push(error.to_string()),
            }
        }
        report
    }
}

/// The words of a line that is one simple command.
fn simple_argv(line: &str) -> Option<Vec<String>> {
    shlex::split(line).filter(|_| !line.contains(['|', '&', ';', '<', '>', '(', ')', '$', '`', '\n']))
}
