//! An entry of the knowledge base for a person at a terminal.

use crate::output::{labelled, local_time, plain};
use console::{Style, style};
use glassbox_kb::{Entry, Status};
use glassbox_model::MILLISECOND;

const LONGEST_LINE: usize = 90;
const LINES_IN_BRIEF: usize = 3;

fn state(entry: &Entry) -> String {
    let (name, colour) = match entry.status {
        _ if entry.deleted_at.is_some() => ("deleted", Style::new().dim()),
        Status::Approved => ("approved", Style::new().green()),
        Status::Pending => ("pending", Style::new().yellow()),
        Status::Rejected => ("rejected", Style::new().red()),
    };
    colour.apply_to(format!("{name:<8}")).to_string()
}

pub fn line(entry: &Entry) -> String {
    let problem = plain(entry.problem.trim().lines().next().unwrap_or_default());
    let repo = style(plain(&entry.repo)).cyan();
    format!("{}  {}  {repo}  {}", plain(&entry.id), state(entry), console::truncate_str(&problem, LONGEST_LINE, "…"))
}

/// The first lines of what it says.
pub fn brief(entry: &Entry) -> String {
    let start = |text: &str| {
        let lines = text.lines().filter(|line| !line.trim().is_empty()).take(LINES_IN_BRIEF);
        lines
            .map(|line| console::truncate_str(&plain(line), 2 * LONGEST_LINE, "…").into_owned())
            .collect::<Vec<_>>()
            .join("\n")
    };
    said(entry, start).join("\n")
}

fn said(entry: &Entry, shown: impl Fn(&str) -> String) -> Vec<String> {
    let rows = [
        ("problem", Style::new().bold(), &entry.problem),
        ("cause", Style::new(), &entry.root_cause),
        ("fix", Style::new().green(), &entry.fix),
    ];
    rows.into_iter().flat_map(|(label, colour, text)| labelled(label, &colour, &shown(text))).collect()
}

pub fn card(entry: &Entry) -> String {
    let mut lines =
        vec![format!("{}  {}  {}", style(plain(&entry.id)).bold(), state(entry), style(plain(&entry.repo)).cyan())];
    lines.extend(said(entry, plain));
    let created = local_time(u64::try_from(entry.created_at).unwrap_or_default().saturating_mul(MILLISECOND));
    let origin = entry.source_record_id.iter().chain(&entry.source_run_id).cloned();
    let counts = format!("recorded {}×, shown {}×", entry.times_recorded, entry.times_shown);
    let source: Vec<String> = [entry.source.clone()].into_iter().chain(origin).chain([created, counts]).collect();
    let noted = |id: &Option<String>, before: &str| id.as_ref().map_or(String::new(), |id| format!("{before} {id}"));
    let rows = [
        ("evidence", Style::new().cyan(), entry.evidence.join("\n")),
        ("repro", Style::new(), entry.repro.clone()),
        ("tags", Style::new(), entry.tags.join(", ")),
        (
            "seen as",
            Style::new(),
            entry.causes.iter().map(|cause| cause.headline.as_str()).collect::<Vec<_>>().join("\n"),
        ),
        ("confirmed", Style::new().green(), noted(&entry.confirmed_by, "its tests passed in run")),
        ("repeat", Style::new().yellow(), noted(&entry.duplicate_of, "it seems to say the same as")),
        ("source", Style::new().dim(), source.join(", ")),
    ];
    lines.extend(rows.into_iter().flat_map(|(label, colour, text)| labelled(label, &colour, &plain(&text))));
    lines.join("\n")
}
