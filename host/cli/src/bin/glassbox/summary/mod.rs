//! Prints a run's summary in the chosen format.

mod layout;

use crate::markdown::{code_block, code_span};
use crate::options::Format;
use crate::output::{self, labelled};
use console::{Style, style};
use glassbox_diagnose::Diagnosis;
use glassbox_model::Status;
use layout::{Layout, Row};

pub fn print(diagnosis: &Diagnosis, format: Format) -> anyhow::Result<()> {
    Ok(match format {
        Format::Json => output::print(&diagnosis.to_json()),
        Format::Text => output::print(&for_terminal(&Layout::of(diagnosis))),
        Format::Markdown => output::print(&as_markdown(&Layout::of(diagnosis))),
    }?)
}

fn for_terminal(Layout { status, counts, ending, sections }: &Layout) -> String {
    let colour = match status {
        Status::Ok => Style::new().green(),
        Status::Unknown => Style::new().yellow(),
        _ => Style::new().red(),
    };
    let verdict = [
        colour.bold().apply_to(status.name()).to_string(),
        counts.clone(),
        style(format!("({ending})")).dim().to_string(),
    ];
    let mut lines = vec![verdict.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("  ")];
    for section in sections {
        lines.push(String::new());
        if !section.title.is_empty() {
            let notes = section.notes.join(", ");
            let notes = if notes.is_empty() { notes } else { format!("  {}", style(notes).yellow()) };
            lines.push(format!("{}{notes}", style(&section.title).bold().underlined()));
        }
        lines.extend(section.rows.iter().flat_map(|row| labelled(row.label, &row.colour, &row.text)));
    }
    lines.join("\n")
}

fn as_markdown(Layout { status, counts, ending, sections }: &Layout) -> String {
    let counts = if counts.is_empty() { String::new() } else { format!(": {counts}") };
    let mut blocks = vec![format!("## {}{counts} ({ending})", status.name())];
    for (place, section) in sections.iter().enumerate() {
        if !section.title.is_empty() {
            let notes: String = section.notes.iter().map(|note| format!(" {}", code_span(note))).collect();
            blocks.push(format!("### {}{notes}", section.title));
        } else if place > 0 {
            blocks.push("---".to_owned());
        }
        blocks.push(section.rows.iter().map(list_item).collect::<Vec<_>>().join("\n"));
    }
    // Summaries of several steps are appended to one file.
    blocks.join("\n\n") + "\n"
}

fn list_item(Row { label, text, .. }: &Row) -> String {
    let text = text.trim_matches('\n').trim_end();
    if text.contains('\n') {
        format!("- **{label}**\n{}", code_block(text))
    } else {
        format!("- **{label}** {}", code_span(text))
    }
}
