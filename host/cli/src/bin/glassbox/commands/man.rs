use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn execute(Args { folder }: &Args, cli: clap::Command) -> anyhow::Result<()> {
    std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(cli, folder))
        .map_err(|error| anyhow::anyhow!("cannot write to {}: {error}\n  choose another folder", folder.display()))
}
