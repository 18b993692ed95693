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
use story::{Scored, Teller};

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
        let Causes { list: causes, rest } = Causes::find(&items, &leads);
        let teller = Teller { items: &items, leads: &leads, shows_all_records: request.attrs.has("strict-levels") };
        if causes.is_empty() {
            let is_green = request.attrs.value("status") == Some("OK");
            return Ok(teller.without_causes(&rest, is_green).into_iter().map(|scored| scored.pick).collect());
        }
        let in_turns = |story: Vec<Scored>| {
            (0..).zip(story).map(|(turn, Scored { score, pick })| (score - TURN * turn.min(8), pick))
        };
        let mut ranked = Vec::new();
        for (number, cause) in causes.iter().enumerate() {
            let handicap = (LATER_CAUSE * (number + 1).saturating_sub(CAUSES_IN_FULL) as i32).min(70);
            let story = in_turns(teller.cause(cause));
            ranked.extend(story.map(|(score, pick)| (score - handicap, Pick { cause: Some(number as u32), ..pick })));
        }
        ranked.extend(in_turns(teller.beside_causes(&rest, &causes)));
        ranked.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        Ok(ranked.into_iter().map(|(_, pick)| pick).collect())
    }
}

export!(Rank: filter);
