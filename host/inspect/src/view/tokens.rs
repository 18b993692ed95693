//! What the model got, against what it would have had to read.

use super::RunView;
use crate::Result;
use glassbox_budget::count_tokens;
use glassbox_model::{Attrs, Event, key, kind};
use glassbox_sealed::Log;
use schemars::JsonSchema;
use serde::Serialize;
use std::ops::ControlFlow;

/// Of each log and each other part. The tokens of the rest are reckoned from its bytes.
const BYTES_COUNTED: usize = 128 << 10;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TokenReport {
    /// The reply that the run gave, byte for byte. Empty if it gave none.
    summary: String,
    /// In o200k_base, as all tokens here.
    summary_tokens: u32,
    /// The raw evidence, less the parts that are empty.
    raw: Vec<RawPart>,
    /// In the order in which they made the summary.
    filters: Vec<FilterTally>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RawPart {
    #[schemars(extend("enum" = ["tests", "network", "console", "pages", "backend", "output"]))]
    part: &'static str,
    bytes: u64,
    tokens: u64,
    is_estimate: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FilterTally {
    filter: String,
    received: usize,
    kept: usize,
    cut: usize,
    folded: usize,
    dropped: usize,
    /// The first 300, the gravest first.
    dropped_items: Vec<DroppedItem>,
}

#[derive(Serialize, JsonSchema)]
struct DroppedItem {
    kind: String,
    /// Its start.
    text: String,
}

/// The start of a text of any length.
#[derive(Default)]
struct Sample {
    text: String,
    bytes: u64,
}

impl RunView {
    pub fn tokens(&self) -> Result<TokenReport> {
        let sealed = &self.sealed;
        let summary = self.reply.clone();
        let mut raw = Vec::new();
        for part in ["tests", "network", "console", "pages"] {
            let mut sample = Sample::default();
            for test in sealed.tests.iter().filter(|_| part == "tests") {
                sample.add(&[&test.name, &test.message, &test.stack], &test.attrs);
            }
            for event in sealed.events.iter().filter(|event| part_of(event) == part) {
                sample.add(&[&event.text], &event.attrs);
            }
            raw.push(RawPart { part, ..RawPart::default() }.plus(&sample));
        }
        for (part, is_output) in [("backend", false), ("output", true)] {
            let mut logs = sealed.details.logs.iter().filter(|log| log.info.is_output == is_output);
            let add = |sum: RawPart, log| self.sample(log).map(|sample| sum.plus(&sample));
            raw.push(logs.try_fold(RawPart { part, ..RawPart::default() }, add)?);
        }
        raw.retain(|part| part.bytes > 0);
        let filters = self.analysis.filters.iter().map(|step| FilterTally {
            filter: step.filter.clone(),
            received: step.received,
            kept: step.kept,
            cut: step.cut,
            folded: step.folded,
            dropped: step.dropped,
            dropped_items: step.dropped_items.iter().cloned().map(|(kind, text)| DroppedItem { kind, text }).collect(),
        });
        Ok(TokenReport { summary_tokens: count_tokens(&summary), summary, raw, filters: filters.collect() })
    }

    fn sample(&self, log: &Log) -> Result<Sample> {
        let mut sample = Sample::default();
        self.sealed.open(log)?.for_each(|record| {
            sample.add(&[record.text], &Attrs::default());
            if sample.text.len() < BYTES_COUNTED { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        let is_whole = sample.text.len() < BYTES_COUNTED;
        Ok(if is_whole { sample } else { Sample { bytes: log.info.bytes, ..sample } })
    }
}

fn part_of(event: &Event) -> &'static str {
    match event.kind.as_str() {
        kind::ACTION | kind::PROBLEM => "tests",
        kind::NETWORK => "network",
        kind::DOM | kind::ACCESSIBILITY_TREE => "pages",
        _ => "console",
    }
}

impl Sample {
    fn add(&mut self, texts: &[&str], attrs: &Attrs) {
        const OURS: [&str; 3] = [key::ATTEMPT, key::OTHER_ATTEMPT, key::WORKER];
        let values = attrs.0.iter().filter(|(key, _)| !OURS.contains(&key.as_str())).map(|(_, value)| value.as_str());
        for text in texts.iter().copied().chain(values).filter(|text| !text.is_empty()) {
            self.bytes += text.len() as u64 + 1;
            if self.text.len() < BYTES_COUNTED {
                self.text.extend([&text[..text.floor_char_boundary(BYTES_COUNTED)], "\n"]);
            }
        }
    }
}

impl RawPart {
    fn plus(self, sample: &Sample) -> RawPart {
        let counted = sample.text.len() as u64;
        RawPart {
            part: self.part,
            bytes: self.bytes + sample.bytes,
            tokens: self.tokens + u64::from(count_tokens(&sample.text)) * sample.bytes / counted.max(1),
            is_estimate: self.is_estimate || counted < sample.bytes,
        }
    }
}
