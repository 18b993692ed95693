//! Matches the fingerprints that version 0.1.0 stored. They have no signature, only hashes of whole items, from which
//! none can be worked out; so the same hashes are made of the run at hand.

use super::leads::{self, LEADS_KEPT, is_error};
use super::message::Said;
use super::{Fingerprint, gist, hash, headline};
use glassbox_model::{Item, Outcome, key, kind};
use std::collections::HashSet;

const LEADS_IN_A_KEY: usize = 2;
const ERRORS_COMPARED: usize = 24;

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Unsigned {
    fingerprint: Fingerprint,
    /// The key of the exception behind the failures.
    exception: Option<String>,
    /// The key of what else explains failures that are symptoms.
    explanation: Option<String>,
    is_hang: bool,
    /// The keys of the output's records. Where that version knew no runner it had only these, and ranked them otherwise.
    output: Vec<String>,
    /// Those of them that state this cause's error.
    stating: Vec<String>,
}

impl Unsigned {
    /// None if such hashes could only stand for a symptom.
    pub fn new(items: &[&Item], exception: Option<&Item>, signed: &Fingerprint) -> Option<Unsigned> {
        let (failures, leads) =
            (Vec::from_iter(items.iter().copied().filter(|it| it.is_failure())), leads::among(items));
        let (telling, signature) = (telling(failures.first().copied(), &leads), signed.signature.as_ref()?);
        let explanation = match signature.failures.iter().all(|failure| failure.is_symptom) {
            true if exception.is_some() => None,
            true if signature.exception.is_some() => {
                Some(key_of(leads.iter().find(|it| it.kind == kind::TEST_OUTPUT)?))
            }
            true => Some(signature.leads.as_ref()?.explanation()?.to_owned()),
            false => None,
        };
        let mut seen = HashSet::new();
        let mut fresh_keys =
            |items: &[&Item]| items.iter().map(|item| key_of(item)).filter(|key| seen.insert(key.clone())).collect();
        let has_outcome = |item: &Item, outcome: Outcome| item.attrs.get(key::OUTCOME) == Some(outcome.name());
        let fingerprint = Fingerprint {
            keys: fresh_keys(&telling),
            others: fresh_keys(&[&failures[..failures.len().min(LEADS_KEPT)], &leads].concat()),
            timed_out_at: telling.last().filter(|it| has_outcome(it, Outcome::TimedOut)).map(|test| hash(&place(test))),
            headline: headline::of_items(failures.first().copied(), telling.first()?),
            tests: if failures.is_empty() { Vec::new() } else { signed.tests.clone() },
            ..Fingerprint::default()
        };
        let is_hang = failures.first().is_some_and(|it| {
            [Outcome::TimedOut, Outcome::Interrupted].iter().any(|&outcome| has_outcome(it, outcome))
        });
        Some(Unsigned {
            fingerprint,
            exception: exception.map(key_of),
            explanation,
            is_hang,
            output: Vec::new(),
            stating: Vec::new(),
        })
    }

    /// `errors` are those of the output, uncut; `items` are the cause's, and `message` is what its first test says.
    pub fn with_output(mut self, errors: &[Item], items: &[&Item], message: Option<&str>) -> Unsigned {
        let chosen = items.iter().copied().filter(|item| item.kind == kind::OUTPUT).take(LEADS_KEPT);
        let records = Vec::from_iter(chosen.chain(errors.iter().take(ERRORS_COMPARED)));
        let head = message.map(|message| Said::new(message).head());
        let states = |record: &&&Item| head.map_or(record.id == items[0].id, |head| record.text.contains(head));
        if self.explanation.is_none() && self.exception.is_none() && !self.is_hang {
            self.stating = records.iter().filter(states).map(|record| key_of(record)).collect();
            self.output = records.into_iter().map(key_of).collect();
        }
        self
    }

    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.fingerprint.keys.iter().chain(&self.exception).chain(&self.output)
    }

    fn repeats_output(&self, earlier: &Fingerprint) -> bool {
        // Of a run's several causes, it is about the one that its keys name.
        let is_stated =
            |key| if self.fingerprint.tests.is_empty() { shows(earlier, key) } else { earlier.keys.contains(key) };
        earlier.keys.iter().all(|key| self.output.contains(key)) && self.stating.iter().any(is_stated)
    }

    /// Those hashes also stood for symptoms, and left out an assertion's values. What else was stored makes up for that.
    pub fn repeats(&self, earlier: &Fingerprint, noise: &HashSet<String>) -> bool {
        let own = &self.fingerprint;
        if let Some(exception) = &self.exception {
            return earlier.keys.contains(exception)
                || earlier.others.contains(exception) && show_each_other(own, earlier, noise);
        }
        let has_other_values = is_assertion(&own.headline)
            && gist::words(&own.headline) == gist::words(&earlier.headline)
            && gist::values(&own.headline) != gist::values(&earlier.headline);
        let is_other_hang = self.is_hang && !own.tests.iter().any(|test| earlier.tests.contains(test));
        let is_explained = self.explanation.iter().all(|key| shows(earlier, key));
        (show_each_other(own, earlier, noise) || self.repeats_output(earlier))
            && is_explained
            && !has_other_values
            && !is_other_hang
    }
}

/// Each must show all the keys of the other, but for those that are now known as `noise`.
pub fn show_each_other(own: &Fingerprint, earlier: &Fingerprint, noise: &HashSet<String>) -> bool {
    let stopped_alike = own.timed_out_at.is_some() && own.timed_out_at == earlier.timed_out_at;
    let [owns, earliers] =
        [own, earlier].map(|cause| if stopped_alike { keys_but_timeout(cause) } else { &cause.keys });
    owns.iter().all(|key| shows(earlier, key)) && earliers.iter().all(|key| shows(own, key) || noise.contains(key))
}

fn shows(cause: &Fingerprint, key: &String) -> bool {
    cause.keys.contains(key) || cause.others.contains(key)
}

/// With `timed_out_at`, the last key is that of a test that ran out of time, whose place counts instead.
pub fn keys_but_timeout(cause: &Fingerprint) -> &[String] {
    &cause.keys[..cause.keys.len().saturating_sub(cause.timed_out_at.is_some().into())]
}

fn telling<'a>(failure: Option<&'a Item>, leads: &[&'a Item]) -> Vec<&'a Item> {
    match leads {
        [first, ..] if is_error(first) && gist::has_stack(&first.text) => vec![first],
        [first, ..] if is_error(first) && failure.is_some() => [Some(*first), failure].into_iter().flatten().collect(),
        _ => {
            let is_wanted = |(place, lead): &(usize, &&Item)| *place == 0 || lead.kind != kind::ACCESSIBILITY_TREE;
            let wanted = leads.iter().enumerate().filter(is_wanted).map(|(_, lead)| *lead);
            wanted.take(LEADS_IN_A_KEY).chain(failure).collect()
        }
    }
}

fn key_of(item: &Item) -> String {
    let first_line = headline::first_line(&item.text);
    let is_timeout = ["timeout", "timed out"].iter().any(|word| first_line.to_lowercase().contains(word));
    if item.kind == kind::TEST && (first_line.is_empty() || is_timeout || is_assertion(first_line)) {
        hash(&format!("{} {} {}", item.kind, place(item), gist::message(&item.text)))
    } else {
        leads::key_of(item)
    }
}

fn is_assertion(line: &str) -> bool {
    ["assert", "expect", "should"].iter().any(|word| line.to_lowercase().contains(word))
}

fn place(test: &Item) -> String {
    let attr = |name| test.attrs.get(name).unwrap_or_default();
    format!("{} {}", gist::words(attr(key::FILE)), gist::words(test.attrs.get(key::CODE).unwrap_or(attr(key::NAME))))
}
