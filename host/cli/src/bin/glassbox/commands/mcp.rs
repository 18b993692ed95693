use crate::options::PluginFlags;
use crate::signals::Signals;
use std::path::PathBuf;
use tokio_util::sync::CancellationToken;

/// Serve the tools over MCP on standard input and output
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    plugins: PluginFlags,
}

pub async fn execute(args: &Args, base_dir: Option<PathBuf>) -> anyhow::Result<()> {
    let runs = args.plugins.runs(base_dir)?;
    let (mut signals, stop) = (Signals::listen()?, CancellationToken::new());
    let on_signal = stop.clone();
    tokio::spawn(async move {
        signals.next().await;
        on_signal.cancel();
    });
    Ok(glassbox_mcp::serve_stdio(runs, stop).await?)
}
