//! Comparisons: the lines that differ, the keys that lead to them, and where two long values part.

use super::Line;

const LABELS: [(&str, &str); 4] =
    [("Expected", "Received"), ("Expected", "Actual"), ("expected", "actual"), ("left", "right")];

pub fn weigh(lines: &mut [Line<'_>]) {
    focus_on_differences(lines);
    let signs: Vec<Option<u8>> =
        lines.iter().map(|line| if line.weight.is_none() { sign(line.text) } else { None }).collect();
    // A list of steps has dashes too, but no plus.
    let Some(first_plus) = signs.iter().position(|&sign| sign == Some(b'+')) else { return };
    let is_step =
        |line: &Line<'_>| ["Call log", "Full diff"].iter().any(|start| line.text.trim_start().starts_with(start));
    let end = lines[first_plus..]
        .iter()
        .position(|line| line.weight.is_some() || line.text.starts_with("Call log"))
        .map_or(lines.len(), |at| first_plus + at);
    let heading = lines[..first_plus].iter().rposition(is_step).map_or(1, |at| at + 1);
    let Some(first_change) = (heading..end).find(|&index| signs[index].is_some()) else { return };
    let is_context = |index: &usize| lines[*index].text.starts_with("  ") && !lines[*index].text.contains("Expected");
    let start = (heading..first_change).rev().take_while(is_context).last().unwrap_or(first_change);

    let mut changes: f32 = 0.0;
    for index in start..end {
        if signs[index].is_none() {
            let is_context = lines[index].text.starts_with([' ', '@']) || lines[index].text.starts_with("E  ");
            lines[index].weight = lines[index].weight.or(is_context.then_some(0.0));
            continue;
        }
        let is_legend = ["Expected", "Received", "expected", "actual"]
            .iter()
            .any(|word| content(lines[index].text).1.starts_with(word));
        let weight = if is_legend { 0.6 } else { (0.94 / (1.0 + 0.07 * changes)).max(0.15) };
        lines[index].weight = Some(if signs[index] == Some(b'?') { 0.0 } else { weight });
        if !is_legend {
            changes += 1.0;
            weigh_surroundings(&mut lines[start..end], index - start, weight * 0.8);
        }
    }
}

/// The keys that enclose a changed line, and the fields beside it that say which element it is in.
fn weigh_surroundings(lines: &mut [Line<'_>], changed: usize, weight: f32) {
    const NEAREST_FIELDS: usize = 3;
    let own_depth = content(lines[changed].text).0;
    let raise = |line: &mut Line<'_>, weight: f32| line.weight = Some(line.weight.unwrap_or_default().max(weight));
    let field_weight = |text: &str, distance: usize| {
        let key = text
            .split(':')
            .next()
            .filter(|key| key.len() < text.len())?
            .trim_matches(['"', '\'', '{', '['])
            .to_lowercase();
        let names_element =
            ["id", "name", "key", "title", "ref", "code", "slug", "sku"].iter().any(|end| key.ends_with(end));
        if names_element { Some(weight * 0.9) } else { (distance < NEAREST_FIELDS).then_some(weight * 0.4) }
    };
    let (above, below) = lines.split_at_mut(changed);
    let mut depth = own_depth;
    for (distance, line) in above.iter_mut().rev().take(2_000).enumerate() {
        let (indent, text) = content(line.text);
        if indent < depth && text.ends_with(['{', '[', '(']) {
            depth = indent;
            raise(line, if text.contains(':') { weight } else { weight * 0.5 });
        } else if let Some(weight) = field_weight(text, distance).filter(|_| indent == depth) {
            raise(line, weight);
        }
    }
    for (distance, line) in
        below.iter_mut().skip(1).take(40).take_while(|line| content(line.text).0 >= own_depth).enumerate()
    {
        let (indent, text) = content(line.text);
        if let Some(weight) = field_weight(text, distance).filter(|_| indent == own_depth) {
            raise(line, weight);
        }
    }
}

/// pytest puts an `E` before each line of its explanation.
fn unprefixed(line: &str) -> &str {
    line.strip_prefix("E ").unwrap_or(line)
}

fn sign(line: &str) -> Option<u8> {
    match unprefixed(line).trim_start().as_bytes() {
        [b'+', b' ', rest @ ..]
            if rest.trim_ascii_start().starts_with(b"where ") || rest.trim_ascii_start().starts_with(b"and ") =>
        {
            None
        }
        [sign @ (b'+' | b'-' | b'?'), b' ' | b'\t', ..] => Some(*sign),
        _ => None,
    }
}

/// A diff line's text, and the column where that starts.
fn content(line: &str) -> (usize, &str) {
    let signed = unprefixed(line).trim_start();
    let text = if sign(line).is_some() { signed[1..].trim_start() } else { signed };
    (line.len() - text.len(), text)
}

/// For two long values on neighbouring lines, notes where they first differ.
fn focus_on_differences(lines: &mut [Line<'_>]) {
    for second in 1..lines.len() {
        let (a, b) = (lines[second - 1].text, lines[second].text);
        let value = |line: &str, label: &str| {
            line.find(label).filter(|&at| at < 12).and_then(|_| line.find(':')).map(|colon| colon + 1)
        };
        let labelled = LABELS.iter().find_map(|(first, other)| value(a, first).zip(value(b, other)));
        let signed =
            (sign(a).is_some() && sign(b).is_some() && sign(a) != sign(b)).then(|| (content(a).0, content(b).0));
        let Some((from_a, from_b)) = labelled.or(signed) else { continue };
        let same = a[from_a..].bytes().zip(b[from_b..].bytes()).take_while(|(x, y)| x == y).count();
        lines[second - 1].focus = Some(from_a + same);
        lines[second].focus = Some(from_b + same);
        if labelled.is_some() {
            lines[second - 1..=second].iter_mut().for_each(|line| line.weight = Some(0.95));
        }
    }
}
