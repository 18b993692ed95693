//! An accessibility tree: what the test looked for or nearly that, what interrupts the user, and the headings.

use super::Line;
use crate::weights::*;
use clues::{Keywords, Sought, sounds_wrong};
use std::collections::BTreeMap;

pub fn weigh(lines: &mut [Line<'_>], keywords: &Keywords, sought: &Sought) {
    let nearest = sought.nearest(lines.iter().map(|line| role_and_name(line.text).1));
    let is_sought_role = |role: &str| sought.role.as_deref() == Some(role);
    // Then the element is missing because of its name or its role, and the page's lists are beside the point.
    let is_explained = nearest.first().is_some_and(|&(index, likeness)| {
        likeness < 1.0 && sought.is_missing
            || sought.role.is_some() && !is_sought_role(role_and_name(lines[index].text).0)
    });
    // The indent and weight of each enclosing node that its children take after.
    let mut enclosing = Vec::<(usize, f32)>::new();
    let mut roles_seen = BTreeMap::<&str, f32>::new();
    let mut alike = BTreeMap::<String, usize>::new();
    for line in lines.iter_mut() {
        let indent = line.indent();
        enclosing.retain(|&(outer, _)| outer < indent);
        let (role, name) = role_and_name(line.text);
        let inherited = enclosing.last().map(|&(_, weight)| weight);
        let is_chrome = inherited == Some(IN_CHROME);
        let mut weight = match role {
            "dialog" | "alertdialog" | "alert" | "status" => {
                enclosing.push((indent, IN_A_DIALOG));
                if name.is_empty() { UNNAMED_DIALOG } else { DIALOG }
            }
            "navigation" | "banner" | "contentinfo" => {
                enclosing.push((indent, IN_CHROME));
                0.0
            }
            _ if name.is_empty() => 0.0,
            "heading" if !is_chrome => inherited.unwrap_or(HEADING),
            _ if is_sought_role(role) && sought.is_missing => inherited.unwrap_or(SOUGHT_ROLE),
            _ => inherited.unwrap_or(NODE),
        };
        if !name.is_empty() {
            let matches = keywords.matches(name);
            if matches > 0 || (sounds_wrong(name) && !is_chrome) {
                let by_words = SHARED_WORD_OF_A_NODE * matches.min(MOST_SHARED_WORDS_OF_A_NODE) as f32;
                weight = weight.max(if is_chrome { TELLING_IN_CHROME } else { TELLING_NODE + by_words });
            }
            // The tenth row of a list says less than the first.
            let repeats = roles_seen.entry(role).or_default();
            weight *= REPEATED_ROLE.at(*repeats);
            *repeats += if weight > FAINT_NODE { 1.0 } else { FAINT_NODE_COUNT };
        }
        let count = alike.entry(clues::without_digits(line.text)).or_default();
        *count += 1;
        line.raise(if is_explained && *count > MOST_NODES_ALIKE { 0.0 } else { weight });
    }
    for (place, (index, _)) in nearest.into_iter().enumerate() {
        lines[index].raise(if place == 0 { NEAR_MATCH } else { FURTHER_NEAR_MATCH });
    }
}

/// Of `[button "Pay"]`, or of Playwright's `- button "Pay"`.
fn role_and_name(line: &str) -> (&str, &str) {
    let node = line.trim_start().trim_start_matches(['[', '-', ' ']);
    let (role, name) = node.split_once([' ', ']']).unwrap_or((node, ""));
    (role.trim_end_matches(':'), name)
}
