//! A log by its lines, searched and in windows.
//!
//! One pass counts the matching lines of each block. A window then reads only the blocks that it lies in.

use super::timeline::gist;
use super::{RunView, Window, moment};
use crate::search::search_pattern;
use crate::{Error, Result};
use console::strip_ansi_codes;
use glassbox_model::{CUT_MARK, Level, cut};
use glassbox_sealed::Log;
use glassbox_sealed::log::{BlockPlace, Record, StoredLog};
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ops::ControlFlow;
use std::sync::Arc;

const LONGEST_LINE: usize = 2_000;
/// What stays before a match that lies beyond the cut.
const BEFORE_A_MATCH: usize = 40;

#[derive(Default, Deserialize, JsonSchema)]
pub struct LogQuery {
    /// Only the lines that hold this text, in any letter case.
    pub q: Option<String>,
    /// Only the records of this level and above.
    pub level: Option<String>,
    /// Instead of an offset: the window that holds this line, or the next one that matches.
    pub around: Option<u64>,
    pub offset: Option<u32>,
    pub limit: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub struct LogLine {
    /// From 1. Blank lines between records are left out.
    line: u64,
    /// Its record's.
    level: Option<&'static str>,
    /// Its record's, in epoch milliseconds.
    at: Option<f64>,
    text: String,
    /// A line of JSON as the log's parser words it for a person.
    worded: Option<String>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Search {
    log: usize,
    text: String,
    level: Level,
}

pub struct Index {
    pattern: Option<Regex>,
    level: Level,
    /// The blocks that have a match.
    blocks: Vec<Counted>,
    total: usize,
}

struct Counted {
    place: BlockPlace,
    matches_before: usize,
    last_match: u64,
}

impl RunView {
    /// None if the run has no log of this number.
    pub fn log(&self, number: usize, query: &LogQuery) -> Result<Option<Window<LogLine>>> {
        let Some(log) = self.sealed.details.logs.get(number) else { return Ok(None) };
        let mut window = Window::new(0, query.offset, query.limit);
        let search = Search { log: number, text: query.q.clone().unwrap_or_default(), level: level_of(query)? };
        let (stored, index) = (self.sealed.open(log)?, self.index(log, search)?);
        window.total = index.total;
        if let Some(line) = query.around {
            window.move_to(index.matches_before(&stored, line)?);
        }
        let (wanted, mut objects) = (window.range(), Vec::new());
        let first = index.blocks.partition_point(|block| block.matches_before <= wanted.start).saturating_sub(1);
        for block in index.blocks[first..].iter().take_while(|block| block.matches_before < wanted.end) {
            let mut position = block.matches_before;
            let visit = |line, record: &Record<'_>, text: &str| {
                if wanted.contains(&position) {
                    if text.starts_with('{') && text.len() == record.text.len() {
                        objects.push((window.items.len(), text.to_owned()));
                    }
                    let (level, at) = (record.level.name(), moment(record.time));
                    window.items.push(LogLine { line, level, at, text: index.excerpt(text), worded: None });
                }
                position += 1;
            };
            index.for_each_match(&stored, block.place, visit)?;
        }
        if !objects.is_empty() {
            let worded = self.display(log, &Vec::from_iter(objects.iter().map(|(_, text)| text.as_str())))?;
            for ((slot, text), worded) in objects.iter().zip(worded) {
                window.items[*slot].worded = (worded != *text).then(|| gist(&worded));
            }
        }
        Ok(Some(window))
    }

    /// Hands `read` the record that holds a line.
    pub(super) fn record_at<T>(&self, number: usize, line: u64, read: impl Fn(&Record<'_>) -> T) -> Result<Option<T>> {
        let Some(log) = self.sealed.details.logs.get(number) else { return Ok(None) };
        let index = self.index(log, Search { log: number, ..Search::default() })?;
        let Some(block) = index.block_with(line) else { return Ok(None) };
        let mut found = None;
        let visit = |record: &Record<'_>| {
            if record.line <= line && line - record.line < record.text.lines().count() as u64 {
                found = Some(read(record));
            }
            if record.line < line { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        self.sealed.open(log)?.for_each_in(block.place, visit)?;
        Ok(found)
    }

    fn index(&self, log: &Log, search: Search) -> Result<Arc<Index>> {
        self.searches.get_or_make(search.clone(), || {
            let pattern = (!search.text.is_empty()).then(|| search_pattern(&search.text)).transpose()?;
            let mut index = Index { pattern, level: search.level, blocks: Vec::new(), total: 0 };
            let stored = self.sealed.open(log)?;
            for place in stored.blocks()? {
                let (mut matches, mut last_match) = (0, 0);
                let count = |line, _: &Record<'_>, _: &str| (matches, last_match) = (matches + 1, line);
                index.for_each_match(&stored, place, count)?;
                if matches > 0 {
                    index.blocks.push(Counted { place, matches_before: index.total, last_match });
                    index.total += matches;
                }
            }
            Ok(index)
        })
    }
}

impl Index {
    fn for_each_match(
        &self,
        log: &StoredLog,
        block: BlockPlace,
        mut visit: impl FnMut(u64, &Record<'_>, &str),
    ) -> std::io::Result<()> {
        log.for_each_in(block, |record| {
            if record.level >= self.level {
                for (line, text) in (record.line..).zip(record.text.lines()) {
                    if self.pattern.as_ref().is_none_or(|pattern| pattern.is_match(&plain(text))) {
                        visit(line, record, text);
                    }
                }
            }
            ControlFlow::Continue(())
        })
    }

    fn block_with(&self, line: u64) -> Option<&Counted> {
        self.blocks.get(self.blocks.partition_point(|block| block.last_match < line))
    }

    fn matches_before(&self, log: &StoredLog, line: u64) -> std::io::Result<usize> {
        let Some(block) = self.block_with(line) else { return Ok(self.total) };
        let mut before = block.matches_before;
        self.for_each_match(log, block.place, |other, _, _| before += usize::from(other < line))?;
        Ok(before)
    }

    fn excerpt(&self, line: &str) -> String {
        let line = plain(line);
        let far_match =
            self.pattern.as_ref().and_then(|pattern| pattern.find(&line)).filter(|at| at.end() > LONGEST_LINE);
        let start = far_match.map_or(0, |at| line.floor_char_boundary(at.start().saturating_sub(BEFORE_A_MATCH)));
        format!("{}{}", if start > 0 { CUT_MARK } else { "" }, cut(&line[start..], LONGEST_LINE))
    }
}

/// Few lines have colours, and looking for the escape is much quicker than parsing.
fn plain(line: &str) -> Cow<'_, str> {
    if memchr::memchr(0x1b, line.as_bytes()).is_some() { strip_ansi_codes(line) } else { Cow::Borrowed(line) }
}

fn level_of(query: &LogQuery) -> Result<Level> {
    let Some(name) = query.level.as_deref().filter(|name| !name.is_empty()) else { return Ok(Level::UNKNOWN) };
    Level::from_name(name).ok_or_else(|| {
        let name = cut(name, 60);
        Error::Invalid(format!("unknown level {name:?}; use one of: TRACE, DEBUG, INFO, WARN, ERROR, FATAL"))
    })
}
