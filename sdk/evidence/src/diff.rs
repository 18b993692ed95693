//! Finds what differs in the comparisons that test runners print.

use std::borrow::Cow;
use std::ops::Range;

/// What the first character of a diff's line says of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Plus,
    Minus,
    /// Python's `?  ^`, which points at characters of the line above.
    Marker,
    /// A line that says which side is which: `- Expected`, `+++ actual`.
    Legend,
}

/// The sign of each line of one failure. None has one unless they hold a diff, as a list has dashes too.
pub fn signs(lines: &[&str]) -> Vec<Option<Sign>> {
    // Playwright lists its steps with dashes, after any diff.
    let end = lines.iter().position(|line| line.trim_start().starts_with("Call log")).unwrap_or(lines.len());
    let found: Vec<Option<(Sign, usize)>> = lines[..end].iter().map(|line| sign(line)).collect();
    let has_heading = lines[..end].iter().any(|line| is_heading(line));
    let columns = |wanted| found.iter().flatten().filter(move |(sign, _)| *sign == wanted).map(|&(_, column)| column);
    let mut minuses: Vec<usize> = columns(Sign::Minus).collect();
    minuses.sort_unstable();
    // Deeper signs belong to the compared text.
    let paired = columns(Sign::Plus).filter(|column| minuses.binary_search(column).is_ok()).min();
    let lone = || columns(Sign::Legend).min().or_else(|| columns(Sign::Plus).chain(columns(Sign::Minus)).min());
    let margin = paired.or_else(|| has_heading.then(lone)?);
    let at_margin = |&(sign, column): &(Sign, usize)| margin.is_some_and(|at| at == column || sign == Sign::Legend);
    let mut signs: Vec<_> = found.iter().map(|found| found.filter(at_margin).map(|(sign, _)| sign)).collect();
    signs.resize(lines.len(), None);
    signs
}

/// Whether the line is Python's `?  ^`.
pub fn is_marker(line: &str) -> bool {
    matches!(sign(line), Some((Sign::Marker, _)))
}

/// The line without its indentation and the `E` that pytest puts before each line of an explanation.
pub fn unprefixed(line: &str) -> &str {
    let text = line.trim_start();
    text.strip_prefix("E ").map_or(text, str::trim_start)
}

fn sign(line: &str) -> Option<(Sign, usize)> {
    let text = unprefixed(line).trim_end();
    let rest = text.strip_prefix(['+', '-', '?'])?;
    let said = rest.trim_start();
    let is_side = |word: &&str| said.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    let is_legend = ["expected", "received", "actual", "snapshot"]
        .into_iter()
        .find(is_side)
        .is_some_and(|word| said.len() == word.len() || said[word.len()..].trim_start().starts_with(['+', '-']));
    let sign = match text.as_bytes()[0] {
        b'?' => (!said.is_empty() && said.bytes().all(|byte| b"^+- \t".contains(&byte))).then_some(Sign::Marker)?,
        _ if is_legend || text.starts_with("+++ ") => Sign::Legend,
        // pytest's `+  where 3 = f()`, a rule, an option and an arrow.
        _ if rest.starts_with("  ") && (said.starts_with("where ") || said.starts_with("and ")) => return None,
        _ if rest.starts_with(['-', '+', '>']) && !rest[1..].starts_with(|c: char| c.is_ascii_digit()) => return None,
        b'+' => Sign::Plus,
        _ => Sign::Minus,
    };
    Some((sign, line.trim_end().len() - text.len()))
}

fn is_heading(line: &str) -> bool {
    let text = unprefixed(line);
    matches!(sign(line), Some((Sign::Legend | Sign::Marker, _)))
        || ["@@ ", "Full diff", "Diff:", "Skipping ", "First differing element"].iter().any(|s| text.starts_with(s))
        || text.ends_with("):") && text.contains("(-")
}

/// For two lines that are the sides of a comparison, the bytes of each from their first difference to their last.
pub fn differing_parts(a: &str, b: &str) -> Option<[Range<usize>; 2]> {
    const SHARED_BYTES_OF_A_PAIR: usize = 16;
    let (a_start, b_start) = (value_start(a)?, value_start(b)?);
    let (a_value, b_value) = (&a.as_bytes()[a_start..], &b.as_bytes()[b_start..]);
    let before = a_value.iter().zip(b_value).take_while(|(x, y)| x == y).count();
    let ends = a_value[before..].iter().rev().zip(b_value[before..].iter().rev());
    let after = ends.take_while(|(x, y)| x == y).count();
    let is_pair = before + after >= SHARED_BYTES_OF_A_PAIR && a[..a_start] != b[..b_start];
    let part =
        |line: &str, start| line.floor_char_boundary(start + before)..line.ceil_char_boundary(line.len() - after);
    is_pair.then(|| [part(a, a_start), part(b, b_start)])
}

/// Where the value begins, after a sign or a label such as `Expected string:`.
fn value_start(line: &str) -> Option<usize> {
    const MAX_LABEL_BYTES: usize = 24;
    let text = unprefixed(line);
    let labelled = || text.split_once([':', '=']).filter(|(label, _)| label.len() <= MAX_LABEL_BYTES);
    let value = text.strip_prefix(['+', '-']).or_else(|| Some(labelled()?.1))?;
    Some(line.len() - value.trim_start().len())
}

/// Cuts a text to about `bytes`. It keeps both ends, and from between them what differs. `…` marks each cut.
pub fn abridge(text: &str, bytes: usize) -> Cow<'_, str> {
    const CONTEXT_LINES: usize = 4;
    if text.len() <= bytes {
        return Cow::Borrowed(text);
    }
    let text = without_equal_stretches(text);
    if text.len() <= bytes {
        return Cow::Owned(text);
    }
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let start_of =
        |index: usize| lines.get(index).map_or(text.len(), |line| line.as_ptr().addr() - text.as_ptr().addr());
    let (mut kept, mut room) = (Vec::<Range<usize>>::new(), bytes / 2);
    for (index, _) in signs(&lines).iter().enumerate().filter(|(_, sign)| sign.is_some()) {
        let start = start_of(index.saturating_sub(CONTEXT_LINES)).max(kept.last().map_or(0, |last| last.end));
        let around = start..start_of(index + CONTEXT_LINES + 1);
        if let Some(left) = room.checked_sub(around.len() + LINE_CUT.len()) {
            room = left;
            kept.push(around);
        }
    }
    let each_end = ((bytes / 2 + room) / 2).saturating_sub(LINE_CUT.len());
    kept.extend([0..text.floor_char_boundary(each_end), text.ceil_char_boundary(text.len() - each_end)..text.len()]);
    Cow::Owned(join(&text, kept, LINE_CUT))
}

const LINE_CUT: &str = "\n…\n";

/// Cuts each pair of very long values alike, so that they still part where they did.
fn without_equal_stretches(text: &str) -> String {
    const LONG_LINE_BYTES: usize = 2_000;
    const KEPT_BYTES: usize = 200;
    let mut lines: Vec<Cow<'_, str>> = text.split('\n').map(Cow::Borrowed).collect();
    for second in 1..lines.len() {
        let (a, b) = (&lines[second - 1], &lines[second]);
        let Some(parts) = (a.len().min(b.len()) > LONG_LINE_BYTES).then(|| differing_parts(a, b)).flatten() else {
            continue;
        };
        for (line, part) in lines[second - 1..].iter_mut().zip(parts) {
            let around = |at: usize| {
                line.floor_char_boundary(at.saturating_sub(KEPT_BYTES))..line.floor_char_boundary(at + KEPT_BYTES)
            };
            let places = [value_start(line).unwrap_or_default(), part.start, part.end, line.len()];
            *line = Cow::Owned(join(line, places.map(around).into(), "…"));
        }
    }
    lines.join("\n")
}

fn join(text: &str, mut ranges: Vec<Range<usize>>, mark: &str) -> String {
    ranges.sort_by_key(|range| range.start);
    let (mut joined, mut end) = (String::new(), 0);
    for range in ranges {
        if range.start > end {
            joined.push_str(if joined.ends_with('\n') { mark.trim_start() } else { mark });
        }
        joined.push_str(&text[range.start.max(end)..range.end.max(end)]);
        end = end.max(range.end);
    }
    joined
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, expected: &str) {
        let letter = |sign: Option<Sign>| sign.map_or('.', |sign| ['+', '-', '?', 'L'][sign as usize]);
        assert_eq!(signs(&text.lines().collect::<Vec<_>>()).into_iter().map(letter).collect::<String>(), expected);
    }

    #[test]
    fn the_diffs_of_common_runners() {
        check("- Expected  - 0\n+ Received  + 1\n  steps:\n    - build\n+   - test", "LL..+");
        check("E   assert 'ab' == 'ac'\nE     - ac\nE     ?  ^\nE     + ab\nE    +  where 'ab' = f()", ".-?+.");
        check("  + expected - actual\n  -2718\n  +31", "L-+");
        check("a_test.go:9: mismatch (-want +got):\n  \tA: 1,\n- \tB: 2,", "..-");
        check("- a\n+ b\nCall log:\n- waiting", "-+..");
    }

    #[test]
    fn lists_and_shell_traces_are_no_diffs() {
        check("missing:\n- name\n- price\n-----", "....");
        check("+ make\n  - a step\n--verbose", "...");
    }

    #[test]
    fn an_abridged_text_keeps_its_ends_and_what_differs() {
        let same = "  the same é\n".repeat(5_000);
        let text = format!("start\n{same}- old\n+ new\n{same}+ more\n{same}end");
        for bytes in [800, 801, 1_000, 50_000] {
            let short = abridge(&text, bytes);
            assert!(short.len() <= bytes && short.starts_with("start") && short.ends_with("end"), "{short}");
            assert!(short.contains("\n- old\n+ new\n") && short.contains("\n+ more\n"), "{short}");
        }
    }

    #[test]
    fn two_huge_values_still_part_where_they_did() {
        let value = |word: &str| format!("{0}{word}{0}", "1, 2, ".repeat(9_000));
        let text = format!("expected: {}\nactual: {}", value("old"), value("new"));
        let short = abridge(&text, 4_000);
        let (a, b) = short.split_once('\n').unwrap();
        let [in_a, in_b] = differing_parts(a, b).unwrap();
        assert_eq!((&a[in_a], &b[in_b]), ("old", "new"));
    }
}
