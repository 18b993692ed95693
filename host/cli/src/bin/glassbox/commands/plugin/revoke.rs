use super::consent::parse_grant;
use super::grant::{record, third_party};
use glassbox_plugins::Grant;

/// Take back what a plugin was granted
#[derive(clap::Args)]
pub struct Args {
    /// An installed plugin, or a .wasm file
    #[arg(value_name = "NAME|FILE")]
    plugin: String,
    /// project-files, launch, http or kb [default: all]
    #[arg(value_name = "GRANT", value_parser = parse_grant, value_delimiter = ',')]
    grants: Vec<Grant>,
}

pub fn execute(Args { plugin, grants }: &Args) -> anyhow::Result<()> {
    let is_revocable = grants.iter().all(|grant| grant.needs_consent());
    anyhow::ensure!(is_revocable, "a plugin that a run uses always holds run-files; leave it out with --without");
    let catalog = glassbox::wiring::catalog();
    let about = third_party(&catalog, plugin)?;
    let mut granted = catalog.library().granted(&about.sha256);
    granted.retain(|grant| !grants.is_empty() && !grants.contains(grant));
    record(&catalog, &about, &granted, plugin)
}
