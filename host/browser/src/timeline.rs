//! The attempts of a run, and everything recorded during them.
//!
//! Invariant (bounded): what is kept never exceeds [`MAX_BYTES`]; the evidence of failed attempts goes last.

use glassbox_model::trial::Observations;
use glassbox_model::{Attrs, Event, Level, Timestamp, key, kind};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

const MAX_BYTES: usize = 48 << 20;
/// Roughly what the allocations of an event, and of each attr, cost beyond their text.
const EVENT_OVERHEAD: usize = 256;
const ATTR_OVERHEAD: usize = 80;
const MAX_SCREENSHOTS: usize = 20;
const MAX_SECRETS: usize = 1_000;

#[derive(Debug, Default)]
pub struct Recording {
    /// In the order of their times.
    pub events: Vec<Event>,
    pub screenshots: Vec<Screenshot>,
    pub warnings: Vec<String>,
    /// By a probe.
    pub seen: Observations,
}

#[derive(Debug)]
pub struct Screenshot {
    pub attempt: Option<String>,
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

/// Whose evidence something is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    pub attempt: Option<Arc<str>>,
    pub worker: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Open,
    Passed,
    Failed,
}

/// Whether a field that was read may have held only the start of its value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Typing {
    MayGoOn,
    IsOver,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct EventId(u64);

struct Entry {
    id: EventId,
    scope: Scope,
    event: Event,
    /// Taken as a page closed, in case that its attempt fails afterwards.
    is_provisional: bool,
}

#[derive(Default)]
pub struct Timeline {
    verdicts: HashMap<Arc<str>, Verdict>,
    /// With the process that runs each, oldest first.
    open: Vec<(Arc<str>, u32)>,
    workers: HashSet<u32>,
    entries: Vec<Entry>,
    next_id: u64,
    bytes: usize,
    dropped: usize,
    secrets: BTreeMap<String, Typing>,
    recording: Recording,
}

pub fn event(kind: &str, time: Timestamp, level: Level, text: String, attrs: Attrs) -> Event {
    Event { kind: kind.to_owned(), time, level, test: None, text, attrs }
}

impl Timeline {
    pub fn begin(&mut self, attempt: &str, worker: u32) {
        let attempt: Arc<str> = attempt.into();
        self.verdicts.insert(attempt.clone(), Verdict::Open);
        self.open.push((attempt, worker));
        self.workers.insert(worker);
    }

    /// A failure is final.
    pub fn judge(&mut self, attempt: &str, verdict: Verdict) {
        if let Some(known) = self.verdicts.get_mut(attempt).filter(|known| **known != Verdict::Failed) {
            *known = verdict;
        }
    }

    pub fn end(&mut self, attempt: &str) {
        self.judge(attempt, Verdict::Passed);
        self.open.retain(|(open, _)| **open != *attempt);
    }

    /// Whom a browser works for now. `lineage` is its process and that one's ancestors, nearest first.
    pub fn scope(&self, lineage: &[u32]) -> Scope {
        let worker = lineage.iter().copied().find(|pid| self.workers.contains(pid));
        let attempt = match (worker, self.open.as_slice()) {
            (Some(worker), open) => open.iter().rfind(|(_, pid)| *pid == worker),
            (None, [only]) => Some(only),
            (None, _) => None,
        };
        Scope { attempt: attempt.map(|(attempt, _)| attempt.clone()), worker }
    }

    /// The scope under which a browser's pages count for an open attempt, unless it is another worker's browser.
    pub fn scope_for(&self, attempt: &str, lineage: &[u32]) -> Option<Scope> {
        let (attempt, worker) = self.open.iter().find(|(open, _)| **open == *attempt)?;
        let owner = self.scope(lineage).worker;
        owner
            .is_none_or(|owner| owner == *worker)
            .then(|| Scope { attempt: Some(attempt.clone()), worker: Some(*worker) })
    }

    /// Whether a failure may yet be reported for this scope. Without a runner's hooks, that is always so.
    pub fn is_undecided(&self, scope: &Scope) -> bool {
        self.verdict(scope).map_or(self.verdicts.is_empty(), |verdict| verdict == Verdict::Open)
    }

    fn verdict(&self, scope: &Scope) -> Option<Verdict> {
        self.verdicts.get(scope.attempt.as_ref()?).copied()
    }

    pub fn push(&mut self, scope: &Scope, event: Event) -> EventId {
        self.insert(scope, event, false)
    }

    /// Kept only if the attempt does not pass, and has no event of this kind from the moment of its failure.
    pub fn push_provisional(&mut self, scope: &Scope, event: Event) {
        self.insert(scope, event, true);
    }

    fn insert(&mut self, scope: &Scope, event: Event, is_provisional: bool) -> EventId {
        let id = EventId(self.next_id);
        self.next_id += 1;
        self.bytes += size(&event);
        self.entries.push(Entry { id, scope: scope.clone(), event, is_provisional });
        if self.bytes > MAX_BYTES {
            self.evict();
        }
        id
    }

    pub fn retract(&mut self, id: EventId) {
        if let Ok(index) = self.entries.binary_search_by_key(&id.0, |entry| entry.id.0) {
            self.bytes -= size(&self.entries.remove(index).event);
        }
    }

    /// Frees a quarter of the room, so that this is rarely needed: the least useful first, and of those the oldest.
    fn evict(&mut self) {
        let mut order: Vec<usize> = (0..self.entries.len()).collect();
        order.sort_by_cached_key(|&index| {
            let Entry { scope, event, .. } = &self.entries[index];
            let is_rare = [kind::ACCESSIBILITY_TREE, kind::OBSTRUCTION].contains(&event.kind.as_str());
            (
                self.verdict(scope) != Some(Verdict::Passed),
                is_rare,
                event.level >= Level::WARN,
                event.kind != kind::CONSOLE,
            )
        });
        let mut keep = vec![true; order.len()];
        for index in order {
            if self.bytes <= MAX_BYTES / 4 * 3 {
                break;
            }
            self.bytes -= size(&self.entries[index].event);
            self.dropped += 1;
            keep[index] = false;
        }
        let mut keep = keep.into_iter();
        self.entries.retain(|_| keep.next().unwrap_or(true));
    }

    pub fn add_secret(&mut self, secret: String, typing: Typing) {
        if self.secrets.len() < MAX_SECRETS {
            self.secrets.entry(secret).and_modify(|known| *known = typing.max(*known)).or_insert(typing);
        }
    }

    pub fn has_room_for_screenshot(&self) -> bool {
        self.recording.screenshots.len() < MAX_SCREENSHOTS
    }

    pub fn add_screenshot(&mut self, screenshot: Screenshot) {
        self.recording.screenshots.push(screenshot);
    }

    pub fn warn(&mut self, warning: String) {
        if !self.recording.warnings.contains(&warning) {
            self.recording.warnings.push(warning);
        }
    }

    pub fn finish(mut self) -> Recording {
        if self.dropped > 0 {
            let (limit, dropped) = (MAX_BYTES >> 20, self.dropped);
            self.warn(format!("the browser's evidence outgrew {limit} MiB; {dropped} events were dropped, those of passing tests first"));
        }
        let entries = std::mem::take(&mut self.entries);
        let is_final_tree = |entry: &&Entry| !entry.is_provisional && entry.event.kind == kind::ACCESSIBILITY_TREE;
        let with_tree: HashSet<_> =
            entries.iter().filter(is_final_tree).map(|entry| entry.scope.attempt.clone()).collect();
        let is_superseded =
            |scope: &Scope| with_tree.contains(&scope.attempt) || self.verdict(scope) == Some(Verdict::Passed);
        let mut events: Vec<Event> = entries
            .into_iter()
            .filter(|entry| !(entry.is_provisional && is_superseded(&entry.scope)))
            .map(labelled)
            .collect();
        events.sort_by_key(|event| event.time);
        if let Some(carrier) = events.first_mut() {
            whole_secrets(&self.secrets).for_each(|secret| carrier.attrs.push(key::SECRET, secret));
        }
        Recording { events, ..self.recording }
    }
}

fn labelled(Entry { scope, mut event, .. }: Entry) -> Event {
    if let Some(attempt) = scope.attempt {
        event.attrs.push(key::ATTEMPT, attempt);
    }
    if let Some(worker) = scope.worker {
        event.attrs.push(key::WORKER, worker);
    }
    event
}

/// A field that was read while it was being typed holds the start of a secret, and masking "p" would ruin every text.
fn whole_secrets(secrets: &BTreeMap<String, Typing>) -> impl Iterator<Item = &String> {
    let is_start = |secret: &String| secrets.keys().any(|other| other != secret && other.starts_with(secret));
    secrets
        .iter()
        .filter(move |(secret, typing)| **typing == Typing::IsOver || !is_start(secret))
        .map(|(secret, _)| secret)
}

fn size(event: &Event) -> usize {
    let attrs: usize = event.attrs.0.iter().map(|(key, value)| ATTR_OVERHEAD + key.len() + value.len()).sum();
    EVENT_OVERHEAD + event.text.len() + attrs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(kind: &str, text: &str) -> Event {
        event(kind, 1, Level::INFO, text.to_owned(), Attrs::default())
    }

    fn begin(timeline: &mut Timeline, attempt: &str, worker: u32) -> Scope {
        timeline.begin(attempt, worker);
        timeline.scope(&[worker])
    }

    #[test]
    fn a_browser_serves_its_nearest_reporting_ancestor() {
        let mut timeline = Timeline::default();
        timeline.begin("outer", 1);
        assert_eq!(timeline.scope(&[99]).attempt.as_deref(), Some("outer"));
        timeline.begin("inner", 2);
        assert_eq!(timeline.scope(&[3, 2, 1]).attempt.as_deref(), Some("inner"));
        assert_eq!(timeline.scope(&[99]), Scope::default());
        assert_eq!(timeline.scope_for("outer", &[3, 2, 1]), None);
        timeline.end("inner");
        assert_eq!(timeline.scope(&[3, 2, 1]), Scope { attempt: None, worker: Some(2) });
    }

    #[test]
    fn a_flood_costs_the_passing_attempts_first() {
        let mut timeline = Timeline::default();
        let failed = begin(&mut timeline, "failed", 1);
        timeline.push(&failed, sample(kind::CONSOLE, "the clue"));
        timeline.judge("failed", Verdict::Failed);
        timeline.end("failed");
        for index in 0..100 {
            let scope = begin(&mut timeline, &index.to_string(), 1);
            timeline.push(&scope, sample(kind::NETWORK, &"x".repeat(1 << 20)));
            timeline.end(&index.to_string());
        }
        let recording = timeline.finish();
        assert_eq!(recording.events[0].text, "the clue");
        assert!(recording.events.iter().map(size).sum::<usize>() <= MAX_BYTES);
        assert!(recording.warnings[0].contains("outgrew 48 MiB"));
    }

    #[test]
    fn a_closed_page_counts_only_for_a_failure_without_an_open_one() {
        let mut timeline = Timeline::default();
        for attempt in ["passed", "closed", "open"] {
            let scope = begin(&mut timeline, attempt, 1);
            timeline.push_provisional(&scope, sample(kind::ACCESSIBILITY_TREE, &format!("{attempt} at close")));
            if attempt != "passed" {
                timeline.judge(attempt, Verdict::Failed);
            }
            if attempt == "open" {
                timeline.push(&scope, sample(kind::ACCESSIBILITY_TREE, "open at failure"));
            }
            timeline.end(attempt);
        }
        let texts: Vec<String> = timeline.finish().events.into_iter().map(|event| event.text).collect();
        assert_eq!(texts, ["closed at close", "open at failure"]);
    }

    #[test]
    fn the_first_letters_of_a_password_are_no_secret() {
        let mut secrets = BTreeMap::from(["h", "hunter", "hunter22!", "pin4"].map(|s| (s.to_owned(), Typing::MayGoOn)));
        secrets.insert("hunter22".to_owned(), Typing::IsOver);
        assert_eq!(whole_secrets(&secrets).collect::<Vec<_>>(), ["hunter22", "hunter22!", "pin4"]);
    }
}
