//! The HTTP calls of tests without a browser. Hooks append them to a spool in the scratch folder, which is read and
//! removed while the command runs, so that the bodies of a long suite pile up neither on disk nor in memory.
//!
//! Invariant (learned first): nothing of an exchange is dropped before its secrets have been learned.

mod exchange;
mod ledger;
mod spool;

use glassbox_model::{Report, Secrets};
use ledger::Ledger;
use spool::Spool;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const POLL: Duration = Duration::from_millis(100);

/// Clones share the calls. The reading stops at `finish`, or with the last of them.
#[derive(Clone)]
pub struct Calls(Arc<Mutex<Option<(Spool, Ledger)>>>);

impl Calls {
    /// A trial compares passing runs with failing ones, so it `keeps_passing` calls whole.
    pub fn follow(scratch: &Path, secrets: Secrets, keeps_passing: bool) -> io::Result<Calls> {
        let calls = Calls(Arc::new(Mutex::new(Some((Spool::create(scratch)?, Ledger::new(secrets, keeps_passing))))));
        let shared = Arc::downgrade(&calls.0);
        std::thread::Builder::new().spawn(move || {
            std::thread::sleep(POLL);
            while shared.upgrade().is_some_and(|shared| Calls(shared).catch_up(false).is_some()) {
                std::thread::sleep(POLL);
            }
        })?;
        Ok(calls)
    }

    fn catch_up(&self, is_over: bool) -> MutexGuard<'_, Option<(Spool, Ledger)>> {
        let mut guard = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((spool, ledger)) = &mut *guard {
            spool.read(is_over, &mut |writer, frame, body| ledger.add(writer, frame, body));
        }
        guard
    }

    /// Teaches the run's secrets those of all calls so far.
    pub fn learn_so_far(&self) {
        self.catch_up(false).iter_mut().for_each(|(_, ledger)| ledger.learn_from_held());
    }

    /// Once the command has ended.
    pub fn finish(&self) -> Report {
        let Some((spool, ledger)) = self.catch_up(true).take() else { return Report::default() };
        let mut report = ledger.finish();
        if spool.damaged > 0 {
            report.warnings.push(format!("skipped {} damaged piece(s) of the record of HTTP calls", spool.damaged));
        }
        report
    }
}

#[cfg(test)]
mod tests;
