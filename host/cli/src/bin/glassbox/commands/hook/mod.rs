//! Routes an agent's test commands through `glassbox run`.
//!
//! Invariant (fails open): the command that a client calls prints an answer or nothing, and exits with 0. It runs before
//! every shell command, so it opens no store, loads no plugin and writes no file.

mod claude_code;
mod install;
mod line;
mod route;
pub mod routed;
mod test_commands;

use crate::output;
use std::io::Read;
use std::path::PathBuf;

/// Far more than an event whose command could be rewritten.
const LONGEST_EVENT: u64 = 1 << 20;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add the hook to a client's settings, or else a note to its instructions, and keep the rest of that file
    Install(install::Args),
    /// Remove what install added
    Uninstall(install::Target),
    /// Answer the client's event on standard input; the installed hook calls this
    Answer { client: Caller },
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Caller {
    ClaudeCode,
}

pub fn execute(args: &Args, base_dir: Option<PathBuf>) -> anyhow::Result<()> {
    match &args.action {
        Action::Install(args) => install::install(args, base_dir),
        Action::Uninstall(target) => install::uninstall(target),
        Action::Answer { client: Caller::ClaudeCode } => {
            let answer = event().and_then(|event| claude_code::answer(&event, &own_words(base_dir)?));
            answer.iter().for_each(|answer| drop(output::print(&answer.to_string())));
            Ok(())
        }
    }
}

/// None if it cannot be read, or the hook is switched off.
fn event() -> Option<serde_json::Value> {
    let (mut input, mut bytes) = (std::io::stdin().lock(), Vec::new());
    input.by_ref().take(LONGEST_EVENT).read_to_end(&mut bytes).ok()?;
    // The client must not meet a closed pipe.
    std::io::copy(&mut input, &mut std::io::sink()).ok()?;
    let is_off = std::env::var(route::SWITCH).is_ok_and(|value| value.trim().eq_ignore_ascii_case("off"));
    serde_json::from_str(&glassbox_model::saved_text(&bytes)).ok().filter(|_| !is_off)
}

/// With its path, as an earlier command of the line may change the `PATH`.
fn own_words(base_dir: Option<PathBuf>) -> Option<String> {
    let program = std::env::current_exe().ok().filter(|program| program.is_file())?;
    let base_dir = base_dir.map(std::path::absolute).transpose().ok()?;
    let mut words = vec![program.to_str()?];
    if let Some(base_dir) = &base_dir {
        words.extend(["--base-dir", base_dir.to_str()?]);
    }
    shlex::try_join(words).ok()
}
