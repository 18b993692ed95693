//! Puts the chosen lines of a program's output back in their order.

use super::{Clue, ClueKind, Diagnosis};
use glassbox_model::cut;
use glassbox_model::value::stream;

const LONGEST_STEP: usize = 120;

struct Printed<'a> {
    source: &'a str,
    step: Option<&'a str>,
    line: u64,
    clue: &'a Clue,
}

impl Diagnosis {
    /// A string for each stretch of adjacent lines, under headings for their sources and steps.
    pub fn output(&self) -> Vec<String> {
        let mut records = Vec::from_iter(self.clues.iter().filter_map(|clue| {
            let ClueKind::Output { source, step } = &clue.kind else { return None };
            Some(Printed { source, step: step.as_deref(), line: clue.line()?, clue })
        }));
        records.sort_by_key(|record| (record.source == stream::STDERR, record.source, record.line));
        let has_several_sources = records.iter().any(|record| record.source != records[0].source);
        let mut stretches = Vec::<String>::new();
        let mut previous: Option<&Printed<'_>> = None;
        for record in &records {
            let same_source = previous.filter(|previous| previous.source == record.source);
            let same_step = same_source.filter(|previous| previous.step == record.step);
            if has_several_sources && same_source.is_none() {
                stretches.push(format!("[{}]", record.source));
            }
            stretches.extend(
                record.step.filter(|_| same_step.is_none()).map(|step| format!("[{}]", cut(step, LONGEST_STEP))),
            );
            let text = format!("{}{}", record.clue.text, record.clue.times());
            let end_of = |previous: &Printed<'_>| previous.line + previous.clue.text.lines().count() as u64;
            match stretches.last_mut().filter(|_| same_step.is_some_and(|previous| record.line <= end_of(previous) + 1))
            {
                Some(stretch) => *stretch = format!("{stretch}\n{text}"),
                None => stretches.push(text),
            }
            previous = Some(record);
        }
        stretches
    }
}
