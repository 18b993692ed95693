pub mod install;

use crate::options::PluginFlags;
use crate::signals::Signals;
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    /// The folder to work in, for a client that starts its servers elsewhere
    #[arg(long, value_name = "DIR")]
    cwd: Option<OsString>,
    #[command(flatten)]
    plugins: PluginFlags,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    Install(install::Args),
}

pub async fn execute(args: &Args, base_dir: Option<PathBuf>) -> anyhow::Result<()> {
    if let Some(Action::Install(args)) = &args.action {
        return install::execute(args, base_dir);
    }
    // In a window without a folder, an editor passes its variable empty or as it stands.
    if let Some(folder) = args.cwd.as_ref().filter(|folder| !folder.is_empty() && *folder != install::WORKSPACE) {
        let problem =
            |error| anyhow::anyhow!("cannot work in {}: {error}; give --cwd an existing folder", folder.display());
        std::env::set_current_dir(folder).map_err(problem)?;
    }
    let runs = args.plugins.runs(base_dir)?;
    Ok(glassbox_mcp::serve_stdio(runs, Signals::listen()?.into_token()).await?)
}
