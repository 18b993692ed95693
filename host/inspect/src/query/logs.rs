//! The queries that read through logs.

use super::page::List;
use super::{Asked, Reply};
use crate::Result;
use crate::search::search_pattern;
use console::strip_ansi_codes;
use glassbox_model::{CUT_MARK, Event, Levels, cut, key, kind};
use glassbox_sealed::SealedRun;
use serde_json::{Value, json};

/// What a search shows on each side of a match.
const AROUND_A_MATCH: usize = 300;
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

/// A record too long for one page becomes several entries, so that paging reaches its end.
fn offer_record(list: &mut List, mut text: &str, reword: impl Fn(&str) -> String) {
    while !text.is_empty() {
        let (entry, rest) = text.split_at(text.floor_char_boundary(LONGEST_ENTRY));
        list.offer(|| reword(&strip_ansi_codes(entry)).into());
        text = rest;
    }
}

pub fn output(asked: &Asked<'_>) -> Result<Reply> {
    let mut list = asked.list("output");
    for log in asked.sealed.details.logs.iter().filter(|log| log.info.is_output) {
        list.offer(|| format!("[{}]", log.info.name).into());
        asked.sealed.scan(log, |record| offer_record(&mut list, record.text, str::to_owned))?;
    }
    Ok(asked.page(json!({}), vec![list]))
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
        sealed.scan(log, |record| {
            if let Some(at) = pattern.find(record.text) {
                list.offer(|| json!({"in": log.info.name, "line": record.line, "text": excerpt(record.text, at)}));
            }
        })?;
    }
    Ok(asked.page(json!({}), vec![list]))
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
