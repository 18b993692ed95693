//! Reads reports in JSON. Tests are counted from their entries; the totals in headers only check them.

mod allure;
mod ctrf;
mod cucumber;
mod format;
mod jest;
mod mocha;
mod mochawesome;
mod playwright;
mod rspec;

use format::Format;
use glassbox_sdk::files::{self, Root};
use glassbox_sdk::reports::ReportReader;
use glassbox_sdk::{Confidence, Error, Manifest, Plugin, Report, Result, export, manifest};
use reporting::Findings;
use reporting::json::{self, Plan, Value};
use std::io::{BufRead, Read};

/// As much as `recognize` is shown.
const HEAD_BYTES: usize = 64 * 1024;

struct JsonReports;

impl Plugin for JsonReports {
    fn describe() -> Manifest {
        manifest!().wants(&["run-files"])
    }
}

impl ReportReader for JsonReports {
    fn recognize(name: String, head: Vec<u8>) -> Confidence {
        // Above the other readers, as an attachment may be a report or a trace of an attempt that has its own result.
        if allure::files::claims(&name, &head) {
            95
        } else if format::recognize(&name, &head) {
            90
        } else {
            0
        }
    }

    fn read_report(path: String) -> Result<Report> {
        let mut input = files::open(Root::Run, &path)?;
        match allure::files::read(&path, &mut input) {
            Some(report) => Ok(report),
            // A file that was claimed and holds no report is one that only accompanies Allure's.
            None => Ok(read(&mut input)?.unwrap_or_default()),
        }
    }
}

export!(JsonReports: reports);

/// Reads each report in `input`: a script that tests several packages prints one after another.
/// None if it holds no report.
pub fn read(input: &mut dyn BufRead) -> Result<Option<Report>> {
    let (mut findings, mut head, mut first) = (Findings::default(), Vec::new(), None);
    while !findings.is_incomplete() {
        input.take((HEAD_BYTES - head.len()) as u64).read_to_end(&mut head).map_err(Error::invalid)?;
        if first.is_none() && go_test_report::recognize(&String::from_utf8_lossy(&head)) {
            return Ok(Some(go_test_report::read(head.chain(input))));
        }
        if let Some((format, start)) = format::find(&head) {
            first.get_or_insert(format);
            let mut rest = &head[start..];
            read_one(format, &mut (&mut rest).chain(&mut *input), &mut findings);
            head = rest.to_vec();
        } else if head.len() == HEAD_BYTES {
            head.drain(..HEAD_BYTES / 2);
        } else if first.is_some() && format::ends_within_a_value(&head) {
            findings.incomplete("the JSON after the report is cut off");
        } else {
            break;
        }
    }
    Ok(first.map(|format| match format.runner() {
        Some(runner) => findings.of_runner(runner),
        None => findings.of_recording(),
    }))
}

fn read_one(format: Format, input: &mut dyn BufRead, findings: &mut Findings) {
    match format {
        Format::Jest => jest::read(input, findings),
        Format::Playwright => playwright::read(input, findings),
        Format::Mocha => mocha::read(input, findings),
        Format::Mochawesome => mochawesome::read(input, findings),
        Format::Ctrf => ctrf::read(input, findings),
        Format::Cucumber => cucumber::read(input, findings),
        Format::Rspec => rspec::read(input, findings),
        Format::Allure => allure::read(input, findings),
        Format::Har => {
            stream(input, &["entries"], &[], findings, &mut |_, entry, findings| {
                // An entry that was cut off before its response must not pass for an unanswered request.
                let event = har_entry::event(&entry, &mut |_| None).filter(|_| !entry["response"]["status"].is_null());
                event.into_iter().for_each(|event| findings.event(event));
            });
        }
    }
}

/// Hands `add` each item of the arrays under the `streamed` keys, so that only one item is in memory at a time,
/// and gives the rest of the document.
fn stream(
    input: &mut dyn BufRead,
    streamed: &[&str],
    skipped: &[&str],
    findings: &mut Findings,
    add: &mut dyn FnMut(&str, Value, &mut Findings),
) -> Value {
    let document = json::read(input, Plan { streamed, skipped, visit: &mut |key, item| add(key, item, findings) });
    document.damage.into_iter().for_each(|damage| findings.incomplete(damage));
    document.value
}

#[cfg(test)]
mod tests;
