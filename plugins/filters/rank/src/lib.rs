//! Groups failures by cause, and orders the evidence by how telling it is.
//!
//! Each item gets a score from what it is and where else it occurs (`strength`). Failures that
//! share their strongest lead, or else their message, are one cause (`causes`). Then each cause's
//! evidence is weighed against the rest of what is known about it (`story`), and the causes take turns.

mod causes;
mod story;
mod strength;
#[cfg(test)]
mod tests;

use causes::Causes;
use glassbox_sdk::filter::{Filter, Item, Pick, Request};
use glassbox_sdk::{AttrsExt, Manifest, Plugin, Result, export, manifest};
use story::Scored;

/// Each further item of a cause counts this much less, so that no cause starves another.
const TURN: i32 = 3;
/// Past the first few causes, their headlines give way to the evidence of those few.
const CAUSES_IN_FULL: usize = 3;
const LATER_CAUSE: i32 = 7;

struct Rank;

impl Plugin for Rank {
    fn describe() -> Manifest {
        manifest!().attr("order", 40)
    }
}

impl Filter for Rank {
    fn select(request: Request, items: Vec<Item>) -> Result<Vec<Pick>> {
        let leads = strength::Leads::new(&items);
        let causes = Causes::find(&items, &leads);
        let shows_all = request.attrs.has("strict-levels");
        let mut ranked = Vec::<(i32, Pick)>::new();
        let mut is_explained = !causes.list.is_empty();
        for (number, cause) in causes.list.iter().enumerate() {
            let story = story::of_cause(&items, &leads, cause, shows_all);
            is_explained &= story.is_explained;
            let handicap = LATER_CAUSE * (number + 1).saturating_sub(CAUSES_IN_FULL) as i32;
            for (turn, Scored { score, pick }) in (0..).zip(story.picks) {
                ranked
                    .push((score - TURN * turn.min(8) - handicap.min(70), Pick { cause: Some(number as u32), ..pick }));
            }
        }
        let rest = story::of_no_cause(&items, &leads, &causes, is_explained, shows_all);
        let turn_cost = if causes.list.is_empty() { 0 } else { TURN };
        ranked.extend((0..).zip(rest).map(|(turn, Scored { score, pick })| (score - turn_cost * turn.min(8), pick)));
        ranked.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        Ok(ranked.into_iter().map(|(_, pick)| pick).collect())
    }
}

export!(Rank: filter);
