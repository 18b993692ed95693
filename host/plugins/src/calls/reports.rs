//! Calls to a report reader, and the check of any report.

use super::{MAX_CONFIDENCE, ensure};
use crate::bindings::{evidence, reports};
use crate::error::excerpt;
use crate::instance::exported;
use crate::{Error, Fault, OpenFile, Plugin, Roots};
use glassbox_model::{Attrs, Event, Level, Location, Outcome, Report, Test};
use std::sync::Arc;

impl Plugin {
    /// How sure the reader is, from 0 to 100, that a file which starts with `head` is its own.
    pub fn recognize(&self, name: &str, head: &[u8]) -> Result<u8, Error> {
        self.with_instance(None, |mut instance| {
            let guest = exported!(instance, reports)?;
            Ok(instance.call(|store| guest.call_recognize(store, name, head))?.min(MAX_CONFIDENCE))
        })
    }

    /// `path` is relative to the `run` root, which a link cannot leave.
    pub fn read_report(&self, roots: &Roots, path: &str) -> Result<Report, Error> {
        self.read_report_with(roots, path, None)
    }

    pub fn read_open_report(&self, roots: &Roots, report: &Arc<OpenFile>) -> Result<Report, Error> {
        self.read_report_with(roots, &report.path, Some(report.clone()))
    }

    fn read_report_with(&self, roots: &Roots, path: &str, open_file: Option<Arc<OpenFile>>) -> Result<Report, Error> {
        self.with_instance(Some(roots), |mut instance| {
            let guest = exported!(instance, reports)?;
            checked_report(instance.read(|store| {
                store.data_mut().open_file = open_file;
                guest.call_read_report(store, path)
            })??)
        })
    }
}

pub(super) fn checked_report(report: evidence::Report) -> Result<Report, Fault> {
    let count = report.tests.len();
    Ok(Report {
        tests: report.tests.into_iter().map(checked_test).collect::<Result<_, _>>()?,
        events: report.events.into_iter().map(|event| checked_event(event, count)).collect::<Result<_, _>>()?,
        warnings: report.warnings,
        attrs: Attrs(report.attrs),
    })
}

fn checked_test(test: evidence::Test) -> Result<Test, Fault> {
    let evidence::Test { name, outcome, started, duration_ms, message, stack, location, attrs } = test;
    let outcome = Outcome::from_name(&outcome).ok_or_else(|| {
        Fault::BadAnswer(format!("the test \"{}\" has the unknown outcome \"{}\"", excerpt(&name), excerpt(&outcome)))
    })?;
    let location = location.map(|evidence::Location { file, line, column }| Location { file, line, column });
    Ok(Test { name, outcome, started, duration_ms, message, stack, location, attrs: Attrs(attrs) })
}

fn checked_event(event: evidence::Event, tests: usize) -> Result<Event, Fault> {
    let evidence::Event { kind, time, level, test, text, attrs } = event;
    if let Some(index) = test {
        ensure!((index as usize) < tests, "an event has the test index {index}, out of {tests} tests");
    }
    Ok(Event { kind, time, level: Level(level), test, text, attrs: Attrs(attrs) })
}
