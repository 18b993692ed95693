//! A stretch of a log's text with the table of its records. It is read without any other block.
//!
//! Invariant (frozen): `Table` and `Row` are part of the stored format; a change needs a new version.

use super::Record;
use glassbox_model::{Attrs, Level, LogRecord, Timestamp};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::ops::ControlFlow;

const MICROSECOND: u64 = 1_000;

pub struct Block {
    pub text: String,
    pub table: Table,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Table {
    templates: Vec<u64>,
    /// By index into `rows`, ascending.
    attrs: Vec<(u32, Attrs)>,
    rows: Vec<Row>,
}

/// Mostly differences from the row before, which are small as variable-length integers.
#[derive(Serialize, Deserialize)]
struct Row {
    skipped_bytes: u32,
    length: u32,
    line_step: u64,
    time_step: i64,
    slack_microseconds: u32,
    /// Indexes `templates`.
    template: u32,
    level: u8,
    correlation_start: u32,
    correlation_length: u16,
}

/// Where the row before left off.
#[derive(Default)]
struct Position {
    end: usize,
    line: u64,
    time: Timestamp,
}

/// A parser's record, and what the host worked out about it.
pub struct Entry<'a> {
    /// In the block's text.
    pub start: usize,
    pub line: u64,
    pub time: Timestamp,
    pub time_slack: u64,
    pub record: &'a LogRecord,
    pub attrs: Option<Attrs>,
}

#[derive(Default)]
pub struct BlockBuilder {
    table: Table,
    template_indexes: FxHashMap<u64, u32>,
    last: Position,
}

impl BlockBuilder {
    pub fn add(&mut self, Entry { start, line, time, time_slack, record, attrs }: Entry) {
        let Table { templates, attrs: all_attrs, rows } = &mut self.table;
        let template = *self.template_indexes.entry(record.template).or_insert_with(|| {
            templates.push(record.template);
            templates.len() as u32 - 1
        });
        all_attrs.extend(attrs.map(|attrs| (rows.len() as u32, attrs)));
        rows.push(Row {
            skipped_bytes: (start - self.last.end) as u32,
            length: record.length,
            line_step: line - self.last.line,
            time_step: time.wrapping_sub(self.last.time) as i64,
            slack_microseconds: time_slack.div_ceil(MICROSECOND) as u32,
            template,
            level: record.level.0,
            correlation_start: if record.correlation_length > 0 { record.correlation_start } else { 0 },
            correlation_length: record.correlation_length,
        });
        self.last = Position { end: start + record.length as usize, line, time };
    }

    pub fn finish(&mut self, text: String) -> Block {
        self.template_indexes.clear();
        self.last = Position::default();
        Block { text, table: std::mem::take(&mut self.table) }
    }
}

impl Block {
    /// `merges` is sorted. Gives nothing if the table does not fit the text.
    pub fn visit(
        &self,
        merges: &[(u64, u64)],
        visit: &mut impl FnMut(&Record<'_>) -> ControlFlow<()>,
    ) -> Option<ControlFlow<()>> {
        let merged = |own: u64| merges.binary_search_by_key(&own, |merge| merge.0).map_or(own, |at| merges[at].1);
        let templates: Vec<(u64, u64)> = self.table.templates.iter().map(|&own| (own, merged(own))).collect();
        let mut attrs = self.table.attrs.iter().peekable();
        let mut last = Position::default();
        for (index, row) in (0..).zip(&self.table.rows) {
            let start = last.end + row.skipped_bytes as usize;
            last = Position {
                end: start + row.length as usize,
                line: last.line.checked_add(row.line_step)?,
                time: last.time.wrapping_add_signed(row.time_step),
            };
            let text = self.text.get(start..last.end)?;
            let &(own_template, template) = templates.get(row.template as usize)?;
            let record = Record {
                line: last.line,
                time: last.time,
                time_slack: u64::from(row.slack_microseconds) * MICROSECOND,
                level: Level(row.level),
                template,
                own_template,
                correlation: text.get(row.correlation_start as usize..)?.get(..row.correlation_length.into())?,
                text,
                attrs: attrs.next_if(|(owner, _)| *owner == index).map(|(_, attrs)| attrs),
            };
            if visit(&record).is_break() {
                return Some(ControlFlow::Break(()));
            }
        }
        Some(ControlFlow::Continue(()))
    }
}
