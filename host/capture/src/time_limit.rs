//! Ends a command that takes too long, and says which limit it met and what that cost.

use glassbox_model::{MILLISECOND, Outcome, Report, Run, Test, Timestamp, key, now};
use glassbox_sources::Spool;
use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

/// Under the scratch folder. Hooks add to it as tests begin and end.
const PROGRESS_FILE: &str = "journal/progress";
const POLL: Duration = Duration::from_secs(1);
/// A test that has run for longer than this may hang, however short the limit was.
const MOST_GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Limits {
    /// On the whole time that the command takes.
    pub wall: Option<Duration>,
    /// On the time with neither output nor test progress.
    pub silence: Option<Duration>,
}

/// Returns once the command has neither printed nor moved on in its tests for `limit`.
pub async fn silence(limit: Duration, spools: &[Spool], scratch: &Path) {
    let progress_file = scratch.join(PROGRESS_FILE);
    let (mut seen, mut since) = (0, Instant::now());
    while since.elapsed() < limit {
        tokio::time::sleep(POLL).await;
        let progress = progress_file.symlink_metadata().map_or(0, |file| file.len());
        let written = progress + spools.iter().map(Spool::bytes).sum::<u64>();
        if written != seen {
            (seen, since) = (written, Instant::now());
        }
    }
}

/// The limit that ended a command.
#[derive(Clone, Copy)]
pub enum Exceeded {
    Wall(Duration),
    Silence(Duration),
}

impl Exceeded {
    /// Takes out the tests that were only under way when the time ran out, and counts them as never run. One that had
    /// been running for much longer than any other stays a failure, as it probably hangs.
    ///
    /// `printed` are the times of the command's output, which stand in where a runner does not tell when a test began.
    pub fn clear_bystanders(self, report: &mut Report, started: Timestamp, printed: impl Iterator<Item = Timestamp>) {
        let Exceeded::Wall(limit) = self else { return };
        let is_interrupted = |test: &Test| test.outcome == Outcome::Interrupted;
        let longest = report.tests.iter().filter(|test| !is_interrupted(test)).map(|test| test.duration_ms).max();
        let grace_ms = (2 * longest.unwrap_or(0)).max((limit / 10).min(MOST_GRACE).as_millis() as u64);
        let ended = now().min(started + limit.as_nanos() as u64);
        let last_output = printed.filter(|&time| time < ended).max().unwrap_or(0);
        let began = |test: &Test| if test.started > 0 { test.started } else { last_output };
        let is_bystander = |test: &Test| is_interrupted(test) && began(test) + grace_ms * MILLISECOND >= ended;
        let bystanders = report.tests.iter().enumerate().filter(|(_, test)| is_bystander(test));
        let bystanders = HashMap::from_iter(bystanders.map(|(index, _)| (index, None)));
        report.remove_tests(&bystanders);
        report.attrs.push(key::AT_LEAST_NOT_RUN, bystanders.len());
    }

    pub fn reason(self, run: &Run, tests: &[Test]) -> String {
        let (what, longer) = match self {
            Exceeded::Wall(limit) => (format!("ended at its time limit of {}", spelt(limit)), limit * 4),
            Exceeded::Silence(limit) => {
                (format!("ended after {} with neither output nor test progress", spelt(limit)), limit * 5)
            }
        };
        let minutes = longer.as_secs().div_ceil(60).max(5);
        let gaps = &run.unlisted;
        let have_all_ended = !tests.is_empty() && tests.iter().all(|test| test.outcome != Outcome::Interrupted);
        let left = match (run.known_tests().map(|tests| tests.total), gaps.not_run, gaps.files_not_run) {
            (Some(Some(_)), 0, _) if have_all_ended && matches!(self, Exceeded::Silence(_)) => {
                return format!(
                    "{what}. All tests had ended, so a server or timer is left open, or a later step is silent \
                     (for that, pass --timeout {minutes}m)"
                );
            }
            (None, ..) | (Some(Some(_)), 0, _) => String::new(),
            (Some(Some(total)), tests, _) => format!("; {tests} of {total} tests never ran"),
            (_, 0, 0) => "; any further tests never ran".to_owned(),
            (_, tests, 0) => format!("; at least {tests} tests never ran"),
            (_, 0, files) => format!("; the tests of {files} more files never ran"),
            (_, tests, files) => format!("; {tests} tests and those of {files} more files never ran"),
        };
        format!("{what}{left}. To allow more, pass --timeout {minutes}m, or timeout_ms {}", minutes * 60_000)
    }
}

fn spelt(limit: Duration) -> String {
    match limit.as_secs() {
        seconds @ 180.. if seconds % 60 == 0 => format!("{} min", seconds / 60),
        _ => format!("{} s", limit.as_secs_f64()),
    }
}
