//! Weighs an item against what else is known. Once an exception names the cause, little more is
//! needed; without one, the quiet evidence counts: the last response, the page, a rare line.

use crate::causes::{Cause, Causes};
use crate::strength::{Leads, STRONG};
use clues::{Keywords, is_failed_request, is_noise, status};
use glassbox_sdk::filter::{Item, Pick};
use glassbox_sdk::{AttrsExt, level};

/// Anything weaker is left out even when there is room: a reader takes what is shown for a clue.
const WORTH_SHOWING: i32 = 20;
const WORTH_SHOWING_WHEN_EXPLAINED: i32 = 48;
const STEPS: [i32; 3] = [50, 40, 34];
const RESPONSES: [i32; 5] = [72, 56, 48, 42, 36];

pub struct Scored {
    pub score: i32,
    pub pick: Pick,
}

pub struct Story {
    /// Best first.
    pub picks: Vec<Scored>,
    pub is_explained: bool,
}

pub fn of_cause(items: &[Item], leads: &Leads<'_>, cause: &Cause, shows_all: bool) -> Story {
    let first = &items[cause.failures[0][0]];
    let mut keywords = Keywords::default();
    keywords.add(first);
    let says_why = |&index: &usize| leads.strengths[index] > STRONG + 10 && items[index].kind != "network";
    let is_explained = cause.evidence.iter().any(says_why);
    let has_lead = cause.evidence.iter().any(|&index| leads.strengths[index] >= STRONG);
    let is_of_first = |index: &usize| items[*index].tests.iter().any(|test| first.tests.contains(test));

    let mut scores = vec![0; items.len()];
    let latest_first = |kind: &'static str| {
        let mut indices: Vec<usize> =
            cause.evidence.iter().copied().filter(is_of_first).filter(|&i| items[i].kind == kind).collect();
        indices.sort_by_key(|&index| std::cmp::Reverse((items[index].time, index)));
        indices
    };
    for &index in &cause.evidence {
        let (item, strength) = (&items[index], leads.strengths[index]);
        let relevance =
            if strength > 0 && strength < STRONG { 5 * keywords.matches(&subject(item)).min(3) as i32 } else { 0 };
        // The other failures of a cause repeat the first, apart from their errors.
        scores[index] = if is_of_first(&index) || strength >= STRONG {
            (strength + relevance).min(strength.max(STRONG + 4))
        } else {
            strength / 2
        };
    }
    for (index, score) in
        latest_first("action").into_iter().filter(|&i| !is_an_expect_that_was_told(&items[i], first)).zip(STEPS)
    {
        scores[index] = if items[index].attrs.has("unfinished") { 82 } else { score };
    }
    if let Some(&index) = latest_first("accessibility-tree").first() {
        scores[index] = if items[index].text.is_empty() {
            30
        } else if is_explained {
            52
        } else if has_lead {
            62
        } else {
            76
        };
    }
    let mut answered: Vec<usize> =
        latest_first("network").into_iter().filter(|&index| has_a_say(&items[index])).collect();
    answered.sort_by_key(|&index| std::cmp::Reverse(keywords.matches(&subject(&items[index])).min(2)));
    for (index, score) in answered.into_iter().zip(RESPONSES) {
        scores[index] = scores[index].max(if has_lead { score - 26 } else { score });
    }
    for &index in cause.evidence.iter().filter(|index| is_of_first(index)) {
        let item = &items[index];
        let Some(request) = leads.requests_of(item).max_by_key(|&request| scores[request]) else { continue };
        match item.kind.as_str() {
            "request-body" if is_failed_request(&items[request]) => {
                scores[index] = scores[request] - if is_explained { 38 } else { 26 }
            }
            "request-body" => scores[index] = scores[request] - 24,
            // What the backend said while it made a response that is shown, though it says the like at other times.
            "log" if scores[index] > 0 && scores[index] < STRONG && !has_lead => scores[index] += scores[request] / 6,
            _ => {}
        }
    }

    let least = if is_explained { WORTH_SHOWING_WHEN_EXPLAINED } else { WORTH_SHOWING };
    let mut picks = worth_showing(items, cause.evidence.iter().map(|&index| (index, scores[index])), least, shows_all);
    for (number, group) in (0..).zip(&cause.failures) {
        let pick = Pick { group: group[1..].iter().map(|&index| index as u32).collect(), ..Pick::whole(group[0]) };
        picks.push(Scored { score: if number == 0 { 100 } else { (58 - 6 * number).max(WORTH_SHOWING) }, pick });
    }
    picks.sort_by_key(|scored| std::cmp::Reverse(scored.score));
    Story { picks, is_explained }
}

/// Output, and the evidence from outside every failed test: all there is when no runner reported.
pub fn of_no_cause(
    items: &[Item],
    leads: &Leads<'_>,
    causes: &Causes,
    is_explained: bool,
    shows_all: bool,
) -> Vec<Scored> {
    let has_causes = !causes.list.is_empty();
    let mut keywords = Keywords::default();
    causes.list.iter().take(5).for_each(|cause| keywords.add(&items[cause.failures[0][0]]));
    let is_error = |&index: &usize| items[index].level >= level::ERROR && items[index].kind != "output";
    let has_errors = causes.rest.iter().any(is_error);
    let has_problems =
        has_errors || causes.rest.iter().any(|&index| items[index].kind == "log" && items[index].level >= level::WARN);
    let last_of = |kind: &str| {
        causes
            .rest
            .iter()
            .copied()
            .filter(|&i| items[i].kind == kind && (kind != "network" || has_a_say(&items[i])))
            .max_by_key(|&i| items[i].time)
    };
    let (last_tree, last_response) = (last_of("accessibility-tree"), last_of("network"));

    let mut outputs = 0;
    let scores = causes.rest.iter().map(|&index| {
        let (item, strength) = (&items[index], leads.strengths[index]);
        let score = match item.kind.as_str() {
            // An earlier filter has put output in its order, which falling scores keep.
            "output" => {
                outputs += 1;
                if has_causes { 54 } else { (76 - outputs / 3).max(54) }
            }
            _ if has_causes && strength > 0 => strength - 6 + 5 * keywords.matches(&subject(item)).min(3) as i32,
            _ if has_causes => 0,
            _ if Some(index) == last_tree || Some(index) == last_response => strength.max(52),
            // With errors to show, a quiet line has to sound wrong; with none, the rarest lines are the news.
            "log" if item.level < level::WARN && has_problems && !item.attrs.has("request") => {
                if has_errors {
                    0
                } else {
                    strength - 8
                }
            }
            "log" if strength > 0 => (strength + 14 - item.count.ilog2().min(8) as i32).max(WORTH_SHOWING),
            _ if is_noise(item) && item.level >= level::WARN => strength.max(WORTH_SHOWING),
            _ => {
                if strength > 0 {
                    strength + 14
                } else {
                    0
                }
            }
        };
        (index, score)
    });
    let least = if is_explained {
        WORTH_SHOWING_WHEN_EXPLAINED
    } else if has_causes {
        WORTH_SHOWING + 10
    } else {
        WORTH_SHOWING
    };
    let mut picks = worth_showing(items, scores, least, shows_all);
    picks.sort_by_key(|scored| std::cmp::Reverse(scored.score));
    picks
}

/// A user who chose levels gets their records, noise or not, after all else.
fn worth_showing(
    items: &[Item],
    scores: impl Iterator<Item = (usize, i32)>,
    least: i32,
    shows_all: bool,
) -> Vec<Scored> {
    let kept = scores.filter(|&(index, score)| score >= least || (shows_all && items[index].kind == "log"));
    kept.map(|(index, score)| Scored { score, pick: Pick::whole(index) }).collect()
}

/// Whether a request that did not fail can still explain a wrong page.
fn has_a_say(request: &Item) -> bool {
    let is_redirect = status(request).is_some_and(|status| (300..400).contains(&status) && status != 304);
    let is_data = matches!(request.attrs.value("resource"), Some("fetch" | "api") | None)
        && request.attrs.value("method") != Some("OPTIONS");
    let is_submission = request.attrs.value("resource") == Some("document")
        && (is_redirect || request.attrs.value("method") != Some("GET"));
    !is_failed_request(request) && (is_data || is_submission)
}

/// The step that failed is in the test's message and source line already.
fn is_an_expect_that_was_told(action: &Item, failure: &Item) -> bool {
    let is_at_failure =
        action.attrs.value("location").is_some_and(|place| Some(place) == failure.attrs.value("location"));
    is_at_failure && action.attrs.has("failed") && failure.text.lines().count() > 2
}

fn subject(item: &Item) -> String {
    format!("{} {}", clues::path_of(item.attrs.value("url").unwrap_or_default()), clues::head(&item.text, 4_000))
}
