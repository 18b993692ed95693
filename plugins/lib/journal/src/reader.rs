//! Turns an adapter's journal files into a report.

use crate::attempts::Attempts;
use crate::invocation::Invocation;
use crate::line::Line;
use crate::plan::Plan;
use crate::scripts::Scripts;
use glassbox_sdk::adapter::Run;
use glassbox_sdk::files::{self, File, Root};
use glassbox_sdk::value::outcome;
use glassbox_sdk::{AttrsExt, Event, Report, Result, Test, key, kind, level};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::io::BufRead;
use std::rc::Rc;

const MAX_LINE_BYTES: usize = 8 << 20;
/// Past this many bytes of lines, events below `warn` lose their text.
const FULL_DETAIL_BYTES: usize = 12 << 20;
/// Past this many, such events are left out, and tests lose their stack and output.
const ROUTINE_EVENT_BYTES: usize = 20 << 20;
/// Past this many, nothing more is read.
const MAX_REPORT_BYTES: usize = 40 << 20;
const MAX_WARNINGS: usize = 20;

pub struct Journal {
    pub report: Report,
    /// The earliest first.
    pub invocations: Vec<Invocation>,
}

/// What the hooks of `adapter` wrote. The attr `runner` is absent if none of them saw its runner;
/// the flag `unfinished` says that a process started and never finished.
pub fn read(run: &Run, adapter: &str) -> Result<Report> {
    Ok(read_all(run, adapter, |_| true)?.report)
}

/// As [`read`], of the lines that are `wanted`.
pub fn read_all(run: &Run, adapter: &str, wanted: impl Fn(&Value) -> bool) -> Result<Journal> {
    let mut reader = Reader::new(run.attrs.value(key::CWD).unwrap_or_default());
    for info in files::find(Root::Run, &format!("journal/{adapter}/*.jsonl"))? {
        reader.add_lines(File::buffered(Root::Run, info), &wanted);
    }
    let mut invocations = std::mem::take(&mut reader.invocations);
    invocations.sort_by(|one, other| one.time.total_cmp(&other.time));
    let report = reader.finish();
    let has_failure = report.tests.iter().any(|test| !test.message.is_empty())
        || report.events.iter().any(|event| event.kind == kind::PROBLEM);
    let settings =
        if has_failure && !invocations.is_empty() { Scripts::of(run).with_task_files() } else { String::new() };
    for (number, invocation) in invocations.iter_mut().enumerate() {
        invocation.number = number;
        invocation.keep_variables_of(&settings);
    }
    Ok(Journal { report, invocations })
}

/// For an adapter whose lines are its own. A damaged line is passed over.
pub fn each_line(adapter: &str, mut each: impl FnMut(Value)) -> Result<()> {
    for info in files::find(Root::Run, &format!("journal/{adapter}/*.jsonl"))? {
        let visit = |line: &str| serde_json::from_str(line).into_iter().for_each(&mut each);
        // What was read before an error is still worth reporting.
        let _ = files::each_line(File::buffered(Root::Run, info), MAX_LINE_BYTES, visit);
    }
    Ok(())
}

#[derive(Default)]
pub struct Reader {
    cwd: Rc<str>,
    report: Report,
    tests: Vec<Attempts>,
    test_by_id: BTreeMap<String, usize>,
    /// Each with the id of its test, which may be in a file that is read later.
    events: Vec<(Event, String)>,
    /// Ids of events hold within one file.
    event_by_id: BTreeMap<String, usize>,
    /// By attempt: where it was when it was last looked at.
    samples: BTreeMap<String, Test>,
    plan: Plan,
    invocations: Vec<Invocation>,
    is_stopped: bool,
    unfinished: isize,
    bytes: usize,
    variables: BTreeSet<String>,
    damaged: usize,
    shortened: usize,
}

impl Reader {
    pub fn new(cwd: &str) -> Reader {
        Reader { cwd: cwd.into(), ..Reader::default() }
    }

    pub fn add_file(&mut self, file: impl BufRead) {
        self.add_lines(file, &|_| true);
    }

    fn add_lines(&mut self, file: impl BufRead, wanted: &dyn Fn(&Value) -> bool) {
        self.event_by_id.clear();
        if let Err(error) = files::each_line(file, MAX_LINE_BYTES, |line| self.add_line(line, wanted)) {
            self.warn(format!("a journal file could not be read to its end: {error}"));
        }
    }

    pub fn finish(mut self) -> Report {
        self.report.tests = self.tests.into_iter().filter_map(Attempts::fold).collect();
        for test in self.report.tests.iter_mut().filter(|test| test.outcome == outcome::INTERRUPTED) {
            let sample = test.attrs.value(key::ATTEMPT).and_then(|attempt| self.samples.remove(attempt));
            if let Some(sample) = sample.filter(|sample| test.stack.is_empty() && sample.location.is_some()) {
                test.attrs.retain(|(key, _)| key != key::CODE);
                test.attrs.extend(sample.attrs.into_iter().filter(|(key, _)| key == key::CODE));
                (test.stack, test.location) = (sample.stack, sample.location);
            }
        }
        for (mut event, test) in self.events {
            event.test = self.test_by_id.get(&test).map(|&index| index as u32);
            self.report.events.push(event);
        }
        self.report.attrs.extend(self.variables.into_iter().map(|pair| (key::ENVIRONMENT_VARIABLE.to_owned(), pair)));
        self.plan.describe(self.report.tests.len(), &mut self.report.attrs);
        if let Some(name) = self.report.attrs.value(key::INVOCATION).map(str::to_owned) {
            self.report.attrs.add(key::RUNNER, name);
        }
        for (flag, is_set) in [(key::UNFINISHED, self.unfinished > 0), (key::STOPPED, self.is_stopped)] {
            self.report.attrs.extend(is_set.then(|| (flag.to_owned(), String::new())));
        }
        if self.damaged > 0 {
            self.report.warnings.push(format!("skipped {} damaged or cut line(s) of the journal", self.damaged));
        }
        if self.shortened > 0 {
            let count = self.shortened;
            self.report.warnings.push(format!("the journal is too large: {count} record(s) were cut or left out"));
        }
        self.report
    }

    fn add_line(&mut self, text: &str, wanted: &dyn Fn(&Value) -> bool) {
        if text.trim().is_empty() {
            return;
        }
        if self.bytes > MAX_REPORT_BYTES {
            return self.shortened += 1;
        }
        let Ok(json @ Value::Object(_)) = serde_json::from_str(text) else { return self.damaged += 1 };
        if !wanted(&json) {
            return;
        }
        let cwd = Rc::clone(&self.cwd);
        let line = Line { json: &json, cwd: &cwd };
        match json["type"].as_str() {
            Some("begin" | "test") => self.add_test(&line),
            Some("event") => self.add_event(&line),
            Some("warning") => self.warn(line.text("text")),
            Some(kind @ ("runner" | "started")) => {
                self.unfinished += isize::from(kind == "started");
                self.report.attrs.add(key::INVOCATION, line.text("name"));
                self.invocations.extend(Invocation::of(&json));
            }
            Some("sample") => {
                let sample = line.test();
                self.samples.insert(sample.attrs.value(key::ATTEMPT).unwrap_or_default().to_owned(), sample);
            }
            Some("variables") => self.add_variables(&json["values"]),
            Some("plan") => self.plan.add(&json),
            Some("finished") => {
                self.unfinished -= 1;
                self.is_stopped |= json["early"] == true;
            }
            _ => {}
        }
    }

    fn add_variables(&mut self, values: &Value) {
        for variable in values.as_array().into_iter().flatten().filter_map(Value::as_str) {
            if self.variables.insert(variable.to_owned()) {
                self.bytes += variable.len();
            }
        }
    }

    fn add_test(&mut self, line: &Line) {
        let (id, mut test) = (line.text("id"), line.test());
        if id.is_empty() {
            return self.damaged += 1;
        }
        if self.bytes > ROUTINE_EVENT_BYTES && !test.stack.is_empty() {
            test.stack = String::new();
            test.attrs.retain(|(key, _)| key != key::OUTPUT);
            self.shortened += 1;
        }
        let index = *self.test_by_id.entry(id).or_insert(self.tests.len());
        if index == self.tests.len() {
            self.tests.push(Attempts::default());
            self.bytes += test.name.len() + size(&test.attrs);
        }
        self.bytes += test.message.len() + test.stack.len() + test.attrs.value(key::OUTPUT).map_or(0, str::len);
        self.tests[index].add(test);
    }

    fn add_event(&mut self, line: &Line) {
        let (id, mut event) = (line.text("id"), line.event());
        let known = self.event_by_id.get(&id).copied();
        if event.level < level::WARN && self.bytes > FULL_DETAIL_BYTES {
            event.text = String::new();
            self.shortened += 1;
            if known.is_none() && self.bytes > ROUTINE_EVENT_BYTES {
                return;
            }
        }
        self.bytes += event.text.len() + size(&event.attrs);
        let entry = (event, line.text("test"));
        if let Some(index) = known {
            let (replaced, _) = std::mem::replace(&mut self.events[index], entry);
            self.bytes -= replaced.text.len() + size(&replaced.attrs);
        } else {
            if !id.is_empty() {
                self.event_by_id.insert(id, self.events.len());
            }
            self.events.push(entry);
        }
    }

    fn warn(&mut self, text: String) {
        if self.report.warnings.len() < MAX_WARNINGS && !self.report.warnings.contains(&text) {
            self.report.warnings.push(text);
        }
    }
}

/// About what a record with these attrs takes in memory, less its texts.
fn size(attrs: &[(String, String)]) -> usize {
    const OVERHEAD: usize = 32;
    attrs.iter().map(|(key, value)| key.len() + value.len() + OVERHEAD).sum::<usize>() + OVERHEAD
}
