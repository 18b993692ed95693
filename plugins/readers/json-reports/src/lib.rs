//! Reads reports in JSON. Each case is one test; the totals in headers are never used.

mod format;
mod jest;
mod mocha;
mod playwright;

use format::Format;
use glassbox_sdk::files::{self, Root};
use glassbox_sdk::reports::ReportReader;
use glassbox_sdk::{Confidence, Error, Manifest, Plugin, Report, Result, export, manifest};
use reporting::Findings;
use reporting::json::{self, Plan, Value};
use std::io::{BufRead, Read};

/// As much as `recognize` is shown.
const HEAD_BYTES: u64 = 64 * 1024;

struct JsonReports;

impl Plugin for JsonReports {
    fn describe() -> Manifest {
        manifest!().wants(&["run-files"])
    }
}

impl ReportReader for JsonReports {
    fn recognize(name: String, head: Vec<u8>) -> Confidence {
        if format::recognize(&name, &head) { 90 } else { 0 }
    }

    fn read_report(path: String) -> Result<Report> {
        read(&mut files::open(Root::Run, &path)?)
    }
}

export!(JsonReports: reports);

/// Fails only if the input cannot be read or is of none of the formats.
pub fn read(input: &mut dyn BufRead) -> Result<Report> {
    let mut head = Vec::new();
    input.take(HEAD_BYTES).read_to_end(&mut head).map_err(Error::invalid)?;
    let (format, start) =
        format::find(&head).ok_or_else(|| Error::invalid("the file is not a report in a known JSON format"))?;
    let mut input = head[start..].chain(input);
    let mut findings = Findings::default();
    Ok(match format {
        Format::GoTest => go_test_report::read(input),
        Format::Jest => {
            stream(&mut input, &["testResults"], &mut findings, &mut |_, file, findings| {
                jest::add_file(&file, findings)
            });
            findings.of_runner("jest")
        }
        Format::Playwright => {
            stream(&mut input, &["suites", "errors"], &mut findings, &mut playwright::add_item);
            findings.of_runner("playwright")
        }
        Format::Mocha => {
            let mut lists = mocha::Lists::default();
            stream(&mut input, &mocha::LISTS, &mut findings, &mut |list, case, _| lists.add(list, &case));
            lists.conclude(&mut findings);
            findings.of_runner("mocha")
        }
        Format::Har => {
            stream(&mut input, &["entries"], &mut findings, &mut |_, entry, findings| {
                // An entry that was cut off before its response must not pass for an unanswered request.
                let event = har_entry::event(&entry, &mut |_| None).filter(|_| !entry["response"]["status"].is_null());
                event.into_iter().for_each(|event| findings.event(event));
            });
            findings.of_recording()
        }
    })
}

/// Hands `add` each item of the arrays under these keys, so that only one item is in memory at a time.
fn stream(
    input: &mut dyn BufRead,
    keys: &[&str],
    findings: &mut Findings,
    add: &mut dyn FnMut(&str, Value, &mut Findings),
) {
    let plan =
        Plan { streamed: keys, skipped: &["coverageMap", "config"], visit: &mut |key, item| add(key, item, findings) };
    if let Some(damage) = json::read(input, plan).damage {
        findings.warn(damage);
    }
}

#[cfg(test)]
mod tests;
