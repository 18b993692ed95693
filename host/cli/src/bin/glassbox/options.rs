//! The flags that several commands share.

use glassbox_config::Home;
use glassbox_model::Caller;
use glassbox_plugins::Choice;
use glassbox_runs::{Budget, Levels, Runs, Scope, Settings, SummaryOptions};
use glassbox_store::LazyStore;
use std::path::PathBuf;
use std::time::Duration;

pub fn base_dir(given: Option<PathBuf>) -> PathBuf {
    given.unwrap_or_else(|| Settings::from_env().base_dir)
}

pub fn home(given: Option<PathBuf>) -> anyhow::Result<Home> {
    Ok(home_and_store(given)?.0)
}

pub fn home_and_store(given: Option<PathBuf>) -> anyhow::Result<(Home, LazyStore)> {
    Ok(glassbox::wiring::home_and_store(&base_dir(given))?)
}

/// Who a change on the command line is recorded under. No token can have such a name.
pub fn user() -> Caller {
    let user = nix::unistd::User::from_uid(nix::unistd::getuid()).ok().flatten().map(|user| user.name);
    Caller::unrestricted(format!("{} (command line)", user.unwrap_or_else(|| nix::unistd::getuid().to_string())))
}

#[derive(clap::Args, Default)]
pub struct PluginFlags {
    /// Use this installed plugin or .wasm file, or prefer this bundled plugin
    #[arg(long, value_name = "NAME|FILE")]
    plugin: Vec<String>,
    /// Leave this plugin out
    #[arg(long, value_name = "NAME")]
    without: Vec<String>,
}

impl PluginFlags {
    pub fn runs(&self, base_dir: Option<PathBuf>) -> anyhow::Result<Runs> {
        let choice = Choice { with: self.plugin.clone(), without: self.without.clone() };
        let runs = glassbox::wiring::runs(Settings::from_env(), base_dir, &choice)?;
        crate::logging::mask_as(runs.home());
        Ok(runs)
    }
}

#[derive(clap::Args)]
pub struct WorkspaceFlag {
    /// Take `latest` from the runs with this label [default: those of this folder]
    #[arg(long, value_name = "ID")]
    sandbox_id: Option<String>,
}

impl WorkspaceFlag {
    pub fn scope(&self) -> Scope {
        self.sandbox_id.clone().filter(|id| !id.is_empty()).map(Scope::Sandbox).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Markdown,
}

#[derive(clap::Args)]
pub struct ReplyFlags {
    /// Print what an MCP client would get
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Print for a terminal, as --json does, or for a CI job's summary
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// The most tokens that the reply may take
    #[arg(long, value_name = "TOKENS", value_parser = budget)]
    budget: Option<Budget>,
    /// The log levels to show, such as WARN,ERROR
    #[arg(long, value_name = "LIST|full", value_parser = Levels::parse)]
    levels: Option<Levels>,
    /// How much of a response body to show
    #[arg(long, value_name = "CHARS", allow_negative_numbers = true)]
    body_chars: Option<i64>,
}

impl ReplyFlags {
    /// None if the user has not chosen.
    pub fn format(&self) -> Option<Format> {
        self.format.or(self.json.then_some(Format::Json))
    }

    pub fn options(&self) -> SummaryOptions {
        SummaryOptions { budget: self.budget, body_chars: self.body_chars, levels: self.levels.clone() }
    }
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let milliseconds = text.parse().ok().map(Duration::from_millis);
    let with_unit = || text.to_lowercase().parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    milliseconds.or_else(with_unit).ok_or("give a time such as 90s, 5m or 1h30m, or a number of milliseconds")
}

pub fn budget(text: &str) -> anyhow::Result<Budget> {
    Ok(Budget::new(text.parse().map_err(|_| anyhow::anyhow!("give a whole number of tokens, such as 1000"))?)?)
}
