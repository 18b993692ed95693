//! What a command has printed and reported so far, for whoever waits.

use crate::adapters::{Adapters, Reported};
use crate::calls::Calls;
use crate::learn_env_files;
use crate::read_ahead::ReadAhead;
use glassbox_model::value::stream;
use glassbox_model::{Event, Masker, Outcome, Secrets, SoFar, TestCounts, Unlisted, cut, key};
use glassbox_plugins::Roots;
use glassbox_sources::Spool;
use std::fs::File;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

const LONGEST_LINE: usize = 200;

#[derive(Clone, Default)]
pub struct Progress {
    watched: Arc<OnceLock<Watched>>,
    has_begun: Arc<AtomicBool>,
    /// Of a command that runs elsewhere.
    told: Arc<Mutex<SoFar>>,
}

pub(crate) struct Watched {
    pub spools: [Spool; 2],
    pub calls: Calls,
    pub secrets: Secrets,
    pub adapters: Arc<Adapters>,
    pub roots: Roots,
    pub command: String,
}

impl Progress {
    pub(crate) fn watch(&self, watched: Watched) {
        self.watched.get_or_init(|| watched);
    }

    pub(crate) fn begin(&self) {
        self.has_begun.store(true, Ordering::Release);
    }

    /// Whether the command has been handed to its executor.
    pub fn has_begun(&self) -> bool {
        self.has_begun.load(Ordering::Acquire)
    }

    /// For a command that runs in a Job.
    pub fn tell(&self, so_far: SoFar) {
        *self.told() = so_far;
    }

    fn told(&self) -> MutexGuard<'_, SoFar> {
        self.told.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Of standard output, or else of standard error.
    pub fn last_line(&self) -> String {
        let of_watched = |watched: &Watched| watched.last_line(&watched.secrets.masker());
        self.watched.get().map_or_else(|| self.told().last_line.clone(), of_watched)
    }

    /// Asks the adapters, as if the command had just been stopped. It blocks.
    pub fn so_far(&self) -> SoFar {
        let Some(watched) = self.watched.get() else { return self.told().clone() };
        for spool in &watched.spools {
            let _ = spool.clone().flush();
        }
        let Reported { hooked: mut report, printed } = watched.adapters.parse(None, false);
        report.append(printed);
        let mut secrets = watched.secrets_so_far();
        secrets.learn_from_report(&report);
        report.events.retain(|event| event.problem_type().is_some());
        let masker = secrets.masker();
        masker.mask_report(&mut report);

        let (running, mut tests): (Vec<_>, Vec<_>) =
            report.tests.into_iter().partition(|test| test.outcome == Outcome::Interrupted);
        report.attrs.push(key::AT_LEAST_NOT_RUN, running.len());
        let counts = Unlisted::of(&tests, &report.attrs, true).known(TestCounts::of(&tests));
        tests.retain(|test| test.outcome.is_failure());
        SoFar {
            tests: counts,
            running: running.into_iter().map(|test| test.name).collect(),
            failures: tests,
            problems: report.events.into_iter().map(|Event { text, .. }| text).collect(),
            last_line: watched.last_line(&masker),
        }
    }
}

impl Watched {
    /// With those of the command's requests, and of the `.env` files and the output that it has written.
    fn secrets_so_far(&self) -> Secrets {
        self.calls.learn_so_far();
        let mut secrets = self.secrets.clone();
        learn_env_files(&mut secrets, &self.roots.project, &self.command, &self.roots.reach);
        let mut ahead = ReadAhead::new(&mut secrets);
        self.spools.iter().for_each(|spool| ahead.log(spool.recent_lines().as_bytes()));
        for file in [stream::STDOUT, stream::STDERR].into_iter().flat_map(|name| File::open(self.roots.run.join(name)))
        {
            ahead.log(file);
        }
        secrets
    }

    fn last_line(&self, masker: &Masker) -> String {
        self.spools.iter().find_map(|spool| last_line(&spool.recent_lines(), masker)).unwrap_or_default()
    }
}

/// The start of the last line that is not blank, as plain text. It is cut last, as half a secret is not recognised.
fn last_line(output: &str, masker: &Masker) -> Option<String> {
    let plain = console::strip_ansi_codes(output).replace('\r', "\n");
    let plain = plain.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "");
    let masked = masker.mask(&plain);
    let line = masked.lines().rev().map(str::trim).find(|line| !line.is_empty())?;
    Some(cut(line, LONGEST_LINE).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_line_is_plain_text() {
        let output = "first\n10%\r\x1b[2K\x1b[32m20%\x1b[0m done\x07\r\n\x1b[1A\n";
        assert_eq!(last_line(output, &Masker::default()).as_deref(), Some("20% done"));
    }

    #[test]
    fn a_secret_that_crosses_the_cut_is_masked() {
        let (mut secrets, start) = (Secrets::default(), ".".repeat(LONGEST_LINE - 15));
        secrets.add("correct horse battery staple");
        let line = last_line(&format!("{start} correct horse battery staple\n"), &secrets.masker());
        assert_eq!(line, Some(format!("{start} [redacted]")));
    }
}
