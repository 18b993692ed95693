//! `glassbox plugin`: one module per action, each with its `Args` and `execute`.

/// Install, list and write plugins
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {}

pub fn execute(args: Args) -> anyhow::Result<()> {
    match args.action {}
}
