//! Cuts each item down to its telling lines, so that the most fits the budget.
//!
//! A text is split into pieces, each with a weight (`pieces`). A piece is worth its weight times
//! that of its item, which falls along the order that the earlier filters chose. The budget then
//! buys pieces from the most valuable down, so a second cause's error comes before a first one's
//! third stack frame.

mod pieces;
#[cfg(test)]
mod tests;

use clues::{Keywords, is_failure};
use glassbox_sdk::filter::{Filter, Item, Pick, Request};
use glassbox_sdk::{AttrsExt, Manifest, Plugin, Result, export, host, key, kind, manifest};
use pieces::{NEVER, Piece};
use std::collections::BTreeMap;

/// Each place down the order costs an item about this share of its worth.
const FALL: f32 = 0.11;
/// Items are weighed until they would fill the budget this many times over.
const OVERBOOKING: usize = 4;
const BYTES_PER_TOKEN: usize = 3;

struct Budget;

impl Plugin for Budget {
    fn describe() -> Manifest {
        manifest!().attr(key::ORDER, 60)
    }
}

struct Offer {
    item: usize,
    piece: Piece,
    value: f32,
    tokens: u32,
}

impl Filter for Budget {
    fn select(request: Request, items: Vec<Item>) -> Result<Vec<Pick>> {
        let mut offers = offers(&request, &items);
        offers.sort_by(|a, b| b.value.total_cmp(&a.value));
        let mut left = request.token_budget;
        let mut bought = BTreeMap::<usize, Vec<Piece>>::new();
        // An item whose best piece did not fit goes last with just that, in case the estimates were too high.
        let mut spare = BTreeMap::<usize, Vec<Piece>>::new();
        for Offer { item, piece, tokens, .. } in offers {
            let cost = tokens + if bought.contains_key(&item) { 0 } else { items[item].overhead };
            if cost <= left && !spare.contains_key(&item) {
                left -= cost;
                bought.entry(item).or_default().push(piece);
            } else if !bought.contains_key(&item) {
                spare.entry(item).or_insert(vec![piece]);
            }
        }
        Ok(bought.into_iter().chain(spare).map(|(item, pieces)| pick(item, pieces)).collect())
    }
}

fn offers(request: &Request, items: &[Item]) -> Vec<Offer> {
    let mut keywords = BTreeMap::<Option<u32>, Keywords>::new();
    let mut offers = Vec::new();
    let mut bytes_left = request.token_budget as usize * BYTES_PER_TOKEN * OVERBOOKING;
    let has_page = items.iter().any(|item| item.kind == kind::ACCESSIBILITY_TREE && !item.text.is_empty());
    let body_chars = request.attrs.number::<usize>(key::BODY_CHARS);
    for (index, item) in items.iter().enumerate() {
        let is_first_of_cause = !keywords.contains_key(&item.cause) || item.cause.is_none();
        if is_failure(item) {
            keywords.entry(item.cause).or_default().add(item);
        }
        let none = Keywords::default();
        let keywords = keywords.get(&item.cause).or(keywords.values().next()).unwrap_or(&none);
        let context = pieces::Context {
            keywords,
            body_chars,
            is_first_of_cause,
            has_page,
            budget_bytes: request.token_budget as usize * BYTES_PER_TOKEN,
        };
        let mut pieces = pieces::of(item, &context);
        let best = pieces.iter().map(|piece| piece.weight).fold(f32::MIN_POSITIVE, f32::max);
        pieces.retain(|piece| piece.weight > NEVER || piece.weight >= best);
        pieces.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        pieces.truncate(context.budget_bytes / 8 + 1);
        let cheapest = pieces.first().map_or(0, |piece| piece.range.len());
        bytes_left = bytes_left.saturating_sub(cheapest + item.overhead as usize * BYTES_PER_TOKEN);
        let worth = 1.0 / (1.0 + FALL * index as f32);
        offers.extend(pieces.into_iter().map(|piece| Offer {
            item: index,
            value: worth * piece.weight / best,
            piece,
            tokens: 0,
        }));
        if bytes_left == 0 {
            break;
        }
    }
    let texts: Vec<String> =
        offers.iter().map(|offer| as_in_json(&items[offer.item].text[offer.piece.range.clone()])).collect();
    offers.iter_mut().zip(host::count_tokens(&texts)).for_each(|(offer, tokens)| offer.tokens = tokens);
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
