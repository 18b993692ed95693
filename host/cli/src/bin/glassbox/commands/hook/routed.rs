//! What `glassbox run` does differently for a command that a hook has sent to it. Whoever typed that command did not
//! ask for glassbox, so nothing of glassbox's may keep it from running to its end.

use crate::output::{self, plain};
use glassbox_model::{SoFar, cut};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::time::Duration;

pub const DEFAULT_PATIENCE_MS: u64 = 120_000;
/// For what came before in the same line, and for the answer to arrive.
const MARGIN: Duration = Duration::from_secs(5);
const MOST_NAMED: usize = 5;
const LONGEST_ERROR: usize = 200;

#[derive(clap::Args)]
pub struct Flags {
    /// As a hook calls it: with no time limit, and the bare command is run if glassbox cannot start
    #[arg(long)]
    pub routed: bool,
    /// How long the client waits for a command
    #[arg(long, hide = true, requires = "routed", value_name = "MS", default_value_t = DEFAULT_PATIENCE_MS)]
    patience: u64,
    /// The line has changed folder, so a later query may be made from another one
    #[arg(long, hide = true, requires = "routed")]
    pub moved: bool,
}

impl Flags {
    /// By when something should have been printed.
    pub fn time_to_answer(&self) -> Option<Duration> {
        let patience = Duration::from_millis(self.patience.min(u32::MAX.into()));
        self.routed.then(|| patience - MARGIN.min(patience / 4))
    }
}

/// Replaces this process with the bare command, and returns only if that fails too.
pub fn run_bare(line: &str, obstacle: &anyhow::Error) -> anyhow::Error {
    output::warn(&format!("run without glassbox: {}", obstacle.to_string().lines().next().unwrap_or_default()));
    glassbox_exec::shell_for_a_plain_line(&[]).args(["-c", line]).exec().into()
}

/// A client that stops waiting would otherwise have seen nothing, where the bare command had shown its progress.
pub fn tell_progress(SoFar { tests, running, failures, problems, last_line }: &SoFar) {
    let counts = tests.map(crate::summary::counts).filter(|counts| !counts.is_empty());
    let first_line = |text: &str| cut(text.trim().lines().next().unwrap_or_default(), LONGEST_ERROR).into_owned();
    let failures = failures.iter().map(|test| format!("{}: {}", test.name, first_line(&test.message)));
    let failures = problems.iter().map(|text| first_line(text)).chain(failures);
    let mut lines = vec![counts.map_or("RUNNING".to_owned(), |counts| format!("RUNNING: {counts}"))];
    lines.extend(failures.take(MOST_NAMED).map(|failure| format!("failed: {failure}")));
    lines.extend(running.iter().take(MOST_NAMED).map(|name| format!("running: {name}")));
    lines.extend((!last_line.is_empty()).then(|| format!("output: {last_line}")));
    let _ = writeln!(std::io::stderr(), "{}", plain(&lines.join("\n")));
}
