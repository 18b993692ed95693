//! Which failures have the same cause.

use crate::answers;
use crate::scores::*;
use crate::strength::{Leads, is_connection_failure};
use crate::wording::Wording;
use clues::is_failure;
use glassbox_sdk::filter::{Item, Pick};
use glassbox_sdk::{AttrsExt, key, kind, level, value};
use std::collections::{BTreeMap, BTreeSet};

/// Items are named by their indices.
#[derive(Default)]
pub struct Cause {
    /// The earliest first.
    pub groups: Vec<Group>,
    pub evidence: Vec<usize>,
}

/// Failures with the same message.
pub struct Group {
    pub failures: Vec<usize>,
    /// An earlier group of its cause has the same place or the same words, so it adds only values.
    pub is_repeat: bool,
}

impl Group {
    pub fn pick(&self) -> Pick {
        Pick { group: self.failures[1..].iter().map(|&index| index as u32).collect(), ..Pick::whole(self.failures[0]) }
    }
}

impl Cause {
    pub fn first(&self) -> usize {
        self.groups[0].failures[0]
    }

    fn failures(&self) -> impl Iterator<Item = usize> {
        self.groups.iter().flat_map(|group| group.failures.iter().copied())
    }

    /// Past `most_repeats`, a failure that adds only values is just counted.
    fn new(failures: &[(usize, &Wording<'_>)], most_repeats: usize) -> Cause {
        let mut groups = Vec::<Group>::new();
        let mut by_message = BTreeMap::<&str, Vec<(&Option<String>, usize)>>::new();
        let (mut places, mut gists) = (BTreeMap::<&String, usize>::new(), BTreeMap::<&String, usize>::new());
        let mut repeats = 0;
        for &(index, wording) in failures {
            let alike = by_message.entry(&wording.message).or_default();
            let same_place = alike.iter().find(|(place, _)| **place == wording.place);
            if let Some(&(_, group)) = same_place.or(alike.first().filter(|_| alike.len() >= PLACES_LISTED)) {
                groups[group].failures.push(index);
                continue;
            }
            let (place, gist) = (wording.place.as_ref(), Some(&wording.gist).filter(|_| !wording.is_assertion));
            let repeated = place.and_then(|place| places.get(place)).or_else(|| gists.get(gist?)).copied();
            if let Some(group) = repeated.filter(|_| repeats >= most_repeats) {
                groups[group].failures.push(index);
                continue;
            }
            repeats += usize::from(repeated.is_some());
            alike.push((&wording.place, groups.len()));
            places.extend(place.filter(|place| !places.contains_key(place)).map(|place| (place, groups.len())));
            gists.extend(gist.filter(|gist| !gists.contains_key(gist)).map(|gist| (gist, groups.len())));
            groups.push(Group { failures: vec![index], is_repeat: repeated.is_some() });
        }
        Cause { groups, evidence: Vec::new() }
    }
}

pub struct Causes {
    /// The most telling first.
    pub list: Vec<Cause>,
    /// The evidence from outside every failed test.
    pub rest: Vec<usize>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Signature<'a> {
    /// A crash, and the tests that it cut short.
    Crash,
    Lead(usize),
    /// The same words in the responses that the failures name, or have as their lead.
    Reason(&'a str),
    /// One line raised one class of exception, whatever the values.
    Raise {
        place: &'a str,
        class: &'a str,
        is_flaky: bool,
    },
    Words {
        words: &'a str,
        is_flaky: bool,
    },
}

/// Failures at different lines are different causes, unless what they say points at one outside the code.
fn signature<'a>(wording: &'a Wording<'a>, places_of_message: usize, places_of_gist: usize) -> Signature<'a> {
    let least = if wording.has_library_frame { PLACES_OF_A_LIBRARYS_FAULT } else { PLACES_OF_A_COMMON_FAULT };
    let is_common =
        wording.is_of_environment && places_of_gist > 1 || !wording.is_assertion && places_of_message >= least;
    let is_flaky = wording.is_flaky;
    match &wording.place {
        Some(place) if !is_common => Signature::Raise { place, class: wording.class, is_flaky },
        // Without a place, only an assertion's values tell two checks apart.
        _ => Signature::Words { words: if wording.is_assertion { &wording.message } else { &wording.gist }, is_flaky },
    }
}

impl Causes {
    pub fn find<'a>(items: &'a [Item], leads: &Leads<'a>) -> Causes {
        let strongest = strongest_leads(items, leads);
        let mut failures: Vec<usize> = (0..items.len()).filter(|&index| is_failure(&items[index])).collect();
        failures.sort_by_key(|&index| {
            (
                items[index].attrs.value(key::OUTCOME) == Some(value::outcome::FLAKY),
                items[index].kind == kind::TEST,
                items[index].time,
            )
        });
        let wordings: BTreeMap<usize, Wording<'_>> =
            failures.iter().map(|&index| (index, Wording::of(&items[index]))).collect();
        let mut places = BTreeMap::<&str, BTreeSet<&str>>::new();
        for wording in wordings.values() {
            for words in [&wording.message, &wording.gist] {
                places.entry(words).or_default().extend(wording.place.as_deref());
            }
        }
        let mut members = Vec::<(Vec<(usize, &Wording<'_>)>, usize)>::new();
        let has_crash =
            failures.iter().any(|&index| items[index].attrs.value(key::TYPE) == Some(value::problem::CRASH));
        let (mut by_signature, reasons) = (BTreeMap::new(), answers::reasons(items, &failures));
        for index in failures {
            let item = &items[index];
            let lead = item.tests.first().filter(|_| item.kind == kind::TEST).and_then(|test| strongest.get(test));
            let is_of_crash = item.attrs.value(key::TYPE) == Some(value::problem::CRASH)
                || (has_crash && item.attrs.value(key::OUTCOME) == Some(value::outcome::INTERRUPTED));
            let wording = &wordings[&index];
            let lead = lead.filter(|&&lead| wording.is_assertion || !answers::passed_on_exception(&items[lead], item));
            let is_request = |&lead: &usize| items[lead].kind == kind::NETWORK && !is_connection_failure(&items[lead]);
            let named = item.tests.first().and_then(|test| reasons.get(test)).copied();
            let reason = named.or_else(|| answers::reason(&items[*lead?])).filter(|_| lead.is_none_or(is_request));
            let signature = match (reason, lead) {
                _ if is_of_crash => Signature::Crash,
                (Some(reason), _) => Signature::Reason(reason),
                (_, Some(&lead)) => Signature::Lead(lead),
                _ => signature(wording, places[&*wording.message].len(), places[&*wording.gist].len()),
            };
            let most_repeats = if matches!(signature, Signature::Lead(_) | Signature::Reason(_)) {
                REPEATS_BESIDE_A_LEAD
            } else {
                usize::MAX
            };
            let number = *by_signature.entry(signature).or_insert(members.len());
            members.resize_with(members.len().max(number + 1), || (Vec::new(), most_repeats));
            members[number].0.push((index, wording));
        }
        let mut list: Vec<Cause> =
            members.iter().map(|(failures, most_repeats)| Cause::new(failures, *most_repeats)).collect();
        // After a few causes in the same words, one in other words is the greater news.
        let mut alike = BTreeMap::<&str, usize>::new();
        let mut is_stale = BTreeMap::new();
        for cause in &list {
            let count = alike.entry(&wordings[&cause.first()].gist).or_default();
            *count += 1;
            is_stale.insert(cause.first(), *count > CAUSES_ALIKE_IN_FRONT);
        }
        list.sort_by_cached_key(|cause| {
            let first = &items[cause.first()];
            let failures: u64 = cause.failures().map(|index| items[index].count).sum();
            let is_incidental = matches!(first.attrs.value(key::OUTCOME), Some(value::outcome::FLAKY))
                || first.attrs.value(key::TYPE) == Some(value::problem::NO_TESTS);
            (
                is_incidental,
                first.kind == kind::TEST,
                first.attrs.value(key::HISTORY) != Some(value::history::NEWLY_FAILING),
                is_stale[&cause.first()] && failures == 1,
                std::cmp::Reverse(failures),
            )
        });
        let rest = share_out_evidence(items, &strongest, &mut list);
        Causes { list, rest }
    }
}

/// For each failed test that has one, the item that most likely names its cause.
fn strongest_leads<'a>(items: &'a [Item], leads: &Leads<'a>) -> BTreeMap<u32, usize> {
    let is_death = |item: &Item| {
        item.kind == kind::CONTAINER || (item.attrs.has(key::LAST_OF_SOURCE) && item.level >= level::ERROR)
    };
    let deaths = || (0..items.len()).filter(|&index| is_death(&items[index]) && leads.strengths[index] > 0);
    // A server that has gone down fails every test after that, each on a URL of its own.
    let death = deaths().min_by_key(|&index| items[index].kind != kind::LOG);
    let outage = death.or_else(|| items.iter().position(is_connection_failure));
    let has_outage = items.iter().any(is_connection_failure);
    let mut strongest = BTreeMap::<u32, (i32, usize)>::new();
    for (index, item) in items.iter().enumerate().filter(|&(index, _)| leads.strengths[index] >= STRONG) {
        let is_of_outage = is_connection_failure(item) || (has_outage && is_death(item));
        let lead = outage.filter(|_| is_of_outage).unwrap_or(index);
        // An error that only happened at the same time as several tests must not merge their causes.
        let is_coincidence =
            item.kind == kind::LOG && !item.attrs.has(key::REQUEST) && item.count < item.tests.len() as u64;
        for &test in item.tests.iter().filter(|_| !is_coincidence) {
            let best = strongest.entry(test).or_insert((0, lead));
            if leads.strengths[index] > best.0 {
                *best = (leads.strengths[index], lead);
            }
        }
    }
    // In a parallel run a record may be tied to the wrong twin of a request. So where a failed
    // request is all that a test has, the record that explains that request elsewhere is its lead too.
    let mut explanations = BTreeMap::new();
    for &(_, lead) in strongest.values().filter(|(_, lead)| items[*lead].kind == kind::LOG) {
        explanations.extend(leads.requests_of(&items[lead]).map(|request| (request, lead)));
    }
    strongest.into_iter().map(|(test, (_, lead))| (test, explanations.get(&lead).copied().unwrap_or(lead))).collect()
}

/// Gives each item to the cause that it is the lead of, or else to the first that it occurred in.
fn share_out_evidence(items: &[Item], strongest: &BTreeMap<u32, usize>, causes: &mut [Cause]) -> Vec<usize> {
    let mut cause_of_test = BTreeMap::new();
    for (number, cause) in causes.iter().enumerate() {
        cause_of_test.extend(cause.failures().flat_map(|index| &items[index].tests).map(|&test| (test, number)));
    }
    let cause_of_lead: BTreeMap<usize, usize> =
        strongest.iter().filter_map(|(test, &lead)| Some((lead, *cause_of_test.get(test)?))).collect();
    let mut rest = Vec::new();
    for (index, item) in items.iter().enumerate().filter(|(_, item)| !is_failure(item)) {
        let occurred_in = item.tests.iter().filter_map(|test| cause_of_test.get(test)).min();
        match cause_of_lead.get(&index).or(occurred_in) {
            Some(&number) => causes[number].evidence.push(index),
            None => rest.push(index),
        }
    }
    rest
}
