//! Groups failures by cause, and orders the evidence by how telling it is.
//!
//! Each item gets a score from what it is and where else it occurs (`strength`). Failures that
//! share their strongest lead, or else the line that raised them, are one cause (`causes`, `wording`).
//! Then each cause's
//! evidence is weighed against the rest of what is known about it (`scoring`), and the causes take turns.
//! `scores` holds all the numbers.

mod answers;
mod causes;
mod scores;
mod scoring;
mod statements;
mod strength;
#[cfg(test)]
mod tests;
mod wording;

use causes::Causes;
use glassbox_sdk::filter::{Filter, Item, Pick, Request};
use glassbox_sdk::{AttrsExt, Manifest, Plugin, Result, export, key, kind, manifest};
use scores::{
    CAUSES_IN_FULL, FIRST_EXCHANGE, FIRST_EXCHANGES, LATER_CAUSE_MOST, LATER_CAUSE_STEP, MOST_TURNS, REPEATED_FAILURE,
    TURN,
};
use scoring::{Scored, Scorer};

struct Rank;

impl Plugin for Rank {
    fn describe() -> Manifest {
        manifest!().attr(key::ORDER, 40)
    }
}

impl Filter for Rank {
    fn select(request: Request, items: Vec<Item>) -> Result<Vec<Pick>> {
        let leads = strength::Leads::new(&items);
        let Causes { list: causes, rest } = Causes::find(&items, &leads);
        let scorer = Scorer { items: &items, leads: &leads, shows_all_records: request.attrs.has(key::STRICT_LEVELS) };
        if causes.is_empty() {
            let is_green = request.attrs.value(key::STATUS) == Some("OK");
            return Ok(scorer.without_causes(&rest, is_green).into_iter().map(|scored| scored.pick).collect());
        }
        let in_turns = |scored: Vec<Scored>| {
            (0..).zip(scored).map(|(turn, Scored { score, pick })| (score - TURN * turn.min(MOST_TURNS), pick))
        };
        let mut ranked = Vec::new();
        for (number, cause) in causes.iter().enumerate() {
            let handicap =
                (LATER_CAUSE_STEP * (number + 1).saturating_sub(CAUSES_IN_FULL) as i32).min(LATER_CAUSE_MOST);
            let mut scored = Vec::from_iter(in_turns(scorer.cause(cause)));
            let is_exchange =
                |pick: &Pick| [kind::NETWORK, kind::SQL].contains(&items[pick.index as usize].kind.as_str());
            let first_exchanges = scored.iter_mut().filter(|(_, pick)| number == 0 && is_exchange(pick));
            first_exchanges
                .take(FIRST_EXCHANGES)
                .filter(|_| causes.len() > CAUSES_IN_FULL)
                .for_each(|(score, _)| *score = FIRST_EXCHANGE.max(*score));
            ranked.extend(
                scored.into_iter().map(|(score, pick)| (score - handicap, Pick { cause: Some(number as u32), ..pick })),
            );
        }
        ranked.extend(in_turns(scorer.beside_causes(&rest, &causes)));
        let mut repeats = Vec::new();
        for (number, cause) in (0..).zip(&causes) {
            let groups = cause.groups.iter().filter(|group| group.is_repeat);
            repeats.extend(groups.map(|group| Pick { cause: Some(number), ..group.pick() }).enumerate());
        }
        repeats.sort_by_key(|(turn, _)| *turn);
        ranked.extend(repeats.into_iter().map(|(_, pick)| (REPEATED_FAILURE, pick)));
        ranked.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        Ok(ranked.into_iter().map(|(_, pick)| pick).collect())
    }
}

export!(Rank: filter);
