//! Folds a service's log, of any size, into a bounded number of items.

use super::items::LONGEST_TEXT;
use super::recurrence::{Likeness, Recurrence};
use crate::correlate::{Correlation, Ties};
use crate::evidence::{Evidence, Log};
use crate::{Levels, Result, text};
use glassbox_logs::Record;
use glassbox_model::{Attrs, Item, Level, kind};
use rustc_hash::FxHashMap;

/// For all of a run's logs together.
const MOST_ITEMS: usize = 4_000;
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
    only_passing: bool,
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
    evidence: &Evidence,
    log: &Log,
    sources: usize,
    correlation: &Correlation<'_>,
    recurrence: &mut Recurrence<'_>,
    levels: &Levels,
) -> Result<Found> {
    let is_wanted: [bool; 256] = std::array::from_fn(|level| levels.keeps(Level(level as u8)));
    let compares_words = !evidence.run.is_digest || !correlation.is_empty();
    let (mut groups, mut ties, mut wanted) =
        (Groups { records_left: log.info.records, ..Groups::default() }, Ties::default(), 0);
    let mut last_of_request = FxHashMap::default();
    let mut last_of_source = None;
    evidence.scan(log, |record| {
        wanted += u64::from(is_wanted[usize::from(record.level.0)]);
        if !correlation.is_empty() && !log.is_before_run {
            correlation.tie(&log.info.name, record, &mut ties);
        }
        let likeness = likeness(record, compares_words);
        recurrence.note(likeness, &ties.tests);
        let test = recurrence.failed_among(&ties.tests).next();
        let only_passing = recurrence.all_passed(&ties.tests);
        let request = ties.request.filter(|_| !only_passing);
        let key = Key {
            template: likeness.template,
            level: record.level,
            test,
            request: request.map(|(index, _)| index),
            shape: likeness.shape,
        };
        last_of_source = groups.add(key, record, || {
            let mut item = new_item(log, record, likeness.template);
            item.tests = recurrence.failed_among(&ties.tests).collect();
            if let Some((index, tie)) = request {
                item.attrs = item.attrs.with("request", index).with("tie", tie.name());
            }
            Group { item, likeness, only_passing }
        });
        if let Some(request) = key.request {
            last_of_request.insert(request, last_of_source);
        }
    })?;

    let mut groups = groups.groups;
    for (index, flag) in
        last_of_request.into_values().map(|last| (last, "last")).chain([(last_of_source, "last-of-source")])
    {
        if let Some(index) = index {
            groups[index].item.attrs.flag(flag);
        }
    }
    groups.retain(|group| {
        !group.only_passing || is_wanted[usize::from(group.item.level.0)] || group.item.level >= Level::WARN
    });
    let most = (MOST_ITEMS / sources).max(20);
    if groups.len() > most {
        groups.sort_by_key(|Group { item, .. }| {
            let is_marked = item.attrs.has("last-of-source");
            (
                std::cmp::Reverse((is_marked, item.level.max(Level::INFO), !item.tests.is_empty())),
                recurrence.total(item.template),
            )
        });
        groups.truncate(most);
        groups.sort_by_key(|group| group.item.attrs.number::<u64>("line"));
    }
    let described = groups.into_iter().map(|Group { mut item, likeness, .. }| {
        recurrence.describe(likeness, &mut item.attrs);
        item
    });
    Ok(Found { items: described.collect(), wanted })
}

fn likeness(record: &Record<'_>, compares_words: bool) -> Likeness {
    let words = || text::shape(&record.text[..record.text.floor_char_boundary(1_000)]);
    let shape = if compares_words { words() } else { 0 };
    let or_words = |template: u64| {
        if template != 0 {
            template
        } else if compares_words {
            shape
        } else {
            words()
        }
    };
    // The same words at another level are other news.
    let level = u64::from(record.level.0);
    Likeness { template: or_words(record.template) ^ level, stable: or_words(record.own_template) ^ level, shape }
}

fn new_item(log: &Log, record: &Record<'_>, template: u64) -> Item {
    let mut attrs = Attrs::default().with("line", record.line);
    if log.is_before_run {
        attrs.flag("before-run");
    }
    Item {
        kind: kind::LOG.to_owned(),
        source: log.info.name.clone(),
        time: record.time,
        level: record.level,
        template,
        text: text::cut_middle(record.text, LONGEST_TEXT).into_owned(),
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
