//! A program's output as items: all of it if it is short, else its start, its end and its problems.

use super::items::LONGEST_TEXT;
use crate::evidence::{Evidence, Log};
use crate::{Result, text};
use glassbox_logs::Record;
use glassbox_model::{Attrs, Item, Level, Status, kind};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// For a run's outputs together, though never less than a tenth of this for one.
const MOST_RECORDS: u64 = 20_000;
const MOST_BYTES: usize = 8 << 20;
const NEIGHBOURS: usize = 8;
/// A step begins by saying what it runs.
const START_OF_A_STEP: usize = 30;
const REPEATS_KEPT: u32 = 20;
/// A green run needs no more than its closing lines.
const END_OF_A_GREEN_RUN: u64 = 20;

pub fn collect(evidence: &Evidence, log: &Log, sources: usize) -> Result<Vec<Item>> {
    let records = log.info.records;
    let most = MOST_RECORDS / (sources as u64).div_ceil(4).min(10);
    let is_green = evidence.run.status == Status::Ok && !evidence.run.is_digest;
    let (head, tail) = match () {
        () if is_green => (0, END_OF_A_GREEN_RUN),
        () if records <= most && log.info.bytes <= MOST_BYTES as u64 => (records, 0),
        () => (most / 100, most / 10),
    };
    let mut excerpt = Excerpt { log, items: Vec::new(), bytes: 0, step: None };
    let mut before = VecDeque::<(u64, Level, String)>::new();
    let mut repeats = FxHashMap::<u64, u32>::default();
    let (mut number, mut after, mut warnings) = (0, 0, 0);
    evidence.scan(log, |record| {
        number += 1;
        if let Some(step) = record.attrs.and_then(|attrs| attrs.get("step")) {
            excerpt.step = Some(text::cut(step, 200).into_owned());
            before.clear();
            after = if is_green { 0 } else { START_OF_A_STEP };
        }
        let has_room = (excerpt.items.len() as u64) < most - tail && excerpt.bytes < MOST_BYTES;
        let mut is_news = || {
            // Warnings must not use up the room before the first error comes.
            warnings += u64::from(record.level < Level::ERROR);
            let seen = repeats.entry(record.template).or_default();
            *seen += 1;
            (*seen <= REPEATS_KEPT || record.template == 0) && (record.level >= Level::ERROR || warnings < most / 50)
        };
        if !is_green && has_room && record.level >= Level::WARN && is_news() {
            for (line, level, text) in before.drain(..) {
                excerpt.push(&Record { line, text: &text, level, template: 0, attrs: None, ..*record });
            }
            after = after.max(NEIGHBOURS + 1);
        }
        let is_in_tail =
            number + tail > records && (excerpt.bytes < 2 * MOST_BYTES || number + END_OF_A_GREEN_RUN > records);
        if ((number <= head || after > 0) && has_room) || is_in_tail || (number <= head && tail == 0) {
            excerpt.push(record);
            before.clear();
            after = after.saturating_sub(1);
        } else if !is_green && has_room {
            let mut text =
                if before.len() == NEIGHBOURS { before.pop_front().unwrap_or_default().2 } else { String::new() };
            text.clear();
            text.push_str(&record.text[..record.text.floor_char_boundary(LONGEST_TEXT)]);
            before.push_back((record.line, record.level, text));
        }
    })?;
    Ok(excerpt.items)
}

struct Excerpt<'a> {
    log: &'a Log,
    items: Vec<Item>,
    bytes: usize,
    step: Option<String>,
}

impl Excerpt<'_> {
    fn push(&mut self, record: &Record<'_>) {
        let mut attrs = Attrs::default().with("line", record.line);
        attrs.0.extend(record.attrs.iter().flat_map(|own| &own.0).filter(|(key, _)| key != "step").cloned());
        if let Some(step) = &self.step {
            attrs.push("step", step);
        }
        let text = text::cut_middle(record.text, LONGEST_TEXT).into_owned();
        self.bytes += text.len();
        self.items.push(Item {
            kind: kind::OUTPUT.to_owned(),
            source: self.log.info.name.clone(),
            time: record.time,
            level: record.level,
            template: record.template,
            count: 1,
            text,
            attrs,
            ..Item::default()
        });
    }
}
