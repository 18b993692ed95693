//! Splits an item's text into pieces, and weighs each from 0 to 1.

mod body;
mod diff;
mod page;
mod prose;
mod sql;
mod stack;

use crate::weights::*;
use clues::{Keywords, Sought, dump};
use diagnostics::MemoryMap;
use glassbox_sdk::diff::is_marker;
use glassbox_sdk::filter::Item;
use glassbox_sdk::stack::is_frame;
use glassbox_sdk::{kind, view};
use std::collections::BTreeSet;
use std::ops::Range;

/// A longer line is split, so that a part of it can be kept.
const LONGEST_PIECE: usize = 220;
/// Of a long value that is compared with another, little but the difference is wanted.
const LONGEST_PIECE_OF_A_VALUE: usize = 70;
/// A difference is shown with so many bytes before it and after it.
const AROUND_A_DIFFERENCE: (usize, usize) = (40, 20);

#[derive(Clone)]
pub struct Piece {
    pub range: Range<usize>,
    pub weight: f32,
}

pub struct Context<'a> {
    pub keywords: &'a Keywords,
    pub sought: &'a Sought,
    /// Of the cause, if the item is one of its further failures.
    pub first_failure: Option<&'a Item>,
    pub body_chars: Option<usize>,
    pub has_page: bool,
}

/// A line without its break, and what is known of it so far.
struct Line<'a> {
    start: usize,
    text: &'a str,
    weight: Option<f32>,
    /// Where it differs from the value that it is compared with.
    difference: Option<Range<usize>>,
}

impl Line<'_> {
    fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start().len()
    }

    fn raise(&mut self, weight: f32) {
        self.weight = Some(self.weight.unwrap_or_default().max(weight));
    }
}

pub fn sought_by(failure: &Item) -> Sought {
    Sought::of(view::Test::new(&failure.attrs).statement().into_iter().chain(failure.text.lines()))
}

pub fn of(item: &Item, context: &Context<'_>) -> Vec<Piece> {
    let text = item.text.as_str();
    if text.trim().is_empty() {
        return vec![Piece { range: 0..text.len(), weight: 1.0 }];
    }
    let mut lines = lines(text);
    match item.kind.as_str() {
        kind::NETWORK | kind::REQUEST_BODY => return body::pieces(item, context),
        kind::SQL => return sql::pieces(item),
        kind::ACCESSIBILITY_TREE => page::weigh(&mut lines, context.keywords, context.sought),
        // An earlier filter has chosen these lines.
        kind::OUTPUT => {
            let pieces = lines.iter().flat_map(|line| split(text, line, |_, _| 0.0)).enumerate();
            return pieces.map(|(n, piece)| Piece { weight: OUTPUT_LINE.at(n as f32), ..piece }).collect();
        }
        kind::TEST_OUTPUT => {
            drop_memory_map(&mut lines);
            stack::weigh(&mut lines, item);
            prose::weigh_prints(&mut lines, context.keywords);
        }
        _ => {
            drop_memory_map(&mut lines);
            stack::weigh(&mut lines, item);
            drop_what_is_shown_beside(&mut lines, item);
            weigh_printed_page(&mut lines, item, context);
            diff::weigh(&mut lines);
            prose::weigh(&mut lines, context.keywords);
        }
    }
    if let Some(first) = context.first_failure {
        keep_what_differs(&mut lines, &first.text);
    }
    let pieces = |line| split(text, line, |number, part| weigh_part(line, number, part, context.keywords));
    lines.iter().flat_map(pieces).collect()
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let mut start = 0;
    let lines = text.split('\n').map(|line| {
        start += line.len() + 1;
        Line { start: start - line.len() - 1, text: line.trim_end(), weight: None, difference: None }
    });
    lines.filter(|line| !line.text.is_empty()).collect()
}

fn texts<'a>(lines: &[Line<'a>]) -> Vec<&'a str> {
    lines.iter().map(|line| line.text).collect()
}

fn drop_memory_map(lines: &mut [Line<'_>]) {
    let mut map = MemoryMap::default();
    lines.iter_mut().filter(|line| map.holds(line.text)).for_each(|line| line.weight = Some(0.0));
}

/// A cause shows its place and its line of source, which pytest's report has again as `a.py:3: KeyError`.
fn drop_what_is_shown_beside(lines: &mut [Line<'_>], item: &Item) {
    let test = view::Test::new(&item.attrs);
    let is_place = |text: &str| {
        text.split_once(": ").is_some_and(|(place, class)| Some(place) == test.location() && !class.contains(' '))
    };
    let is_shown = |line: &&mut Line<'_>| test.code() == Some(line.text.trim()) || is_place(line.text);
    lines.iter_mut().skip(1).filter(is_shown).for_each(|line| line.weight = Some(0.0));
}

/// Testing Library and Playwright end a message with the page.
fn weigh_printed_page(lines: &mut [Line<'_>], item: &Item, context: &Context<'_>) {
    let is_tree = |line: &Line<'_>| line.text == "Aria snapshot:";
    let Some(start) = lines.iter().position(|line| is_tree(line) || dump::starts(line.text)) else { return };
    let length = lines[start..].iter().take_while(|line| line.weight.is_none()).count();
    let page = &mut lines[start..start + length];
    if !page.first().is_some_and(is_tree) {
        let weights = dump::weigh(&texts(page), &sought_by(item));
        page.iter_mut().zip(weights).for_each(|(line, weight)| line.raise(weight));
    } else if context.has_page {
        page.iter_mut().for_each(|line| line.raise(0.0));
    } else {
        page::weigh(page, context.keywords, &sought_by(item));
    }
}

/// A cause's further failure needs only what the first did not say: its headline, or else its values.
fn keep_what_differs(lines: &mut [Line<'_>], first: &str) {
    let said: BTreeSet<&str> = first.lines().map(str::trim_end).collect();
    let is_news = |line: &Line<'_>| !said.contains(line.text) && line.weight > Some(NEVER);
    let is_value = |line: &Line<'_>| is_news(line) && !is_frame(line.text);
    let best_value = lines.iter().filter(|line| is_value(line)).filter_map(|line| line.weight).fold(0.0, f32::max);
    let has_new_headline = is_news(&lines[0]) || best_value == 0.0;
    let mut is_kept = false;
    for (index, line) in lines.iter_mut().enumerate() {
        is_kept = is_news(line) || is_kept && is_marker(line.text);
        let is_main = !has_new_headline && is_value(line) && line.weight >= Some(best_value * FURTHER_VALUE_SHARE);
        line.weight = line.weight.map(|weight| match () {
            () if index == 0 && has_new_headline => 1.0,
            () if is_main => weight,
            () if is_kept => (weight * FURTHER_FAILURE_SHARE).max(SPARE),
            () => 0.0,
        });
    }
}

fn weigh_part(line: &Line<'_>, number: usize, part: Range<usize>, keywords: &Keywords) -> f32 {
    let weight = line.weight.unwrap_or_default();
    let (before, after) = AROUND_A_DIFFERENCE;
    let shows = |at: usize| part.start <= at + after && at < part.end + before;
    let share = match &line.difference {
        _ if number == 0 || weight <= NEVER => return if number == 0 { weight } else { 0.0 },
        Some(difference) if shows(difference.start) || shows(difference.end) => 1.0,
        Some(difference) if difference.contains(&part.start) => {
            PART_BETWEEN_DIFFERENCES.at(((part.start - difference.start) / LONGEST_PIECE) as f32)
        }
        Some(_) => return 0.0,
        None if keywords.matches(&line.text[part.clone()]) >= SHARED_WORDS_OF_A_PART => {
            PART_WITH_SHARED_WORDS.at(number as f32)
        }
        None if part.end == line.text.len() => LAST_PART,
        None => PART.at(number as f32 - 1.0),
    };
    (weight * share).max(SPARE)
}

/// A line as pieces; the last of them takes the line's break along.
fn split(text: &str, line: &Line<'_>, weigh: impl Fn(usize, Range<usize>) -> f32) -> Vec<Piece> {
    let piece = |(number, part): (usize, Range<usize>)| {
        let has_break = part.end == line.text.len() && text[line.start + part.end..].starts_with('\n');
        let range = line.start + part.start..line.start + part.end + usize::from(has_break);
        Piece { range, weight: weigh(number, part) }
    };
    let longest = if line.difference.is_some() { LONGEST_PIECE_OF_A_VALUE } else { LONGEST_PIECE };
    parts(line.text, longest).into_iter().enumerate().map(piece).collect()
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
