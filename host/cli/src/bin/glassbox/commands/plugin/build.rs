use crate::output;
use glassbox_authoring::Project;

/// Build the plugin in this folder into NAME.wasm
#[derive(clap::Args)]
pub struct Args {}

pub fn execute(Args {}: &Args) -> anyhow::Result<()> {
    let component = Project::find(&std::env::current_dir()?)?.build()?;
    Ok(output::print(&format!("wrote {} ({} kB)", component.display(), component.metadata()?.len().div_ceil(1000)))?)
}
