//! Reads test reports in XML. Tests are counted from their elements; the totals in headers only check them.

mod header;
mod junit;
mod nunit;
mod robot;
mod testng;
mod trx;
mod xml;
mod xunit;

use glassbox_sdk::files::{self, Root};
use glassbox_sdk::reports::ReportReader;
use glassbox_sdk::{Confidence, Manifest, Plugin, Report, Result, export, manifest};
use header::Header;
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
    TestNg,
    Robot,
}

impl Format {
    fn of(root: &Element) -> Option<Format> {
        match root.name.as_str() {
            "testsuites" | "testsuite" | "testcase" => Some(Format::Junit),
            "TestRun" if root.attr("xmlns").contains("TeamTest") || root.has("id") => Some(Format::Trx),
            "test-run" | "test-results" => Some(Format::Nunit),
            "test-suite" if root.has("result") || root.has("executed") => Some(Format::Nunit),
            "assemblies" => Some(Format::Xunit),
            "assembly" if root.has("test-framework") => Some(Format::Xunit),
            "testng-results" => Some(Format::TestNg),
            // A description of a real robot has the same root.
            "robot" if root.has("generator") || root.has("generated") => Some(Format::Robot),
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
        is_report |= match ancestors {
            [] if element.name == "assemblies" => element.has("timestamp") || element.has("schema-version"),
            [] => Format::of(element).is_some(),
            [root] if root.name == "assemblies" => element.has("test-framework") || element.has("total"),
            _ => is_wrapped(),
        };
        false
    });
    is_report
}

/// Reads a report of any of the formats; one with an unknown root is taken for JUnit's.
pub fn read(input: &mut dyn BufRead) -> Report {
    let (mut findings, mut header) = (Findings::default(), Header::default());
    let (mut junit, mut trx) = (junit::Reader::default(), trx::Reader::default());
    let (mut testng, mut robot) = (testng::Reader::default(), robot::Reader::default());
    let mut runner = "junit";
    let flaws = xml::read(input, &mut |ancestors, element| {
        let (findings, header) = (&mut findings, &mut header);
        let (name, keep) = match Format::of(ancestors.first().unwrap_or(element)).unwrap_or(Format::Junit) {
            Format::Junit => ("junit", junit.visit(ancestors, element, findings, header)),
            Format::Trx => ("trx", trx.visit(ancestors, element, findings, header)),
            Format::Nunit => ("nunit", nunit::visit(ancestors, element, findings, header)),
            Format::Xunit => ("xunit", xunit::visit(ancestors, element, findings, header)),
            Format::TestNg => ("testng", testng.visit(ancestors, element, findings, header)),
            Format::Robot => ("robot", robot.visit(ancestors, element, findings, header)),
        };
        runner = name;
        keep
    });
    flaws.warnings.into_iter().for_each(|warning| findings.warn(warning));
    flaws.damage.into_iter().for_each(|damage| findings.incomplete(damage));
    header.check(&mut findings);
    findings.of_runner(runner)
}

#[cfg(test)]
mod tests;
