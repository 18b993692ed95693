//! After a red run: one trial for the lines that the failed tests and their neighbours run, and then each cause alone.

use crate::lab::Begun;
use crate::likeness::{Verdict, fails_alone, lacks_server, runs_of};
use crate::order::Search;
use crate::spectrum::Spectrum;
use crate::subjects::{self, Unexplained};
use crate::suspects::{Found, MOST_SUSPECTS, Ranking, Sources};
use crate::{Error, Lab, Result, changes};
use glassbox_capture::{Edits, Snapshot, Tried};
use glassbox_diagnose::{Diagnosis, Filters};
use glassbox_model::{Outcome, key};
use glassbox_sealed::Examination;
use regex::Regex;
use std::collections::BTreeMap;
use std::sync::LazyLock;

static CHANCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[rR]andom(?:[.(]|Int)|randint|shuffle\(|faker?\.|Promise\.race|Thread\(|as_completed")
        .expect("the pattern is valid")
});

/// What is known of a cause's first test.
#[derive(Default)]
struct Known {
    /// Its verdicts among other tests, and those tests.
    among: Vec<Verdict>,
    others: Vec<u32>,
    alone: Option<Verdict>,
    /// It ran a line whose result is left to chance.
    draws_lots: bool,
}

struct Pass<'a, 'run> {
    lab: &'a Lab<'run>,
    /// The next trial of a test alone, and that test.
    waiting: Option<(u32, Begun<'run>)>,
    filters: &'a dyn Filters,
    warnings: &'a mut Vec<String>,
    known: BTreeMap<u32, Known>,
    /// By the start of their runner.
    found: Vec<Vec<Found>>,
    examination: Examination,
}

/// `green` gives the sources of the command's last green run. Whatever goes wrong costs only what was not found yet.
pub fn second_pass(
    lab: &Lab<'_>,
    diagnosis: &Diagnosis,
    filters: &dyn Filters,
    green: impl FnOnce() -> Option<Snapshot>,
    warnings: &mut Vec<String>,
) -> Examination {
    lab.is_unasked.set(true);
    let (causes, remote) = subjects::unexplained(lab, diagnosis);
    let experiments =
        remote.into_iter().map(|(test, host)| (test, format!("not run again, as it reached {host}"))).collect();
    let examination = Examination { experiments, ..Examination::default() };
    let mut pass =
        Pass { lab, waiting: None, filters, warnings, known: BTreeMap::new(), found: Vec::new(), examination };
    let ending = if causes.is_empty() {
        Ok(())
    } else {
        lab.wait_in_time(lab.trials.edits(green())).and_then(|edits| pass.run(&causes, &edits))
    };
    if let Err(error @ (Error::Invalid(_) | Error::Capture(_))) = &ending {
        pass.warnings.push(lab.trials.mask(&format!("the failed tests were not examined: {error}")));
    }
    pass.finish(&causes, matches!(ending, Err(Error::OutOfTime)))
}

impl Pass<'_, '_> {
    fn run(&mut self, causes: &[Unexplained], edits: &Edits) -> Result<()> {
        let mut by_start = Vec::<Vec<&Unexplained>>::new();
        let start = |cause: &Unexplained| self.lab.test(cause.tests[0]).attrs.get(key::START);
        for cause in causes {
            match by_start.iter_mut().find(|group| start(group[0]) == start(cause)) {
                Some(group) => group.push(cause),
                None => by_start.push(vec![cause]),
            }
        }
        let subjects = Vec::from_iter(causes.iter().map(|cause| cause.tests[0]));
        self.start_early(subjects.first());
        for group in by_start {
            self.trace(&group, edits)?;
        }
        for (place, &subject) in subjects.iter().enumerate() {
            self.run_alone(subject, subjects.get(place + 1))?;
        }
        for subject in subjects {
            let Known { among, others, alone, .. } = &self.known[&subject];
            let search = Search::new(self.lab, subject, &Vec::from_iter(among.iter().chain(alone).cloned()));
            let finding = match alone {
                Some(Verdict::Passed) if among.contains(&Verdict::Failed) => search.after_passing_alone(others)?,
                Some(Verdict::Passed) => search.after_passing_alone(&[])?,
                Some(Verdict::Failed) if among.contains(&Verdict::Passed) => {
                    search.after_failing_alone(", but has passed after other tests or on a second try")?
                }
                Some(Verdict::Failed) if self.may_be_chance(subject) => search.after_failing_alone("")?,
                _ => continue,
            };
            self.examination.experiments.push((subject, finding.sentence));
        }
        Ok(())
    }

    /// Further runs cost time, so a test that fails alone gets them only on a sign of chance.
    fn may_be_chance(&self, subject: u32) -> bool {
        let has_passed = self.lab.test(subject).attrs.has(key::HISTORY);
        self.known[&subject].draws_lots || has_passed && self.examination.changes.is_empty()
    }

    fn start_early(&mut self, subject: Option<&u32>) {
        self.waiting = subject.and_then(|&subject| Some((subject, self.lab.begin_early(subject)?)));
    }

    /// Finds the suspects of the causes of one runner.
    fn trace(&mut self, causes: &[&Unexplained], edits: &Edits) -> Result<()> {
        let (lab, subjects) = (self.lab, Vec::from_iter(causes.iter().flat_map(|cause| cause.tests.iter().copied())));
        let neighbours = subjects::neighbours(lab, &subjects);
        let mut trial = lab.trial(&subjects, &neighbours)?;
        trial.task.attrs.flag(key::COVERAGE);
        trial.task.attrs.flag(key::SUBJECTS_FIRST);
        edits.files.iter().for_each(|file| trial.task.attrs.push(key::EDITED_FILE, file.display()));
        let is_one_file = trial.task.tests.iter().all(|test| test.file == trial.task.tests[0].file);
        let tried = lab.finish(lab.begin(trial)?, self.waiting.as_mut().map(|(_, next)| next))?;

        let (sources, mut spectrum) = (Sources::new(lab), Spectrum::of(lab, &subjects, &tried));
        let first_to_run =
            tried.sealed.tests.iter().filter(|test| test.outcome != Outcome::Skipped).min_by_key(|test| test.started);
        for subject in causes.iter().map(|cause| cause.tests[0]) {
            let runs = runs_of(lab, subject, &tried);
            let mut among = Vec::from_iter(runs.iter().map(|again| Verdict::between(lab.test(subject), again)));
            let was_alone =
                is_one_file && runs.first().zip(first_to_run).is_some_and(|(own, first)| std::ptr::eq(*own, first));
            let alone = if runs.is_empty() {
                Some(Verdict::of(lab, subject, &tried))
            } else if matches!(among[0], Verdict::FailedOtherwise(_)) && lacks_server(lab, &tried) {
                Some(Verdict::NotRun(Some("it needs a server of the whole command, which `examine` starts".to_owned())))
            } else {
                was_alone.then(|| among.remove(0))
            };
            // Where it ran twice, the others did not run in the order of the first run.
            let others = if runs.len() == 1 { [subjects.clone(), neighbours.clone()].concat() } else { Vec::new() };
            let draws_lots = spectrum.units.iter().any(|unit| {
                let mut own = unit.lines.iter().filter(|(_, line)| line.all.failed.contains(&subject));
                own.any(|(&number, _)| CHANCE.is_match(&sources.line(&unit.file, number)))
            });
            self.known.insert(subject, Known { among, others, alone, draws_lots });
        }

        self.examination.changes.extend(changes::ran(lab, edits, &mut spectrum, &tried, &sources));
        let ranking = Ranking::new(causes, &spectrum, &sources, &tried);
        let mut found = ranking.suspects(self.filters, self.warnings);
        found.iter_mut().for_each(|found| read_values(lab, found, &tried));
        self.found.push(found);
        Ok(())
    }

    /// Also reads the values of its suspects, unless its runner gave those with the lines.
    fn run_alone(&mut self, subject: u32, next: Option<&u32>) -> Result<()> {
        let waiting = self.waiting.take().filter(|(own, _)| *own == subject);
        self.start_early(next);
        let is_wanted = |found: &&mut Found| found.suspect.test == subject && found.watch.is_some() && !found.was_read;
        let mut wanted = Vec::from_iter(self.found.iter_mut().flatten().filter(is_wanted));
        let known = self.known.entry(subject).or_default();
        if known.alone.is_some() && (wanted.is_empty() || known.alone != Some(Verdict::Failed)) {
            return Ok(());
        }
        let watches = Vec::from_iter(wanted.iter().filter_map(|found| found.watch.clone()));
        let has_watches = !watches.is_empty();
        let begun = match waiting {
            Some((_, begun)) => begun.released(watches),
            None => {
                let mut trial = self.lab.trial(&[subject], &[])?;
                trial.task.watches = watches;
                self.lab.begin(trial)?
            }
        };
        let mut tried = self.lab.finish(begun, self.waiting.as_mut().map(|(_, next)| next))?;
        // A debugger can bring its process down.
        if has_watches && matches!(Verdict::of(self.lab, subject, &tried), Verdict::NotRun(_)) {
            tried = self.lab.run(self.lab.trial(&[subject], &[])?)?;
        }
        known.among.extend(known.alone.replace(Verdict::of(self.lab, subject, &tried)));
        wanted.iter_mut().for_each(|found| read_values(self.lab, found, &tried));
        Ok(())
    }

    fn finish(self, causes: &[Unexplained], is_out_of_time: bool) -> Examination {
        let Pass { lab, known, found, mut examination, .. } = self;
        for subject in causes.iter().map(|cause| cause.tests[0]) {
            let sentence = match known.get(&subject).map(|known| (known.alone.as_ref(), known.among.first())) {
                _ if examination.experiments.iter().any(|(test, _)| *test == subject) => continue,
                Some((Some(Verdict::Failed), _)) => fails_alone(lab, subject).to_owned(),
                Some((Some(Verdict::Passed), _)) => "passes alone".to_owned(),
                Some((Some(Verdict::FailedOtherwise(error)), _) | (None, Some(Verdict::FailedOtherwise(error)))) => {
                    format!("fails differently when run again, so no values are shown: {error}")
                }
                Some((Some(Verdict::NotRun(Some(why))), _)) => format!("did not run again: {why}"),
                Some((Some(Verdict::NotRun(None)), _)) => "was not found when run again".to_owned(),
                Some((None, Some(Verdict::Failed))) => "fails again; no time to run it alone".to_owned(),
                Some((None, Some(Verdict::Passed))) => "passes with fewer tests; no time to run it alone".to_owned(),
                _ if is_out_of_time => "no time to run it again".to_owned(),
                _ => continue,
            };
            examination.experiments.push((subject, sentence));
        }
        // The runners take turns.
        let mut all = Vec::from_iter(found.into_iter().flat_map(|found| found.into_iter().enumerate()));
        all.sort_by_key(|(place, _)| *place);
        examination.suspects = all.into_iter().map(|(_, found)| found.suspect).take(MOST_SUSPECTS).collect();
        let is_unlike =
            |test: u32| known.get(&test).is_some_and(|known| matches!(known.alone, Some(Verdict::FailedOtherwise(_))));
        examination
            .suspects
            .iter_mut()
            .filter(|suspect| is_unlike(suspect.test))
            .for_each(|suspect| suspect.values = None);
        examination
    }
}

/// Only from a run in which the test failed as it did at first.
fn read_values(lab: &Lab<'_>, found: &mut Found, tried: &Tried) {
    let test = found.suspect.test;
    found.was_read = !tried.seen.calls.is_empty();
    let first = runs_of(lab, test, tried).into_iter().next();
    if let Some(again) = first.filter(|again| Verdict::between(lab.test(test), again) == Verdict::Failed) {
        found.take_values(tried, again.attrs.get(key::ATTEMPT).unwrap_or_default());
    }
}
