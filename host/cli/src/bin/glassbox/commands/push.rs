use crate::options::{Format, PluginFlags, WorkspaceFlag};
use crate::output::{self, counted};
use glassbox_runs::{Delivery, Finished, ParcelKind, Patience, Pushed, Runs, TeamError};
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Its id or the start of it [default: latest]
    #[arg(value_name = "RUN")]
    run: Option<String>,
    /// Send only the outbox, with what came into it from elsewhere, and wait for a slow service
    #[arg(long, conflicts_with = "run")]
    outbox: bool,
    #[command(flatten)]
    workspace: WorkspaceFlag,
}

pub fn execute(Args { run, outbox, workspace }: &Args, base_dir: Option<PathBuf>) -> anyhow::Result<()> {
    let runs = PluginFlags::default().runs(base_dir)?;
    let team = runs.required_team()?;
    let id = runs.resolve(run.as_deref().unwrap_or("latest"), &workspace.scope());
    if *outbox || run.is_none() && id.is_err() && !team.waiting().is_empty() {
        tell_of(&match outbox {
            true => team.visit(Patience::Full).deliver(team.waiting()),
            false => team.visit(Patience::Long).flush(None),
        });
        let left = counted(team.waiting().len(), "parcel", "parcels");
        anyhow::ensure!(
            team.waiting().is_empty(),
            "the outbox still holds {left}; `glassbox push --outbox` tries again"
        );
        return Ok(());
    }
    let Pushed { page, is_new, others } = runs.push(&id?)?;
    tell_of(&others);
    if let count @ 1.. = team.waiting().iter().filter(|parcel| !parcel.is_own).count() {
        let parcels = counted(count, "parcel", "parcels");
        output::warn(&format!("the outbox holds {parcels} from elsewhere, which only `glassbox push --outbox` sends"));
    }
    if !is_new.map_err(|error| anyhow::anyhow!(explained(&error)))? {
        note("the service had this run already");
    }
    Ok(output::print(&page)?)
}

/// For `--push`. Whatever goes wrong is a warning, as the verdict is the command's.
pub fn after(runs: &Runs, finished: &Finished, format: Format) {
    let page = match runs.push_finished(finished) {
        Ok(Pushed { page, is_new: Ok(_), others }) => {
            tell_of(&others);
            page
        }
        Ok(Pushed { is_new: Err(error), .. }) => return output::warn(&explained(&error)),
        Err(error) => return output::warn(&format!("the run was not pushed: {error}")),
    };
    let _ = match format {
        Format::Text => output::print(&format!("\n{page}")),
        Format::Markdown => output::print(&format!("[Open this run in glassbox](<{page}>)\n")),
        Format::Json => Ok(()),
    };
    // Standard output then goes to a program or a file, and a job's log should have the address too.
    if format != Format::Text {
        note(&page);
    }
}

fn explained(error: &TeamError) -> String {
    match error {
        TeamError::Refused(_) | TeamError::Outbox(_) => error.to_string(),
        _ => format!("{error}\n  the run waits in the outbox; a later run or `glassbox push --outbox` sends it"),
    }
}

fn tell_of(deliveries: &[Delivery]) {
    for Delivery { parcel, answer } in deliveries {
        let what = format!("the {} {}", if parcel.kind == ParcelKind::Run { "run" } else { "entry" }, parcel.id);
        match answer {
            Ok(_) => note(&format!("sent {what} from the outbox")),
            Err(error) => output::warn(&format!("{what} was not sent: {error}")),
        }
    }
}

fn note(line: &str) {
    let _ = writeln!(std::io::stderr(), "{}", output::plain(line));
}
