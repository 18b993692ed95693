//! Takes the bodies and headers from the requests of passing tests, once a run has many.
//!
//! Invariant (noise is still known): a request keeps what makes it like another, and what ties log records to it.

use crate::correlate::id_in;
use glassbox_model::{Event, Level, Masker, Status, WORDING_BYTES, cut, key, shape};
use glassbox_sealed::SealedRun;
use rustc_hash::FxHashSet;

pub const HAS_PASSED: &str = "dropped with most headers, as its test passed";
/// So much stays whole, whatever it is. Most suites have less.
const FIRST_BYTES: usize = 1 << 20;
/// After that, so much of the requests that are the first with their method, path and status.
const SAMPLE_BYTES: usize = 1 << 20;
/// A failed request may be shown although its test passed. The first with its words stays whole, and of others the start.
const PROBLEM_BYTES: usize = 12 << 20;

pub struct Thinner {
    masker: Masker,
    /// What is left of each allowance.
    first: usize,
    samples: usize,
    problems: usize,
    seen: FxHashSet<(u64, Option<u16>, u64)>,
}

impl Thinner {
    pub fn new(masker: Masker) -> Thinner {
        let seen = FxHashSet::default();
        Thinner { masker, first: FIRST_BYTES, samples: SAMPLE_BYTES, problems: PROBLEM_BYTES, seen }
    }

    /// The request's secrets must have been learned. `why` tells a reader where its body is.
    pub fn thin(&mut self, event: &mut Event, why: &str) {
        let Some(request) = event.as_request().filter(|_| !event.is_thinned()) else { return };
        let is_problem = event.level >= Level::WARN || request.is_failure();
        let size = event.text.len() + event.attrs.iter().map(|(key, value)| key.len() + value.len()).sum::<usize>();
        let route = shape(request.method()) ^ shape(request.url().split(['?', '#']).next().unwrap_or_default());
        let is_new = self.seen.insert((route, request.status(), if is_problem { event.wording() } else { 0 }));
        let allowance = if is_problem { &mut self.problems } else { &mut self.samples };
        if spend(&mut self.first, size) || (is_new && spend(allowance, size)) {
            return;
        }
        event.attrs.0.retain(|(key, value)| match key.as_str() {
            key::REQUEST_HEADER | key::RESPONSE_HEADER => {
                value.split_once(':').is_some_and(|(name, value)| id_in(name, value).is_some() || name == "location")
            }
            key => key != key::REQUEST_BODY,
        });
        if !event.attrs.has(key::BODY_MISSING) {
            event.attrs.push(key::BODY_MISSING, why);
        }
        // It is cut last, as half a secret is not recognised.
        event.text = cut(&self.masker.mask(&cut(&event.text, 2 * WORDING_BYTES)), WORDING_BYTES).into_owned();
        event.note_thinned();
        if !(is_problem && spend(&mut self.problems, event.text.len())) {
            event.text = String::new();
        }
        event.attrs.0.shrink_to_fit();
    }
}

fn spend(allowance: &mut usize, bytes: usize) -> bool {
    let left = allowance.checked_sub(bytes);
    *allowance = left.unwrap_or(0);
    left.is_some()
}

/// For the requests of all sources, once they are masked and tied to their tests. In a green run, none is of a failure.
pub fn thin_passing(sealed: &mut SealedRun, masker: &Masker) {
    let is_green = sealed.run.status == Status::Ok && !sealed.tests.iter().any(|test| test.outcome.had_failure());
    let mut thinner = Thinner::new(masker.clone());
    for event in &mut sealed.events {
        if event.test.map_or(is_green, |test| !sealed.tests[test as usize].outcome.had_failure()) {
            thinner.thin(event, HAS_PASSED);
        }
    }
}
