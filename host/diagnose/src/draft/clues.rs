//! Turns the chosen items that are no failures into clues.

use super::{Draft, LONGEST_CODE};
use crate::{Clue, ClueKind, Request, SourcePlace};
use glassbox_model::{CUT_MARK, Item, cut, cut_body, key, kind, stack, view};

const LONGEST_URL: usize = 300;
const LONGEST_PAGE_URL: usize = 150;
/// A request that took less is not worth the tokens of saying so.
const SLOW_MS: u64 = 1_000;
/// A caller who allows less of a body than this wants only its start.
const BODY_CHARS_FOR_EXCERPTS: i64 = 200;

impl Draft<'_> {
    /// None for a failure, and for a request's body, which is told with its request. `items` are all that are shown.
    pub(super) fn clue(&self, item: &Item, cause: Option<usize>, items: &[&Item]) -> Option<Clue> {
        let (mut text, mut place) = (item.text.clone(), None);
        let record = view::LogRecord::new(&item.attrs);
        let kind = match item.kind.as_str() {
            kind::TEST | kind::PROBLEM | kind::REQUEST_BODY => return None,
            kind::NETWORK => {
                text = self.response_body(item);
                ClueKind::Request(request(item, items))
            }
            kind::ACTION if cause.is_some() => {
                let state = [key::FAILED, key::UNFINISHED].into_iter().find(|flag| item.attrs.has(flag));
                ClueKind::Step { state: state.map(String::from) }
            }
            kind::TEST_OUTPUT if cause.is_some() => ClueKind::TestOutput,
            kind::SQL if cause.is_some() => {
                text = Vec::from_iter(text.lines()).join(" ");
                ClueKind::Sql
            }
            kind::OBSTRUCTION if cause.is_some() => ClueKind::Obstruction,
            kind::ACCESSIBILITY_TREE => {
                if let Some(reason) = item.attrs.get(key::MISSING).filter(|_| text.is_empty()) {
                    text = format!("(none: {reason})");
                }
                ClueKind::Page { url: item.attrs.get(key::URL).map(|url| cut(url, LONGEST_PAGE_URL).into_owned()) }
            }
            kind::LOG => {
                place = source_place(item, "");
                let (source, is_lead) = (item.source.clone(), !self.levels.keeps(item.level));
                ClueKind::Log { source, is_before_run: record.is_before_run(), is_lead }
            }
            kind::OUTPUT => {
                place = source_place(item, "");
                ClueKind::Output { source: item.source.clone(), step: record.step().map(String::from) }
            }
            kind::CONSOLE | kind::PAGE_ERROR => {
                let message_end = view::Frame::cast(&item.attrs).and_then(|_| start_of_stack(&text));
                place = source_place(item, &text.split_off(message_end.unwrap_or(text.len())));
                if item.kind == kind::CONSOLE { ClueKind::Console } else { ClueKind::PageError }
            }
            other => ClueKind::Other(other.to_owned()),
        };
        let Item { id: evidence, count, time, level, .. } = *item;
        Some(Clue { evidence, cause, count, time, level, test: item.tests.first().copied(), text, place, kind })
    }

    fn response_body(&self, item: &Item) -> String {
        // A filter may have kept a part from far inside the body, which a cut from its start would lose.
        let has_later_part = item.text.trim_end_matches(CUT_MARK).contains(CUT_MARK);
        let keeps_excerpt = has_later_part && self.body_chars.is_some_and(|units| units >= BODY_CHARS_FOR_EXCERPTS);
        let units = self.body_chars.filter(|_| !keeps_excerpt && !item.text.is_empty());
        let body = units.map_or(item.text.as_str().into(), |units| cut_body(&item.text, units));
        Request::response_text(view::Request::new(&item.attrs), &body).to_owned()
    }
}

fn request(item: &Item, items: &[&Item]) -> Request {
    let request = view::Request::new(&item.attrs);
    let body = items.iter().find(|other| other.kind == kind::REQUEST_BODY && other.id == item.id);
    Request {
        method: request.method().to_owned(),
        url: cut(request.url(), LONGEST_URL).into_owned(),
        status: request.status(),
        has_failed: request.is_failure(),
        request_body: body.map(|body| body.text.clone()),
        redirect: request.redirect().map(String::from),
        duration_ms: item.attrs.number::<f64>(key::DURATION_MS).map(|ms| ms as u64).filter(|&ms| ms >= SLOW_MS),
    }
}

/// The line break before the first frame of a message that is followed by its stack, or by a mark in its place.
fn start_of_stack(text: &str) -> Option<usize> {
    text.match_indices('\n').map(|(at, _)| at).find(|&at| {
        let rest = text[at..].trim_start();
        rest == CUT_MARK || rest.trim_start_matches(CUT_MARK).trim_start().lines().next().is_some_and(stack::is_frame)
    })
}

fn source_place(item: &Item, stack: &str) -> Option<SourcePlace> {
    let view::Frame { file, line, column, code } = view::Frame::cast(&item.attrs)?;
    let own = format!("{file}:{line}");
    let frames = stack.lines().map(|frame| frame.trim_start_matches(CUT_MARK).trim());
    let callers = Vec::from_iter(frames.filter(|frame| !frame.is_empty() && !frame.contains(&own)));
    Some(SourcePlace {
        file: file.to_owned(),
        line,
        column,
        code: code.map(|code| cut(code, LONGEST_CODE).into_owned()),
        callers: (!callers.is_empty()).then(|| callers.join("\n")),
    })
}
