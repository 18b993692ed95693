//! The entries of `output`.

use super::times;
use crate::text;
use glassbox_model::{Item, kind};

/// Output in the order it was written, a string for each stretch, under the headings of its steps.
pub fn output(evidence: &[&Item]) -> Vec<String> {
    let line = |item: &Item| item.attrs.number::<u64>("line").unwrap_or_default();
    let mut items: Vec<&Item> = evidence.iter().copied().filter(|item| item.kind == kind::OUTPUT).collect();
    items.sort_by_key(|item| (item.source == "stderr", &item.source, line(item)));
    let has_several_sources = items.iter().any(|item| item.source != items[0].source);
    let mut stretches = Vec::<String>::new();
    let mut previous: Option<&Item> = None;
    for item in items {
        let same_source = previous.filter(|previous| previous.source == item.source);
        let same_step = same_source.filter(|previous| previous.attrs.get("step") == item.attrs.get("step"));
        if has_several_sources && same_source.is_none() {
            stretches.push(format!("[{}]", item.source));
        }
        stretches.extend(
            item.attrs.get("step").filter(|_| same_step.is_none()).map(|step| format!("[{}]", text::cut(step, 120))),
        );
        let text = format!("{}{}", item.text, times(item));
        let follows =
            same_step.is_some_and(|previous| line(item) <= line(previous) + previous.text.lines().count() as u64 + 1);
        match stretches.last_mut().filter(|_| follows) {
            Some(stretch) => *stretch = format!("{stretch}\n{text}"),
            None => stretches.push(text),
        }
        previous = Some(item);
    }
    stretches
}
