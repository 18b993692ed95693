//! How each JVM that ran tests was started.

use crate::{Declaration, RUNNER, console, maven};
use glassbox_sdk::adapter::Run;
use glassbox_sdk::files::{self, Root};
use glassbox_sdk::{AttrsExt, Result, Test, key};
use journal::invocation::Invocation;
use journal::scripts::Scripts;
use journal::text::relative;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// By worker.
pub struct Starts(BTreeMap<String, Start>);

pub struct Start {
    /// The folder of its Maven module, or else its own: from the run's, and with a slash at its end unless it is empty.
    pub module: String,
    /// Where its runner was started, in full.
    folder: String,
    runner: Runner,
}

enum Runner {
    Console(console::Line),
    Maven(maven::Line),
}

impl Starts {
    pub fn read(run: &Run) -> Result<Starts> {
        let (mut starts, scripts) = (BTreeMap::new(), Scripts::of(run));
        journal::each_line(RUNNER.name, |line| {
            if let Some(worker) = line["worker"].as_str() {
                starts.entry(worker.to_owned()).or_insert_with(|| Start::of(&line, run, &scripts));
            }
        })?;
        Ok(Starts(starts))
    }

    pub fn of(&self, test: &Test) -> Option<&Start> {
        self.0.get(test.attrs.value(key::WORKER)?)
    }

    /// A runner's name for each time that it prints totals: Surefire does so once for all the forks of a module.
    pub fn runners(&self) -> impl Iterator<Item = &str> {
        let mut modules = BTreeSet::new();
        self.0.values().filter_map(move |start| match &start.runner {
            Runner::Console(_) => Some("junit"),
            Runner::Maven(line) => modules.insert((&start.module, &line.arguments)).then_some("surefire"),
        })
    }
}

impl Start {
    fn of(line: &Value, run: &Run, scripts: &Scripts) -> Start {
        let cwd = run.attrs.value(key::CWD).unwrap_or_default();
        let text = |key: &str| line[key].as_str().filter(|text| !text.is_empty());
        let module = text("module").or(text("cwd")).unwrap_or(cwd);
        let (folder, runner) = if let Some(path) = text("arguments") {
            let noted = files::read_text(Root::Run, path).unwrap_or_default();
            let console = console::Line::new(&noted, line["selects-iterations"] == true);
            (text("cwd").unwrap_or(cwd).to_owned(), Runner::Console(console))
        } else {
            let (root, arguments) = (text("maven-root").unwrap_or(module), text("maven-arguments").unwrap_or_default());
            // Maven's root is the folder that holds `.mvn`, or else where it was started or where `-f` points.
            let is_above = cwd.strip_prefix(root).is_some_and(|rest| rest.starts_with('/'));
            let top = if is_above { cwd } else { root };
            let maven = maven::Line {
                program: if scripts.names_any(&["mvnw"]) { "./mvnw" } else { "mvn" },
                arguments: arguments.to_owned(),
                module: module.strip_prefix(top).and_then(|rest| rest.strip_prefix('/')).map(str::to_owned),
            };
            let written = || Invocation::in_line(&run.command.line, cwd, &[maven.program], &[]).folder;
            (if maven.names_its_pom() { written() } else { top.to_owned() }, Runner::Maven(maven))
        };
        Start { module: relative(&format!("{module}/"), cwd), folder, runner }
    }

    pub fn rerun(&self, run: &Run, test: &Declaration) -> Option<String> {
        let (program, words) = match &self.runner {
            Runner::Console(line) => ("java", line.words(test)?),
            Runner::Maven(line) => ("mvn", line.words(test)),
        };
        let invocation = Invocation { folder: self.folder.clone(), words, ..Invocation::default() };
        Some(invocation.line(&[], program, &run.command.line, run.attrs.value(key::CWD).unwrap_or_default()))
    }
}
