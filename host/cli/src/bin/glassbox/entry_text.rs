//! An entry of the knowledge base for a person at a terminal.

use crate::output::{labelled, local_time, plain};
use console::{Style, style};
use glassbox_kb::{Entry, Retraction, Status, Tie};
use glassbox_model::MILLISECOND;

const LONGEST_LINE: usize = 90;
const LINES_IN_BRIEF: usize = 3;
const TESTS_NAMED: usize = 3;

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
    let mark = match (&entry.retraction, entry.is_reopened()) {
        (Some(_), _) => "(taken back) ",
        (None, true) => "(tie proposed) ",
        (None, false) => "",
    };
    format!(
        "{}  {}  {repo}  {mark}{}",
        plain(&entry.id),
        state(entry),
        console::truncate_str(&problem, LONGEST_LINE, "…")
    )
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

fn time(milliseconds: i64) -> String {
    local_time(u64::try_from(milliseconds).unwrap_or_default().saturating_mul(MILLISECOND))
}

pub fn tie_line(tie: &Tie) -> String {
    format!("{}  {}", tie.id, plain(&tie.headline).replace('\n', " "))
}

fn tie_rows(tie: &Tie) -> Vec<String> {
    let (label, colour) = if tie.is_proposed { ("proposed", Style::new().yellow()) } else { ("tied to", Style::new()) };
    let mut details = Vec::from_iter(tie.tests.iter().take(TESTS_NAMED).map(|test| format!("test {test}")));
    if tie.tests.len() > TESTS_NAMED {
        details.push(format!("and {} more", tie.tests.len() - TESTS_NAMED));
    }
    if tie.is_symptom {
        details.push("only a symptom, which other faults show too: no summary will offer the entry for it".to_owned());
    }
    details.push(format!("run {}, {}", tie.run_id, time(tie.seen_at)));
    [labelled(label, &colour, &tie_line(tie)), labelled("", &Style::new().dim(), &plain(&details.join("\n")))].concat()
}

fn retracted(Retraction { conversation, at, reason, replaced_by }: &Retraction) -> String {
    let replacement = replaced_by.as_ref().map(|id| format!("\nits new conclusion is {id}")).unwrap_or_default();
    format!("{conversation} took it back on {}:\n{reason}{replacement}", time(*at))
}

/// What a reviewer's keys mean for an entry that is approved already.
fn reopened(entry: &Entry) -> &'static str {
    match (entry.is_reopened() && entry.is_open(), entry.proposed_causes.is_empty()) {
        (false, _) => "",
        (true, true) => "it is still offered: approve it to keep it, or reject it",
        (true, false) => {
            "approving accepts what is proposed, and untying declines it; rejecting rejects the whole entry"
        }
    }
}

pub fn card(entry: &Entry) -> String {
    let mut lines =
        vec![format!("{}  {}  {}", style(plain(&entry.id)).bold(), state(entry), style(plain(&entry.repo)).cyan())];
    lines.extend(said(entry, plain));
    let created = time(entry.created_at);
    let origin = entry.source_record_id.iter().chain(&entry.source_run_id).chain(&entry.recorded_by).cloned();
    let counts = format!("recorded {}×, shown {}×", entry.times_recorded, entry.times_shown);
    let source: Vec<String> = [entry.source.clone()].into_iter().chain(origin).chain([created, counts]).collect();
    let noted = |id: &Option<String>, before: &str| id.as_ref().map_or(String::new(), |id| format!("{before} {id}"));
    let rows = [
        ("evidence", Style::new().cyan(), entry.evidence.join("\n")),
        ("repro", Style::new(), entry.repro.clone()),
        ("tags", Style::new(), entry.tags.join(", ")),
    ];
    let row = |(label, colour, text): (&str, Style, String)| labelled(label, &colour, &plain(&text));
    lines.extend(rows.into_iter().flat_map(row).chain(entry.ties().iter().flat_map(tie_rows)));
    let rows = [
        ("confirmed", Style::new().green(), noted(&entry.confirmed_by, "its tests passed in run")),
        ("repeat", Style::new().yellow(), noted(&entry.duplicate_of, "it seems to say the same as")),
        ("retracted", Style::new().red(), entry.retraction.as_ref().map(retracted).unwrap_or_default()),
        ("review", Style::new().yellow(), reopened(entry).to_owned()),
        ("reviewer", Style::new().dim(), entry.reviewed_by.clone().unwrap_or_default()),
        ("source", Style::new().dim(), source.join(", ")),
    ];
    lines.extend(rows.into_iter().flat_map(row));
    lines.join("\n")
}
