//! Weighs an item against what else is known. Once an exception names the cause, little more is
//! needed; without one, the quiet evidence counts: the last response, the page, a rare line.

use crate::answers;
use crate::causes::Cause;
use crate::scores::*;
use crate::statements;
use crate::strength::Leads;
use clues::{Keywords, is_failed_request, is_noise, is_redirect};
use glassbox_sdk::filter::{Item, Pick};
use glassbox_sdk::{AttrsExt, key, kind, level, value, view};
use std::cmp::Reverse;
use std::collections::BTreeMap;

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

pub struct Scorer<'a> {
    pub items: &'a [Item],
    pub leads: &'a Leads<'a>,
    /// The user chose the levels, and gets their records after all else, noise or not.
    pub shows_all_records: bool,
}

impl Scorer<'_> {
    pub fn clarity(&self, cause: &Cause) -> Clarity {
        let of = |&index: &usize| match self.leads.strengths[index] {
            DECISIVE.. => Clarity::Explained,
            STRONG.. => Clarity::HasLead,
            _ => Clarity::Unexplained,
        };
        cause.evidence.iter().map(of).max().unwrap_or(Clarity::Unexplained)
    }

    /// A cause's failures and evidence, best first, without its repeats.
    pub fn cause(&self, cause: &Cause) -> Vec<Scored> {
        let (items, clarity) = (self.items, self.clarity(cause));
        let first = &items[cause.first()];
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
            let is_weak_noise =
                is_noise(item) && clarity > Clarity::Unexplained && strength + relevance < NOISE_BESIDE_A_LEAD;
            scores.insert(index, if is_weak_noise { 0 } else { strength + relevance });
        }
        let weakened =
            |strength: i32| if strength >= STRONG { strength } else { strength / OTHER_TEST_DIVISOR - OTHER_TEST_LOSS };
        scores.extend(others.iter().map(|&index| (index, weakened(self.leads.strengths[index]))));
        let steps = latest(kind::ACTION).filter(|&index| !repeats_the_message(&items[index], first)).zip(STEPS);
        scores.extend(steps.map(|(index, score)| {
            (index, if items[index].attrs.has(key::UNFINISHED) { UNFINISHED_STEP } else { score })
        }));
        let page_score =
            |index: usize| if items[index].text.is_empty() { MISSING_PAGE } else { PAGE[clarity as usize] };
        scores.extend(latest(kind::ACCESSIBILITY_TREE).next().map(|index| (index, page_score(index))));

        let is_news = |line: &str| !(line.is_empty() || line.starts_with("---") || clues::retells_request(line));
        let printed = latest(kind::TEST_OUTPUT).next().filter(|&index| items[index].text.lines().any(is_news));
        scores.extend(printed.map(|index| (index, TEST_OUTPUT[clarity as usize])));
        let mut refused_at = 0;
        // Another test may expect the same refusal, but this one got it last, or names it.
        for (age, index) in latest(kind::NETWORK).enumerate().filter(|&(_, index)| is_failed_request(&items[index])) {
            let request = &items[index];
            if answers::is_named(request, first)
                || (age == 0 && request.attrs.value(key::RESOURCE) == Some(value::resource::API))
            {
                scores.insert(index, scores[&index].max(STRONG));
                refused_at = refused_at.max(request.time);
            }
        }

        let mut answered: Vec<usize> =
            latest(kind::NETWORK).filter(|&index| may_explain_a_page(&items[index])).collect();
        answered.sort_by_key(|&index| {
            (is_noise(&items[index]), Reverse(relevance(&items[index], &keywords).min(MOST_RESPONSE_RELEVANCE)))
        });
        for (index, score) in answered.into_iter().zip(RESPONSES) {
            scores.insert(index, scores[&index].max(score - RESPONSE_LOSS[clarity as usize]));
        }
        // What came before a failed request is the test's set-up.
        let since_refusal = latest(kind::SQL).filter(|&index| items[index].time >= refused_at);
        let statements = statements::telling(items, since_refusal).into_iter().zip(STATEMENTS);
        scores.extend(statements.map(|(index, score)| (index, score - STATEMENT_LOSS[clarity as usize])));
        for &index in &own {
            let requests =
                self.leads.requests_of(&items[index]).filter_map(|request| Some((*scores.get(&request)?, request)));
            let Some((request_score, request)) = requests.max() else { continue };
            let score = match items[index].kind.as_str() {
                kind::REQUEST_BODY if clarity == Clarity::Explained && is_failed_request(&items[request]) => {
                    request_score - EXPLAINED_REQUEST_BODY_LOSS
                }
                kind::REQUEST_BODY => request_score - REQUEST_BODY_LOSS,
                // What the backend said while it made a response that is shown.
                kind::LOG if (1..STRONG).contains(&scores[&index]) && clarity == Clarity::Unexplained => {
                    scores[&index] + request_score / REQUEST_SHARE_DIVISOR
                }
                _ => continue,
            };
            scores.insert(index, score);
        }

        let least = WORTH_SHOWING_IN_A_CAUSE[clarity as usize];
        let groups = cause.groups.iter().filter(|group| !group.is_repeat);
        let failures = (0..).zip(groups).map(|(number, group)| Scored {
            score: if number == 0 {
                FIRST_FAILURE
            } else {
                (FURTHER_FAILURE - FURTHER_FAILURE_STEP * number).max(WORTH_SHOWING)
            },
            pick: group.pick(),
        });
        self.best_first(failures.collect(), own.iter().chain(&others).map(|index| (*index, scores[index])), least)
    }

    /// Output, and the evidence from outside every failed test.
    pub fn beside_causes(&self, rest: &[usize], causes: &[Cause]) -> Vec<Scored> {
        let clarity = causes.iter().map(|cause| self.clarity(cause)).min().unwrap_or(Clarity::Unexplained);
        let mut keywords = Keywords::default();
        causes.iter().take(CAUSES_WITH_KEYWORDS).for_each(|cause| keywords.add(&self.items[cause.first()]));
        let score = |index: usize| match (&self.items[index], self.leads.strengths[index]) {
            (item, _) if item.kind == kind::OUTPUT && clarity < Clarity::Explained => OUTPUT_BESIDE_A_REPORT,
            (_, 0) => 0,
            // A passing test expects its 401, but an error that it left behind may have broken a later one.
            (item, _)
                if is_noise(item)
                    && (item.kind == kind::NETWORK || item.attrs.has(key::GREEN) || clarity > Clarity::Unexplained) =>
            {
                0
            }
            (item, strength) => strength - BESIDE_CAUSES_LOSS[clarity as usize] + relevance(item, &keywords),
        };
        let least = WORTH_SHOWING_BESIDE_CAUSES[clarity as usize];
        self.best_first(Vec::new(), rest.iter().map(|&index| (index, score(index))), least)
    }

    /// All there is when no runner reported a failure: a bare command, a log, a green run.
    pub fn without_causes(&self, rest: &[usize], is_green: bool) -> Vec<Scored> {
        let items = self.items;
        let last = |is_it: fn(&Item) -> bool| {
            rest.iter().copied().filter(|&index| is_it(&items[index])).max_by_key(|&index| items[index].time)
        };
        let last_state = [
            last(|item| item.kind == kind::ACCESSIBILITY_TREE),
            last(|item| item.kind == kind::NETWORK && may_explain_a_page(item)),
        ];
        let has_problems =
            rest.iter().any(|&index| items[index].kind == kind::LOG && items[index].level >= level::WARN);
        let place = |index: usize| Some((&items[index].source, items[index].attrs.number::<u64>(key::LINE)?));
        // A record that states its level is the program's own word, and needs no neighbours.
        let is_crash =
            |item: &Item| item.kind == kind::LOG && item.level >= level::FATAL && !item.text.starts_with("FATAL");
        let crashes = rest.iter().filter(|&&index| is_crash(&items[index]));
        let crashes: Vec<_> = crashes.filter_map(|&index| place(index)).take(CRASHES_WITH_CONTEXT).collect();
        let is_beside_crash = |index| {
            place(index).is_some_and(|(source, line)| {
                crashes.iter().any(|&(other, crash)| source == other && line.abs_diff(crash) <= LINES_BESIDE_A_CRASH)
            })
        };
        let mut outputs = 0;
        let mut score = |index: usize| match (&items[index], self.leads.strengths[index]) {
            (item, _) if item.kind == kind::OUTPUT && is_green => WORTH_SHOWING,
            // An earlier filter has put output in its order, which falling scores keep.
            (item, _) if item.kind == kind::OUTPUT => {
                outputs += 1;
                (FIRST_OUTPUT - outputs / OUTPUTS_PER_POINT).max(OUTPUT_BESIDE_A_REPORT)
            }
            (_, strength) if last_state.contains(&Some(index)) => strength.max(LAST_STATE),
            (_, 0) => 0,
            // Without levels, how a log ends tells the most.
            (item, strength) if item.level == level::UNKNOWN && item.attrs.has(key::LAST_OF_SOURCE) => {
                strength + END_OF_A_LOG_WITHOUT_LEVELS
            }
            // `Killed` says nothing of what the program was doing, and the JVM's report goes on in plain lines.
            (item, strength) if item.level < level::WARN && is_beside_crash(index) => strength + BESIDE_A_CRASH,
            // Beside warnings, a quiet line has to sound wrong or be a request's; without any, the rarest are the news.
            (item, strength)
                if item.kind == kind::LOG
                    && item.level < level::WARN
                    && has_problems
                    && !item.attrs.has(key::REQUEST) =>
            {
                strength - QUIET_BESIDE_WARNINGS_LOSS
            }
            (item, strength) => {
                (strength + OUTSIDE_FAILED_TESTS - item.count.ilog2().min(MOST_REPEAT_LOSS) as i32).max(WORTH_SHOWING)
            }
        };
        self.best_first(Vec::new(), rest.iter().map(|&index| (index, score(index))), WORTH_SHOWING)
    }

    fn best_first(
        &self,
        mut picks: Vec<Scored>,
        scores: impl Iterator<Item = (usize, i32)>,
        least: i32,
    ) -> Vec<Scored> {
        let kept = scores.filter(|&(index, score)| {
            score >= least || (self.shows_all_records && self.items[index].kind == kind::LOG)
        });
        picks.extend(kept.map(|(index, score)| Scored { score, pick: Pick::whole(index) }));
        picks.sort_by_key(|scored| Reverse(scored.score));
        picks
    }
}

/// Whether a request that did not fail can still explain a wrong page.
fn may_explain_a_page(request: &Item) -> bool {
    let (resource, method) = (request.attrs.value(key::RESOURCE), request.attrs.value(key::METHOD));
    let is_data =
        matches!(resource, Some(value::resource::FETCH | value::resource::API) | None) && method != Some("OPTIONS");
    let is_submission = resource == Some(value::resource::DOCUMENT) && (is_redirect(request) || method != Some("GET"));
    !is_failed_request(request) && (is_data || is_submission)
}

/// The step that failed is in the test's message and source line already.
fn repeats_the_message(action: &Item, failure: &Item) -> bool {
    let is_at_failure =
        action.attrs.value(key::LOCATION).is_some_and(|place| Some(place) == failure.attrs.value(key::LOCATION));
    is_at_failure && action.attrs.has(key::FAILED) && failure.text.lines().count() > 2
}

/// A bonus for sharing words with the failure.
fn relevance(item: &Item, keywords: &Keywords) -> i32 {
    const BYTES_COMPARED: usize = 4_000;
    let subject = format!("{} {}", view::Request::new(&item.attrs).path(), clues::head(&item.text, BYTES_COMPARED));
    SHARED_WORD * keywords.matches(&subject).min(MOST_SHARED_WORDS) as i32
}
