//! A diagnosis in the making: the verdict, warnings and known issues, to which any choice of items can be added.

mod causes;
mod clues;
mod suspects;

use crate::fingerprint::Fingerprint;
use crate::items::tally;
use crate::recall::{CauseKey, Recalled, choose_issues};
use crate::{Diagnosis, KnownIssue, Omitted};
use causes::{cause_keys, first_names};
use glassbox_budget::{Budget, count_tokens};
use glassbox_model::value::history;
use glassbox_model::{Item, Levels, Status, cut, key, kind, view};
use glassbox_sealed::{SealedRun, SummaryOptions};
use serde_json::json;
use std::collections::HashMap;

const LONGEST_WARNING: usize = 400;
const LONGEST_REASON: usize = 600;
const LONGEST_CODE: usize = 160;
const LONGEST_STATEMENT: usize = 400;
/// Warnings may take one part in so many of the budget; the rest of them are counted.
const WARNINGS_SHARE: u32 = 4;
const KNOWN_ISSUES_SHARE: u32 = 5;

pub struct Draft<'a> {
    sealed: &'a SealedRun,
    levels: &'a Levels,
    body_chars: Option<i64>,
    /// What the caller allows.
    limit: Budget,
    /// What this diagnosis may take, which is less for a green run.
    budget: Budget,
    /// All the evidence, of which a diagnosis counts what it does not show.
    totals: Omitted,
    warnings: Vec<String>,
    brevity: Brevity,
    /// By the filters' number for a cause.
    failures_by_cause: HashMap<u32, u64>,
    recalled: Vec<Recalled>,
    known_issues: Vec<(CauseKey, KnownIssue)>,
    examined: suspects::Examined,
}

/// What gives way, in this order, when even a diagnosis without evidence is over its budget.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Brevity {
    None,
    /// What is omitted is counted under the timeline, which has all of it but the output.
    FewCounts,
    OneFixedTest,
    CountOfFixedTests,
}

impl<'a> Draft<'a> {
    pub fn new(sealed: &'a SealedRun, options: &SummaryOptions, levels: &'a Levels, totals: Omitted) -> Draft<'a> {
        let (run, limit) = (&sealed.run, options.budget.unwrap_or(Budget::SUMMARY));
        let is_green = run.status == Status::Ok && run.tests.failed + run.tests.flaky == 0;
        let asks_for_evidence = run.is_digest || options.budget.is_some() || options.levels.is_some();
        let mut draft = Draft {
            sealed,
            levels,
            body_chars: options.body_chars,
            limit,
            budget: if is_green && !asks_for_evidence { Budget::GREEN } else { limit },
            totals,
            warnings: Vec::new(),
            brevity: Brevity::None,
            failures_by_cause: HashMap::new(),
            recalled: Vec::new(),
            known_issues: Vec::new(),
            examined: suspects::Examined::default(),
        };
        draft.add_warnings(&sealed.details.warnings);
        for brevity in [Brevity::FewCounts, Brevity::OneFixedTest, Brevity::CountOfFixedTests] {
            if !draft.has_room_for(&[]) {
                draft.brevity = brevity;
            }
        }
        draft
    }

    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// What the budget has left for items and known issues.
    pub fn tokens_left(&self) -> u32 {
        self.budget.0.saturating_sub(count_tokens(&self.with(&[]).to_json()))
    }

    pub fn has_room_for(&self, items: &[&Item]) -> bool {
        self.budget.holds(&self.with(items).to_json())
    }

    /// A green run's small budget grows by what they take.
    pub fn add_warnings(&mut self, warnings: &[String]) {
        let before = self.warning_tokens();
        for warning in warnings {
            let lines: Vec<&str> = warning.lines().map(str::trim).collect();
            self.warnings.push(cut(&lines.join("; "), LONGEST_WARNING).into_owned());
            if self.warning_tokens() > self.limit.0 / WARNINGS_SHARE {
                self.warnings.pop();
                self.totals.warnings += 1;
            }
        }
        self.budget = Budget(self.budget.0 + self.warning_tokens().saturating_sub(before)).min(self.limit);
    }

    fn warning_tokens(&self) -> u32 {
        if self.warnings.is_empty() { 0 } else { count_tokens(&json!({"warnings": self.warnings}).to_string()) }
    }

    /// Notes how many failures each cause explains, before the budget drops any.
    pub fn count_failures(&mut self, ranked: &[Item]) {
        for item in ranked.iter().filter(|item| item.is_failure()) {
            item.cause.iter().for_each(|&cause| *self.failures_by_cause.entry(cause).or_default() += item.count);
        }
    }

    /// Returns the tokens that they take, with the team's history.
    pub fn add_known_issues(&mut self, recalled: Vec<Recalled>) -> u32 {
        self.known_issues = choose_issues(&recalled, Budget(self.budget.0 / KNOWN_ISSUES_SHARE));
        self.recalled = recalled;
        let history = self.recalled.iter().filter_map(|recalled| recalled.team.as_deref()).map(count_tokens);
        self.known_issues.iter().map(|(_, issue)| count_tokens(&json!(issue).to_string())).chain(history).sum()
    }

    /// The diagnosis that shows `items`, and the fingerprints of all causes, those that it shows first.
    pub fn finish(self, items: &[&Item]) -> (Diagnosis, Vec<Fingerprint>) {
        let diagnosis = match self.has_room_for(items) {
            true => self.with(items),
            false => Diagnosis { verdict_only: Some(self.budget), ..self.verdict() },
        };
        let (shown, mut recalled) = (cause_keys(items), self.recalled);
        recalled.sort_by_key(|recalled| shown.iter().position(|&cause| cause == recalled.cause).unwrap_or(usize::MAX));
        (diagnosis, recalled.into_iter().map(|recalled| recalled.fingerprint).collect())
    }

    fn verdict(&self) -> Diagnosis {
        let run = &self.sealed.run;
        Diagnosis {
            run_id: run.id.clone(),
            status: run.status,
            exit_code: run.exit_code,
            duration_ms: run.duration_ms,
            tests: run.known_tests(),
            ..Diagnosis::default()
        }
    }

    /// `items` come most important first.
    fn with(&self, items: &[&Item]) -> Diagnosis {
        let causes = cause_keys(items);
        let number = |key: CauseKey| causes.iter().position(|&cause| cause == key).map(|index| index + 1);
        let shown_issue = |(key, issue): &(CauseKey, KnownIssue)| {
            (number(*key).is_some() || key.is_none()).then(|| KnownIssue { cause: number(*key), ..issue.clone() })
        };
        self.with_suspects(Diagnosis {
            reason: self.sealed.details.reason.as_ref().map(|reason| cut(reason, LONGEST_REASON).into_owned()),
            causes: self.causes(items),
            clues: items.iter().filter_map(|item| self.clue(item, item.cause.and(number(item.cause)), items)).collect(),
            known_issues: self.known_issues.iter().filter_map(shown_issue).collect(),
            team: self.team_of_the_run(),
            newly_fixed: self.newly_fixed(),
            warnings: self.warnings.clone(),
            omitted: self.omitted(items),
            ..self.verdict()
        })
    }

    /// A log may hold several failures, and one sentence must be true of them all.
    fn team_of_the_run(&self) -> Option<String> {
        let mut said = self.recalled.iter().filter(|recalled| recalled.cause.is_none()).map(|recalled| &recalled.team);
        said.next().filter(|first| said.all(|other| other == *first))?.clone()
    }

    fn newly_fixed(&self) -> Vec<String> {
        let tests = self.sealed.tests.iter();
        let fixed = tests.filter(|test| view::Test::new(&test.attrs).history() == Some(history::NEWLY_FIXED));
        let mut names = fixed.map(|test| test.name.as_str()).peekable();
        match self.brevity {
            Brevity::CountOfFixedTests if names.peek().is_some() => vec![format!("({})", names.count())],
            Brevity::OneFixedTest => first_names(names, 1, 60),
            _ => first_names(names, 2, 100),
        }
    }

    fn omitted(&self, items: &[&Item]) -> Omitted {
        let mut left = self.totals;
        for item in items.iter().filter(|item| item.kind != kind::REQUEST_BODY && item.kind != kind::TEST_OUTPUT) {
            let total = tally(&mut left, &item.kind, item.level, &item.attrs, self.levels);
            *total = total.saturating_sub(item.count);
        }
        if self.brevity < Brevity::FewCounts {
            return left;
        }
        let timeline =
            left.timeline + left.network_failures + left.backend_logs + left.console_errors + left.page_errors;
        Omitted { tests: left.tests, output: left.output, warnings: left.warnings, timeline, ..Omitted::default() }
    }
}

/// About how many tokens an item's field names and attrs take in a reply.
pub fn overhead(item: &Item) -> u32 {
    const BYTES_PER_TOKEN: usize = 3;
    /// The field names of an entry of `resolved_errors`, and the start of the error that it repeats.
    const BYTES_OF_A_PLACE: usize = 150;
    const LONGEST_SHOWN: usize = 300;
    let (fixed, shown): (u32, &[&str]) = match item.kind.as_str() {
        kind::TEST | kind::PROBLEM => {
            (22, &[key::NAME, key::LOCATION, key::FUNCTION, key::CODE, key::PROJECT, key::HISTORY, key::RERUN])
        }
        kind::NETWORK => (22, &[key::URL, key::FAILURE, key::LOCATION]),
        kind::ACCESSIBILITY_TREE => (9, &[key::URL]),
        kind::OUTPUT => (1, &[]),
        _ => (4, &[]),
    };
    let attrs: usize =
        shown.iter().filter_map(|key| item.attrs.get(key)).map(|value| value.len().min(LONGEST_SHOWN)).sum();
    let place = view::Frame::cast(&item.attrs).map_or(0, |frame| {
        BYTES_OF_A_PLACE + frame.file.len().min(LONGEST_SHOWN) + frame.code.map_or(0, str::len).min(LONGEST_CODE)
    });
    let source = if item.kind == kind::LOG { item.source.len() } else { 0 };
    fixed + ((attrs + place + source) / BYTES_PER_TOKEN) as u32
}
