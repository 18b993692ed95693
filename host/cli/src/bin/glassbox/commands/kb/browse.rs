use crate::{entry_text, output};
use glassbox_kb::{Knowledge, Listing, Status};

/// List entries, newest first
#[derive(clap::Args)]
pub struct ListArgs {
    /// Print an array of entries
    #[arg(long)]
    json: bool,
    /// Only this repository's
    #[arg(long, value_name = "NAME")]
    repo: Option<String>,
    /// Only the pending, approved or rejected ones
    #[arg(long)]
    status: Option<Status>,
    /// The deleted ones instead
    #[arg(long)]
    deleted: bool,
    /// At most this many
    #[arg(long, value_name = "N", default_value_t = 100)]
    limit: u32,
    /// Only those that hold all these words; #WORD also finds a tag
    text: Option<String>,
}

/// Show one entry whole
#[derive(clap::Args)]
pub struct ShowArgs {
    /// Print it as it is exported
    #[arg(long)]
    json: bool,
    id: String,
}

pub fn list(
    ListArgs { json, repo, status, deleted, limit, text }: ListArgs,
    knowledge: &Knowledge,
) -> anyhow::Result<()> {
    let page = knowledge.list(&Listing { repo, status, text, is_deleted: deleted, limit, ..Listing::default() })?;
    let mut lines: Vec<String> = page.entries.iter().map(entry_text::line).collect();
    match page.total as usize - lines.len() {
        _ if json => lines = vec![serde_json::to_string(&page.entries)?],
        0 if lines.is_empty() => lines.push("no entries".to_owned()),
        0 => {}
        more => lines.push(format!("and {more} more; raise --limit")),
    }
    Ok(output::print(&lines.join("\n"))?)
}

pub fn show(args: &ShowArgs, knowledge: &Knowledge) -> anyhow::Result<()> {
    let entry = knowledge.get(&args.id)?;
    Ok(output::print(&if args.json { serde_json::to_string(&entry)? } else { entry_text::card(&entry) })?)
}
