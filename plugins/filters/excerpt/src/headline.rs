//! The host names a failure after its first item. That must be the error, and not the line by which a CI system ends
//! every failed step.

use crate::leads::{JOB_NAME, Lead, was_cut_short};
use crate::output::Output;
use diagnostics::Kind::*;

pub fn put_first(output: &Output, leads: &[Lead], chosen: &mut [usize]) {
    let line = |lead: &Lead| &output.lines[lead.line];
    // A job that ran out of time, or was cancelled, has no better cause than that.
    let is_stop = |lead: &Lead| line(lead).kind == Verdict && was_cut_short(output, &output.steps[line(lead).step]);
    let grade = |lead: &Lead| match line(lead).kind {
        Crash | Error | FailedTest if lead.is_finding => 2,
        Verdict if is_stop(lead) => 2,
        Verdict => 0,
        _ if line(lead).text.starts_with(JOB_NAME) => 0,
        _ => 1,
    };
    // An error of an earlier step, which went on to pass, is worth too little to win by its grade.
    let score =
        |lead: &&Lead| lead.worth * [0.0, 1.0, 2.0][grade(lead)] * if line(lead).kind == Exit { 0.5 } else { 1.0 };
    let shown = leads.iter().filter(|lead| chosen.contains(&lead.line) && grade(lead) > 0);
    let best = shown.max_by(|a, b| score(a).total_cmp(&score(b)));
    if let Some(place) = best.and_then(|best| chosen.iter().position(|&line| line == best.line)) {
        chosen[..=place].rotate_right(1);
    }
}
