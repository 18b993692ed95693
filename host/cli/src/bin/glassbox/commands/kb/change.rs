use crate::{entry_text, output};
use glassbox_kb::{Action, Added, Draft, Edit, Knowledge, Outcome, Status};
use glassbox_runs::{Fix, Runs, Whereabouts};

#[derive(clap::Args)]
pub struct Ids {
    #[arg(required = true, value_name = "ID")]
    pub ids: Vec<String>,
}

#[derive(clap::Args)]
struct Fields {
    /// The repository that it belongs to
    #[arg(long, value_name = "NAME")]
    repo: Option<String>,
    /// What went wrong, in one line
    #[arg(long, value_name = "TEXT")]
    problem: Option<String>,
    /// Why
    #[arg(long, value_name = "TEXT")]
    root_cause: Option<String>,
    /// What mends it
    #[arg(long, value_name = "TEXT")]
    fix: Option<String>,
    /// How to make it happen
    #[arg(long, value_name = "TEXT")]
    repro: Option<String>,
    /// A place in the code; may repeat
    #[arg(long, value_name = "PATH:LINE")]
    evidence: Option<Vec<String>>,
    /// May repeat
    #[arg(long)]
    tag: Option<Vec<String>>,
}

/// Add an entry; with --run, the next run that has the same cause shows it
#[derive(clap::Args)]
pub struct AddArgs {
    /// The run that failed of it, or latest. It gives the repository, the problem and the repro
    #[arg(long, value_name = "RUN_ID", required_unless_present = "problem")]
    run: Option<String>,
    /// Which of that run's causes [default: 1]
    #[arg(long, value_name = "N", requires = "run")]
    cause: Option<usize>,
    #[command(flatten)]
    workspace: crate::options::WorkspaceFlag,
    #[command(flatten)]
    fields: Fields,
    /// It needs no review
    #[arg(long)]
    approve: bool,
    /// Print the entry, and whether it was created, merged or flagged
    #[arg(long)]
    json: bool,
}

/// Change the fields that you name
#[derive(clap::Args)]
pub struct EditArgs {
    id: String,
    #[command(flatten)]
    fields: Fields,
}

pub fn add(AddArgs { run, cause, workspace, fields, approve, json }: AddArgs, runs: &Runs) -> anyhow::Result<()> {
    let draft = Draft {
        repo: fields.repo.unwrap_or_default(),
        problem: fields.problem.unwrap_or_default(),
        root_cause: fields.root_cause.unwrap_or_default(),
        fix: fields.fix.unwrap_or_default(),
        repro: fields.repro.unwrap_or_default(),
        evidence: fields.evidence.unwrap_or_default(),
        tags: fields.tag.unwrap_or_default(),
        status: approve.then_some(Status::Approved),
        ..Draft::default()
    };
    let (added, whereabouts) = match run {
        Some(id) => {
            let recorded = runs.record(None, Fix { run_id: runs.resolve(&id, &workspace.scope())?, cause, draft })?;
            (recorded.added, recorded.whereabouts)
        }
        None if draft.repo.is_empty() => runs.add_entry(Draft { repo: runs.repo_at(None)?, ..draft })?,
        None => runs.add_entry(draft)?,
    };
    if let Whereabouts::Outbox(why) = &whereabouts {
        output::warn(&format!("{why}\n  the entry waits in the outbox, and goes with a later run or `glassbox push`"));
    }
    if approve && added.entry.status == Status::Pending && matches!(whereabouts, Whereabouts::Team(_)) {
        output::warn("the entry is not approved, as GLASSBOX_TOKEN may not administer");
    }
    if json {
        return Ok(output::print(&serde_json::to_string(&added)?)?);
    }
    let Added { entry, outcome } = added;
    let merged = if outcome == Outcome::Merged { "an entry said the same already:\n" } else { "" };
    let next = match (whereabouts, entry.status) {
        (Whereabouts::Here, Status::Pending) => "\n\nit is found once `glassbox review` has approved it".to_owned(),
        (Whereabouts::Team(page), Status::Pending) => {
            format!("\n\nit is found once a reviewer has approved it at {page}")
        }
        (Whereabouts::Team(page), _) => format!("\n\nthe team has it at {page}"),
        _ => String::new(),
    };
    Ok(output::print(&format!("{merged}{}{next}", entry_text::card(&entry)))?)
}

pub fn edit(EditArgs { id, fields }: EditArgs, knowledge: &Knowledge) -> anyhow::Result<()> {
    let Fields { repo, problem, root_cause, fix, repro, evidence, tag } = fields;
    let edit = Edit { repo, problem, root_cause, fix, repro, evidence, tags: tag, status: None };
    anyhow::ensure!(
        edit != Edit::default(),
        "name a field to change, such as --fix TEXT, or run `glassbox review --id {id}`"
    );
    Ok(output::print(&entry_text::card(&knowledge.edit(&id, &edit)?))?)
}

pub fn act(ids: &[String], action: Action, knowledge: &Knowledge) -> anyhow::Result<()> {
    Ok(output::print(&knowledge.act(ids, action)?.iter().map(entry_text::line).collect::<Vec<_>>().join("\n"))?)
}
