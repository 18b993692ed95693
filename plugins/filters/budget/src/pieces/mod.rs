//! Splits an item's text into pieces, and weighs each from 0 to 1.

mod body;
mod diff;
mod page;
mod stack;

use clues::{Keywords, is_failure};
use glassbox_sdk::filter::Item;
use glassbox_sdk::kind;
use std::collections::BTreeSet;
use std::ops::Range;

/// A piece of this weight or less is dropped even when there is room.
pub const NEVER: f32 = 0.1;
/// A longer line is split, so that a part of it can be kept.
const LONGEST_PIECE: usize = 220;

#[derive(Clone)]
pub struct Piece {
    pub range: Range<usize>,
    pub weight: f32,
}

pub struct Context<'a> {
    pub keywords: &'a Keywords,
    pub body_chars: Option<usize>,
    pub is_first_of_cause: bool,
    pub has_page: bool,
    pub budget_bytes: usize,
}

/// A line without its break, and what is known of it so far.
struct Line<'a> {
    start: usize,
    text: &'a str,
    weight: Option<f32>,
    /// Where a long line matters most, if not at its start.
    focus: Option<usize>,
}

impl Line<'_> {
    fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start().len()
    }
}

pub fn of(item: &Item, context: &Context<'_>) -> Vec<Piece> {
    let text = item.text.as_str();
    let is_cut_already = item.kind == kind::OUTPUT && text.len() <= context.budget_bytes / 2;
    if text.trim().is_empty() || is_cut_already {
        return vec![Piece { range: 0..text.len(), weight: 1.0 }];
    }
    if item.kind == kind::NETWORK || item.kind == kind::REQUEST_BODY {
        return body::pieces(item, context);
    }
    let mut lines = lines(text);
    if item.kind == kind::ACCESSIBILITY_TREE {
        page::weigh(&mut lines, context.keywords);
    } else if item.kind == kind::TEST_OUTPUT {
        stack::weigh(&mut lines, item);
        weigh_output(&mut lines, context.keywords);
    } else {
        stack::weigh(&mut lines, item);
        // Playwright ends a message with the page, which is an item of its own.
        let snapshot = lines
            .iter()
            .position(|line| line.text == "Aria snapshot:")
            .filter(|_| context.has_page)
            .unwrap_or(lines.len());
        lines[snapshot..].iter_mut().for_each(|line| line.weight = line.weight.or(Some(0.0)));
        diff::weigh(&mut lines);
        weigh_prose(&mut lines, context.keywords);
    }
    // A cause's further failures get their headline and little else.
    let damping = if is_failure(item) && !context.is_first_of_cause { 0.2 } else { 1.0 };
    lines.iter_mut().skip(1).for_each(|line| line.weight = line.weight.map(|weight| weight * damping));
    lines.iter().flat_map(|line| split(text, line, context.keywords)).collect()
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let mut start = 0;
    let lines = text.split('\n').map(|line| {
        start += line.len() + 1;
        Line { start: start - line.len() - 1, text: line.trim_end(), weight: None, focus: None }
    });
    lines.filter(|line| !line.text.is_empty()).collect()
}

/// What a test printed: the lines that sound wrong, and then the latest.
fn weigh_output(lines: &mut [Line<'_>], keywords: &Keywords) {
    let mut seen = BTreeSet::new();
    for (age, line) in lines.iter_mut().rev().filter(|line| line.weight.is_none()).enumerate() {
        let is_telling =
            clues::sounds_wrong(line.text) || line.text.contains("ERROR") || keywords.matches(line.text) > 1;
        let is_news = !line.text.starts_with("---") && seen.insert(line.text.replace(|c: char| c.is_ascii_digit(), ""));
        let weight = if is_telling { 1.0 / (1.0 + 0.01 * age as f32) } else { 0.7 / (1.0 + 0.8 * age as f32) };
        line.weight = Some(if is_news { weight } else { 0.0 });
    }
}

/// The lines that are neither frames nor a diff: the first ones, the last, and none of them twice.
fn weigh_prose(lines: &mut [Line<'_>], keywords: &Keywords) {
    let mut seen = BTreeSet::new();
    let last = lines.iter().rposition(|line| line.weight.is_none());
    let mut position: f32 = 0.0;
    let mut words_said = BTreeSet::new();
    for (index, line) in lines.iter_mut().enumerate().filter(|(_, line)| line.weight.is_none()) {
        // Retries print the same line again with a count before it: `5 × waiting for …`.
        let said =
            line.text.split_once(" × ").map_or(line.text, |(_, said)| said).trim_start().trim_start_matches("- ");
        let is_rule = line.text.len() > 4 && !line.text.chars().any(char::is_alphanumeric);
        if index > 0 && (is_rule || (said.len() > 12 && !seen.insert(said))) {
            line.weight = Some(0.0);
            continue;
        }
        let by_position = (1.0 / (1.0 + 0.14 * position * position.sqrt())).max(0.12);
        let is_telling =
            clues::sounds_wrong(line.text) || line.text.contains("intercepts") || keywords.matches(line.text) > 2;
        let is_step = line.text.trim_start().starts_with("- ");
        let is_waiting =
            is_step && ["waiting", "retrying", "attempting", "scrolling"].iter().any(|word| said.contains(word));
        let floor = if line.text.ends_with("log:") {
            line.weight = Some(0.0);
            continue;
        } else if Some(index) == last {
            0.45
        } else if is_telling {
            0.4
        } else {
            0.0
        };
        line.weight = Some(if is_waiting && position > 2.0 { 0.2 } else { by_position.max(floor) });
        seen.insert(said);
        position += 1.0;
        // A call log restates the assertion above it.
        let words: Vec<String> =
            clues::words(clues::head(line.text, LONGEST_PIECE)).filter(|word| !word.is_empty()).collect();
        let new_words = words
            .iter()
            .filter(|&word| !words_said.contains(word) && word != "with" && word != "waiting" && word != "for")
            .count();
        if is_step && new_words == 0 {
            line.weight = Some(0.0);
        }
        words_said.extend(words);
    }
}

/// A line as pieces; the last of them takes the line's break along.
fn split(text: &str, line: &Line<'_>, keywords: &Keywords) -> Vec<Piece> {
    let weight = line.weight.unwrap_or_default();
    let parts = parts(line.text, LONGEST_PIECE);
    let count = parts.len();
    let piece = |(number, part): (usize, Range<usize>)| {
        let is_focus = line.focus.is_some_and(|focus| part.start <= focus + 20 && focus < part.end + 40);
        let share = match number {
            _ if number == 0 || is_focus => 1.0,
            _ if line.focus.is_some() => 0.1,
            _ if keywords.matches(&line.text[part.clone()]) > 1 => 0.7 / (1.0 + 0.02 * number as f32),
            _ if number + 1 == count => 0.6,
            _ => 0.8 / number as f32,
        };
        let has_break = number + 1 == count && text[line.start + part.end..].starts_with('\n');
        Piece { range: line.start + part.start..line.start + part.end + usize::from(has_break), weight: weight * share }
    };
    parts.into_iter().enumerate().map(piece).collect()
}

/// Ranges of at most `longest` bytes that cover the text, ending after a delimiter where there is one.
fn parts(text: &str, longest: usize) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = 0;
    while text.len() - start > longest {
        let window = &text[start..text.floor_char_boundary(start + longest)];
        let after =
            |delimiter: &str| window.rfind(delimiter).map(|at| at + delimiter.len()).filter(|&end| end > longest / 3);
        let length = ["},", "\n", ",", ">", " "].into_iter().find_map(after).unwrap_or(window.len());
        parts.push(start..start + length);
        start += length;
    }
    parts.push(start..text.len());
    parts
}
