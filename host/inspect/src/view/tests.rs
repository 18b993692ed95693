//! A run's tests, each with how it fared in the runs before.

use super::stacks::Passage;
use super::{RunView, Window, attr, first_line, moment};
use crate::{EarlierResults, Result};
use console::strip_ansi_codes;
use glassbox_model::value::history;
use glassbox_model::{MILLISECOND, Outcome, Test, cut, cut_middle, key, search_words};
use glassbox_sealed::{RecordedLine, relative_path};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

const LONGEST_OUTPUT: usize = 64 << 10;

#[derive(Default, Deserialize, JsonSchema)]
pub struct TestQuery {
    /// Words or "phrases" that are all found in the name, file or project, in any letter case.
    pub q: Option<String>,
    /// Only the tests that failed or are flaky.
    pub failed: Option<bool>,
    /// Only those with this mark. A test that passed on a retry counts as `flaky`.
    #[schemars(extend("enum" = ["newly failing", "newly fixed", "flaky"]))]
    pub mark: Option<String>,
    /// Instead of an offset: the window that holds the test of this number.
    pub around: Option<u32>,
    pub offset: Option<u32>,
    pub limit: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TestRow {
    /// Its position in the run, from 0.
    number: u32,
    name: String,
    file: Option<String>,
    project: Option<String>,
    outcome: &'static str,
    /// Epoch milliseconds.
    started_at: Option<f64>,
    duration_ms: u64,
    /// The first line of its message.
    error: String,
    /// `newly failing`, `newly fixed` or `flaky`.
    mark: Option<String>,
    /// In the earlier runs of the same workspace, the oldest first.
    history: Vec<EarlierResult>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct EarlierResult {
    run_id: String,
    started_at: u64,
    outcome: &'static str,
}

#[derive(Serialize, JsonSchema)]
pub struct TestDetail {
    test: TestRow,
    /// `setup` or `teardown`, if it failed outside its body.
    phase: Option<String>,
    error: Vec<Passage>,
    output: String,
}

pub struct Earlier {
    results: EarlierResults,
    /// By a run's id, in epoch milliseconds.
    started: HashMap<String, u64>,
}

impl RunView {
    /// Failures first.
    pub fn tests(&self, query: &TestQuery) -> Result<Window<TestRow>> {
        let wanted = query.q.as_deref().unwrap_or_default().to_lowercase();
        let words = search_words(&wanted);
        let has_mark = |test: &Test, mark: &str| {
            test.attrs.get(key::HISTORY) == Some(mark) || (mark == history::FLAKY && test.outcome == Outcome::Flaky)
        };
        let has_words = |test: &Test| {
            let identity = test.identity().to_lowercase();
            words.iter().all(|word| identity.contains(word))
        };
        let is_wanted = |(_, test): &(u32, &Test)| {
            (query.failed != Some(true) || test.outcome.had_failure())
                && query.mark.as_deref().is_none_or(|mark| has_mark(test, mark))
                && (words.is_empty() || has_words(test))
        };
        let mut tests: Vec<(u32, &Test)> = (0..).zip(&self.sealed.tests).filter(is_wanted).collect();
        tests.sort_by_key(|(_, test)| (!test.outcome.is_failure(), !test.outcome.had_failure()));
        let mut window = Window::new(tests.len(), query.offset, query.limit);
        if let Some(position) = tests.iter().position(|&(number, _)| Some(number) == query.around) {
            window.move_to(position);
        }
        window.items = self.test_rows(tests[window.range()].iter().map(|&(number, _)| number))?;
        Ok(window)
    }

    pub fn test(&self, number: u32) -> Result<Option<TestDetail>> {
        let Some(row) = self.test_rows([number].into_iter())?.pop() else { return Ok(None) };
        let attrs = &self.sealed.tests[number as usize].attrs;
        let output = cut_middle(attrs.get(key::OUTPUT).unwrap_or_default(), LONGEST_OUTPUT);
        Ok(Some(TestDetail {
            test: row,
            phase: attr(attrs, key::PHASE),
            error: self.error_of(number),
            output: strip_ansi_codes(&output).into_owned(),
        }))
    }

    /// Its message and stack. Where it failed is a frame too, even if the stack does not have it.
    pub(super) fn error_of(&self, number: u32) -> Vec<Passage> {
        let Some(test) = self.sealed.tests.get(number as usize) else { return Vec::new() };
        let place = test.location.as_ref().filter(|place| place.line > 0 && test.outcome.had_failure());
        let recorded = RecordedLine::of_test(test);
        let mut error = self.passages(&format!("{}\n{}", test.message.trim_end(), test.stack), recorded);
        if let Some(place) = place.filter(|place| !error.iter().any(|part| part.has_frame(&place.file, place.line))) {
            error.resize_with(error.len().max(1), Passage::default);
            error[0].frames.insert(0, self.frame_at(&place.file, place.line, recorded));
        }
        error
    }

    /// Leaves out the numbers that no test has.
    pub(super) fn test_rows(&self, numbers: impl Iterator<Item = u32>) -> Result<Vec<TestRow>> {
        let mut tests = numbers.filter_map(|number| Some((number, self.sealed.tests.get(number as usize)?))).peekable();
        if tests.peek().is_none() {
            return Ok(Vec::new());
        }
        let history = self.earlier.get_or_make((), || self.read_earlier())?;
        let row = |(number, test): (u32, &Test)| {
            let earlier = history.results.get(&test.identity()).into_iter().flatten().rev();
            let earlier = earlier.map(|(run_id, outcome)| EarlierResult {
                started_at: history.started.get(run_id).copied().unwrap_or_default(),
                run_id: run_id.clone(),
                outcome: outcome.name(),
            });
            let file = test.attrs.get(key::FILE).or(test.location.as_ref().map(|place| place.file.as_str()));
            TestRow {
                number,
                name: cut(&test.name, 1_000).into_owned(),
                file: file.map(|file| relative_path(file, &self.sealed.run.cwd)),
                project: attr(&test.attrs, key::PROJECT),
                outcome: test.outcome.name(),
                started_at: moment(test.started),
                duration_ms: test.duration_ms,
                error: first_line(&test.message),
                mark: attr(&test.attrs, key::HISTORY),
                history: earlier.collect(),
            }
        };
        Ok(tests.map(row).collect())
    }

    fn read_earlier(&self) -> Result<Earlier> {
        let run = &self.sealed.run;
        let started = self.history.runs(run)?.into_iter().map(|run| (run.id, run.started / MILLISECOND));
        Ok(Earlier { results: self.history.earlier_results(run)?, started: started.collect() })
    }
}
