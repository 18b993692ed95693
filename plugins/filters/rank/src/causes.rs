//! Which failures have the same cause.

use crate::scores::STRONG;
use crate::strength::{Leads, is_connection_failure};
use clues::{head, is_failure};
use glassbox_sdk::filter::Item;
use glassbox_sdk::{AttrsExt, key, kind, level, stack, value};
use std::collections::BTreeMap;

/// Items are named by their indices.
#[derive(Default)]
pub struct Cause {
    /// Its failures, in groups that say the same, the earliest first.
    pub failures: Vec<Vec<usize>>,
    pub evidence: Vec<usize>,
}

pub struct Causes {
    /// The most telling first.
    pub list: Vec<Cause>,
    /// The evidence from outside every failed test.
    pub rest: Vec<usize>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Signature {
    /// A crash, and the tests that it cut short.
    Crash,
    Lead(usize),
    Message(String),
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
        let mut list = Vec::<(Cause, BTreeMap<String, usize>)>::new();
        let has_crash =
            failures.iter().any(|&index| items[index].attrs.value(key::TYPE) == Some(value::problem::CRASH));
        let mut by_signature = BTreeMap::new();
        for index in failures {
            let item = &items[index];
            let lead = item.tests.first().filter(|_| item.kind == kind::TEST).and_then(|test| strongest.get(test));
            let is_of_crash = item.attrs.value(key::TYPE) == Some(value::problem::CRASH)
                || (has_crash && item.attrs.value(key::OUTCOME) == Some(value::outcome::INTERRUPTED));
            let message = gist(item);
            let signature = match lead {
                _ if is_of_crash => Signature::Crash,
                Some(&lead) => Signature::Lead(lead),
                None => Signature::Message(message.clone()),
            };
            let number = *by_signature.entry(signature).or_insert(list.len());
            list.resize_with(list.len().max(number + 1), Default::default);
            let (cause, by_message) = &mut list[number];
            let group = *by_message.entry(message).or_insert(cause.failures.len());
            cause.failures.resize_with(cause.failures.len().max(group + 1), Vec::new);
            cause.failures[group].push(index);
        }
        let mut list: Vec<Cause> = list.into_iter().map(|(cause, _)| cause).collect();
        list.sort_by_key(|cause| {
            let first = &items[cause.failures[0][0]];
            let failures: u64 = cause.failures.iter().flatten().map(|&index| items[index].count).sum();
            let is_incidental = matches!(first.attrs.value(key::OUTCOME), Some(value::outcome::FLAKY))
                || first.attrs.value(key::TYPE) == Some(value::problem::NO_TESTS);
            (
                is_incidental,
                first.kind == kind::TEST,
                first.attrs.value(key::HISTORY) != Some(value::history::NEWLY_FAILING),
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
        cause_of_test
            .extend(cause.failures.iter().flatten().flat_map(|&index| &items[index].tests).map(|&test| (test, number)));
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

/// A failure's message without its numbers. An assertion says too little to tell two checks
/// apart, so its place counts too; an exception is the same wherever it surfaces.
fn gist(failure: &Item) -> String {
    let lines: Vec<&str> = failure
        .text
        .lines()
        .take_while(|line| !stack::is_frame(line))
        .filter(|line| !line.trim().is_empty())
        .take(6)
        .collect();
    let first = lines.first().map(|line| line.to_ascii_lowercase()).unwrap_or_default();
    let is_assertion =
        first.is_empty() || ["assert", "expect", "should", "timeout"].iter().any(|word| first.contains(word));
    let said = lines
        .iter()
        .take(if is_assertion { 1 } else { 6 })
        .flat_map(|line| head(line, 300).split(|c: char| !c.is_alphanumeric()));
    let mut gist: String = said.filter(|word| !word.bytes().any(|byte| byte.is_ascii_digit())).collect();
    // A service's port tells two refusals apart; a port that the system chose would only split them.
    let ports = lines.iter().filter(|_| !is_assertion).flat_map(|line| line.split(':').skip(1));
    let ports = ports.filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u16>().ok());
    gist.extend(ports.filter(|port| (80..32_768).contains(port)).map(|port| port.to_string()));
    if is_assertion {
        match failure.attrs.value(key::LOCATION) {
            Some(place) => gist.push_str(place),
            None => gist.extend(lines),
        }
    }
    gist.push_str(
        failure.attrs.value(key::OUTCOME).filter(|&outcome| outcome == value::outcome::FLAKY).unwrap_or_default(),
    );
    gist
}
