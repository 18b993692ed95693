//! Picks the lines of a program's output that tell why it failed.
//!
//! `output` splits the items into lines and steps. `leads` says which lines are worth showing on
//! their own, and `context` and `report` which lines explain a lead.
//! `packing` fills the budget with them,
//! `headline` puts the cause first, and `picks` turns the chosen lines back into items and spans.
//!
//! Invariant: items of other kinds pass unchanged, in order, and ahead of the output.

mod context;
mod headline;
mod leads;
mod novelty;
mod output;
mod packing;
mod picks;
mod report;

use glassbox_sdk::filter::{Filter, Item, Pick, Request};
use glassbox_sdk::{AttrsExt, Manifest, Plugin, Result, export, key, kind, level, manifest, value};
use output::Output;
use packing::Packer;

/// A green run needs no more than its closing words.
const GREEN_TOKENS: u32 = 60;
/// What output may add to a runner's report.
const SUPPLEMENT_TOKENS: u32 = 250;
/// The same if that is a crash, which may take several stacks to tell.
const CRASH_SUPPLEMENT_TOKENS: u32 = 600;

struct Excerpt;

impl Plugin for Excerpt {
    fn describe() -> Manifest {
        manifest!().attr(key::ORDER, 30)
    }
}

impl Filter for Excerpt {
    fn select(request: Request, items: Vec<Item>) -> Result<Vec<Pick>> {
        let output = Output::new(&items);
        let status = request.attrs.value(key::STATUS);
        let cut_short = matches!(status, Some("TIMEOUT" | "KILLED"));
        let reported: Vec<&Item> = items.iter().filter(|item| tells_failure(item)).collect();

        let mut packer = Packer::new(&output);
        if status == Some("OK") {
            packer.fill(leads::closing(&output), request.token_budget.min(GREEN_TOKENS));
        } else if reported.is_empty() {
            let leads = leads::of_failure(&output, cut_short);
            packer.fill(leads.clone(), request.token_budget);
            packer.complete(request.token_budget);
            headline::put_first(&output, &leads, &mut packer.chosen);
        } else {
            let texts = reported.iter().flat_map(|item| item.attrs.iter().map(|(_, value)| value).chain([&item.text]));
            texts.for_each(|text| packer.seen.add(text));
            // A server that the command started prints to its output too, and is better told by its own log.
            let records = items.iter().filter(|item| item.kind == kind::LOG && item.level >= level::WARN);
            records.for_each(|record| packer.seen.add(&record.text));
            let leads = leads::beyond_report(&output, &packer.seen, cut_short);
            let has_crash = leads.iter().any(|lead| output.lines[lead.line].kind == diagnostics::Kind::Crash);
            packer.fill(leads, if has_crash { CRASH_SUPPLEMENT_TOKENS } else { SUPPLEMENT_TOKENS });
        }

        let others = (0..items.len()).filter(|&index| items[index].kind != kind::OUTPUT).map(Pick::whole);
        Ok(others.chain(picks::of_lines(&output, &packer.chosen)).collect())
    }
}

/// A flaky test passed in the end, so it does not explain a failed run.
fn tells_failure(item: &Item) -> bool {
    item.kind == kind::PROBLEM
        || item.kind == kind::TEST && item.attrs.value(key::OUTCOME) != Some(value::outcome::FLAKY)
}

export!(Excerpt: filter);

#[cfg(test)]
mod tests;
