//! Which tests ran which lines, from a trial's coverage.

use crate::Lab;
use crate::likeness::{is_same_place, runs_of};
use glassbox_capture::Tried;
use glassbox_model::trial::Function;
use glassbox_model::{Outcome, Test, key};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

/// Who ran a line, or went one way through it.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Runners {
    /// By their numbers in the first run.
    pub failed: BTreeSet<u32>,
    /// Those that depend on it without having run it: it ran as they were set up.
    pub after: BTreeSet<u32>,
    /// Those among `failed` that ran it again in a second run, or had none.
    pub always: BTreeSet<u32>,
    /// By their places in the trial.
    pub passed: BTreeSet<usize>,
}

#[derive(Default)]
pub struct Line {
    pub all: Runners,
    pub branches: BTreeMap<u32, Runners>,
    /// The first function that ran it in a failed test, as an index of the trial's.
    pub function: usize,
    pub is_edited: bool,
}

/// A named function, with those inside it that have no name.
pub struct Unit {
    pub file: PathBuf,
    pub name: String,
    pub first_line: u32,
    pub last_line: u32,
    pub lines: BTreeMap<u32, Line>,
    pub is_test_code: bool,
}

pub struct Spectrum {
    pub units: Vec<Unit>,
    /// The subjects that failed at the same place again.
    pub failed: Vec<u32>,
    pub passed: usize,
}

enum Role {
    Failed(u32),
    /// The first of two runs of a subject, which also ran what is done once only.
    Cold(u32),
    Passed(usize),
    Outside,
}

impl Spectrum {
    pub fn of(lab: &Lab<'_>, subjects: &[u32], tried: &Tried) -> Spectrum {
        let attempt = |test: &Test| test.attrs.get(key::ATTEMPT).unwrap_or_default().to_owned();
        let passed = tried.sealed.tests.iter().filter(|test| test.outcome == Outcome::Passed);
        let mut roles =
            HashMap::<_, _>::from_iter(passed.enumerate().map(|(place, test)| (attempt(test), Role::Passed(place))));
        let mut failed = Vec::new();
        for &subject in subjects {
            let mut runs = runs_of(lab, subject, tried);
            runs.retain(|again| again.outcome.had_failure() && is_same_place(lab.test(subject), again));
            let Some(last) = runs.pop() else { continue };
            roles.extend(runs.into_iter().map(|run| (attempt(run), Role::Cold(subject))));
            roles.insert(attempt(last), Role::Failed(subject));
            failed.push(subject);
        }
        roles.insert(String::new(), Role::Outside);

        let (mut units, mut places) = (Vec::new(), HashMap::new());
        let test_files = TestFiles::of(lab, subjects);
        let unit_of = Vec::from_iter(tried.seen.functions.iter().map(
            |Function { file, name, first_line, last_line, .. }| {
                *places.entry((file, name, first_line)).or_insert_with(|| {
                    let (file, name, lines) = (PathBuf::from(file), name.clone(), BTreeMap::new());
                    let is_test_code = test_files.hold(&file);
                    units.push(Unit {
                        file,
                        name,
                        first_line: *first_line,
                        last_line: *last_line,
                        lines,
                        is_test_code,
                    });
                    units.len() - 1
                })
            },
        ));
        let mut passed = BTreeSet::<&usize>::new();
        for (role, coverage) in tried.seen.coverage.iter().filter_map(|own| Some((roles.get(&own.attempt)?, own))) {
            passed.extend(if let Role::Passed(place) = role { Some(place) } else { None });
            for site in &coverage.sites {
                let line = units[unit_of[site.function]].lines.entry(site.line).or_default();
                if line.all.always.is_empty() && (line.all.affected().is_empty() || matches!(role, Role::Failed(_))) {
                    line.function = site.function;
                }
                for runners in [&mut line.all, line.branches.entry(site.branch).or_default()] {
                    match *role {
                        Role::Failed(test) => _ = (runners.failed.insert(test), runners.always.insert(test)),
                        Role::Cold(test) => _ = runners.failed.insert(test),
                        Role::Passed(place) => _ = runners.passed.insert(place),
                        Role::Outside => runners.after.extend(&failed),
                    }
                }
            }
        }
        Spectrum { units, passed: passed.len(), failed }
    }
}

impl Runners {
    /// The failed tests that it may have failed.
    pub fn affected(&self) -> &BTreeSet<u32> {
        if self.failed.is_empty() { &self.after } else { &self.failed }
    }
}

/// Tells tests and their helpers from the code that they test.
pub struct TestFiles {
    files: BTreeSet<PathBuf>,
    folders: Vec<PathBuf>,
}

impl TestFiles {
    pub fn of(lab: &Lab<'_>, subjects: &[u32]) -> TestFiles {
        const FOLDERS: [&str; 7] = ["test", "tests", "testing", "__tests__", "spec", "specs", "e2e"];
        let mut files = BTreeSet::from_iter(lab.first.tests.iter().map(|test| lab.file_of(test)));
        // Doctests stand in the code that they test.
        files.retain(|file| {
            file.extension() != Some("py".as_ref()) || lab.relative(file).to_lowercase().contains("test")
        });
        // A package may have a module of such a name too, so only the folders above these tests count.
        let is_of_tests =
            |folder: &&Path| folder.file_name().is_some_and(|name| FOLDERS.iter().any(|known| name == *known));
        let above = |file: PathBuf| {
            let folders = file
                .ancestors()
                .take_while(|folder| *folder != lab.trials.root && *folder != Path::new(&lab.first.run.cwd));
            folders.filter(is_of_tests).last().map(Path::to_owned)
        };
        TestFiles { files, folders: subjects.iter().filter_map(|&test| above(lab.file_of(lab.test(test)))).collect() }
    }

    pub fn hold(&self, file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        self.files.contains(file)
            || self.folders.iter().any(|folder| file.starts_with(folder))
            || name == "conftest.py"
            || [".test.", ".spec.", ".setup.", "setupTests."].iter().any(|part| name.contains(part))
    }
}
