//! Turns chosen lines into picks: items cut to those lines, each standing for its repeats.

use crate::novelty::shape;
use crate::output::Output;
use diagnostics::Kind;
use glassbox_sdk::filter::Pick;
use std::collections::BTreeMap;
use std::ops::Range;

/// In the order of each item's most important line.
pub fn of_lines(output: &Output, chosen: &[usize]) -> Vec<Pick> {
    let mut records: Vec<&Range<usize>> = Vec::new();
    for record in chosen.iter().map(|&line| &output.lines[line].record) {
        if !records.contains(&record) {
            records.push(record);
        }
    }
    let mut repeats = unchosen_problems(output, &records);
    let pick = |record: &&Range<usize>| {
        let item = output.lines[record.start].item;
        let spans = spans(output, (*record).clone().filter(|line| chosen.contains(line)));
        let is_whole = spans.first() == Some(&(0..output.items[item].text.len()));
        let group = repeats.remove(&likeness(output, record.start)).unwrap_or_default();
        Pick { group, ..if is_whole { Pick::whole(item) } else { Pick::cut(item, spans) } }
    };
    records.iter().map(pick).collect()
}

fn spans(output: &Output, lines: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for line in lines.map(|index| &output.lines[index]) {
        let end = line.offset + line.text.len();
        match spans.last_mut() {
            Some(last) if last.end + 1 == line.offset => last.end = end,
            _ => spans.push(line.offset..end),
        }
    }
    spans
}

/// Records repeat each other if they are in one step and differ only in numbers.
fn likeness(output: &Output, first_line: usize) -> (usize, u64) {
    let line = &output.lines[first_line];
    (line.step, shape(&output.items[line.item].text))
}

/// A count means nothing for a line such as `}`, or for two summaries with different numbers.
fn unchosen_problems(output: &Output, chosen: &[&Range<usize>]) -> BTreeMap<(usize, u64), Vec<u32>> {
    let mut repeats: BTreeMap<_, Vec<u32>> = BTreeMap::new();
    for (index, line) in output.lines.iter().enumerate() {
        let is_countable =
            line.kind >= Kind::Mention && !matches!(line.kind, Kind::Summary | Kind::Exit | Kind::Verdict);
        if is_countable && index == line.record.start && !chosen.contains(&&line.record) {
            repeats.entry(likeness(output, index)).or_default().push(line.item as u32);
        }
    }
    repeats
}
