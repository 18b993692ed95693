mod browse;
pub mod change;
mod embed;
mod search;
mod ties;
mod transfer;

use crate::options::PluginFlags;
use glassbox_kb::Action;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Search(search::Args),
    List(browse::ListArgs),
    Show(browse::ShowArgs),
    Add(change::AddArgs),
    Edit(change::EditArgs),
    Tie(ties::TieArgs),
    Untie(ties::UntieArgs),
    /// Hide entries; `kb restore` brings them back
    Delete(change::Ids),
    /// Bring deleted entries back
    Restore(change::Ids),
    Import(transfer::ImportArgs),
    Export(transfer::ExportArgs),
    /// Download the embedder's weights and embed the entries; it resumes where it was interrupted
    Embed,
}

pub fn execute(args: Args, base_dir: Option<PathBuf>) -> anyhow::Result<()> {
    let plugins = if let Command::Search(search) = &args.command { &search.plugins } else { &PluginFlags::default() };
    let runs = plugins.runs(base_dir)?;
    let knowledge = runs.knowledge();
    match args.command {
        Command::Search(args) => search::execute(args, &runs),
        Command::List(args) => browse::list(args, knowledge),
        Command::Show(args) => browse::show(&args, knowledge),
        Command::Add(args) => change::add(args, &runs),
        Command::Edit(args) => change::edit(args, knowledge),
        Command::Tie(args) => ties::tie(&args, &runs),
        Command::Untie(args) => ties::untie(&args, knowledge),
        Command::Delete(ids) => change::act(&ids.ids, Action::Delete, knowledge),
        Command::Restore(ids) => change::act(&ids.ids, Action::Restore, knowledge),
        Command::Import(args) => transfer::import(&args, knowledge),
        Command::Export(args) => transfer::export(&args, knowledge),
        Command::Embed => embed::execute(knowledge),
    }
}
