//! The queries that read through logs.

use super::page::List;
use super::{Asked, Reply};
use crate::Result;
use crate::search::search_pattern;
use console::strip_ansi_codes;
use glassbox_budget::largest;
use glassbox_model::{CUT_MARK, Event, Levels, cut, key, kind};
use glassbox_sealed::SealedRun;
use serde_json::{Value, json};
use std::collections::VecDeque;

/// What a search shows on each side of a match.
const AROUND_A_MATCH: usize = 300;
/// A search also shows the starts of so many records on each side of one that matches.
const RECORDS_AROUND: usize = 2;
const LONGEST_NEIGHBOUR: usize = 200;
/// Ordinary text of this many bytes fits the default budget.
const LONGEST_ENTRY: usize = 6_000;

/// mcp-glassbox's flat list: a `[source]` entry, then that source's records.
pub fn backend(sealed: &SealedRun, mut list: List, levels: &Levels) -> Result<List> {
    let has_maps = sealed.details.source_maps.is_some();
    for (_, log) in sealed.backend_logs().filter(|(_, log)| !log.is_before_run) {
        let mut is_named = false;
        sealed.scan(log, |record| {
            if levels.keeps(record.level) {
                if !std::mem::replace(&mut is_named, true) {
                    list.offer(|| format!("[{}]", log.info.name).into());
                }
                offer_record(&mut list, record.text.trim(), |text| {
                    if has_maps { sealed.seal.resolve(text).text } else { text.to_owned() }
                });
            }
        })?;
    }
    for (name, why) in &sealed.details.unread_containers {
        list.offer(|| format!("[{name}] Error: {why}").into());
    }
    Ok(list)
}

fn offer_record(list: &mut List, text: &str, reword: impl Fn(&str) -> String) {
    entries(text).for_each(|entry| list.offer(|| reword(&strip_ansi_codes(entry)).into()));
}

/// A record too long for one page becomes several entries, so that paging reaches its end.
fn entries(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let entry;
        (entry, text) = text.split_at(text.floor_char_boundary(LONGEST_ENTRY));
        Some(entry).filter(|entry| !entry.is_empty())
    })
}

pub fn output(asked: &Asked<'_>) -> Result<Reply> {
    let mut list = asked.list("output");
    for log in asked.sealed.details.logs.iter().filter(|log| log.info.is_output) {
        list.offer(|| format!("[{}]", log.info.name).into());
        asked.sealed.scan(log, |record| offer_record(&mut list, record.text, str::to_owned))?;
    }
    Ok(asked.page(json!({}), vec![list]))
}

/// A page in the output's own order. Its offset counts the entries after it, so the next page is the one before.
pub fn end_of_output(asked: &Asked<'_>) -> Result<Reply> {
    let (sealed, skipped) = (asked.sealed, asked.query.offset);
    let logs = || sealed.details.logs.iter().filter(|log| log.info.is_output);
    let mut total = 0;
    for log in logs() {
        sealed.scan(log, |record| total += entries(record.text).count())?;
    }
    let end = total.saturating_sub(skipped);
    let (wanted, mut number, mut held) = (end.saturating_sub(asked.budget.0 as usize)..end, 0, Vec::new());
    for log in logs() {
        sealed.scan(log, |record| {
            for entry in entries(record.text) {
                held.extend(wanted.contains(&number).then(|| (&log.info.name, strip_ansi_codes(entry).into_owned())));
                number += 1;
            }
        })?;
    }
    let page = |count: usize| {
        let mut output = Vec::new();
        for stretch in held[held.len() - count..].chunk_by(|one, other| one.0 == other.0) {
            output.push(format!("[{}]", stretch[0].0));
            output.extend(stretch.iter().map(|(_, entry)| entry.clone()));
        }
        match end - count {
            0 => json!({"output": output}),
            earlier => json!({"output": output, "omitted": {"output": earlier}, "next_offset": skipped + count}),
        }
    };
    let count = largest(held.len(), |count| asked.budget.holds(&page(count).to_string()));
    Ok(Reply::Json(asked.budget.fit_json(page(count.max(held.len().min(1))))))
}

/// Looks for literal text, in any letter case, in everything that the run stored.
pub fn search(asked: &Asked<'_>) -> Result<Reply> {
    let pattern = search_pattern(asked.text()?)?;
    let excerpt = |text: &str, at: regex::Match<'_>| {
        let start = text.floor_char_boundary(at.start().saturating_sub(AROUND_A_MATCH));
        let mark = if start > 0 { CUT_MARK } else { "" };
        format!("{mark}{}", strip_ansi_codes(&cut(&text[start..], at.end() - start + AROUND_A_MATCH)))
    };

    let sealed = asked.sealed;
    let mut list = asked.list("matches");
    for test in &sealed.tests {
        let text = [&test.name, &test.message, &test.stack, test.attrs.get(key::OUTPUT).unwrap_or_default()].join("\n");
        if let Some(at) = pattern.find(&text) {
            list.offer(|| json!({"in": kind::TEST, "test": test.name, "text": excerpt(text.trim_end(), at)}));
        }
    }
    for event in &sealed.events {
        let mut texts = [&event.text].into_iter().chain(event.attrs.0.iter().map(|(_, value)| value));
        if let Some((text, at)) = texts.find_map(|text| Some((text, pattern.find(text)?))) {
            list.offer(|| event_match(sealed, event, excerpt(text, at)));
        }
    }
    for log in &sealed.details.logs {
        let mut context = Context::default();
        sealed.scan(log, |record| {
            let found = pattern.find(record.text);
            let entry = |at| json!({"in": log.info.name, "line": record.line, "text": excerpt(record.text, at)});
            context.pass(record.text, found.map(entry), &mut list);
        })?;
        context.finish(&mut list);
    }
    Ok(asked.page(json!({}), vec![list]))
}

/// Gives each match in a log the records around it, up to the next match.
#[derive(Default)]
struct Context {
    before: VecDeque<String>,
    /// The last match, with the records after it so far.
    open: Option<(Value, Vec<String>)>,
}

impl Context {
    fn pass(&mut self, record: &str, found: Option<Value>, list: &mut List) {
        if found.is_some() || self.open.as_ref().is_some_and(|(_, after)| after.len() == RECORDS_AROUND) {
            self.finish(list);
        }
        let start = || cut(record.trim_end(), LONGEST_NEIGHBOUR).into_owned();
        match (found, &mut self.open) {
            (Some(mut entry), _) => {
                add_neighbours(&mut entry, "before", self.before.drain(..));
                self.open = Some((entry, Vec::new()));
            }
            _ if record.trim().is_empty() => {}
            (None, Some((_, after))) => after.push(start()),
            (None, None) => {
                self.before.push_back(start());
                self.before.drain(..self.before.len().saturating_sub(RECORDS_AROUND));
            }
        }
    }

    fn finish(&mut self, list: &mut List) {
        if let Some((mut entry, after)) = self.open.take() {
            add_neighbours(&mut entry, "after", after.into_iter());
            list.offer(|| entry);
        }
    }
}

fn add_neighbours(entry: &mut Value, field: &str, records: impl ExactSizeIterator<Item = String>) {
    if records.len() > 0 {
        entry[field] = records.map(|record| strip_ansi_codes(&record).into_owned()).collect();
    }
}

fn event_match(sealed: &SealedRun, event: &Event, text: String) -> Value {
    let mut found = json!({"in": event.kind, "at_ms": sealed.offset_ms(event.time)});
    if let Some(test) = event.test {
        found["test"] = sealed.tests[test as usize].name.as_str().into();
    }
    if let Some(url) = event.attrs.get(key::URL) {
        found["url"] = cut(url, 300).into();
    }
    found["text"] = text.into();
    found
}
