//! What the second pass found, for the run's page.

use super::RunView;
use glassbox_diagnose::Cause;
use glassbox_sealed::{SourceLine, Suspect};
use schemars::JsonSchema;
use serde::Serialize;

const LONGEST_VALUE: usize = 150;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunSuspect {
    /// Among those of all causes, from 1.
    rank: usize,
    function: String,
    file: String,
    line: u32,
    why: String,
    source: Vec<SuspectLine>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SuspectLine {
    number: u32,
    text: String,
    /// Whether the failed test ran it.
    has_run: bool,
    /// The arguments, beside the function's first line; the result or the locals at a raise, beside the suspect one.
    values: Vec<String>,
}

/// An edit that a failed test ran.
#[derive(Serialize, JsonSchema)]
pub struct RunChange {
    file: String,
    line: u32,
    /// Each begins with `-` or `+`.
    lines: Vec<String>,
}

impl RunView {
    pub(super) fn suspects(&self, cause: &Cause) -> Vec<RunSuspect> {
        let all = (1..).zip(&self.sealed.seal.examination.suspects).filter(|(_, suspect)| cause.has_test(suspect.test));
        let for_page = |(rank, suspect): (usize, &Suspect)| {
            let Suspect { function, file, line, why, source, .. } = suspect.clone();
            let with_values = |(place, SourceLine { number, text, has_run }): (usize, SourceLine)| {
                let (given, outcome) = beside(suspect);
                let values =
                    given.into_iter().filter(|_| place == 0).chain(outcome.into_iter().filter(|_| number == line));
                SuspectLine { number, text, has_run, values: values.collect() }
            };
            RunSuspect {
                rank,
                function,
                file,
                line,
                why,
                source: source.into_iter().enumerate().map(with_values).collect(),
            }
        };
        all.map(for_page).collect()
    }

    pub(super) fn changes(&self, cause: &Cause) -> Vec<RunChange> {
        let own = self.sealed.seal.examination.changes.iter().filter(|change| cause.has_test(change.test)).cloned();
        own.map(|glassbox_sealed::Change { file, line, lines, .. }| RunChange { file, line, lines }).collect()
    }
}

/// What the call was given, and how it ended.
fn beside(suspect: &Suspect) -> (Vec<String>, Vec<String>) {
    let Some(values) = &suspect.values else { return Default::default() };
    let pair = |(name, value): &(String, String)| format!("{name} = {}", glassbox_model::cut(value, LONGEST_VALUE));
    let end = values
        .returned
        .iter()
        .map(|value| format!("→ {value}"))
        .chain(values.raised.iter().map(|error| format!("✗ {error}")));
    (values.arguments.iter().map(pair).collect(), end.chain(values.locals.iter().map(pair)).collect())
}
