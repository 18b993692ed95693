//! Weighs an item against what else is known. Once an exception names the cause, little more is
//! needed; without one, the quiet evidence counts: the last response, the page, a rare line.

use crate::causes::Cause;
use crate::strength::{DECISIVE, Leads, STRONG};
use clues::{Keywords, is_failed_request, is_noise, is_redirect};
use glassbox_sdk::filter::{Item, Pick};
use glassbox_sdk::{AttrsExt, level};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Anything weaker is left out even when there is room: a reader takes what is shown for a clue.
const WORTH_SHOWING: i32 = 20;
const WORTH_SHOWING_WHEN_EXPLAINED: i32 = 48;
/// From the last one back.
const STEPS: [i32; 3] = [50, 40, 34];
const RESPONSES: [i32; 5] = [72, 56, 48, 42, 36];
/// A runner's own output mostly repeats its report.
const OUTPUT_BESIDE_A_REPORT: i32 = 54;
const CRASHES_WITH_CONTEXT: usize = 3;
const CRASH_CONTEXT_LINES: u64 = 7;

pub struct Scored {
    pub score: i32,
    pub pick: Pick,
}

/// How well the best evidence accounts for a failure.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clarity {
    Unexplained,
    HasLead,
    Explained,
}

pub struct Teller<'a> {
    pub items: &'a [Item],
    pub leads: &'a Leads<'a>,
    /// The user chose the levels, and gets their records after all else, noise or not.
    pub shows_all_records: bool,
}

impl Teller<'_> {
    pub fn clarity(&self, cause: &Cause) -> Clarity {
        let of = |&index: &usize| match self.leads.strengths[index] {
            DECISIVE.. => Clarity::Explained,
            STRONG.. => Clarity::HasLead,
            _ => Clarity::Unexplained,
        };
        cause.evidence.iter().map(of).max().unwrap_or(Clarity::Unexplained)
    }

    /// A cause's failures and evidence, best first.
    pub fn cause(&self, cause: &Cause) -> Vec<Scored> {
        let (items, clarity) = (self.items, self.clarity(cause));
        let first = &items[cause.failures[0][0]];
        let mut keywords = Keywords::default();
        keywords.add(first);
        // The cause's other failures repeat the first, apart from their errors.
        let (mut own, others): (Vec<usize>, Vec<usize>) =
            cause.evidence.iter().partition(|&&index| items[index].tests.iter().any(|test| first.tests.contains(test)));
        own.sort_by_key(|&index| Reverse((items[index].time, index)));
        let latest = |kind: &'static str| own.iter().copied().filter(move |&index| items[index].kind == kind);

        let mut scores = BTreeMap::new();
        for &index in &own {
            let (item, strength) = (&items[index], self.leads.strengths[index]);
            let relevance = if (1..STRONG).contains(&strength) { relevance(item, &keywords) } else { 0 };
            let is_outshone = is_noise(item) && clarity > Clarity::Unexplained && strength + relevance < 60;
            scores.insert(index, if is_outshone { 0 } else { strength + relevance });
        }
        let halved = |strength: i32| if strength >= STRONG { strength } else { strength / 2 - 4 };
        scores.extend(others.iter().map(|&index| (index, halved(self.leads.strengths[index]))));
        let steps = latest("action").filter(|&index| !is_told_by_the_message(&items[index], first)).zip(STEPS);
        scores
            .extend(steps.map(|(index, score)| (index, if items[index].attrs.has("unfinished") { 82 } else { score })));
        let page_score = |index: usize| if items[index].text.is_empty() { 30 } else { [76, 62, 52][clarity as usize] };
        scores.extend(latest("accessibility-tree").next().map(|index| (index, page_score(index))));

        scores.extend(latest("test-output").next().map(|index| (index, [68, 58, 40][clarity as usize])));
        // Another test may expect the same refusal, but this one got it last, or names it.
        for (age, index) in latest("network").enumerate().filter(|&(_, index)| is_failed_request(&items[index])) {
            let attrs = &items[index].attrs;
            let is_named = attrs
                .value("status")
                .is_some_and(|status| clues::words(clues::head(&first.text, 500)).any(|word| word == status));
            if is_named || (age == 0 && attrs.value("resource") == Some("api")) {
                scores.insert(index, scores[&index].max(STRONG));
            }
        }

        let mut answered: Vec<usize> = latest("network").filter(|&index| has_a_say(&items[index])).collect();
        answered.sort_by_key(|&index| (is_noise(&items[index]), Reverse(relevance(&items[index], &keywords).min(10))));
        for (index, score) in answered.into_iter().zip(RESPONSES) {
            scores.insert(index, scores[&index].max(score - [0, 18, 26][clarity as usize]));
        }
        for &index in &own {
            let requests =
                self.leads.requests_of(&items[index]).filter_map(|request| Some((*scores.get(&request)?, request)));
            let Some((request_score, request)) = requests.max() else { continue };
            let score = match items[index].kind.as_str() {
                "request-body" if clarity == Clarity::Explained && is_failed_request(&items[request]) => {
                    request_score - 38
                }
                "request-body" => request_score - 25,
                // What the backend said while it made a response that is shown.
                "log" if (1..STRONG).contains(&scores[&index]) && clarity == Clarity::Unexplained => {
                    scores[&index] + request_score / 6
                }
                _ => continue,
            };
            scores.insert(index, score);
        }

        let least = if clarity == Clarity::Explained { WORTH_SHOWING_WHEN_EXPLAINED } else { WORTH_SHOWING };
        let failures = (0..).zip(&cause.failures).map(|(number, group)| Scored {
            score: if number == 0 { 100 } else { (58 - 6 * number).max(WORTH_SHOWING) },
            pick: Pick { group: group[1..].iter().map(|&index| index as u32).collect(), ..Pick::whole(group[0]) },
        });
        self.best_first(failures.collect(), own.iter().chain(&others).map(|index| (*index, scores[index])), least)
    }

    /// Output, and the evidence from outside every failed test.
    pub fn beside_causes(&self, rest: &[usize], causes: &[Cause]) -> Vec<Scored> {
        let clarity = causes.iter().map(|cause| self.clarity(cause)).min().unwrap_or(Clarity::Unexplained);
        let mut keywords = Keywords::default();
        causes.iter().take(5).for_each(|cause| keywords.add(&self.items[cause.failures[0][0]]));
        let score = |index: usize| match (&self.items[index], self.leads.strengths[index]) {
            (item, _) if item.kind == "output" && clarity < Clarity::Explained => OUTPUT_BESIDE_A_REPORT,
            (_, 0) => 0,
            // A passing test expects its 401, but an error that it left behind may have broken a later one.
            (item, _)
                if is_noise(item)
                    && (item.kind == "network" || item.attrs.has("green") || clarity > Clarity::Unexplained) =>
            {
                0
            }
            (item, strength) => strength - [0, 10, 26][clarity as usize] + relevance(item, &keywords),
        };
        let least = [WORTH_SHOWING + 10, WORTH_SHOWING + 20, WORTH_SHOWING_WHEN_EXPLAINED][clarity as usize];
        self.best_first(Vec::new(), rest.iter().map(|&index| (index, score(index))), least)
    }

    /// All there is when no runner reported a failure: a bare command, a log, a green run.
    pub fn without_causes(&self, rest: &[usize], is_green: bool) -> Vec<Scored> {
        let items = self.items;
        let last = |is_it: fn(&Item) -> bool| {
            rest.iter().copied().filter(|&index| is_it(&items[index])).max_by_key(|&index| items[index].time)
        };
        let last_state =
            [last(|item| item.kind == "accessibility-tree"), last(|item| item.kind == "network" && has_a_say(item))];
        let has_problems = rest.iter().any(|&index| items[index].kind == "log" && items[index].level >= level::WARN);
        let place = |index: usize| Some((&items[index].source, items[index].attrs.number::<u64>("line")?));
        // A record that states its level is the program's own word, and needs no neighbours.
        let is_crash =
            |item: &Item| item.kind == "log" && item.level >= level::FATAL && !item.text.starts_with("FATAL");
        let crashes = rest.iter().filter(|&&index| is_crash(&items[index]));
        let crashes: Vec<_> = crashes.filter_map(|&index| place(index)).take(CRASHES_WITH_CONTEXT).collect();
        let is_beside_crash = |index| {
            place(index).is_some_and(|(source, line)| {
                crashes.iter().any(|&(other, crash)| source == other && line.abs_diff(crash) <= CRASH_CONTEXT_LINES)
            })
        };
        let mut outputs = 0;
        let mut score = |index: usize| match (&items[index], self.leads.strengths[index]) {
            (item, _) if item.kind == "output" && is_green => WORTH_SHOWING,
            // An earlier filter has put output in its order, which falling scores keep.
            (item, _) if item.kind == "output" => {
                outputs += 1;
                (76 - outputs / 3).max(OUTPUT_BESIDE_A_REPORT)
            }
            (_, strength) if last_state.contains(&Some(index)) => strength.max(52),
            (_, 0) => 0,
            // Without levels, how a log ends tells the most.
            (item, strength) if item.level == level::UNKNOWN && item.attrs.has("last-of-source") => strength + 24,
            // `Killed` says nothing of what the program was doing, and the JVM's report goes on in plain lines.
            (item, strength) if item.level < level::WARN && is_beside_crash(index) => strength + 10,
            // Beside warnings, a quiet line has to sound wrong or be a request's; without any, the rarest are the news.
            (item, strength)
                if item.kind == "log" && item.level < level::WARN && has_problems && !item.attrs.has("request") =>
            {
                strength - 8
            }
            (item, strength) => (strength + 14 - item.count.ilog2().min(8) as i32).max(WORTH_SHOWING),
        };
        self.best_first(Vec::new(), rest.iter().map(|&index| (index, score(index))), WORTH_SHOWING)
    }

    fn best_first(
        &self,
        mut picks: Vec<Scored>,
        scores: impl Iterator<Item = (usize, i32)>,
        least: i32,
    ) -> Vec<Scored> {
        let kept = scores
            .filter(|&(index, score)| score >= least || (self.shows_all_records && self.items[index].kind == "log"));
        picks.extend(kept.map(|(index, score)| Scored { score, pick: Pick::whole(index) }));
        picks.sort_by_key(|scored| Reverse(scored.score));
        picks
    }
}

/// Whether a request that did not fail can still explain a wrong page.
fn has_a_say(request: &Item) -> bool {
    let (resource, method) = (request.attrs.value("resource"), request.attrs.value("method"));
    let is_data = matches!(resource, Some("fetch" | "api") | None) && method != Some("OPTIONS");
    let is_submission = resource == Some("document") && (is_redirect(request) || method != Some("GET"));
    !is_failed_request(request) && (is_data || is_submission)
}

/// The step that failed is in the test's message and source line already.
fn is_told_by_the_message(action: &Item, failure: &Item) -> bool {
    let is_at_failure =
        action.attrs.value("location").is_some_and(|place| Some(place) == failure.attrs.value("location"));
    is_at_failure && action.attrs.has("failed") && failure.text.lines().count() > 2
}

/// A bonus for sharing words with the failure.
fn relevance(item: &Item, keywords: &Keywords) -> i32 {
    let subject =
        format!("{} {}", clues::path_of(item.attrs.value("url").unwrap_or_default()), clues::head(&item.text, 4_000));
    5 * keywords.matches(&subject).min(3) as i32
}
