//! Takes out of a diagnosis what its text form would say twice, or need not say.

use glassbox_diagnose::{Cause, ClueKind, Diagnosis};
use glassbox_model::{Level, Status};

/// What a second run nearly always shows, so only another outcome is news.
const USUAL_EXPERIMENT: &str = "fails alone";

/// What gives way, in this order, while the text is longer than the command's own output. The stored summary, to which
/// the last line leads, has it all.
pub const SPARE: [fn(&mut Diagnosis); 4] = [
    |diagnosis| diagnosis.causes.iter_mut().for_each(|cause| cause.rerun = None),
    |diagnosis| {
        diagnosis.causes.iter_mut().filter(|cause| cause.location.is_some()).for_each(|cause| cause.project = None)
    },
    |diagnosis| diagnosis.causes.iter_mut().for_each(|cause| cause.code = None),
    |diagnosis| diagnosis.omitted.output = 0,
];

pub fn without_repeats(diagnosis: &Diagnosis) -> Diagnosis {
    let mut diagnosis = diagnosis.clone();
    diagnosis.causes.iter_mut().for_each(trim_cause);
    diagnosis
}

/// Takes the excerpt of the output from a run whose tests passed, as its counts say more. Says whether it had a warning.
pub fn take_green_output(diagnosis: &mut Diagnosis) -> bool {
    let has_passed = diagnosis.status == Status::Ok && diagnosis.tests.is_some_and(|tests| tests.passed > Some(0));
    let taken = Vec::from_iter(diagnosis.clues.extract_if(.., |clue| has_passed && is_output(&clue.kind)));
    diagnosis.omitted.output += taken.iter().map(|clue| clue.count).sum::<u64>();
    taken.iter().any(|clue| clue.level >= Level::WARN || counts_warnings(&clue.text))
}

/// As in `3 passed, 1 warning`.
fn counts_warnings(text: &str) -> bool {
    let words = Vec::from_iter(text.split([' ', ',', '\n']));
    words.windows(2).any(|pair| matches!((pair[0].parse::<u32>(), pair[1]), (Ok(1..), "warning" | "warnings")))
}

/// What is left to say beside the command's whole output.
pub fn without_output(diagnosis: &Diagnosis) -> Diagnosis {
    let mut diagnosis = diagnosis.clone();
    diagnosis.clues.retain(|clue| !is_output(&clue.kind));
    diagnosis.omitted.output = 0;
    for cause in &mut diagnosis.causes {
        *cause = Cause { team: cause.team.take(), failure_type: cause.failure_type.take(), ..Cause::default() };
    }
    diagnosis
}

fn is_output(kind: &ClueKind) -> bool {
    matches!(kind, ClueKind::Output { .. })
}

fn trim_cause(cause: &mut Cause) {
    cause.experiment.take_if(|experiment| experiment == USUAL_EXPERIMENT);
    let Some(first) = cause.failures.first_mut() else { return };
    cause.code.take_if(|code| first.error.lines().any(|line| line.trim() == code));
    if let Some(location) = &cause.location {
        first.error = without_location(&first.error, location).to_owned();
    }
}

/// Drops `file:line: ` from the start of an error, and a lone frame of that line from its end.
fn without_location<'a>(mut error: &'a str, location: &str) -> &'a str {
    if let Some((place, message)) = error.split_once(": ")
        && location.strip_suffix(place).is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
    {
        error = message;
    }
    let is_frame = |line: &str| line.trim().strip_prefix(location).is_some_and(|rest| rest.starts_with(":in "));
    match error.trim_end().rsplit_once('\n') {
        Some((message, last)) if is_frame(last) && !message.contains(":in ") => message,
        _ => error,
    }
}
