//! Why a test passes alone: another test pollutes it, or it is flaky.

use crate::likeness::{Verdict, fails_alone};
use crate::{Error, Lab, Result, subjects};
use glassbox_model::{cut_middle, key};
use glassbox_sealed::POLLUTED;
use std::cell::Cell;

const LONGEST_NAME: usize = 120;
const MOST_NAMED: usize = 3;
/// For the count of a flaky test.
const RUNS_ALONE: u32 = 6;
/// Whether the polluters run too, in each of the trials that confirm them. Neither chance nor a test that fails every
/// other time is likely to follow this pattern.
const CONFIRMATIONS: [bool; 5] = [false, false, true, true, false];

pub struct Search<'a> {
    lab: &'a Lab<'a>,
    subject: u32,
    /// With the first run.
    runs: Cell<u32>,
    failures: Cell<u32>,
}

pub struct Finding {
    pub sentence: String,
    /// False if the time ran out first.
    pub is_complete: bool,
}

impl<'a> Search<'a> {
    /// `earlier` are its verdicts in the trials so far.
    pub fn new(lab: &'a Lab<'a>, subject: u32, earlier: &[Verdict]) -> Search<'a> {
        let ran = earlier.iter().filter(|verdict| !matches!(verdict, Verdict::NotRun(_)));
        let (runs, failures) = (ran.clone().count() as u32, ran.filter(|verdict| verdict.is_failure()).count() as u32);
        Search { lab, subject, runs: Cell::new(runs + 1), failures: Cell::new(failures + 1) }
    }

    /// `failed_among` are tests among which it has failed again.
    pub fn after_passing_alone(&self, failed_among: &[u32]) -> Result<Finding> {
        let mut finding = Finding {
            sentence: "passes alone; `examine order` may find the test that it depends on".to_owned(),
            is_complete: false,
        };
        match self.bisect(failed_among, &mut finding.sentence) {
            Ok(true) => Ok(Finding { is_complete: true, ..finding }),
            Ok(false) => self.repeat().map(|_| self.flaky()),
            Err(Error::OutOfTime) => Ok(finding),
            Err(error) => Err(error),
        }
    }

    /// `otherwise` is added if it goes on failing alone.
    pub fn after_failing_alone(&self, otherwise: &str) -> Result<Finding> {
        let sentence = format!("{}{otherwise}", fails_alone(self.lab, self.subject));
        Ok(if self.repeat()? { self.flaky() } else { Finding { sentence, is_complete: true } })
    }

    /// Runs it alone a few more times, for the count. Says whether it passed in any.
    fn repeat(&self) -> Result<bool> {
        let mut has_passed = false;
        while self.runs.get() <= RUNS_ALONE {
            match self.fails_with(&[]) {
                Err(Error::OutOfTime) => break,
                has_failed => has_passed |= !has_failed?,
            }
        }
        Ok(has_passed)
    }

    fn flaky(&self) -> Finding {
        let sentence = match (self.failures.get(), self.runs.get()) {
            (1, runs) => format!("failed only in the first of {runs} runs: flaky, or it needed a state that is gone"),
            (failures, runs) => format!("flaky: failed {failures} of {runs} runs"),
        };
        Finding { sentence, is_complete: true }
    }

    /// Whether other tests explain the failure. `sentence` has what is known so far.
    fn bisect(&self, failed_among: &[u32], sentence: &mut String) -> Result<bool> {
        let peers = self.lab.peers(self.subject);
        let place = peers.iter().position(|&test| test == self.subject).unwrap_or_default();
        let before = subjects::local(self.lab, peers[..place].to_vec());
        let near = Vec::from_iter(before.iter().copied().filter(|test| failed_among.contains(test)));
        // A later test's file may pollute as it is loaded.
        let all = [before.clone(), subjects::local(self.lab, peers[place + 1..].to_vec())].concat();
        let pool = match () {
            () if !near.is_empty() => near,
            () if !before.is_empty() && self.fails_with(&before)? => before,
            () if all.len() > before.len() && self.fails_with(&all)? => all,
            () => return Ok(false),
        };
        // With one polluter, a half that does not hold it means that the other does.
        let mut polluters = pool.clone();
        while polluters.len() > 1 {
            *sentence = format!(
                "passes alone; fails with {} other tests, among which `examine order` finds the cause",
                polluters.len()
            );
            let later = polluters.split_off(polluters.len() / 2);
            if self.fails_with(&later)? {
                polluters = later;
            }
        }
        if !self.fails_with(&polluters)? {
            if pool.len() < 2 || !self.fails_with(&pool)? {
                return Ok(false);
            }
            polluters = self.needed(&pool, &[])?;
        }
        for (round, is_polluted) in CONFIRMATIONS.into_iter().enumerate() {
            if self.fails_with(if is_polluted { &polluters } else { &[] })? != is_polluted {
                return Ok(false);
            }
            if round == 0 {
                *sentence = self.blame(&polluters, &peers[..place]);
            }
        }
        Ok(true)
    }

    /// Those of `pool` without which it passes, given that it fails with all of them and with `kept`.
    fn needed(&self, pool: &[u32], kept: &[u32]) -> Result<Vec<u32>> {
        let (earlier, later) = pool.split_at(pool.len() / 2);
        if earlier.is_empty() {
            return Ok(pool.to_vec());
        }
        for half in [later, earlier] {
            if self.fails_with(&[half, kept].concat())? {
                return self.needed(half, kept);
            }
        }
        let first = self.needed(earlier, &[later, kept].concat())?;
        Ok([self.needed(later, &[&first, kept].concat())?, first].into_iter().rev().flatten().collect())
    }

    fn fails_with(&self, others: &[u32]) -> Result<bool> {
        let has_failed = self.lab.verdict(self.subject, others)?.is_failure();
        self.runs.update(|runs| runs + 1);
        self.failures.update(|failures| failures + u32::from(has_failed));
        Ok(has_failed)
    }

    fn blame(&self, polluters: &[u32], before: &[u32]) -> String {
        let file = |test: u32| self.lab.test(test).attrs.get(key::FILE).unwrap_or_default();
        let name = |&test: &u32| match before.contains(&test) {
            true => format!("after {} ({})", cut_middle(&self.lab.test(test).name, LONGEST_NAME), file(test)),
            false => format!("once {} is loaded", file(test)),
        };
        let more = polluters.len().checked_sub(MOST_NAMED).filter(|&more| more > 0).map(|more| format!("{more} more"));
        format!("{POLLUTED} {}", Vec::from_iter(polluters.iter().take(MOST_NAMED).map(name).chain(more)).join(" and "))
    }
}
