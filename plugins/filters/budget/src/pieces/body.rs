//! A request's or response's body: its start, and the parts that share words with the failure.

use super::{Context, Piece, parts};
use crate::weights::*;
use clues::is_failed_request;
use glassbox_sdk::filter::Item;
use glassbox_sdk::stack::{self, Owner};

const PART: usize = 125;
const DEFAULT_CHARS: usize = 500;

pub fn pieces(item: &Item, context: &Context<'_>) -> Vec<Piece> {
    let text = item.text.as_str();
    let limit = context.body_chars.unwrap_or(DEFAULT_CHARS);
    let is_markup = text.trim_start().starts_with('<');
    let mut pieces =
        if is_markup && (text.len() > 2 * PART || text.contains("<html")) { visible_text(text) } else { Vec::new() };
    if pieces.is_empty() {
        pieces = parts(text, PART).into_iter().map(|range| Piece { range, weight: 0.0 }).collect();
    }
    let matches: Vec<usize> = pieces.iter().map(|piece| context.keywords.matches(&text[piece.range.clone()])).collect();
    // In a list, every element has the same keys: only what few parts have marks one out.
    let usual = {
        let mut sorted = matches.clone();
        sorted.sort_unstable();
        sorted[sorted.len() / 2]
    };
    let later_part = match () {
        () if is_markup => MARKUP_BODY,
        () if is_failed_request(item) => FAILED_BODY,
        () => BODY,
    };
    for (number, (piece, matches)) in pieces.iter_mut().zip(matches).enumerate() {
        let by_place = if number == 0 { 1.0 } else { later_part.at((number - 1) as f32) };
        let unusual = matches.saturating_sub(usual).min(MOST_SHARED_WORDS_OF_A_BODY);
        let by_words = if unusual > 0 { TELLING_BODY_PART + SHARED_WORD_OF_A_BODY * unusual as f32 } else { 0.0 };
        piece.weight = f32::max(by_place, by_words);
    }
    // The host makes the exact cut when only the start is kept, so a little more than the limit goes to it.
    pieces.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let (mut chars, mut start_end) = (0, 0);
    pieces.retain(|piece| {
        let length = text[piece.range.clone()].chars().count();
        let continues_start = piece.range.start == start_end;
        let has_room = chars == 0 || chars + if continues_start { 0 } else { length } <= limit;
        if has_room {
            chars += length;
            start_end = if continues_start { piece.range.end } else { usize::MAX };
        }
        has_room
    });
    pieces
}

/// The text between the tags of an error page, without its styles, its scripts and libraries' frames.
fn visible_text(html: &str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut tag_start = 0;
    for (end, _) in html.match_indices('>') {
        tag_start = html[tag_start..end].rfind('<').map_or(tag_start, |at| tag_start + at);
        let is_code = ["<style", "<script"].iter().any(|tag| html[tag_start..].starts_with(tag));
        let between = html[end + 1..].split('<').next().unwrap_or_default();
        let unindented = between.trim_start().trim_start_matches("&nbsp; ").trim_start_matches("&nbsp;").trim_start();
        let is_repeat = || pieces.last().is_some_and(|last: &Piece| html[last.range.clone()].contains(between.trim()));
        let is_library_frame = || stack::owner(unindented).is_some_and(|owner| owner != Owner::User);
        if !is_code
            && !is_repeat()
            && !is_library_frame()
            && unindented.contains(char::is_alphanumeric)
            && !between.contains('>')
        {
            let start = end + 1 + between.len() - unindented.len();
            let shifted =
                parts(unindented.trim_end(), PART).into_iter().map(|part| start + part.start..start + part.end);
            pieces.extend(shifted.map(|range| Piece { range, weight: 0.0 }));
        }
    }
    pieces
}
