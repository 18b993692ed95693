//! Comparisons: the lines that differ, the keys that lead to them, and where two long values part.

use super::{LONGEST_PIECE, Line, texts};
use crate::weights::*;
use glassbox_sdk::diff::{Sign, differing_parts, signs, unprefixed};

const LABELS: [(&str, &str); 6] = [
    ("expected", "received"),
    ("expected", "actual"),
    ("actual", "expected"),
    ("left", "right"),
    ("got", "want"),
    ("want", "got"),
];
/// Later changes are past any budget, and get no surroundings.
const CHANGES_WITH_SURROUNDINGS: f32 = 200.0;

pub fn weigh(lines: &mut [Line<'_>]) {
    let mut signs = signs(&texts(lines));
    lines.iter().zip(&mut signs).filter(|(line, _)| line.weight.is_some()).for_each(|(_, sign)| *sign = None);
    let (Some(first), Some(last)) = (signs.iter().position(Option::is_some), signs.iter().rposition(Option::is_some))
    else {
        return compare_values(lines, &signs);
    };
    // Unchanged lines are indented past the signs.
    let column = |line: &Line<'_>| line.text.len() - unprefixed(line.text).len();
    let margin = column(&lines[last]);
    // unittest appends the author's own message to a diff, as ` : message`.
    let is_message = |line: &Line<'_>| column(line) == margin + 1 && unprefixed(line.text).starts_with(": ");
    lines[last..].iter_mut().filter(|line| is_message(line)).for_each(|line| line.raise(AUTHORS_MESSAGE));
    let is_unchanged = |line: &Line<'_>| {
        let is_gap = unprefixed(line.text).starts_with("@@") || matches!(line.text.trim(), "..." | "…");
        line.weight.is_none() && (column(line) > margin || is_gap) && !line.text.contains("Expected")
    };
    let start = first - lines[1.min(first)..first].iter().rev().take_while(|line| is_unchanged(line)).count();
    let end = last + 1 + lines[last + 1..].iter().take_while(|line| is_unchanged(line)).count();
    lines[start..end].iter_mut().filter(|line| is_unchanged(line)).for_each(|line| line.raise(0.0));

    let (mut changes, mut weight) = (0.0, 0.0);
    for index in start..end {
        match signs[index] {
            None => {}
            Some(Sign::Legend) => lines[index].raise(LEGEND),
            // Under a line that is cut, it would point at the wrong place.
            Some(Sign::Marker) if lines[index.saturating_sub(1)].text.len() > LONGEST_PIECE => lines[index].raise(0.0),
            Some(Sign::Marker) => lines[index].raise(weight * MARKER_SHARE),
            Some(Sign::Plus | Sign::Minus) => {
                weight = CHANGED_LINE.at(changes);
                changes += 1.0;
                lines[index].raise(weight);
                if changes <= CHANGES_WITH_SURROUNDINGS {
                    weigh_surroundings(&mut lines[start..end], &signs[start..end], index - start, weight);
                }
            }
        }
    }
    compare_values(lines, &signs);
}

/// The keys that enclose a changed line, and the fields beside it that say which element it is in.
fn weigh_surroundings(lines: &mut [Line<'_>], signs: &[Option<Sign>], changed: usize, weight: f32) {
    const LINES_ABOVE: usize = 2_000;
    const LINES_BELOW: usize = 40;
    let own_depth = content(lines[changed].text, signs[changed]).0;
    let field_share = |text: &str, distance: usize| {
        let key = text.split_once(':').map(|(key, _)| key.trim_matches(['"', '\'', '{', '[']).to_lowercase());
        let names_element = |key: &str| {
            ["id", "name", "key", "title", "ref", "code", "slug", "sku"].iter().any(|end| key.ends_with(end))
        };
        match key {
            // In a map that is keyed by ids, every line would.
            Some(key) if names_element(&key) && distance < LINES_BELOW => IDENTIFYING_FIELD_SHARE,
            Some(_) if distance < NEIGHBOURING_FIELDS => NEIGHBOURING_FIELD_SHARE,
            // In plain text, the line before and the line after say where the change is.
            None if distance == 0 && text.contains(char::is_alphanumeric) => NEIGHBOURING_FIELD_SHARE,
            _ => 0.0,
        }
    };
    let is_unchanged = |index: &usize| signs[*index].is_none();
    let mut depth = own_depth;
    for (distance, index) in (0..changed).rev().take(LINES_ABOVE).enumerate().filter(|(_, index)| is_unchanged(index)) {
        let (indent, text) = content(lines[index].text, None);
        if indent < depth && text.ends_with(['{', '[', '(']) {
            depth = indent;
            lines[index].raise(weight * if text.contains(':') { ENCLOSING_KEY_SHARE } else { ENCLOSING_BRACKET_SHARE });
        } else if indent == depth {
            lines[index].raise(weight * field_share(text, distance));
        }
    }
    for (distance, index) in (changed + 1..lines.len()).take(LINES_BELOW).enumerate() {
        let (indent, text) = content(lines[index].text, signs[index]);
        if indent < own_depth {
            break;
        } else if indent == own_depth && is_unchanged(&index) {
            lines[index].raise(weight * field_share(text, distance));
        }
    }
}

/// A diff line's text, and the column where that starts.
fn content(line: &str, sign: Option<Sign>) -> (usize, &str) {
    let text = unprefixed(line)[usize::from(sign.is_some())..].trim_start();
    (line.len() - text.len(), text)
}

/// For two values on neighbouring lines, notes where they differ.
fn compare_values(lines: &mut [Line<'_>], signs: &[Option<Sign>]) {
    // Before version 23, Jest has each value under its label.
    let is_label = |line: &Line<'_>| {
        line.text.ends_with(':')
            && ["Expected", "Received"].iter().any(|label| line.text.trim_start().starts_with(label))
    };
    for index in Vec::from_iter((1..lines.len()).filter(|&index| is_label(&lines[index - 1]) && signs[index].is_none()))
    {
        [index - 1, index].into_iter().for_each(|index| lines[index].raise(COMPARED_VALUE));
    }
    let values: Vec<usize> = (0..lines.len()).filter(|&index| signs[index] != Some(Sign::Marker)).collect();
    for pair in values.windows(2) {
        let (a, b) = (pair[0], pair[1]);
        let has_label = |index: usize, label: &str| {
            let text = unprefixed(lines[index].text);
            signs[index].is_none() && text.get(..label.len()).is_some_and(|start| start.eq_ignore_ascii_case(label))
        };
        let is_labelled = LABELS.iter().any(|(first, other)| has_label(a, first) && has_label(b, other));
        if is_labelled {
            [a, b].into_iter().for_each(|index| lines[index].raise(COMPARED_VALUE));
        }
        let is_long = lines[a].text.len().max(lines[b].text.len()) > LONGEST_PIECE;
        let is_unpaired = lines[a].difference.is_none();
        if let Some([in_a, in_b]) =
            (is_long && is_unpaired).then(|| differing_parts(lines[a].text, lines[b].text)).flatten()
        {
            lines[a].difference = Some(in_a);
            lines[b].difference = Some(in_b);
        }
    }
}
