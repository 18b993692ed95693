use crate::options::WorkspaceFlag;
use crate::{entry_text, output};
use glassbox_kb::Knowledge;
use glassbox_runs::Runs;

/// Tie an entry to a run's cause, so that the next run with that cause shows it
#[derive(clap::Args)]
pub struct TieArgs {
    id: String,
    /// The run that failed of it, or latest
    #[arg(long, value_name = "RUN_ID")]
    run: String,
    /// Which of that run's causes [default: 1]
    #[arg(long, value_name = "N")]
    cause: Option<usize>,
    #[command(flatten)]
    workspace: WorkspaceFlag,
}

/// Remove one of an entry's ties, or decline one that is proposed
#[derive(clap::Args)]
pub struct UntieArgs {
    id: String,
    /// The tie's id, as `kb show` prints it
    tie: String,
}

pub fn tie(TieArgs { id, run, cause, workspace }: &TieArgs, runs: &Runs) -> anyhow::Result<()> {
    let entry = runs.tie(None, id, &runs.resolve(run, &workspace.scope())?, *cause)?;
    Ok(output::print(&entry_text::card(&entry))?)
}

pub fn untie(UntieArgs { id, tie }: &UntieArgs, knowledge: &Knowledge) -> anyhow::Result<()> {
    Ok(output::print(&entry_text::card(&knowledge.untie(id, tie)?))?)
}
