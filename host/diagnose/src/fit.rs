//! The last word on the budget: of what the filters kept, takes what the reply has room for.

use crate::draft::Draft;
use glassbox_budget::largest;
use glassbox_model::{Item, cut_middle};

/// After the first item that does not fit, this many more are tried in the room that is left.
const SMALLER_ONES_TRIED: usize = 40;
/// An item that has to be cut shorter than this says nothing.
const SHORTEST_CUT: usize = 80;

/// Takes the items in order while they fit, then any smaller ones that still do.
pub fn fit(draft: &Draft<'_>, mut chosen: Vec<Item>) -> Vec<Item> {
    let (budget, fits) = (draft.budget(), |items: &[&Item]| draft.has_room_for(items));
    if !fits(&[]) {
        return Vec::new();
    }
    // Without a filter that cuts, the most important item may be too large by itself.
    if let Some(first) = chosen.first_mut().filter(|first| !fits(&[first])) {
        let cut = |bytes| Item { text: cut_middle(&first.text, bytes).into_owned(), ..first.clone() };
        let bytes = largest(first.text.len().min(budget.most_bytes()), |bytes| fits(&[&cut(bytes)]));
        if bytes >= SHORTEST_CUT {
            *first = cut(bytes);
        }
    }
    let all: Vec<&Item> = chosen.iter().take(budget.0 as usize / 2).collect();
    let prefix = largest(all.len(), |count| fits(&all[..count]));
    let mut shown = all[..prefix].to_vec();
    for item in all.iter().skip(prefix + 1).take(SMALLER_ONES_TRIED) {
        shown.push(item);
        if !fits(&shown) {
            shown.pop();
        }
    }
    shown.into_iter().cloned().collect()
}
