//! Adds the hook to Claude Code's settings. The other clients get a note in their instructions: they too judge a
//! command after a hook has rewritten it, and document no way to keep the user's rules about the bare command in force.

use super::claude_code;
use super::route::SWITCH;
use crate::commands::mcp::install::{this_program, unicode, words_of};
use crate::output;
use glassbox_config::{Added, Hook, McpClient, add_note, claude_code_folder, remove_note};
use std::path::PathBuf;

/// Tells our entries in a settings file from others.
const CALL: &str = "hook answer claude-code";
/// A glassbox that is gone would be an error at every command. One without this subcommand exits with 2, which blocks.
const FAIL_OPEN: &str = " 2>/dev/null || true";
/// The line that starts glassbox stands between these.
const NOTE: [&str; 2] = [
    "Run tests through glassbox, as in `",
    " run -- npm test`. It exits as the command does, and prints a short\n\
     summary with the causes of failures, so it needs no `tail`. Run the bare command when you need the runner's own output.",
];

#[derive(clap::Args)]
pub struct Target {
    #[arg(ignore_case = true)]
    client: Client,
    /// For all of your projects, not only for the working directory
    #[arg(long)]
    user: bool,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// How the client starts glassbox, such as "uvx --from /opt/glassbox.whl glassbox" [default: this program]
    #[arg(long, value_name = "LINE")]
    command: Option<String>,
    /// Replace a hook or a note of glassbox's that differs
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Client {
    #[value(alias = "claude")]
    ClaudeCode,
    Cursor,
    #[value(aliases = ["vs-code", "code", "copilot"])]
    Vscode,
    Codex,
    #[value(alias = "gemini-cli")]
    Gemini,
    /// Any that reads AGENTS.md
    Other,
}

pub fn install(Args { target, command, force }: &Args, base_dir: Option<PathBuf>) -> anyhow::Result<()> {
    let file = target.file()?;
    let mut glassbox = match command {
        // A shell runs it, so it stays as typed: it may start with "$CLAUDE_PROJECT_DIR".
        Some(line) => words_of(line).map(|_| line.trim().to_owned())?,
        None => shlex::try_quote(&this_program(target.user)?)?.into_owned(),
    };
    if let Some(base_dir) = base_dir {
        glassbox += &format!(" --base-dir {}", shlex::try_quote(&unicode(&std::path::absolute(base_dir)?)?)?);
    }
    let place = file.display();
    let message = if target.client == Client::ClaudeCode {
        if Hook::are_all_disabled(&file) {
            output::warn(&format!("{place} sets disableAllHooks; remove that, or the hook will not run"));
        }
        let command = format!("{glassbox} {CALL}{FAIL_OPEN}");
        match (Hook { command: &command, mark: CALL, events: &claude_code::EVENTS }).add(&file, *force)? {
            Added::Now => format!(
                "{place} now runs test commands through glassbox\n  restart Claude Code; {SWITCH}=off before a command leaves it as it is"
            ),
            Added::Before => format!("{place} already runs test commands through glassbox"),
        }
    } else {
        match add_note(&file, &NOTE.join(&glassbox), *force)? {
            Added::Now => format!(
                "{place} now asks agents to run tests through glassbox\n  allow whole commands, such as \
                 `glassbox run -- npm test`: `glassbox run` alone can start any program"
            ),
            Added::Before => format!("{place} already asks agents to run tests through glassbox"),
        }
    };
    Ok(output::print(&message)?)
}

pub fn uninstall(target: &Target) -> anyhow::Result<()> {
    let file = target.file()?;
    let (what, was_there) = match target.client {
        Client::ClaudeCode => ("hook", Hook::remove(&file, CALL, is_only_our_call)?),
        _ => ("note", remove_note(&file, is_only_our_note)?),
    };
    let other_scope = if target.user { "a project's, leave out" } else { "that of all your projects, add" };
    Ok(output::print(&match was_there {
        true => format!("removed glassbox's {what} from {}", file.display()),
        false => format!("{} has no {what} of glassbox's\n  for {other_scope} --user", file.display()),
    })?)
}

fn is_only_our_call(command: &str) -> bool {
    command.trim_end_matches(FAIL_OPEN).strip_suffix(CALL).is_some_and(|start| !start.contains([';', '&', '|', '\n']))
}

/// An editor may have wrapped its lines anew.
fn is_only_our_note(note: &str) -> bool {
    let [note, start, end] = [note, NOTE[0], NOTE[1]].map(|text| Vec::from_iter(text.split_whitespace()).join(" "));
    note.strip_prefix(&start).and_then(|rest| rest.strip_suffix(&end)).is_some_and(|program| !program.contains('`'))
}

impl Target {
    fn file(&self) -> anyhow::Result<PathBuf> {
        let home = || std::env::home_dir().ok_or_else(|| anyhow::anyhow!("there is no home folder; set HOME"));
        Ok(match (self.client, self.user) {
            (Client::ClaudeCode, false) => ".claude/settings.json".into(),
            (Client::ClaudeCode, true) => claude_code_folder()?.join("settings.json"),
            (Client::Gemini, false) => "GEMINI.md".into(),
            (Client::Gemini, true) => home()?.join(".gemini/GEMINI.md"),
            (Client::Codex, true) => McpClient::Codex.user_file()?.with_file_name("AGENTS.md"),
            (_, false) => "AGENTS.md".into(),
            (_, true) => {
                anyhow::bail!("this client reads AGENTS.md only in a project; leave out --user, and install there")
            }
        })
    }
}
