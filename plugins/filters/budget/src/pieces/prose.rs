//! The lines that are neither frames, nor a diff, nor a page.

use super::{LONGEST_PIECE, Line};
use crate::weights::*;
use clues::{Keywords, sounds_wrong};
use glassbox_sdk::diff::unprefixed;
use std::collections::BTreeSet;

/// What a test printed: the lines that sound wrong, and then the latest.
pub fn weigh_prints(lines: &mut [Line<'_>], keywords: &Keywords) {
    let (mut shapes, mut texts) = (BTreeSet::new(), BTreeSet::new());
    for (age, line) in lines.iter_mut().rev().filter(|line| line.weight.is_none()).enumerate() {
        let is_telling = sounds_wrong(line.text)
            || line.text.contains("ERROR")
            || keywords.matches(line.text) >= SHARED_WORDS_OF_A_TELLING_PRINT;
        line.raise(0.0);
        if line.text.starts_with("---") || clues::retells_request(line.text) || !texts.insert(line.text) {
            continue;
        }
        if shapes.insert(clues::without_digits(line.text)) {
            line.raise(if is_telling { TELLING_PRINT } else { PRINT }.at(age as f32));
        }
        if age < SPARE_PRINTS {
            line.raise(SPARE);
        }
    }
}

/// A message: the first lines, the last, and none of them twice.
pub fn weigh(lines: &mut [Line<'_>], keywords: &Keywords) {
    /// A shorter line, such as a number, may well be another value.
    const BYTES_OF_A_REPEAT: usize = 13;
    const BYTES_OF_A_RULE: usize = 5;
    weigh_pytests_explanation(lines);
    let mut seen = BTreeSet::new();
    let last = lines.iter().rposition(|line| line.weight.is_none());
    let mut position: f32 = 0.0;
    // The latest line under which a syntax error's `^^^` would still point at the right place.
    let mut shown_whole = None;
    let mut words_said: BTreeSet<String> = ["with", "waiting", "for"].map(String::from).into();
    for (index, line) in lines.iter_mut().enumerate().filter(|(_, line)| line.weight.is_none()) {
        // Retries print the same line again with a count before it: `5 × waiting for …`.
        let said =
            line.text.split_once(" × ").map_or(line.text, |(_, said)| said).trim_start().trim_start_matches("- ");
        let points_up = said.starts_with('^') && shown_whole == index.checked_sub(1);
        let is_rule = !points_up && line.text.len() >= BYTES_OF_A_RULE && !line.text.chars().any(char::is_alphanumeric);
        let is_repeat = !seen.insert(said) && said.len() >= BYTES_OF_A_REPEAT;
        line.raise(0.0);
        if index > 0 && (is_rule || is_repeat) || line.text.ends_with("log:") {
            continue;
        }
        let is_telling = sounds_wrong(line.text)
            || line.text.contains("intercepts")
            || keywords.matches(line.text) >= SHARED_WORDS_OF_A_TELLING_LINE;
        let is_step = line.text.trim_start().starts_with("- ");
        let is_waiting =
            is_step && ["waiting", "retrying", "attempting", "scrolling"].iter().any(|word| said.contains(word));
        let by_position = PROSE.at(position * position.sqrt());
        let words = clues::words(clues::head(line.text, LONGEST_PIECE)).filter(|word| !word.is_empty());
        let new_words = words.filter(|word| words_said.insert(word.clone())).count();
        line.raise(match () {
            // A call log restates the assertion above it.
            () if is_step && new_words == 0 => 0.0,
            () if is_waiting && position > LINES_BEFORE_WAITING => WAITING_STEP,
            () if Some(index) == last => by_position.max(LAST_LINE),
            () if is_telling => by_position.max(TELLING_LINE),
            () => by_position,
        });
        position += 1.0;
        shown_whole = Some(index).filter(|_| line.text.len() <= LONGEST_PIECE);
    }
}

/// pytest names what differs between two collections in words, among notes on what it left out.
fn weigh_pytests_explanation(lines: &mut [Line<'_>]) {
    const NOTES: [&str; 5] = ["Omitting ", "Skipping ", "Use -v", "...Full output truncated", "where <function "];
    const HEADINGS: [&str; 5] =
        ["Differing items:", "Extra items in ", "At index ", "Left contains ", "Right contains "];
    if !lines.iter().any(|line| line.text.contains("assert ")) {
        return;
    }
    let mut listed = None;
    for line in lines.iter_mut().skip(1).filter(|line| line.weight.is_none()) {
        let text = unprefixed(line.text).trim_start_matches(['+', ' ']);
        if NOTES.iter().any(|note| text.starts_with(note)) || text == "Full diff:" {
            listed = None;
            line.raise(0.0);
        } else if HEADINGS.iter().any(|heading| text.starts_with(heading)) {
            listed = Some(0.0).filter(|_| text.ends_with(':'));
            line.raise(COMPARED_VALUE);
        } else if let Some(count) = &mut listed {
            line.raise(CHANGED_LINE.at(*count));
            *count += 1.0;
        }
    }
}
