use crate::output;
use anyhow::anyhow;
use glassbox_kb::{Action, Imported, Knowledge, MAX_IMPORT_BYTES};
use std::io::Read;
use std::path::{Path, PathBuf};

/// Add entries from a JSON array or JSON Lines: all of them, or none
#[derive(clap::Args)]
pub struct ImportArgs {
    /// The repository of the entries that name none
    #[arg(long, value_name = "NAME")]
    repo: Option<String>,
    /// Also restore the file's entries that were deleted here
    #[arg(long)]
    restore: bool,
    /// An export of glassbox or debug-agent; - is standard input
    file: PathBuf,
}

/// Print every entry, the deleted too, as a JSON array
#[derive(clap::Args)]
pub struct ExportArgs {
    /// Only this repository's
    #[arg(long, value_name = "NAME")]
    repo: Option<String>,
    /// As JSON Lines
    #[arg(long)]
    jsonl: bool,
}

pub fn import(args: &ImportArgs, knowledge: &Knowledge) -> anyhow::Result<()> {
    let bytes = read(&args.file).map_err(|error| anyhow!("cannot read {}: {error}", args.file.display()))?;
    let imported = knowledge.import(&bytes, args.repo.as_deref())?;
    if imported == Imported::default() {
        output::warn(&format!("{} holds no entries", args.file.display()));
    }
    let Imported { added, flagged, updated, kept, deleted_here } = imported;
    if args.restore {
        knowledge.act(&deleted_here, Action::Restore)?;
    }
    let deleted = deleted_here.len() as u32;
    let counts = [
        (flagged, "of them flagged as repeats"),
        (updated, "updated"),
        (kept - deleted, "here already"),
        (deleted, if args.restore { "restored" } else { "deleted here; --restore brings them back" }),
    ];
    let more: String =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!(", {count} {what}")).collect();
    output::print(&format!("{added} added{more}"))?;
    if let Err(error) = super::embed::with_progress(knowledge) {
        output::warn(&format!("the entries are found by words alone, as the embedder failed: {error}"));
    }
    Ok(())
}

fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    let too_large = || std::io::Error::other(format!("it is over {} GiB; split it", MAX_IMPORT_BYTES >> 30));
    let input: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(std::io::stdin()),
        _ if path.metadata()?.len() > MAX_IMPORT_BYTES => return Err(too_large()),
        _ => Box::new(std::fs::File::open(path)?),
    };
    let mut bytes = Vec::new();
    if input.take(MAX_IMPORT_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_IMPORT_BYTES {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

pub fn export(args: &ExportArgs, knowledge: &Knowledge) -> anyhow::Result<()> {
    let entries = knowledge.export(args.repo.as_deref())?;
    match (args.jsonl, entries.is_empty()) {
        (true, true) => {}
        (true, false) => output::print(&entries.join("\n"))?,
        (false, true) => output::print("[]")?,
        (false, false) => output::print(&format!("[\n{}\n]", entries.join(",\n")))?,
    }
    Ok(())
}
