//! Holds the exchanges of attempts that may fail, and thins out those of the attempts that have passed.
//!
//! Invariant (bounded): however many calls a suite makes, they take a fixed amount of memory.

use super::exchange::{Exchange, Frame};
use crate::thinning::{self, Thinner};
use glassbox_model::{Event, Level, Report, Secrets};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// Of the exchanges of attempts that have not passed. Beyond it, the attempt that has the most gives up its oldest.
pub const MOST_HELD_BYTES: usize = 32 << 20;
/// Those that came while less was held are never given up, as a summary begins with the first failures.
pub const EARLY_BYTES: usize = 12 << 20;
/// The latest exchanges of passing attempts stay whole too: a body may still be coming, or a failure be reported late.
const LINGERING_BYTES: usize = 1 << 20;
/// Of the thinned-out exchanges that went well, and again of the others. Each takes about 1 kB.
const MOST_EVENT_BYTES: usize = 48 << 20;
/// Roughly what an attr takes in memory beyond its value.
const ATTR_OVERHEAD: usize = 96;
const TOO_MANY: &str = "dropped with most headers, as the run made too many requests";

/// A writer, and its id for an exchange.
type Key = (usize, u64);

/// The exchanges that began while the same attempts were running, oldest first.
#[derive(Default)]
struct Group {
    /// Those of the attempts that have not passed.
    awaited: Vec<String>,
    early: Vec<Key>,
    later: VecDeque<Key>,
}

pub struct Ledger {
    secrets: Secrets,
    keeps_passing: bool,
    held: FxHashMap<Key, Exchange>,
    held_bytes: usize,
    groups: FxHashMap<Vec<String>, Group>,
    /// Each with its size at the time.
    lingering: VecDeque<(Key, usize)>,
    lingering_bytes: usize,
    thinner: Thinner,
    events: Vec<Event>,
    /// Of those that went well, and of the others.
    event_bytes: [usize; 2],
    left_out: usize,
}

impl Ledger {
    pub fn new(secrets: Secrets, keeps_passing: bool) -> Ledger {
        Ledger {
            thinner: Thinner::new(secrets.masker()),
            secrets,
            keeps_passing,
            held: FxHashMap::default(),
            held_bytes: 0,
            groups: FxHashMap::default(),
            lingering: VecDeque::new(),
            lingering_bytes: 0,
            events: Vec::new(),
            event_bytes: [0; 2],
            left_out: 0,
        }
    }

    pub fn add(&mut self, writer: usize, mut frame: Frame, bytes: &[u8]) {
        if let Some(attempt) = &frame.passed {
            return self.pass(attempt);
        }
        let key = (writer, frame.id);
        if let Some(request) = frame.request.take().filter(|_| !self.held.contains_key(&key)) {
            self.file(key, &request.attempts);
            self.held_bytes += self.held.entry(key).or_insert(Exchange::new(request, &frame)).size();
        }
        let Some(exchange) = self.held.get_mut(&key) else {
            return self.secrets.learn_from_text(&String::from_utf8_lossy(bytes));
        };
        self.held_bytes -= exchange.size();
        exchange.add(frame, bytes);
        self.held_bytes += exchange.size();
        while self.held_bytes > MOST_HELD_BYTES {
            let largest = self.groups.values_mut().max_by_key(|group| (group.later.len(), group.early.len()));
            let Some(key) = largest.and_then(|group| group.later.pop_front().or_else(|| group.early.pop())) else {
                break;
            };
            self.release(key, TOO_MANY);
            self.groups.retain(|_, group| !group.early.is_empty() || !group.later.is_empty());
        }
    }

    fn file(&mut self, key: Key, attempts: &[String]) {
        let new = || Group { awaited: attempts.to_vec(), ..Group::default() };
        let group = self.groups.entry(attempts.to_vec()).or_insert_with(new);
        if self.held_bytes < EARLY_BYTES { group.early.push(key) } else { group.later.push_back(key) }
    }

    fn pass(&mut self, attempt: &str) {
        if self.keeps_passing {
            return;
        }
        let is_last = |_: &Vec<String>, group: &mut Group| {
            group.awaited.extract_if(.., |other| other == attempt).count() > 0 && group.awaited.is_empty()
        };
        let groups = self.groups.extract_if(is_last).flat_map(|(_, group)| group.early.into_iter().chain(group.later));
        for key in Vec::from_iter(groups) {
            match self.held.get(&key).filter(|exchange| exchange.is_answered()).map(Exchange::size) {
                Some(size) => {
                    self.lingering.push_back((key, size));
                    self.lingering_bytes += size;
                }
                None => self.file(key, &[]),
            }
        }
        while self.lingering_bytes > LINGERING_BYTES
            && let Some((key, size)) = self.lingering.pop_front()
        {
            self.lingering_bytes -= size;
            self.release(key, thinning::HAS_PASSED);
        }
    }

    fn release(&mut self, key: Key, why: &str) {
        // Only so many secrets are learned in full, and those of the calls that are kept come first.
        if self.events.is_empty() {
            self.learn_from_held();
        }
        let Some(exchange) = self.held.remove(&key) else { return };
        self.held_bytes -= exchange.size();
        let mut event = exchange.into_event();
        self.secrets.learn_from_event(&event);
        let bytes = &mut self.event_bytes[usize::from(event.level >= Level::WARN)];
        if *bytes > MOST_EVENT_BYTES {
            return self.left_out += 1;
        }
        self.thinner.thin(&mut event, why);
        *bytes += event.text.len() + event.attrs.iter().map(|(_, value)| ATTR_OVERHEAD + value.len()).sum::<usize>();
        self.events.push(event);
    }

    pub fn learn_from_held(&mut self) {
        self.held.values().for_each(|exchange| self.secrets.learn_from_event(&exchange.clone().into_event()));
    }

    pub fn finish(self) -> Report {
        let mut held = Vec::from_iter(self.held);
        held.sort_by_key(|(key, _)| *key);
        let events =
            self.events.into_iter().chain(held.into_iter().map(|(_, exchange)| exchange.into_event())).collect();
        let left_out = self.left_out;
        let warning =
            format!("the run made too many HTTP calls: {left_out} were left out, those of passing tests first");
        Report { events, warnings: Vec::from_iter((left_out > 0).then_some(warning)), ..Report::default() }
    }
}
