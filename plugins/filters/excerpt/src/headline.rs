//! The host names a failure after its first item. That must be the error, and not the line by which a CI system ends
//! every failed step.

use crate::leads::{JOB_NAME, Lead, Role, was_cut_short};
use crate::output::Output;
use diagnostics::Kind::*;

pub fn put_first(output: &Output, leads: &[Lead], chosen: &mut [usize]) {
    let score = |lead: &Lead| lead.worth * weight(output, lead);
    let shown = leads.iter().filter(|lead| chosen.contains(&lead.line) && score(lead) > 0.0);
    let best = shown.max_by(|a, b| score(a).total_cmp(&score(b)));
    if let Some(place) = best.and_then(|best| chosen.iter().position(|&line| line == best.line)) {
        chosen[..=place].rotate_right(1);
    }
}

/// How much a line says of why the step failed, as opposed to that it did.
fn weight(output: &Output, lead: &Lead) -> f32 {
    let line = &output.lines[lead.line];
    match line.kind {
        // A job that ran out of time, or was cancelled, has no better cause than that.
        Verdict if was_cut_short(output, &output.steps[line.step]) => 2.0,
        Verdict => 0.0,
        _ if line.text.starts_with(JOB_NAME) => 0.0,
        _ if line.is_script || line.kind == Exit || line.text.contains("failed with exit code") => 0.2,
        Crash | Error | FailedTest if lead.role == Role::Finding => 2.0,
        _ => 1.0,
    }
}
