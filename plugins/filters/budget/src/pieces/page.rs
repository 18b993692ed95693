//! An accessibility tree: what interrupts the user, what the test looked for, and the headings.

use super::Line;
use clues::{Keywords, sounds_wrong};

pub fn weigh(lines: &mut [Line<'_>], keywords: &Keywords) {
    // The indent and weight of each enclosing node that its children take after.
    let mut enclosing = Vec::<(usize, f32)>::new();
    let mut roles_seen = std::collections::BTreeMap::<&str, f32>::new();
    for line in lines {
        let indent = line.indent();
        enclosing.retain(|&(outer, _)| outer < indent);
        let node = line.text.trim_start().trim_start_matches(['[', '-', ' ']);
        let (role, name) = node.split_once([' ', ']']).unwrap_or((node, ""));
        let inherited = enclosing.last().map(|&(_, weight)| weight);
        let is_chrome = inherited.is_some_and(|weight| weight < 0.2);
        let mut weight = match role {
            "dialog" | "alertdialog" | "alert" | "status" => {
                enclosing.push((indent, 0.85));
                if name.is_empty() { 0.6 } else { 1.0 }
            }
            "navigation" | "banner" | "contentinfo" => {
                enclosing.push((indent, 0.11));
                0.0
            }
            _ if name.is_empty() => 0.0,
            "heading" if !is_chrome => inherited.unwrap_or(0.75),
            _ => inherited.unwrap_or(0.5),
        };
        if !name.is_empty() {
            let matches = keywords.matches(name);
            if matches > 0 || (sounds_wrong(name) && !is_chrome) {
                weight = f32::max(weight, if is_chrome { 0.4 } else { 0.7 + 0.1 * matches.min(3) as f32 });
            }
            // The tenth row of a list says less than the first.
            let repeats = roles_seen.entry(role).or_default();
            weight /= 1.0 + 0.08 * *repeats;
            *repeats += if weight > 0.2 { 1.0 } else { 0.25 };
        }
        line.weight = Some(weight);
    }
}
