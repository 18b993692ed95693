//! What a log's last line says of how its program ended.

use diagnostics::{Kind, is_crash};

#[rustfmt::skip]
const GIVING_UP: &[&str] = &[
    "fail", "fatal", " error:", "giving up", "gave up", "abort", "cannot", "can't", "could not", "couldn't", "unable to",
    "refused", "denied", "timed out", "exceeded", "no such", "already in use", "unreachable",
];
#[rustfmt::skip]
const GOING_ON: &[&str] = &[
    "retrying", "will retry", "will try", "trying again", "ignor", "skipping", "falling back", "using ", "continuing",
    "failed to exit",
];
const FAREWELLS: &[&str] = &["exiting", "shutting down", "stopping", "terminating", "bye"];
const ROUTINE: &[&str] =
    &["ready", "done", "ok", "up", "complete", "sent", "took", "success", "healthy", "shutdown", "bye"];

/// For a line without a level.
pub fn gives_up(line: &str, kind: Kind) -> bool {
    match kind {
        Kind::Crash => is_crash(line),
        // A count of failures is a batch's result, and not the end of the program.
        Kind::Summary => false,
        Kind::Mention => holds(line, GIVING_UP) && !goes_on(line),
        kind => kind.is_failure() && !goes_on(line),
    }
}

/// So plainly that even a mild level does not outrank it.
pub fn gives_up_in_so_many_words(line: &str) -> bool {
    holds(line, &["giving up", "gave up"])
}

pub fn goes_on(line: &str) -> bool {
    holds(line, GOING_ON)
}

pub fn is_farewell(line: &str) -> bool {
    holds(line, FAREWELLS)
}

/// Go's `log.Fatal` prints any words, such as `EOF`. So a line has to tell of work, and of nothing wrong.
pub fn is_routine(line: &str) -> bool {
    // A healthy service's last line may well be that it is waiting for work.
    let lower = line.to_ascii_lowercase().replace("waiting", "working");
    let mut words = lower.split(|c: char| !c.is_ascii_alphabetic());
    let tells_of_work =
        words.any(|word| ROUTINE.contains(&word) || word.len() > 4 && (word.ends_with("ing") || word.ends_with("ed")));
    tells_of_work && !clues::sounds_wrong(&lower) && !holds(&lower, &["required", "must ", "terminated", "errored"])
}

fn holds(line: &str, phrases: &[&str]) -> bool {
    let lower = line.to_ascii_lowercase();
    phrases.iter().any(|phrase| lower.contains(phrase))
}
