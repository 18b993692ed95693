use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {}

pub async fn execute(_args: Args, _base_dir: Option<PathBuf>) -> anyhow::Result<()> {
    anyhow::bail!("not built yet")
}
