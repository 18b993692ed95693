use crate::output;
use anyhow::bail;

/// Remove an installed plugin, with its assets and grants
#[derive(clap::Args)]
pub struct Args {
    name: String,
}

pub fn execute(Args { name }: &Args) -> anyhow::Result<()> {
    let catalog = glassbox::wiring::catalog();
    if catalog.library().remove(name)? {
        return Ok(output::print(&format!("removed {name}"))?);
    }
    if catalog.bundled().iter().any(|bundled| bundled.name == name) {
        bail!("plugin \"{name}\" is bundled and cannot be removed\n  leave it out with --without, or in glassbox.toml");
    }
    match catalog.library().names().join(", ") {
        names if names.is_empty() => bail!("no plugin \"{name}\" is installed, nor any other"),
        names => bail!("no plugin \"{name}\" is installed\n  installed: {names}"),
    }
}
