//! Cuts each item down to its telling lines, so that the most fits the budget.
//!
//! A text is split into pieces, each with a weight (`pieces`). A piece is worth its weight times
//! that of its item, which falls along the order that the earlier filters chose. The budget then
//! buys pieces from the most valuable down, so a second cause's error comes before a first one's
//! third stack frame. `weights` holds the numbers.
//!
//! Invariant (monotone): the order of the pieces does not depend on the budget, and buying stops at
//! the first that does not fit. So a larger budget keeps all that a smaller one does, and less than
//! one piece's cost is left over.

mod pieces;
#[cfg(test)]
mod tests;
mod weights;

use clues::{Keywords, Sought, is_failure};
use glassbox_sdk::filter::{Filter, Item, Pick, Request};
use glassbox_sdk::{AttrsExt, Manifest, Plugin, Result, export, host, key, kind, manifest};
use pieces::Piece;
use std::collections::BTreeMap;

/// No text is taken to have more, which bounds the pieces that a budget could reach.
const MOST_BYTES_PER_TOKEN: usize = 12;

struct Budget;

impl Plugin for Budget {
    fn describe() -> Manifest {
        manifest!().attr(key::ORDER, 60).attr(key::MONOTONE, "")
    }
}

struct Offer {
    item: usize,
    piece: Piece,
    value: f32,
}

impl Filter for Budget {
    fn select(request: Request, items: Vec<Item>) -> Result<Vec<Pick>> {
        let mut offers = offers(&request, &items);
        offers.sort_by(|a, b| b.value.total_cmp(&a.value));
        offers.truncate(request.token_budget as usize + 1);
        let texts: Vec<String> =
            offers.iter().map(|offer| as_in_json(&items[offer.item].text[offer.piece.range.clone()])).collect();
        let mut left = request.token_budget;
        let mut bought = BTreeMap::<usize, Vec<Piece>>::new();
        for (Offer { item, piece, .. }, tokens) in offers.into_iter().zip(host::count_tokens(&texts)) {
            let cost = tokens.max(1) + if bought.contains_key(&item) { 0 } else { items[item].overhead };
            // The best piece stays in any case, as the host can cut it further.
            if cost > left && !bought.is_empty() {
                break;
            }
            left = left.saturating_sub(cost);
            bought.entry(item).or_default().push(piece);
        }
        Ok(bought.into_iter().map(|(item, pieces)| pick(item, pieces)).collect())
    }
}

/// What the failures of a cause have said so far.
struct Cause<'a> {
    first: &'a Item,
    failures: usize,
    keywords: Keywords,
    sought: Sought,
}

/// The pieces of the items, up to the item at which their best pieces alone exceed the budget.
fn offers(request: &Request, items: &[Item]) -> Vec<Offer> {
    let mut causes = BTreeMap::<Option<u32>, Cause<'_>>::new();
    let mut offers = Vec::new();
    let mut least_tokens = 0;
    let has_page = items.iter().any(|item| item.kind == kind::ACCESSIBILITY_TREE && !item.text.is_empty());
    let body_chars = request.attrs.number::<usize>(key::BODY_CHARS);
    let (no_keywords, nothing_sought) = (Keywords::default(), Sought::default());
    for (index, item) in items.iter().enumerate() {
        let first_failure = causes.get(&item.cause).filter(|_| item.cause.is_some()).map(|cause| cause.first);
        if is_failure(item) {
            let new =
                || Cause { first: item, failures: 0, keywords: Keywords::default(), sought: pieces::sought_by(item) };
            let cause = causes.entry(item.cause).or_insert_with(new);
            cause.keywords.add(item);
            cause.failures += 1;
        }
        let cause = causes.get(&item.cause).or(causes.values().next());
        let context = pieces::Context {
            keywords: cause.map_or(&no_keywords, |cause| &cause.keywords),
            sought: cause.map_or(&nothing_sought, |cause| &cause.sought),
            first_failure: first_failure.filter(|_| is_failure(item)),
            body_chars,
            has_page,
        };
        let mut pieces = pieces::of(item, &context);
        pieces.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let Some(Piece { range: best_range, weight: best }) = pieces.first().cloned() else { continue };
        let telling =
            pieces.into_iter().enumerate().filter(|(place, piece)| *place == 0 || piece.weight > weights::NEVER);
        let is_late =
            context.first_failure.is_some() && cause.is_some_and(|cause| cause.failures > weights::EARLY_FAILURES);
        let worth = weights::ITEM.at(index as f32) * if is_late { weights::LATE_FAILURE_SHARE } else { 1.0 };
        offers.extend(telling.map(|(place, piece)| Offer {
            item: index,
            value: if place == 0 { worth } else { worth * (piece.weight / best) },
            piece,
        }));
        least_tokens += (best_range.len() / MOST_BYTES_PER_TOKEN).max(1) + item.overhead as usize;
        if least_tokens > request.token_budget as usize {
            break;
        }
    }
    offers
}

fn as_in_json(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\t', "\\t")
}

fn pick(index: usize, mut pieces: Vec<Piece>) -> Pick {
    pieces.sort_by_key(|piece| piece.range.start);
    Pick::cut(index, pieces.into_iter().map(|piece| piece.range).filter(|range| !range.is_empty()))
}

export!(Budget: filter);
