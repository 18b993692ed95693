//! Asks the user what a plugin may do, and tells them what it holds.

use crate::output;
use anyhow::{Context, ensure};
use glassbox_plugins::{About, Grant, Kind, Library};
use std::io::{self, IsTerminal};

#[derive(clap::Args)]
pub struct GrantFlags {
    /// Grant this without asking: project-files, launch, http or kb
    #[arg(long, value_name = "NAME", value_parser = parse_grant, value_delimiter = ',')]
    pub grant: Vec<Grant>,
    /// Grant all that the plugin wants, without asking
    #[arg(long, short, conflicts_with = "grant")]
    pub yes: bool,
}

impl GrantFlags {
    /// What its hash holds already, and what is granted now. Without a flag, only a terminal is asked.
    pub fn decide(&self, about: &About, library: &Library) -> anyhow::Result<Vec<Grant>> {
        for grant in &self.grant {
            let (name, wants) = (&about.manifest.name, names(about.manifest.wanted()));
            let is_wanted = about.manifest.wanted().any(|wanted| wanted == *grant);
            ensure!(is_wanted, "plugin \"{name}\" does not ask for \"{}\"; it wants: {wants}", grant.name());
        }
        let mut grants = library.granted(&about.sha256);
        let open = missing(about, &grants);
        if self.yes || !self.grant.is_empty() {
            grants.extend(open.into_iter().filter(|grant| self.yes || self.grant.contains(grant)));
        } else if !open.is_empty() && can_ask() {
            eprintln!("{}\n  {}", output::plain(&headline(about)), output::plain(&about.manifest.description));
            for grant in open {
                eprint!("It asks to {}.\nGrant {}? [y/N] ", grant.meaning(), grant.name());
                let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
                grants.extend(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()).then_some(grant));
            }
        }
        Ok(grants)
    }
}

pub fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

pub fn parse_grant(name: &str) -> anyhow::Result<Grant> {
    Grant::from_name(name).with_context(|| format!("use one of: {}", names(Grant::ALL.into_iter())))
}

pub fn headline(about: &About) -> String {
    format!("{} {} ({})", about.manifest.name, about.manifest.version, kind_names(&about.kinds).join(", "))
}

pub fn kind_names(kinds: &[Kind]) -> Vec<&'static str> {
    kinds.iter().map(|kind| kind.name()).collect()
}

/// What it wants and was not granted.
pub fn missing(about: &About, granted: &[Grant]) -> Vec<Grant> {
    about.manifest.wanted().filter(|grant| grant.needs_consent() && !granted.contains(grant)).collect()
}

pub fn held(about: &About, granted: &[Grant]) -> Vec<&'static str> {
    let missing = missing(about, granted);
    about.manifest.wanted().filter(|grant| !missing.contains(grant)).map(Grant::name).collect()
}

/// A line for each grant that it wants, and the command that gives the rest.
pub fn grant_lines(about: &About, granted: &[Grant], handle: &str) -> Vec<String> {
    let missing = missing(about, granted);
    let line = |grant: Grant| {
        let (state, verb) = if missing.contains(&grant) { ("not granted", "asks to") } else { ("granted", "may") };
        format!("  {}, {state}: it {verb} {}", grant.name(), grant.meaning())
    };
    let mut lines: Vec<String> = about.manifest.wanted().map(line).collect();
    if !missing.is_empty() {
        let (handle, grants) =
            (shlex::try_quote(handle).unwrap_or_default(), names(missing.into_iter()).replace(',', ""));
        lines.push(format!("  to allow the rest, run: glassbox plugin grant {handle} {grants}"));
    }
    lines
}

fn names(grants: impl Iterator<Item = Grant>) -> String {
    let names: Vec<_> = grants.map(Grant::name).collect();
    if names.is_empty() { "nothing".to_owned() } else { names.join(", ") }
}
