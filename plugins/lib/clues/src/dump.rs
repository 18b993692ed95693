//! The page that Testing Library prints under a failed query: a list of roles and names, then indented HTML.

use crate::{Sought, sounds_wrong};
use std::collections::BTreeMap;

/// The best near match, and the others.
const NEAR_MATCHES: [f32; 2] = [0.97, 0.6];
/// The role or the tag above a line gets this share of its weight.
const HEADING_SHARE: f32 = 0.85;
const SOUGHT_ROLE: f32 = 0.6;
const SOUNDS_WRONG: f32 = 0.6;
const OTHER_TEXT: f32 = 0.35;
/// Each line that is kept makes the next weigh this much of it.
const DECAY: f32 = 0.96;
const MOST_TEXTS: usize = 24;
const MOST_LINES_OF_MATCHES: usize = 40;
const MOST_TEXTS_BESIDE_A_MATCH: usize = 6;
/// Of the texts that differ only in numbers.
const MOST_ALIKE: usize = 2;

pub fn starts(line: &str) -> bool {
    const OPENINGS: [&str; 3] = ["Here are the accessible roles", "Here are the available roles", "Ignored nodes: "];
    OPENINGS.iter().any(|opening| glassbox_sdk::diff::unprefixed(line).starts_with(opening))
}

/// A text of the page, or the value of an attribute.
struct Entry<'a> {
    line: usize,
    text: &'a str,
    /// The line of its role or its tag.
    heading: Option<usize>,
    role: Option<&'a str>,
    is_visible: bool,
    is_in_chrome: bool,
}

/// A weight from 0 to 1 for each line. Most get 0: the markup, the menus, and the rows of a long list.
pub fn weigh(lines: &[&str], sought: &Sought) -> Vec<f32> {
    let entries = entries(lines);
    let mut weights = vec![0.0_f32; lines.len()];
    let mut keep = |entry: &Entry<'_>, weight: f32, has_heading: bool| {
        weights[entry.line] = weights[entry.line].max(weight);
        if let Some(heading) = entry.heading.filter(|_| has_heading) {
            weights[heading] = weights[heading].max(weight * HEADING_SHARE);
        }
    };
    let nearest = sought.nearest(entries.iter().map(|entry| entry.text));
    for (place, &(index, _)) in nearest.iter().enumerate() {
        keep(&entries[index], NEAR_MATCHES[place.min(1)], true);
    }
    let has_role = |entry: &Entry<'_>| entry.role.is_some() && entry.role == sought.role.as_deref();
    let others = entries.iter().filter(|entry| entry.is_visible && (!entry.is_in_chrome || has_role(entry)));
    let weight = |entry: &Entry<'_>| match () {
        () if has_role(entry) => SOUGHT_ROLE,
        () if sounds_wrong(entry.text) => SOUNDS_WRONG,
        () => OTHER_TEXT,
    };
    let mut others: Vec<(&Entry<'_>, f32)> = others.map(|entry| (entry, weight(entry))).collect();
    others.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut kept: Vec<&str> = nearest.iter().map(|&(index, _)| entries[index].text).collect();
    let most = kept.len() + if nearest.is_empty() { MOST_TEXTS } else { MOST_TEXTS_BESIDE_A_MATCH };
    let mut alike = BTreeMap::<String, usize>::new();
    for (entry, weight) in others {
        let count = alike.entry(crate::without_digits(entry.text)).or_default();
        if kept.len() < most && *count < MOST_ALIKE && !kept.contains(&entry.text) {
            keep(entry, weight * DECAY.powi(kept.len() as i32), entry.role.is_some());
            kept.push(entry.text);
            *count += 1;
        }
    }
    weigh_matches(lines, &mut weights);
    weights
}

/// A query that found several elements prints each, before a hint and the page.
fn weigh_matches(lines: &[&str], weights: &mut [f32]) {
    let end = lines.iter().position(|line| line.contains("(If this is intentional")).unwrap_or(0);
    let is_telling = |&line: &usize| {
        let text = lines[line].trim();
        text.contains(char::is_alphanumeric) && !starts(text) && !text.starts_with("</")
    };
    for (place, line) in (0..).zip((0..end).filter(is_telling).take(MOST_LINES_OF_MATCHES)) {
        weights[line] = NEAR_MATCHES[0] * DECAY.powi(place);
    }
}

fn entries<'a>(lines: &[&'a str]) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    let (mut role, mut is_html) = (None, false);
    // The open elements: their indentation and line, and whether they are a menu or within one.
    let mut open = Vec::<(usize, usize, bool)>::new();
    let mut is_after_menu = false;
    for (line, whole) in lines.iter().enumerate() {
        let (text, indent) = (whole.trim(), diagnostics::indent(whole));
        if starts(text) {
            is_html = text.starts_with("Ignored");
        } else if is_html && !text.is_empty() && !text.starts_with(['>', '/']) {
            open.retain(|&(outer, ..)| outer < indent);
            let is_in_chrome = open.last().is_some_and(|&(.., is_chrome)| is_chrome);
            if let Some(tag) = text.strip_prefix('<') {
                let is_chrome = ["nav", "footer", "header"].contains(&tag.trim_end_matches(['>', ' ', '/']));
                open.push((indent, line, is_in_chrome || is_chrome));
                continue;
            }
            let attribute = text.strip_suffix('"').and_then(|text| text.split_once("=\""));
            let attribute = attribute.filter(|(name, _)| !name.contains(' '));
            if !attribute.is_some_and(|(name, _)| ["class", "style", "href", "src", "d", "for"].contains(&name)) {
                let (text, heading) = (attribute.map_or(text, |(_, value)| value), open.last().map(|open| open.1));
                entries.push(Entry { line, text, heading, role: None, is_visible: attribute.is_none(), is_in_chrome });
            }
        } else if let Some(name) = text.strip_prefix("Name \"").and_then(|name| name.strip_suffix("\":")) {
            // The list is flat, so links count as a menu's if a menu came before them and no main content since.
            let is_in_chrome = is_after_menu && matches!(role, Some((_, "link")));
            let (heading, role) = role.unzip();
            entries.push(Entry { line, text: name, heading, role, is_visible: !name.is_empty(), is_in_chrome });
        } else if let Some(name) = text.trim_start_matches('-').strip_suffix(':') {
            is_after_menu =
                name != "main" && (is_after_menu || ["navigation", "banner", "contentinfo"].contains(&name));
            role = Some((line, name));
        }
    }
    entries
}
