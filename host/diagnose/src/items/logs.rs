//! Folds a service's log, of any size, into a bounded number of items.

use super::LONGEST_TEXT;
use super::recurrence::{Likeness, Recurrence};
use crate::chain::Chain;
use glassbox_model::{Attrs, EvidenceId, Item, Level, Levels, cut_middle, key, kind, shape};
use glassbox_sealed::log::Record;
use glassbox_sealed::{Log, SealedRun, Tie};
use rustc_hash::FxHashMap;
use std::io;

/// For all of a run's logs together.
const MOST_ITEMS: usize = 4_000;
const LEAST_ITEMS_OF_A_LOG: usize = 20;
/// For each of: the records below WARN, the warnings, the errors, and the fatal ones.
const MOST_BYTES_HELD: usize = 8 << 20;
/// There is always room for a source's last words.
const LAST_RECORDS: u64 = 10;
const BYTES_PER_GROUP: usize = 400;
/// Past this many tests, requests and wordings, a template's further records share one group per test.
const MOST_VARIANTS: u32 = 64;

pub struct Found {
    pub items: Vec<Item>,
    /// How many records have one of the wanted levels.
    pub wanted: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    template: u64,
    level: Level,
    test: Option<u32>,
    request: Option<usize>,
    shape: u64,
}

struct Group {
    item: Item,
    likeness: Likeness,
}

#[derive(Default)]
struct Groups {
    groups: Vec<Group>,
    by_key: FxHashMap<Key, usize>,
    variants: FxHashMap<u64, u32>,
    bytes_held: [usize; 4],
    records_left: u64,
}

pub fn collect(
    sealed: &SealedRun,
    number: usize,
    chain: &mut Chain<'_>,
    recurrence: &mut Recurrence<'_>,
    levels: &Levels,
) -> io::Result<Found> {
    let log = &sealed.details.logs[number];
    let is_wanted: [bool; 256] = std::array::from_fn(|level| levels.keeps(Level(level as u8)));
    // A digest of logs alone has no passing test to compare words with, and is spared hashing them.
    let compares_words = !sealed.run.is_digest || !sealed.seal.ties.is_empty();
    let (mut groups, mut wanted) = (Groups { records_left: log.info.records, ..Groups::default() }, 0);
    let (mut last_of_request, mut last_of_source) = (FxHashMap::default(), None);
    sealed.scan(log, |record| {
        wanted += u64::from(is_wanted[usize::from(record.level.0)]);
        let tie = if log.is_before_run { Tie::NONE } else { sealed.seal.tie(number, record.line) };
        let likeness = likeness(record, compares_words);
        recurrence.note(likeness, &tie.tests);
        let is_only_passing = recurrence.all_passed(&tie.tests);
        let request = tie.request.filter(|_| !is_only_passing);
        let key = Key {
            template: likeness.template,
            level: record.level,
            test: recurrence.failed_among(&tie.tests).next(),
            request: request.map(|(index, _)| index),
            shape: likeness.shape,
        };
        last_of_source = groups.add(key, record, || {
            let mut item = new_item(number, log, record, likeness.template);
            item.tests = recurrence.failed_among(&tie.tests).collect();
            if let Some((index, tied_by)) = request {
                item.attrs = item.attrs.with(key::REQUEST, index).with(key::TIE, tied_by.name());
            }
            if is_only_passing {
                item.attrs.flag(key::ONLY_PASSING);
            }
            Group { item, likeness }
        });
        if let Some(request) = key.request {
            last_of_request.insert(request, last_of_source);
        }
    })?;

    let described = groups.groups.into_iter().map(|Group { mut item, likeness }| {
        recurrence.describe(likeness, &mut item.attrs);
        item
    });
    let mut items = Vec::from_iter(described);
    last_of_request.into_values().flatten().for_each(|index| items[index].attrs.flag(key::LAST));
    last_of_source.into_iter().for_each(|index| items[index].attrs.flag(key::LAST_OF_SOURCE));
    let most = (MOST_ITEMS / sealed.details.logs.len()).max(LEAST_ITEMS_OF_A_LOG);
    let mut kept = chain.trim(items.clone(), most as u64);
    kept.truncate(most);
    kept.sort_unstable();
    Ok(Found { items: kept.into_iter().map(|index| std::mem::take(&mut items[index])).collect(), wanted })
}

fn likeness(record: &Record<'_>, compares_words: bool) -> Likeness {
    let words = || shape(&record.text[..record.text.floor_char_boundary(1_000)]);
    let wording = if compares_words { words() } else { 0 };
    let or_words = |template: u64| {
        if template != 0 {
            template
        } else if compares_words {
            wording
        } else {
            words()
        }
    };
    // The same words at another level are other news.
    let level = u64::from(record.level.0);
    Likeness {
        template: or_words(record.template) ^ level,
        stable: or_words(record.own_template) ^ level,
        shape: wording,
    }
}

fn new_item(number: usize, log: &Log, record: &Record<'_>, template: u64) -> Item {
    let mut attrs = Attrs::default().with(key::LINE, record.line);
    if log.is_before_run {
        attrs.flag(key::BEFORE_RUN);
    }
    Item {
        id: EvidenceId::Record { log: number, line: record.line },
        kind: kind::LOG.to_owned(),
        source: log.info.name.clone(),
        time: record.time,
        level: record.level,
        template,
        text: cut_middle(record.text, LONGEST_TEXT).into_owned(),
        attrs,
        ..Item::default()
    }
}

impl Groups {
    /// Counts the record toward its group, which it starts if there is none and there is room.
    fn add(&mut self, mut key: Key, record: &Record<'_>, start: impl FnOnce() -> Group) -> Option<usize> {
        self.records_left = self.records_left.saturating_sub(1);
        let mut found = self.by_key.get(&key).copied();
        if found.is_none() && self.variants.get(&key.template).is_some_and(|&variants| variants >= MOST_VARIANTS) {
            key = Key { request: None, shape: 0, ..key };
            found = self.by_key.get(&key).copied();
        }
        let index = found.or_else(|| {
            let held = &mut self.bytes_held
                [[Level::WARN, Level::ERROR, Level::FATAL].partition_point(|&level| level <= record.level)];
            if *held > MOST_BYTES_HELD && self.records_left >= LAST_RECORDS {
                return None;
            }
            *held += record.text.len().min(LONGEST_TEXT) + BYTES_PER_GROUP;
            *self.variants.entry(key.template).or_default() += 1;
            self.by_key.insert(key, self.groups.len());
            self.groups.push(start());
            Some(self.groups.len() - 1)
        })?;
        self.groups[index].item.count += 1;
        Some(index)
    }
}
