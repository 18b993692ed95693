//! Has a filter rank the lines that failed tests ran, and says of each that it picks why it is suspect.
//!
//! Invariant (no invention): the filter only orders; every word of a suspect comes from the trial or the sources.

use crate::Lab;
use crate::spectrum::{Line, Runners, Spectrum, Unit};
use crate::subjects::Unexplained;
use glassbox_capture::Tried;
use glassbox_diagnose::{Filters, Stage};
use glassbox_model::trial::{Call, Function, Watch};
use glassbox_model::{Attrs, Item, SelectionRequest, Test, cut, key, kind, stack};
use glassbox_sealed::{LINES_AROUND, SourceLine, Suspect};
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub const MOST_SUSPECTS: usize = 5;
const MOST_ITEMS: usize = 30_000;
const LONGEST_LINE: usize = 300;
const LONGEST_NAME: usize = 80;
const LONGEST_TEXT: usize = 8_000;
const LONGEST_VALUE: usize = 400;

/// The masked lines of the user's files, each read once.
pub struct Sources<'a> {
    lab: &'a Lab<'a>,
    files: RefCell<HashMap<PathBuf, Rc<[String]>>>,
}

impl<'a> Sources<'a> {
    pub fn new(lab: &'a Lab<'a>) -> Sources<'a> {
        Sources { lab, files: RefCell::default() }
    }

    pub fn lines(&self, file: &Path) -> Rc<[String]> {
        let read = || self.lab.trials.source(file).unwrap_or_default().lines().map(str::to_owned).collect();
        self.files.borrow_mut().entry(file.to_owned()).or_insert_with(read).clone()
    }

    pub fn line(&self, file: &Path, number: u32) -> String {
        let lines = self.lines(file);
        cut(lines.get((number as usize).wrapping_sub(1)).map_or("", |line| line.trim_end()), LONGEST_LINE).into_owned()
    }
}

/// A suspect, and what it takes to read its values.
pub struct Found {
    pub suspect: Suspect,
    /// None for a value of a module.
    pub watch: Option<Watch>,
    /// A trial has read values for its test, if not of this function.
    pub was_read: bool,
}

/// A line, or one way through it.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    unit: &'a Unit,
    number: u32,
    line: &'a Line,
    runners: &'a Runners,
}

impl Candidate<'_> {
    fn is_branch(&self) -> bool {
        !std::ptr::eq(self.runners, &self.line.all)
    }
}

pub struct Ranking<'a> {
    lab: &'a Lab<'a>,
    causes: &'a [&'a Unexplained],
    spectrum: &'a Spectrum,
    sources: &'a Sources<'a>,
    functions: &'a [Function],
    /// By function and line: the result of a call that ran it, in the first test that did.
    returned: HashMap<(usize, u32), &'a str>,
}

impl<'a> Ranking<'a> {
    pub fn new(
        causes: &'a [&'a Unexplained],
        spectrum: &'a Spectrum,
        sources: &'a Sources<'a>,
        tried: &'a Tried,
    ) -> Ranking<'a> {
        let results = tried.seen.calls.iter().rev().filter_map(|call| Some((call, call.values.returned.as_deref()?)));
        let returned = results
            .flat_map(|(call, value)| call.lines.iter().map(move |&line| ((call.function, line), value)))
            .collect();
        Ranking { lab: sources.lab, causes, spectrum, sources, functions: &tried.seen.functions, returned }
    }

    /// Of several filters, each gets what the last one kept.
    pub fn suspects(&self, filters: &dyn Filters, warnings: &mut Vec<String>) -> Vec<Found> {
        let mut chosen = Vec::from_iter(self.candidates().into_iter().map(|candidate| (candidate, None)));
        let request =
            SelectionRequest { token_budget: 0, attrs: Attrs::default().with(key::PASSED, self.spectrum.passed) };
        let mut is_ranked = false;
        for filter in if chosen.is_empty() { Vec::new() } else { filters.of_stage(Stage::Suspects, warnings) } {
            let items = Vec::from_iter(
                chosen.iter().map(|(candidate, cause)| self.item(candidate, *cause)).chain(self.test_items()),
            );
            let Some(selection) = filter.select(&request, &items, warnings) else { continue };
            let picked = |pick: &glassbox_model::Pick| {
                chosen.get(pick.index as usize).map(|&(own, cause)| (own, pick.cause.or(cause)))
            };
            (chosen, is_ranked) = (selection.picks.iter().filter_map(picked).collect(), true);
        }
        let mut seen = HashSet::new();
        chosen.retain(|(candidate, _)| is_ranked && seen.insert(std::ptr::from_ref(candidate.unit)));
        chosen.iter().filter_map(|(candidate, cause)| self.found(candidate, *cause)).take(MOST_SUSPECTS).collect()
    }

    /// In test code only what was edited, unless there is no other code.
    fn candidates(&self) -> Vec<Candidate<'_>> {
        let units = || {
            self.spectrum.units.iter().filter(|unit| unit.lines.values().any(|line| !line.all.affected().is_empty()))
        };
        let has_other_code = units().any(|unit| !unit.is_test_code);
        let has_other_edits = units().any(|unit| !unit.is_test_code && unit.lines.values().any(|line| line.is_edited));
        let is_helper = |unit: &Unit| {
            let is_test =
                |&test: &u32| self.lab.test(test).name.contains(unit.name.rsplit('.').next().unwrap_or_default());
            !unit.name.contains('(') && !self.spectrum.failed.iter().any(is_test)
        };
        let mut candidates = Vec::new();
        for unit in units() {
            let is_wanted = |line: &Line| {
                !unit.is_test_code || line.is_edited && !has_other_edits || !has_other_code && is_helper(unit)
            };
            for (&number, line) in
                unit.lines.iter().filter(|(_, line)| is_wanted(line) && !line.all.affected().is_empty())
            {
                let is_telling =
                    |runners: &&Runners| !runners.failed.is_empty() && runners.passed.len() < line.all.passed.len();
                let all = [&line.all].into_iter().chain(line.branches.values().filter(is_telling));
                candidates.extend(all.map(|runners| Candidate { unit, number, line, runners }));
            }
        }
        candidates.sort_by_key(|candidate| (!candidate.line.is_edited, candidate.runners.failed.is_empty()));
        candidates.truncate(MOST_ITEMS);
        candidates
    }

    fn item(&self, candidate @ &Candidate { unit, number, line, runners }: &Candidate<'_>, cause: Option<u32>) -> Item {
        let mut attrs = Attrs::default()
            .with(key::FUNCTION, &unit.name)
            .with(key::FILE, self.lab.relative(&unit.file))
            .with(key::FIRST_LINE, unit.first_line)
            .with(key::LINE, number)
            .with(key::PASSING, runners.passed.len());
        let flags = [
            (key::EDITED, line.is_edited),
            (key::BRANCH, candidate.is_branch()),
            (key::OUTSIDE_TESTS, runners.failed.is_empty()),
            (key::ONCE_ONLY, !runners.failed.is_empty() && runners.always.is_empty()),
        ];
        flags.into_iter().filter(|(_, is_set)| *is_set).for_each(|(flag, _)| attrs.flag(flag));
        attrs.0.extend(
            self.returned
                .get(&(line.function, number))
                .map(|value| (key::RETURNED.to_owned(), cut(value, LONGEST_VALUE).into_owned())),
        );
        let (tests, text) = (runners.affected().iter().copied().collect(), self.sources.line(&unit.file, number));
        Item { kind: kind::SUSPECT.to_owned(), count: 1, tests, cause, text, attrs, ..Item::default() }
    }

    /// Each has as its `code` the lines of test code that it ran and most passing tests did not, less that with its title.
    fn test_items(&self) -> impl Iterator<Item = Item> {
        let tests = self.causes.iter().flat_map(|cause| cause.tests.iter().map(|&test| (cause.number, test)));
        tests.filter(|(_, test)| self.spectrum.failed.contains(test)).map(|(cause, number)| {
            let Test { name, message, stack, attrs, .. } = self.lab.test(number);
            let title = name.rsplit(" › ").next().unwrap_or(name);
            let own_lines = |unit: &Unit| {
                let lines = unit.lines.iter().filter(|(_, line)| {
                    line.all.failed.contains(&number) && line.all.passed.len() * 2 <= self.spectrum.passed
                });
                Vec::from_iter(lines.map(|(&line, _)| self.sources.line(&unit.file, line)))
            };
            let code = Vec::from_iter(
                self.spectrum
                    .units
                    .iter()
                    .filter(|unit| unit.is_test_code)
                    .flat_map(own_lines)
                    .filter(|line| !line.contains(title)),
            )
            .join("\n");
            let attrs = Attrs::default()
                .with(key::NAME, name)
                .with(key::FILE, attrs.get(key::FILE).unwrap_or_default())
                .with(key::STACK, cut(stack, LONGEST_TEXT))
                .with(key::CODE, cut(&code, LONGEST_TEXT));
            let text = cut(message, LONGEST_TEXT).into_owned();
            Item {
                kind: kind::TEST.to_owned(),
                count: 1,
                tests: vec![number],
                cause: Some(cause),
                text,
                attrs,
                ..Item::default()
            }
        })
    }

    fn found(
        &self,
        candidate @ &Candidate { unit, number, line, runners }: &Candidate<'_>,
        cause: Option<u32>,
    ) -> Option<Found> {
        let causes = self.causes.iter().filter(|own| Some(own.number) == cause).chain(self.causes);
        let test = *causes.flat_map(|cause| &cause.tests).find(|test| runners.affected().contains(test))?;
        let around = number.saturating_sub(LINES_AROUND).max(unit.first_line)
            ..=(number + LINES_AROUND).min(unit.last_line.max(number));
        let numbers = [unit.first_line].into_iter().filter(|first| !around.contains(first)).chain(around.clone());
        let source = numbers.map(|number| SourceLine {
            number,
            text: self.sources.line(&unit.file, number),
            has_run: unit.lines.get(&number).is_some_and(|line| line.all.affected().contains(&test)),
        });
        let function = cut(&unit.name, LONGEST_NAME).into_owned();
        let callee =
            if function.contains('(') { "callback" } else { function.rsplit(['.', ' ']).next().unwrap_or_default() }
                .to_owned();
        let (file, why) = (self.lab.relative(&unit.file), self.why(candidate, test));
        let suspect =
            Suspect { test, function, file, line: number, why, callee, values: None, source: source.collect() };
        Some(Found {
            suspect,
            was_read: false,
            watch: self.functions.get(line.function).map(|function| Watch { function: function.clone(), line: number }),
        })
    }

    fn why(&self, candidate @ &Candidate { unit, number, line, runners }: &Candidate<'_>, test: u32) -> String {
        let file = self.lab.relative(&unit.file);
        let is_on_stack =
            stack::frames(&self.lab.test(test).stack).any(|frame| frame.line == number && frame.is_in(&file));
        let (passed, all) = (runners.passed.len(), self.spectrum.passed);
        let is_exclusive = passed == 0 && all > 0 && !runners.always.is_empty();
        let reasons = [
            ("just edited", line.is_edited),
            ("on the stack", is_on_stack),
            ("only failing tests run this line", is_exclusive && !candidate.is_branch()),
            ("only failing tests take this branch", is_exclusive && candidate.is_branch()),
        ];
        let reasons = Vec::from_iter(reasons.into_iter().filter(|(_, holds)| *holds).map(|(reason, _)| reason));
        match (passed, all) {
            _ if !reasons.is_empty() => reasons.join("; "),
            _ if runners.failed.is_empty() => "runs as the test is set up".to_owned(),
            (0, _) => "the failing test runs it".to_owned(),
            _ => format!("also run by {passed} of {all} passing tests"),
        }
    }
}

impl Found {
    /// Takes the values of the last call that ran the suspect line, in this attempt or else as it was set up.
    pub fn take_values(&mut self, tried: &Tried, attempt: &str) {
        let Some(Watch { function: own, line }) = &self.watch else { return };
        let function = |call: &Call| &tried.seen.functions[call.function];
        let is_own = |call: &&Call| {
            let other = function(call);
            other.handle == own.handle
                || (&other.file, &other.name, other.first_line) == (&own.file, &own.name, own.first_line)
        };
        let calls = |attempt: &str| {
            Vec::from_iter(tried.seen.calls.iter().filter(|call| call.attempt == attempt).filter(is_own))
        };
        let last = |calls: Vec<&Call>| calls.into_iter().rfind(|call| call.lines.contains(line)).cloned();
        let Some(mut call) = last(calls(attempt)).or_else(|| last(calls(""))) else { return };
        if function(&call).name == "(anonymous)" {
            "callback".clone_into(&mut self.suspect.callee);
        }
        let values = &mut call.values;
        let named = values.arguments.iter_mut().chain(&mut values.locals).map(|(_, value)| value);
        named
            .chain(&mut values.returned)
            .chain(&mut values.raised)
            .for_each(|value| *value = cut(value, LONGEST_VALUE).into_owned());
        self.suspect.values = Some(call.values);
    }
}
