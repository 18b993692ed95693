//! Drops the log and console records below the wanted levels, unless they may be leads, and a dev server's chatter.

use clues::{is_chatter, is_noise};
use diagnostics::MemoryMap;
use glassbox_sdk::filter::{Filter, Item, Pick, Request};
use glassbox_sdk::{AttrsExt, Manifest, Plugin, Result, export, key, kind, level, manifest};

struct Levels;

impl Plugin for Levels {
    fn describe() -> Manifest {
        manifest!().attr(key::ORDER, 10)
    }
}

impl Filter for Levels {
    fn select(request: Request, items: Vec<Item>) -> Result<Vec<Pick>> {
        let wants_leads = request.attrs.value(key::STATUS) != Some("OK") || items.iter().any(clues::is_failure);
        let is_strict = request.attrs.has(key::STRICT_LEVELS);
        let is_wanted = |level| request.attrs.values(key::LOG_LEVEL).any(|wanted| Some(wanted) == level::name(level));
        let keeps = |item: &Item| match item.kind.as_str() {
            kind::LOG if is_wanted(item.level) => is_strict || item.level != level::WARN || !is_chatter(item),
            kind::LOG if MemoryMap::default().holds(&item.text) => false,
            _ if is_chatter(item) => false,
            kind::LOG => wants_leads && !is_strict && (!is_noise(item) || item.attrs.has(key::REQUEST)),
            kind::CONSOLE if item.level < level::WARN => wants_leads && !is_noise(item),
            _ => true,
        };
        Ok((0..items.len()).filter(|&index| keeps(&items[index])).map(Pick::whole).collect())
    }
}

export!(Levels: filter);

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(request: &[(&str, &str)]) -> Vec<u32> {
        let mut noise = Item::new("log", level::INFO, "health sample");
        noise.attrs.add("passing", 3);
        let items = vec![Item::new("log", level::ERROR, "boom"), Item::new("log", level::INFO, "job declined"), noise];
        let attrs = request.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
        Levels::select(Request { token_budget: 800, attrs }, items).unwrap().iter().map(|pick| pick.index).collect()
    }

    #[test]
    fn a_quiet_line_seen_only_in_the_failure_stays() {
        assert_eq!(kept(&[("status", "FAILED"), ("log-level", "ERROR")]), [0, 1]);
    }

    #[test]
    fn chosen_levels_and_green_runs_allow_no_leads() {
        assert_eq!(kept(&[("status", "FAILED"), ("log-level", "ERROR"), ("strict-levels", "")]), [0]);
        assert_eq!(kept(&[("status", "OK"), ("log-level", "ERROR")]), [0]);
    }
}
