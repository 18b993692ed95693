//! Chooses the records of a long log or output that the other filters get to see. It is called for each log by itself.

mod output;

use glassbox_sdk::filter::{Filter, Item, Pick, Request};
use glassbox_sdk::view::LogRecord;
use glassbox_sdk::{AttrsExt, Manifest, Plugin, Result, export, key, kind, level, manifest, value};
use std::cmp::Reverse;

struct Trim;

impl Plugin for Trim {
    fn describe() -> Manifest {
        manifest!().attr(key::STAGE, value::stage::TRIM).attr(key::ORDER, 0)
    }
}

impl Filter for Trim {
    fn select(request: Request, items: Vec<Item>) -> Result<Vec<Pick>> {
        let is_green = request.attrs.value(key::STATUS) == Some("OK") && !request.attrs.has(key::DIGEST);
        let kept = match items.first() {
            Some(first) if first.kind != kind::OUTPUT => of_service(&request, &items),
            _ if is_green => output::of_green_run(&items),
            _ => output::of_any_run(&items, request.attrs.number(key::MAX_ITEMS).unwrap_or(u64::MAX)),
        };
        Ok(kept.into_iter().map(Pick::whole).collect())
    }
}

/// Its last words first, then the gravest records, those of failed tests, and the rarest.
fn of_service(request: &Request, items: &[Item]) -> Vec<usize> {
    let is_wanted =
        |item: &Item| request.attrs.values(key::LOG_LEVEL).any(|name| Some(name) == level::name(item.level));
    let may_matter =
        |item: &Item| item.level >= level::WARN || !LogRecord::new(&item.attrs).is_only_passing() || is_wanted(item);
    let mut kept = Vec::from_iter((0..items.len()).filter(|&index| may_matter(&items[index])));
    kept.sort_by_cached_key(|&index| {
        let (item, record) = (&items[index], LogRecord::new(&items[index].attrs));
        (Reverse((record.is_last_of_source(), item.level.max(level::INFO), !item.tests.is_empty())), record.total())
    });
    kept.truncate(request.attrs.number(key::MAX_ITEMS).unwrap_or(usize::MAX));
    kept
}

export!(Trim: filter);

#[cfg(test)]
mod tests {
    use super::*;

    fn record(level: u8, attrs: &[(&str, &str)]) -> Item {
        let attrs = attrs.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
        Item { attrs, ..Item::new(kind::LOG, level, "") }
    }

    #[test]
    fn a_service_keeps_its_last_words_then_what_is_grave_and_rare() {
        let items = [
            record(level::INFO, &[(key::TOTAL, "900")]),
            record(level::INFO, &[(key::TOTAL, "1"), (key::ONLY_PASSING, "")]),
            record(level::DEBUG, &[(key::TOTAL, "2")]),
            record(level::ERROR, &[(key::TOTAL, "50"), (key::ONLY_PASSING, "")]),
            record(level::INFO, &[(key::TOTAL, "900"), (key::LAST_OF_SOURCE, "")]),
        ];
        let kept = |key: &str, value: &str| {
            of_service(&Request { token_budget: 0, attrs: vec![(key.to_owned(), value.to_owned())] }, &items)
        };
        assert_eq!(kept(key::MAX_ITEMS, "3"), [4, 3, 2]);
        assert_eq!(kept(key::LOG_LEVEL, "INFO"), [4, 3, 1, 2, 0]);
    }
}
