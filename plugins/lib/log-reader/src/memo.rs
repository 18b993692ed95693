//! The hot path: what was found out about one line holds for all lines of its shape.

use crate::Span;
use crate::data_keys::DataKeys;
use crate::dissect::Dialect;
use crate::facts::{Decisive, Facts, Judge, MAX_DECISIVE, Verdict};
use crate::shape::{Anchor, Edges, PADDING, Scan};
use crate::time::Clock;
use glassbox_sdk::logs::LogRecord;
use log_lines::{Line, Part, ansi, mix};
use log_templates::{hash, status_class};
use rustc_hash::FxHashMap;

/// When this many shapes are known, all are forgotten.
const MAX_SHAPES: usize = 28_000;
/// More shapes than this come from words in the data, not from the program's messages.
const ABUNDANT_SHAPES: usize = 3000;

/// A line's verdict, and where its time and its correlation id are.
type Found = (Verdict, Option<usize>, Span);

#[derive(Clone, Copy)]
struct Known {
    verdict: Verdict,
    time: Option<Anchor>,
    correlation: Option<[Anchor; 2]>,
}

/// A value that changes the verdict, such as a numeric level or a status.
#[derive(Clone, Copy, Default)]
struct Probe {
    place: [Anchor; 2],
    is_status: bool,
}

#[derive(Clone, Copy)]
enum Entry {
    Known(Known),
    /// The verdict is filed under the shape and these values together.
    Depends {
        probes: [Probe; MAX_DECISIVE],
        count: u8,
    },
}

#[derive(Default)]
pub struct Memo {
    shapes: FxHashMap<u64, Entry>,
    edges: Edges,
    clock: Clock,
    judge: Judge,
    /// A line that had to be padded or freed of colours.
    copy: Vec<u8>,
    /// The last line had colours, so the next one is not scanned as it is.
    is_coloured: bool,
    data_keys: DataKeys,
    blanked: Vec<u8>,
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
        let shape = match self.edges.scan(padded, length) {
            Scan::Shape(shape) => Some(shape),
            Scan::TooLarge => None,
            Scan::Coloured => return None,
        };
        let (verdict, time, correlation) = match shape.and_then(|shape| self.recall(shape, text)) {
            Some(found) => found,
            None => self.learn(shape, &padded[..length + PADDING], dialect),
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

    #[inline(always)]
    fn recall(&self, mut key: u64, text: &[u8]) -> Option<Found> {
        loop {
            match self.shapes.get(&key)? {
                Entry::Known(known) => {
                    let correlation = known.correlation.map_or(0..0, |place| self.edges.locate_span(place));
                    return Some((known.verdict, known.time.map(|anchor| self.edges.locate(anchor)), correlation));
                }
                Entry::Depends { probes, count } => key = self.refine(key, &probes[..usize::from(*count)], text),
            }
        }
    }

    #[inline(always)]
    fn refine(&self, shape: u64, probes: &[Probe], text: &[u8]) -> u64 {
        probes.iter().fold(shape, |key, probe| {
            let value = &text[self.edges.locate_span(probe.place)];
            mix(key, if probe.is_status { status_class(value).into() } else { hash(value) })
        })
    }

    #[inline(never)]
    fn learn(&mut self, shape: Option<u64>, padded: &[u8], dialect: &Dialect) -> Found {
        let length = padded.len() - PADDING;
        let text = &padded[..length];
        let has_data = self.data_keys.blank(padded, length, &mut self.blanked);
        let blanked_shape = has_data.then(|| self.edges.rescan(&self.blanked, length)).flatten().map(|shape| !shape);
        if let Some(found) = blanked_shape.and_then(|shape| self.recall(shape, text)) {
            return found;
        }
        let facts = self.judge.facts(text, dialect);
        let mut data = self.judge.data();
        let guessed_right = self.data_keys.blanks.iter().all(|blank| data.any(|value| value == *blank));
        drop(data);
        let shape = match blanked_shape {
            Some(shape) if guessed_right => Some(shape),
            _ if has_data => self.edges.rescan(padded, length),
            _ => shape,
        };
        if let Some(shape) = shape {
            self.remember(shape, &facts, text);
        }
        if self.shapes.len() > ABUNDANT_SHAPES {
            self.judge.data().for_each(|value| self.data_keys.learn(text, value));
        }
        (facts.verdict, facts.time, facts.correlation.unwrap_or(0..0))
    }

    fn remember(&mut self, shape: u64, facts: &Facts, text: &[u8]) {
        if self.shapes.len() >= MAX_SHAPES {
            self.shapes.clear();
        }
        let edges = &self.edges;
        let place = |span: &Span| [edges.anchor(span.start), edges.anchor(span.end)];
        let known = Entry::Known(Known {
            verdict: facts.verdict,
            time: facts.time.map(|start| edges.anchor(start)),
            correlation: facts.correlation.as_ref().map(place),
        });
        let (mut probes, mut count) = ([Probe::default(); MAX_DECISIVE], 0);
        for Decisive { span, is_status } in facts.decisive.iter().flatten().filter(|it| edges.overlaps_value(&it.span))
        {
            probes[usize::from(count)] = Probe { place: place(span), is_status: *is_status };
            count += 1;
        }
        let first = if count == 0 { known } else { Entry::Depends { probes, count } };
        if let Entry::Depends { probes, count } = *self.shapes.entry(shape).or_insert(first) {
            self.shapes.insert(self.refine(shape, &probes[..usize::from(count)], text), known);
        }
    }
}
