use super::consent::{self, GrantFlags, parse_grant};
use crate::output;
use anyhow::ensure;
use glassbox_plugins::{About, Catalog, Found, Grant};

/// Allow a plugin what it asks for; a grant holds for this exact build
#[derive(clap::Args)]
pub struct Args {
    /// An installed plugin, or a .wasm file
    #[arg(value_name = "NAME|FILE")]
    plugin: String,
    /// project-files, launch, http or kb [default: ask about each]
    #[arg(value_name = "GRANT", value_parser = parse_grant, value_delimiter = ',')]
    grants: Vec<Grant>,
    /// Grant all that the plugin wants, without asking
    #[arg(long, short, conflicts_with = "grants")]
    yes: bool,
}

pub fn execute(Args { plugin, grants, yes }: Args) -> anyhow::Result<()> {
    let catalog = glassbox::wiring::catalog();
    let about = third_party(&catalog, &plugin)?;
    let has_answer = yes || !grants.is_empty() || consent::can_ask();
    ensure!(has_answer, "there is no terminal to ask on; name the grants, or give --yes for all that it wants");
    let granted = GrantFlags { grant: grants, yes }.decide(&about, catalog.library())?;
    record(&catalog, &about, &granted, &plugin)
}

/// A plugin that is not bundled.
pub fn third_party(catalog: &Catalog, plugin: &str) -> anyhow::Result<About> {
    let found = catalog.find(plugin)?;
    let is_bundled = matches!(found, Found::Bundled(_));
    ensure!(!is_bundled, "plugin \"{plugin}\" is bundled, and holds all that it wants; leave it out with --without");
    Ok(catalog.about(&found)?)
}

pub fn record(catalog: &Catalog, about: &About, granted: &[Grant], handle: &str) -> anyhow::Result<()> {
    catalog.library().set_granted(&about.sha256, granted)?;
    let lines = [vec![consent::headline(about)], consent::grant_lines(about, granted, handle)].concat();
    Ok(output::print(&output::plain(&lines.join("\n")))?)
}
