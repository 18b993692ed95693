//! The hot path: what was found out about one line holds for all lines of its shape.

use crate::data_keys::DataKeys;
use crate::dissect::Dialect;
use crate::ending::Watch;
use crate::facts::{Facts, Judge};
use crate::known::{Found, Shapes};
use crate::shape::{Edges, PADDING, Scan};
use crate::slots::Slots;
use crate::time::Clock;
use glassbox_sdk::logs::LogRecord;
use log_lines::{Line, Part};

/// More shapes than this tend to come from words in the data, not from the program's messages.
const ABUNDANT_SHAPES: u64 = 2000;
/// More than this are beyond slots, as when the data is free text. Blanking it costs more.
const STUBBORN_SHAPES: u64 = 8000;
/// After a failed trial this many lines for each word of it get none, so that trials stay a small cost.
const PAUSE_PER_WORD: u64 = 8;
const SIGHTED_TEMPLATES: usize = 1 << 15;

#[derive(Default)]
pub struct Memo {
    pub watch: Watch,
    shapes: Shapes,
    edges: Edges,
    clock: Clock,
    judge: Judge,
    /// A line that had to be padded or freed of colours.
    copy: Vec<u8>,
    /// The last line had colours, so the next one is not scanned as it is.
    is_coloured: bool,
    data_keys: DataKeys,
    blanked: Vec<u8>,
    slots: Slots,
    /// The last line was known by its loose shape.
    is_loose: bool,
    /// A line with numbers in its slots.
    variant: Vec<u8>,
    /// How many lines were read in full.
    parsed: u64,
    next_trial: u64,
    /// Recent templates. Newer ones overwrite older ones.
    sighted: Vec<u32>,
}

impl Memo {
    pub fn take_merges(&mut self) -> Vec<(u64, u64)> {
        self.judge.clusters.take_merges()
    }

    #[inline(always)]
    pub fn read(&mut self, line: Line, dialect: &Dialect) -> Part {
        let length = line.text().len();
        if !self.is_coloured
            && line.onward().len() >= length + PADDING
            && let Some(part) = self.read_padded(line.offset, line.onward(), length, dialect)
        {
            return part;
        }
        self.read_copy(line, dialect)
    }

    #[inline(never)]
    fn read_copy(&mut self, line: Line, dialect: &Dialect) -> Part {
        let mut copy = std::mem::take(&mut self.copy);
        copy.clear();
        ansi::strip(line.text(), &mut copy);
        let length = copy.len();
        copy.extend_from_slice(&[0; PADDING]);
        let mut part = self.read_padded(line.offset, &copy, length, dialect).expect("no escape is left");
        let record = &mut part.record;
        record.length = line.text().len() as u32;
        self.is_coloured = length != line.text().len();
        if self.is_coloured && record.correlation_length > 0 {
            let id = &copy[record.correlation_start as usize..][..usize::from(record.correlation_length)];
            let start = crate::find(line.text(), id);
            record.correlation_start = start.unwrap_or(0) as u32;
            record.correlation_length *= u16::from(start.is_some());
        }
        self.copy = copy;
        part
    }

    /// None if the line has colours.
    #[inline(always)]
    fn read_padded(&mut self, offset: u64, padded: &[u8], length: usize, dialect: &Dialect) -> Option<Part> {
        let text = &padded[..length];
        let (verdict, time, correlation) = match self.edges.scan(padded, length) {
            Scan::Done => match self.recall(padded, text) {
                Some(found) => found,
                None => self.learn(Some(self.edges.shape(padded)), &padded[..length + PADDING], dialect),
            },
            Scan::TooLarge => self.learn(None, &padded[..length + PADDING], dialect),
            Scan::Coloured => return None,
        };
        let record = LogRecord {
            offset,
            time: time.map_or(0, |start| self.clock.read(&padded[start..], length - start)),
            template: verdict.template,
            length: length as u32,
            correlation_start: correlation.start as u32,
            correlation_length: correlation.len() as u16,
            level: verdict.level,
        };
        Some(Part {
            record,
            cue: verdict.cue,
            head: verdict.head,
            announces: verdict.announces,
            origin: verdict.origin,
        })
    }

    /// By the kind of shape that served the last line, and then by the other.
    #[inline(always)]
    fn recall(&mut self, padded: &[u8], text: &[u8]) -> Option<Found> {
        let was_loose = self.is_loose;
        if was_loose && let Some(found) = self.recall_loosely(padded, text) {
            return Some(found);
        }
        match self.shapes.recall(self.edges.shape(padded), &self.edges, text) {
            None if !was_loose => self.recall_loosely(padded, text),
            found => found,
        }
    }

    #[inline(never)]
    fn recall_loosely(&mut self, padded: &[u8], text: &[u8]) -> Option<Found> {
        let shape = self.slots.loose_shape(padded, &self.edges);
        let found = shape.and_then(|shape| self.shapes.recall(shape, &self.slots.edges, text));
        self.is_loose = found.is_some();
        found
    }

    #[inline(never)]
    fn learn(&mut self, shape: Option<u64>, padded: &[u8], dialect: &Dialect) -> Found {
        let length = padded.len() - PADDING;
        let text = &padded[..length];
        let has_data = self.data_keys.blank(padded, length, &mut self.blanked);
        let blanked_shape = has_data.then(|| self.edges.rescan(&self.blanked, length)).flatten().map(|shape| !shape);
        if let Some(found) = blanked_shape.and_then(|shape| self.shapes.recall(shape, &self.edges, text)) {
            return found;
        }
        let (scanned, is_scanned) =
            if has_data { (&self.blanked[..], blanked_shape.is_some()) } else { (padded, shape.is_some()) };
        let loose_shape = is_scanned.then(|| self.slots.loose_shape(scanned, &self.edges)).flatten();
        if let Some(found) = loose_shape.and_then(|shape| self.shapes.recall(shape, &self.slots.edges, text)) {
            return found;
        }

        let mut facts = self.judge.facts(text, dialect);
        self.watch.note(text, &facts, dialect);
        let mut data = self.judge.data();
        let guessed_right = self.data_keys.blanks.iter().all(|blank| data.any(|value| value == *blank));
        drop(data);
        self.parsed += 1;
        if self.parsed > STUBBORN_SHAPES {
            self.judge.data().for_each(|value| self.data_keys.learn(text, value));
        }
        if self.parsed > ABUNDANT_SHAPES && is_scanned && guessed_right {
            facts.verdict.template = self.judge.clusters.root(facts.verdict.template);
            if self.is_first_sight(facts.verdict.template) {
                return (facts.verdict, facts.time, facts.correlation.unwrap_or(0..0));
            }
            if let Some(shape) = loose_shape {
                self.try_loose_shape(shape, &facts, padded, dialect);
            }
            self.slots.learn(if has_data { &self.blanked } else { padded }, &self.edges, facts.verdict.template);
        }
        let shape = match blanked_shape {
            Some(shape) if guessed_right => Some(shape),
            _ if has_data => self.edges.rescan(padded, length),
            _ => shape,
        };
        if let Some(shape) = shape {
            self.shapes.remember(shape, &self.edges, &facts, text);
        }
        (facts.verdict, facts.time, facts.correlation.unwrap_or(0..0))
    }

    /// Learning from a line costs a third as much as reading it, and pays only if its template recurs.
    fn is_first_sight(&mut self, template: u64) -> bool {
        self.sighted.resize(SIGHTED_TEMPLATES, 0);
        let slot = &mut self.sighted[(template >> 32) as usize % SIGHTED_TEMPLATES];
        std::mem::replace(slot, template as u32) != template as u32
    }

    /// Files `facts` under `shape` if the words that it lacks make no difference, or else finds one that does.
    fn try_loose_shape(&mut self, shape: u64, facts: &Facts, padded: &[u8], dialect: &Dialect) {
        if self.parsed < self.next_trial {
            return;
        }
        let text = &padded[..padded.len() - PADDING];
        self.variant.clear();
        self.variant.extend_from_slice(text);
        // No status starts with a 7.
        self.slots.cut.iter().for_each(|word| self.variant[word.span.clone()].fill(b'7'));
        if self.judge.agrees(&self.variant, facts, dialect) {
            return self.shapes.remember(shape, &self.slots.edges, facts, text);
        }
        self.next_trial = self.parsed + PAUSE_PER_WORD * self.slots.cut.len() as u64;
        let constant = self.slots.cut.iter().find(|word| {
            let span = word.span.clone();
            self.variant[span.clone()].copy_from_slice(&text[span.clone()]);
            let is_culprit = self.judge.agrees(&self.variant, facts, dialect);
            self.variant[span].fill(b'7');
            is_culprit
        });
        if let Some(word) = constant.cloned() {
            self.slots.keep(padded, &word);
        }
    }
}
