//! Reads test reports in XML. Each test-case element is one test; the totals in headers are never used.

mod junit;
mod nunit;
mod trx;
mod xml;
mod xunit;

use glassbox_sdk::files::{self, Root};
use glassbox_sdk::reports::ReportReader;
use glassbox_sdk::{Confidence, Manifest, Plugin, Report, Result, export, manifest};
use reporting::{Findings, lines};
use std::io::BufRead;
use xml::Element;

struct XmlReports;

impl Plugin for XmlReports {
    fn describe() -> Manifest {
        manifest!().wants(&["run-files"])
    }
}

impl ReportReader for XmlReports {
    fn recognize(_name: String, head: Vec<u8>) -> Confidence {
        if recognize(&String::from_utf8_lossy(&head)) { 90 } else { 0 }
    }

    fn read_report(path: String) -> Result<Report> {
        Ok(read(&mut files::open(Root::Run, &path)?))
    }
}

export!(XmlReports: reports);

#[derive(Clone, Copy)]
enum Format {
    Junit,
    Trx,
    Nunit,
    Xunit,
}

impl Format {
    fn of(root: &Element) -> Option<Format> {
        match root.name.as_str() {
            "testsuites" | "testsuite" | "testcase" => Some(Format::Junit),
            "TestRun" if root.attr("xmlns").contains("TeamTest") || root.has("id") => Some(Format::Trx),
            "test-run" | "test-results" => Some(Format::Nunit),
            "assemblies" if root.has("timestamp") || root.has("schema-version") => Some(Format::Xunit),
            "assembly" if root.has("test-framework") => Some(Format::Xunit),
            _ => None,
        }
    }
}

/// Whether `head` starts a report. A log that only quotes one does not.
fn recognize(head: &str) -> bool {
    if !head.lines().find(|line| !lines::is_banner(line)).is_some_and(|line| line.trim_start().starts_with('<')) {
        return false;
    }
    let mut is_report = false;
    xml::read(&mut head.as_bytes(), &mut |ancestors, element| {
        // Some tools wrap JUnit's suites in a root of their own.
        let is_wrapped = || {
            element.name == "testcase" && element.has("name") && ancestors.iter().any(|outer| outer.name == "testsuite")
        };
        is_report |= if ancestors.is_empty() { Format::of(element).is_some() } else { is_wrapped() };
        false
    });
    is_report
}

/// Reads a report of any of the formats; one with an unknown root is taken for JUnit's.
pub fn read(input: &mut dyn BufRead) -> Report {
    let mut findings = Findings::default();
    let (mut junit, mut trx) = (junit::Reader::default(), trx::Reader::default());
    let mut runner = "junit";
    let warnings = xml::read(input, &mut |ancestors, element| {
        let (name, keep) = match Format::of(ancestors.first().unwrap_or(element)).unwrap_or(Format::Junit) {
            Format::Junit => ("junit", junit.visit(ancestors, element, &mut findings)),
            Format::Trx => ("trx", trx.visit(ancestors, element, &mut findings)),
            Format::Nunit => ("nunit", nunit::visit(ancestors, element, &mut findings)),
            Format::Xunit => ("xunit", xunit::visit(ancestors, element, &mut findings)),
        };
        runner = name;
        keep
    });
    warnings.into_iter().for_each(|warning| findings.warn(warning));
    findings.of_runner(runner)
}

#[cfg(test)]
mod tests;
