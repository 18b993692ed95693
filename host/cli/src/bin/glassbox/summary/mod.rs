//! Prints a run's summary in the chosen format.

mod layout;

use crate::markdown::{code_block, code_span};
use crate::options::Format;
use crate::output::{self, labelled};
use console::{Style, style};
use layout::{Layout, Row};

pub fn print(json: &str, format: Format) -> anyhow::Result<()> {
    let layout = || serde_json::from_str(json).map(|reply| Layout::of(&reply));
    Ok(match format {
        Format::Json => output::print(json),
        Format::Text => output::print(&for_terminal(&layout()?)),
        Format::Markdown => output::print(&as_markdown(&layout()?)),
    }?)
}

fn for_terminal(Layout { status, counts, ending, sections }: &Layout) -> String {
    let colour = match status.as_str() {
        "OK" => Style::new().green(),
        "UNKNOWN" => Style::new().yellow(),
        _ => Style::new().red(),
    };
    let verdict =
        [colour.bold().apply_to(status).to_string(), counts.clone(), style(format!("({ending})")).dim().to_string()];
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
    let mut blocks = vec![format!("## {status}{counts} ({ending})")];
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
