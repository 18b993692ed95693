//! Arranges a diagnosis in labelled rows: the verdict, then each cause with its evidence.

use crate::output::plain;
use console::Style;
use glassbox_diagnose::{Cause, Change, Clue, ClueKind, Diagnosis, List, Request, SourcePlace, Suspect};
use glassbox_model::{KnownCounts, Status};

/// The labels of the rows that state a failure.
pub const TEST: &str = "test";
pub const AT: &str = "at";
pub const CODE: &str = "code";
pub const ERROR: &str = "error";
/// The label of the last row, which leads to what is not shown.
pub const MORE: &str = "more";
const ID_LENGTH: usize = 7;

pub struct Layout {
    pub status: Status,
    /// Such as "1 failed, 3 passed"; empty if no tests were reported.
    pub counts: String,
    /// Such as "exit 1, 2.5 s".
    pub ending: String,
    pub sections: Vec<Section>,
}

#[derive(Default)]
pub struct Section {
    /// The number of the cause that it is about.
    pub cause: Option<usize>,
    pub notes: Vec<String>,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub label: &'static str,
    pub colour: Style,
    /// Untrusted, and never blank.
    pub text: String,
}

impl Layout {
    /// `query` is the command that reads stored runs.
    pub fn of(diagnosis: &Diagnosis, query: &str) -> Layout {
        let mut page = Page { diagnosis, sections: vec![Section::default()] };
        page.row("reason", Style::new().yellow(), diagnosis.reason.as_deref().unwrap_or_default());
        // A single cause also gets the evidence that is tied to none.
        let only_cause = (diagnosis.causes.len() == 1).then_some(1);
        let story = diagnosis.story();
        let about = |cause| Vec::from_iter(story.iter().copied().filter(|clue| clue.cause.or(only_cause) == cause));
        for (number, cause) in diagnosis.numbered_causes() {
            page.cause(number, cause, &about(Some(number)));
        }
        page.sections.push(Section::default());
        page.evidence(&about(None));
        page.row("output", Style::new(), &diagnosis.output().join("\n"));
        page.row("team", Style::new().yellow(), diagnosis.team.as_deref().unwrap_or_default());
        page.known_issues(None);
        page.sections.push(Section::default());
        page.row("fixed", Style::new().green(), &diagnosis.newly_fixed.join("\n"));
        for warning in &diagnosis.warnings {
            page.row("warning", Style::new().yellow(), warning);
        }
        page.row(MORE, Style::new().dim(), &way_to_more(diagnosis, query));
        page.sections.retain(|section| section.cause.is_some() || !section.rows.is_empty());
        let counts = diagnosis.tests.map(counts).unwrap_or_default();
        Layout { status: diagnosis.status, counts, ending: ending(diagnosis), sections: page.sections }
    }
}

pub fn counts(KnownCounts { passed, failed, skipped, flaky, not_run, .. }: KnownCounts) -> String {
    let counts = [
        (Some(failed), "failed"),
        (Some(flaky), "flaky"),
        (passed, "passed"),
        (skipped, "skipped"),
        (not_run, "not run"),
    ];
    let worded =
        counts.into_iter().filter_map(|(count, name)| Some(format!("{} {name}", count.filter(|&count| count > 0)?)));
    Vec::from_iter(worded).join(", ")
}

fn ending(&Diagnosis { exit_code, duration_ms, .. }: &Diagnosis) -> String {
    let exit = if exit_code == 0 { String::new() } else { format!("exit {exit_code}, ") };
    format!("{exit}{:.1} s", duration_ms as f64 / 1000.0)
}

fn way_to_more(Diagnosis { run_id, omitted, verdict_only, .. }: &Diagnosis, query: &str) -> String {
    let id = run_id.get(..ID_LENGTH).unwrap_or(run_id);
    let counts = Vec::from_iter(omitted.by_query().map(|(query, count)| format!(" {query} ({count})")));
    let rest = verdict_only.map_or(counts.join(","), |_| " summary, with a larger --budget".to_owned());
    format!("{query} {id}{rest}")
}

struct Page<'a> {
    diagnosis: &'a Diagnosis,
    sections: Vec<Section>,
}

impl Page<'_> {
    fn cause(&mut self, number: usize, cause: &Cause, clues: &[&Clue]) {
        let failures = cause.failure_count().filter(|&count| count > 1).map(|count| format!("{count} failures"));
        let notes = [&failures, &cause.failure_type, &cause.phase, &cause.project, &cause.history];
        self.sections.push(Section {
            cause: Some(number),
            notes: notes.into_iter().flatten().map(|note| plain(note)).collect(),
            rows: Vec::new(),
        });

        let [location, code] = [&cause.location, &cause.code].map(|text| text.as_deref().unwrap_or_default());
        let function = cause.function.as_ref().map(|function| format!(" in {function}")).unwrap_or_default();
        for first in cause.failures.iter().take(1) {
            self.row(TEST, Style::new().bold(), &first.names.join("\n"));
            self.row(AT, Style::new().cyan(), &format!("{location}{function}"));
            self.row(CODE, Style::new(), code);
            self.row(ERROR, Style::new(), &first.error);
        }
        for other in cause.failures.iter().skip(1) {
            let lines = other.names.iter().chain(&other.project).chain(&other.location).chain([&other.error]);
            self.row("also", Style::new().dim(), &Vec::from_iter(lines.map(String::as_str)).join("\n"));
        }
        self.row("team", Style::new().yellow(), cause.team.as_deref().unwrap_or_default());
        self.row("steps", Style::new(), &Vec::from_iter(clues.iter().filter_map(|clue| clue.step())).join("\n"));
        let last = |kind: ClueKind| clues.iter().rfind(|clue| clue.kind == kind).map_or("", |clue| &clue.text);
        self.row("printed", Style::new(), last(ClueKind::TestOutput));
        self.row("covered", Style::new().red(), last(ClueKind::Obstruction));
        for clue in clues.iter().filter(|clue| clue.kind == ClueKind::Sql) {
            self.row("sql", Style::new(), &(clue.text.clone() + &clue.times()));
        }
        self.evidence(clues);
        self.suspects(number);
        self.row("again", Style::new().yellow(), cause.experiment.as_deref().unwrap_or_default());
        self.known_issues(Some(number));
        self.row("rerun", Style::new().dim(), cause.rerun.as_deref().unwrap_or_default());
    }

    fn suspects(&mut self, cause: usize) {
        for Change { file, line, diff, .. } in self.diagnosis.changes.iter().filter(|change| change.cause == cause) {
            self.row("changed", Style::new().magenta(), &format!("{file}:{line}\n{diff}"));
        }
        for suspect in self.diagnosis.suspects.iter().filter(|suspect| suspect.cause == cause) {
            let Suspect { function, file, line, why, values, .. } = suspect;
            let values = values.as_ref().map(|values| format!("\n{values}")).unwrap_or_default();
            self.row("suspect", Style::new().cyan(), &format!("{function} at {file}:{line} ({why}){values}"));
        }
    }

    fn evidence(&mut self, clues: &[&Clue]) {
        for (has_failed, colour) in [(false, Style::new()), (true, Style::new().red())] {
            for clue in clues {
                if let ClueKind::Request(request) = &clue.kind
                    && request.has_failed == has_failed
                {
                    self.row("request", colour.clone(), &exchange(clue, request));
                }
            }
        }
        let lists = [
            (List::Leads, "lead", Style::new().yellow()),
            (List::BackendLogs, "backend", Style::new().red()),
            (List::ConsoleErrors, "console", Style::new().yellow()),
            (List::PageErrors, "thrown", Style::new().red()),
        ];
        for (list, label, colour) in lists {
            for clue in clues {
                if let Some((_, text)) = clue.labelled().filter(|(own, _)| *own == list) {
                    self.row(label, colour.clone(), &(text + &clue.times()));
                }
            }
        }
        for SourcePlace { file, line, code, callers, .. } in clues.iter().filter_map(|clue| clue.place.as_ref()) {
            let [code, callers] = [code, callers].map(|text| text.as_deref().unwrap_or_default());
            self.row("source", Style::new().cyan(), &format!("{file}:{line} {code}\n{callers}"));
        }
        for clue in clues {
            if let ClueKind::Page { url } = &clue.kind {
                self.row("page", Style::new().dim(), &format!("{}\n{}", url.as_deref().unwrap_or_default(), clue.text));
            }
        }
    }

    fn known_issues(&mut self, cause: Option<usize>) {
        for issue in self.diagnosis.known_issues.iter().filter(|issue| issue.cause == cause) {
            self.row("known", Style::new().bold(), &format!("{}{}", issue.root_cause, issue.problem));
            self.row("for", Style::new(), issue.test.as_deref().unwrap_or_default());
            self.row("fix", Style::new().green().bold(), &issue.fix);
            let confirmed = if issue.confirmed { ", confirmed by a later run" } else { "" };
            self.row("from", Style::new().dim(), &format!("{}{confirmed}", issue.id));
        }
    }

    fn row(&mut self, label: &'static str, colour: Style, text: &str) {
        let text = plain(text);
        if let Some(section) = self.sections.last_mut().filter(|_| !text.trim().is_empty()) {
            section.rows.push(Row { label, colour, text });
        }
    }
}

fn exchange(clue: &Clue, request: &Request) -> String {
    let parts = [
        (" → ", request.status.map(|status| status.to_string())),
        (" → ", request.redirect.clone()),
        (" ×", (clue.count > 1).then(|| clue.count.to_string())),
        ("\nsent ", request.request_body.clone()),
        ("\n", Some(clue.text.clone()).filter(|body| !body.is_empty())),
    ];
    let rest: String =
        parts.into_iter().filter_map(|(separator, part)| Some(format!("{separator}{}", part?))).collect();
    format!("{} {}{rest}", request.method, request.url)
}
