//! The test adapters' part in a run: setting up its environment, and reading its results.

use crate::lasting;
use crate::variables::Variables;
use glassbox_model::trial::{Observations, Start, Task};
use glassbox_model::{Attrs, MILLISECOND, Outcome, Report, Test, key, now};
use glassbox_plugins::{Command, Kind, Launch, Plugin, Plugins, Roots, Run, claimants};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The files of a launch under this folder go to the run's `lasting-dir`.
const LASTING: &str = "lasting";
const HIDDEN_EDITS: &str = "hidden-edits.json";
/// Of the failures that an adapter is told of.
const MOST_FAILURE_BYTES: usize = 2 << 20;

pub struct Adapters {
    /// Those that claimed the command, the most confident first.
    claimants: Vec<Plugin>,
    run: Run,
    pub roots: Roots,
    lasting: PathBuf,
    /// By path. Adapters share most of their hooks.
    written: BTreeMap<String, Vec<u8>>,
    pub variables: Variables,
    pub collect: Vec<String>,
}

impl Adapters {
    pub fn prepare(
        plugins: &Plugins,
        command: Command,
        mut attrs: Attrs,
        roots: Roots,
        env: BTreeMap<String, String>,
        warnings: &mut Vec<String>,
    ) -> Adapters {
        let all = plugins.of_kind(Kind::TestAdapter, warnings);
        let claims = claimants(&all, Kind::TestAdapter, warnings, |plugin| plugin.detect(&command));

        // A confined command sees no other folder of ours.
        let is_confined = roots.reach.is_limited();
        let lasting = if is_confined { None } else { lasting::folder(&roots.run) };
        let lasting = lasting.unwrap_or_else(|| roots.run.join(LASTING));
        attrs.set(key::LASTING_DIR, lasting.display());
        let variables = Variables::new(env, is_confined);
        let run = Run { command, scratch_dir: roots.run.to_string_lossy().into_owned(), attrs };
        let mut adapters = Adapters {
            claimants: Vec::new(),
            run,
            roots,
            lasting,
            written: BTreeMap::new(),
            variables,
            collect: Vec::new(),
        };
        for plugin in claims {
            adapters.engage(plugin, warnings);
        }
        adapters
    }

    /// One that could not prepare may still read the output; the bundled plugin that it replaces then sets the hooks.
    fn engage(&mut self, plugin: Plugin, warnings: &mut Vec<String>) {
        let launch = plugin.prepare(&self.run, &self.roots).map_err(|error| error.to_string());
        let hooks_lost = |error| format!("the hooks could not be written to the temporary folder (TMPDIR): {error}");
        if let Err(failure) = launch.and_then(|launch| self.apply(launch).map_err(hooks_lost)) {
            warnings.push(failure);
            let claims = |fallback: &Plugin| fallback.detect(&self.run.command).is_ok_and(|confidence| confidence > 0);
            if let Some(fallback) = plugin.fallback(Kind::TestAdapter).filter(claims) {
                return self.engage(fallback, warnings);
            }
        }
        self.claimants.push(plugin);
    }

    /// Files come first: a variable that names a missing hook would break the command.
    fn apply(&mut self, launch: Launch) -> io::Result<()> {
        for file in launch.files {
            if self.written.get(&file.path) == Some(&file.contents) {
                continue;
            }
            if let Ok(relative) = Path::new(&file.path).strip_prefix(LASTING) {
                lasting::write(&self.lasting, relative, &file.contents, file.executable)?;
            } else {
                let path = self.roots.run.join(&file.path);
                fs::create_dir_all(path.parent().unwrap_or(&self.roots.run))?;
                fs::write(&path, &file.contents)?;
                if file.executable {
                    fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
                }
            }
            self.written.insert(file.path, file.contents);
        }
        for edit in launch.env {
            self.variables.edit(edit, &launch.attrs);
        }
        self.collect.extend(launch.collect);
        // Not emptied first: ext4 then writes the file to disk as it is closed, which takes a millisecond.
        let edits = serde_json::to_vec(&self.variables.hidden)?;
        let mut file =
            File::options().write(true).create(true).truncate(false).open(self.roots.run.join(HIDDEN_EDITS))?;
        file.write_all(&edits)?;
        file.set_len(edits.len() as u64)
    }

    /// Has the adapters set a trial up. Returns the arguments that they add to its start.
    pub fn arrange(&mut self, start: Option<&Start>, task: &Task) -> Result<Vec<String>, crate::Error> {
        let mut all = Vec::new();
        for plugin in Vec::from_iter(self.examiners().cloned()) {
            let (arguments, launch) = plugin
                .arrange(&self.roots, start, task)
                .map_err(io::Error::other)
                .map_err(crate::Error::io("set a trial up"))?;
            self.apply(launch).map_err(crate::Error::io("write the hooks to the temporary folder (TMPDIR)"))?;
            all.extend(arguments);
        }
        Ok(all)
    }

    /// Gives a waiting trial its task. A hook that is reading a file meanwhile gets the old one or the new one, whole.
    pub fn release(&self, start: Option<&Start>, task: &Task) -> io::Result<()> {
        let mut files = BTreeMap::new();
        for plugin in self.examiners() {
            let (_, launch) = plugin.arrange(&self.roots, start, task).map_err(io::Error::other)?;
            files.extend(launch.files.into_iter().map(|file| (file.path, file.contents)));
        }
        let draft = self.roots.run.join("draft");
        for (path, contents) in files.iter().filter(|(path, contents)| self.written.get(*path) != Some(contents)) {
            fs::write(&draft, contents).and_then(|()| fs::rename(&draft, self.roots.run.join(path)))?;
        }
        Ok(())
    }

    /// Those that ran a test with one of these ids.
    pub fn starts(&self, ids: &[&str], warnings: &mut Vec<String>) -> Vec<Start> {
        let owners = self.examiners().filter(|plugin| ids.iter().any(|id| id.starts_with(plugin.name())));
        let answers =
            owners.filter_map(|plugin| plugin.starts(&self.roots).map_err(|e| warnings.push(e.to_string())).ok());
        answers.flatten().filter(|start| ids.contains(&start.id.as_str())).collect()
    }

    pub fn observe(&self, warnings: &mut Vec<String>) -> Observations {
        let mut all = Observations::default();
        for plugin in self.examiners() {
            match plugin.observe(&self.roots) {
                Ok(seen) => all.append(seen),
                Err(error) => warnings.push(error.to_string()),
            }
        }
        all
    }

    fn examiners(&self) -> impl Iterator<Item = &Plugin> {
        self.claimants.iter().filter(|plugin| plugin.examines() && !plugin.is_stopped())
    }

    /// `left_running` says that processes had to be ended after the command had exited.
    pub fn parse(&self, exit_code: Option<i32>, left_running: bool) -> Reported {
        let (mut reported, mut run) = (Reported::default(), self.run.clone());
        if left_running {
            run.attrs.flag(key::LEFT_RUNNING);
        }
        let mut bytes_left = MOST_FAILURE_BYTES;
        for plugin in &self.claimants {
            run.attrs.set(key::TESTS_REPORTED, reported.hooked.tests.len() + reported.printed.tests.len());
            let parse = |plugin: &Plugin| plugin.parse(&run, &self.roots, exit_code);
            let Some((_, part)) = plugin.ask_or_fall_back(Kind::TestAdapter, &mut reported.hooked.warnings, parse)
            else {
                continue;
            };
            tell_later_adapters(&part, &mut run.attrs, &mut bytes_left);
            if part.attrs.has(key::PRINTED) { &mut reported.printed } else { &mut reported.hooked }.append(part);
        }
        reported
    }
}

#[derive(Default)]
pub struct Reported {
    pub hooked: Report,
    /// What was read from the command's output.
    pub printed: Report,
}

fn tell_later_adapters(report: &Report, attrs: &mut Attrs, bytes_left: &mut usize) {
    report.attrs.all(key::INVOCATION).for_each(|runner| attrs.push(key::INVOCATION, runner));
    let mut tell = |key, text: String| {
        *bytes_left = bytes_left.saturating_sub(text.len());
        attrs.0.extend((*bytes_left > 0).then(|| (str::to_owned(key), text)));
    };
    let failed = || report.tests.iter().filter(|test| test.outcome.had_failure());
    for test in failed().filter(|test| test.started > 0) {
        // One that never ended has no duration.
        let end = if test.outcome == Outcome::Interrupted { now() } else { test.ended() };
        tell(key::FAILURE_TIME, format!("{}-{}", test.started / MILLISECOND, end / MILLISECOND + 1));
    }
    for Test { name, message, attrs, .. } in failed() {
        tell(key::REPORTED_FAILURE, format!("{name}\n{message}\n{}", attrs.get(key::OUTPUT).unwrap_or_default()));
    }
    for problem in report.events.iter().filter(|event| event.problem_type().is_some()) {
        tell(key::REPORTED_FAILURE, format!("{}\n{}", problem.attrs.get(key::FILE).unwrap_or_default(), problem.text));
    }
}
