//! Words records for a person.

use super::Row;
use crate::view::{RunView, first_line};
use crate::{Result, timeline};
use glassbox_model::EvidenceId;
use glassbox_sealed::Log;
use std::collections::HashMap;

impl RunView {
    /// Records as their parser words them, or as they are where it leaves nothing of one.
    pub(in crate::view) fn display(&self, log: &Log, records: &[&str]) -> Result<Vec<String>> {
        let worded = records.iter().zip(self.parsers.display(&self.sealed.open(log)?, records));
        Ok(worded.map(|(&record, worded)| if worded.trim().is_empty() { record.to_owned() } else { worded }).collect())
    }

    pub(super) fn record_texts(&self, rows: &[&Row]) -> Result<HashMap<EvidenceId, String>> {
        let mut texts = HashMap::new();
        for (log, records) in timeline::read_records(&self.sealed, rows.iter().map(|row| row.entry))? {
            let worded =
                self.display(&self.sealed.details.logs[log], &Vec::from_iter(records.values().map(String::as_str)))?;
            texts.extend(records.keys().map(|&line| EvidenceId::Record { log, line }).zip(worded));
        }
        Ok(texts)
    }
}

/// A record's first line, and its second unless that is indented: an exception often stands there.
pub fn gist(record: &str) -> String {
    let mut lines = record.trim().lines();
    let (first, second) = (lines.next().unwrap_or_default(), lines.next());
    match second.filter(|line| line.starts_with(|c: char| !c.is_whitespace())) {
        Some(second) => first_line(&format!("{first} · {second}")),
        None => first_line(first),
    }
}
