use crate::options::{PluginFlags, ReplyFlags};
use crate::summary::{self, Occasion};
use glassbox_runs::DigestRequest;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    reply: ReplyFlags,
    /// Look for source maps under this folder
    #[arg(long, value_name = "DIR")]
    source_maps: Option<PathBuf>,
    /// Label the workspace; runs with the same label are compared [default: the working directory]
    #[arg(long, value_name = "ID")]
    sandbox_id: Option<String>,
    /// Send the digest to the team's service, and print the address of its page
    #[arg(long)]
    push: bool,
    #[command(flatten)]
    plugins: PluginFlags,
    /// Files, folders, gzip or zip archives; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub async fn execute(args: Args, base_dir: Option<PathBuf>) -> anyhow::Result<()> {
    let (source_maps, sandbox_id, summary) = (args.source_maps, args.sandbox_id, args.reply.options());
    let request = DigestRequest { paths: args.files, source_maps, sandbox_id, summary, ..DigestRequest::default() };
    let (runs, format) = (args.plugins.runs(base_dir.clone())?, args.reply.format().unwrap_or_default());
    let finished = runs.digest(request).await?;
    summary::print(
        &finished.diagnosis,
        format,
        &Occasion { budget: args.reply.options().budget, base_dir: base_dir.as_deref(), ..Occasion::default() },
    )?;
    if args.push {
        super::push::after(&runs, &finished, format);
    }
    Ok(())
}
