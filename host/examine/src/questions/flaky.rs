//! How often a test fails by itself, and how the evidence of its failing runs differs from that of its passing ones.

use super::{Answer, first_trial};
use crate::likeness::{Verdict, brief, runs_of, steady};
use crate::suspects::Sources;
use crate::{Error, Lab, Result};
use glassbox_capture::{Trial, Tried};
use glassbox_model::{Event, Level, cut, key, kind};
use std::collections::BTreeMap;
use std::path::Path;

const LONGEST_ENTRY: usize = 200;
/// Of one run's logs.
const MOST_RECORDS: usize = 5_000;
const MOST_LINES: usize = 8;

/// By what stays the same from run to run: the entry in words, and its place in an answer.
type Evidence = BTreeMap<String, (usize, String)>;

pub fn ask(lab: &Lab<'_>, subject: u32, wanted: u32) -> Result<Answer> {
    let adjust = |trial: &mut Trial| {
        trial.reads_backends = true;
        trial.task.attrs.flag(key::COVERAGE);
    };
    let (sources, mut failing, mut passing, mut errors) = (Sources::new(lab), Vec::new(), Vec::new(), Vec::new());
    let mut next = first_trial(lab, subject, adjust).map(Some)?;
    while let Some((verdict, tried)) = next.take() {
        let evidence = evidence_of(lab, subject, &tried, &sources);
        match verdict {
            Verdict::NotRun(why) => return Ok(Answer::not_run(why)),
            Verdict::Passed => passing.push(evidence),
            Verdict::Failed => failing.push(evidence),
            Verdict::FailedOtherwise(error) => {
                errors.push(error);
                failing.push(evidence);
            }
        }
        if failing.len() + passing.len() < wanted as usize {
            let mut trial = lab.trial(&[subject], &[])?;
            adjust(&mut trial);
            next = match lab.run(trial) {
                Err(Error::OutOfTime) => None,
                tried => Some(tried.map(|tried| (Verdict::of(lab, subject, &tried), tried))?),
            };
        }
    }
    let (failed, runs) = (failing.len(), failing.len() + passing.len());
    let meaning = match failed {
        0 if lab.can_choose(lab.test(subject)) => "; `order` tells whether another test makes it fail",
        _ if failed == runs && runs > 1 => ", so it is not flaky",
        _ => "",
    };
    let mut answer = Answer::new(format!("failed {failed} of {runs} runs alone{meaning}"));
    (answer.only_when_failing, answer.only_when_passing) = (only_in(&failing, &passing), only_in(&passing, &failing));
    // A failure ends the test, so what only passing runs have is mostly what would have come next.
    answer.only_when_passing.truncate(MOST_LINES / 2);
    if 0 < failed && failed < runs && answer.only_when_failing.is_empty() {
        answer
            .notes
            .push("the failing runs have no request, log record or line of code that the passing ones lack".to_owned());
    }
    if let Some(error) = errors.first() {
        answer
            .notes
            .push(format!("{} of the failures had another error than at first, such as: {error}", errors.len()));
    }
    if runs < wanted as usize {
        answer
            .notes
            .push(format!("the time ran out after {runs} of {wanted} runs; allow more with `wait_ms` or --timeout"));
    }
    Ok(answer)
}

/// What all of `these` have, and none of `others`.
fn only_in(these: &[Evidence], others: &[Evidence]) -> Vec<String> {
    let Some(first) = these.first().filter(|_| !others.is_empty()) else { return Vec::new() };
    let is_telling =
        |key: &String| these.iter().all(|run| run.contains_key(key)) && others.iter().all(|run| !run.contains_key(key));
    let mut entries = Vec::from_iter(first.iter().filter(|(key, _)| is_telling(key)).map(|(_, entry)| entry));
    entries.sort();
    let mut lines = 0;
    let is_within_limit = |text: &&String| !text.starts_with("ran ") || (lines += 1, lines <= MOST_LINES).1;
    entries.into_iter().map(|(_, text)| text).filter(is_within_limit).cloned().collect()
}

fn evidence_of(lab: &Lab<'_>, subject: u32, tried: &Tried, sources: &Sources<'_>) -> Evidence {
    let mut evidence = Evidence::new();
    let mut add = |key: String, text: &str| {
        let entry = (evidence.len(), cut(text.lines().next().unwrap_or_default(), LONGEST_ENTRY).into_owned());
        evidence.entry(key).or_insert(entry);
    };
    let without_values = |text: &str| steady(text).replace(|c: char| c.is_ascii_digit(), "");
    for event in &tried.sealed.events {
        if let Some((key, detail)) = worded(event) {
            add(
                if event.kind == kind::NETWORK { steady(&key) } else { without_values(&key) },
                &format!("{key}{detail}"),
            );
        }
    }
    for (_, log) in tried.sealed.backend_logs().filter(|(_, log)| !log.is_before_run) {
        let mut count = 0;
        // A log that cannot be read has no differences.
        let _ = tried.sealed.scan(log, |record| {
            count += 1;
            if count <= MOST_RECORDS || record.level >= Level::WARN {
                add(
                    without_values(record.text.lines().next().unwrap_or_default()),
                    &format!("{}: {}", log.info.name, record.text),
                );
            }
        });
    }
    let attempt = runs_of(lab, subject, tried).first().and_then(|run| run.attrs.get(key::ATTEMPT));
    let sites = tried
        .seen
        .coverage
        .iter()
        .filter(|coverage| Some(coverage.attempt.as_str()) == attempt)
        .flat_map(|own| &own.sites);
    let mut lines = Vec::from_iter(sites.map(|site| (Path::new(&tried.seen.functions[site.function].file), site.line)));
    lines.sort_by_key(|&(file, line)| (file == lab.file_of(lab.test(subject)), file, line));
    lines.dedup();
    for (file, line) in lines {
        let place = format!("ran {}:{line}", lab.relative(file));
        add(place.clone(), &format!("{place}  {}", sources.line(file, line).trim()));
    }
    evidence
}

/// What an event is, and what more there is to say of it.
fn worded(event: &Event) -> Option<(String, String)> {
    if let Some(request) = event.as_request() {
        let outcome = request.status().map(|status| status.to_string()).or(request.failure().map(str::to_owned));
        let key = format!("{} {} → {}", request.method(), request.path(), outcome.as_deref().unwrap_or("no response"));
        return Some((key, format!(" {}", brief(&event.text)).trim_end().to_owned()));
    }
    let is_told = [kind::SQL, kind::CONSOLE, kind::PAGE_ERROR, kind::BROWSER_ISSUE, kind::OBSTRUCTION]
        .contains(&event.kind.as_str());
    is_told.then(|| (format!("{}: {}", event.kind, brief(&event.text)), String::new()))
}
