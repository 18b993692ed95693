//! Chooses a stream's parser and feeds it. When one fails, the next best goes on from there.

use super::merges::Merges;
use super::records::Records;
use glassbox_model::{Arrival, Attrs, Level, LogBatch, key};
use glassbox_plugins::{Kind, Parser, Plugin, Plugins, claimants};
use glassbox_sealed::log::Block;

/// The most that `wit/plugin.wit` lets one call carry.
const MAX_FEED_BYTES: usize = 1 << 20;
/// Twice what `wit/plugin.wit` lets a parser hold back. Older lines count as left out.
const MAX_HELD_BYTES: usize = 512 << 10;

pub struct Parsing<'a> {
    source: &'a Attrs,
    sample: &'a str,
    /// The parsers that claim the stream and have not had their turn, the best last.
    waiting: Vec<Plugin>,
    active: Option<Active>,
    records: Records,
    merges: Merges,
    /// The parser that has read the most so far, and how many bytes.
    main: Option<(Plugin, u64)>,
    warnings: Vec<String>,
}

struct Active {
    plugin: Plugin,
    parser: Parser,
    /// Where in the stream it started, and how far it has been fed.
    base: u64,
    fed: u64,
}

pub struct Parsed {
    pub parser: Option<Plugin>,
    pub records: u64,
    pub worst_level: Level,
    pub ending: Attrs,
    pub lines: u64,
    pub bytes: u64,
    pub merges: Vec<(u64, u64)>,
    pub warnings: Vec<String>,
}

impl<'a> Parsing<'a> {
    pub fn new(plugins: &Plugins, source: &'a Attrs, sample: &'a str, arrivals: Vec<Arrival>) -> Parsing<'a> {
        let mut warnings = Vec::new();
        let parsers = if sample.is_empty() { Vec::new() } else { plugins.of_kind(Kind::LogParser, &mut warnings) };
        let sniff = |plugin: &Plugin| plugin.sniff(source, sample.as_bytes());
        let mut waiting = claimants(&parsers, Kind::LogParser, &mut warnings, sniff);
        waiting.reverse();
        let (records, merges) = (Records::new(arrivals), Merges::default());
        Parsing { source, sample, waiting, active: None, records, merges, main: None, warnings }
    }

    pub fn push(&mut self, chunk: &str) -> Option<Block> {
        self.records.push_text(chunk);
        self.parse(false);
        self.records.cover_all_but(if self.active.is_some() { MAX_HELD_BYTES } else { 0 });
        self.records.take_block()
    }

    pub fn finish(mut self) -> (Option<Block>, Parsed) {
        self.parse(true);
        self.records.cover_all_but(0);
        // A parser that took over from another has not seen the whole log.
        let has_seen_all = self.active.is_some_and(|active| active.base == 0);
        let parsed = Parsed {
            ending: if has_seen_all { std::mem::take(&mut self.records.ending) } else { Attrs::default() },
            parser: self.main.map(|(plugin, _)| plugin),
            records: self.records.count,
            worst_level: self.records.worst_level,
            lines: self.records.covered_lines(),
            bytes: self.records.uncovered().0,
            merges: self.merges.resolve(),
            warnings: self.warnings,
        };
        (self.records.take_block(), parsed)
    }

    fn parse(&mut self, is_last: bool) {
        while let Some(mut active) = self.active.take().or_else(|| self.open_next()) {
            let outcome = self.feed(&mut active, is_last);
            let read = self.records.uncovered().0 - active.base;
            if read > self.main.as_ref().map_or(0, |(_, most)| *most) {
                self.main = Some((active.plugin.clone(), read));
            }
            let Err(failure) = outcome else {
                self.active = Some(active);
                return;
            };
            let (name, line) = (self.source.get(key::NAME).unwrap_or_default(), self.records.covered_lines() + 1);
            self.waiting.extend(active.plugin.fallback(Kind::LogParser));
            let successor = self.waiting.last().map_or("no parser", Plugin::name);
            self.warnings.push(format!("{failure}; from line {line}, {name} was read with {successor}"));
        }
    }

    fn open_next(&mut self) -> Option<Active> {
        let base = self.records.uncovered().0;
        loop {
            let open = |plugin: &Plugin| plugin.open_parser(self.source, self.sample.as_bytes());
            if let Some((plugin, parser)) =
                self.waiting.pop()?.ask_or_fall_back(Kind::LogParser, &mut self.warnings, open)
            {
                return Some(Active { plugin, parser, base, fed: base });
            }
        }
    }

    fn feed(&mut self, active: &mut Active, is_last: bool) -> Result<(), String> {
        loop {
            let (offset, uncovered) = self.records.uncovered();
            let unfed = &uncovered.as_bytes()[(active.fed - offset) as usize..];
            let chunk = &unfed[..unfed.len().min(MAX_FEED_BYTES)];
            if chunk.is_empty() {
                break;
            }
            active.fed += chunk.len() as u64;
            let batch = active.parser.feed(chunk).map_err(|error| error.to_string())?;
            self.accept(active, batch)?;
        }
        if is_last {
            let batch = active.parser.finish().map_err(|error| error.to_string())?;
            self.accept(active, batch)?;
        }
        Ok(())
    }

    fn accept(&mut self, active: &Active, batch: LogBatch) -> Result<(), String> {
        batch.merges.iter().for_each(|&pair| self.merges.add(pair));
        let name = active.plugin.name();
        self.records.add_batch(active.base, batch).map_err(|fault| format!("the plugin \"{name}\" {fault}"))
    }
}
