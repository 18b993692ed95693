//! Prints a run's summary in the chosen format.

mod layout;
mod text;
mod trim;

pub use layout::counts;

use crate::markdown::{code_block, code_span};
use crate::options::Format;
use crate::output;
use glassbox_diagnose::Diagnosis;
use layout::{Layout, Row};
use std::path::Path;

/// What is known beside the diagnosis, of the command and of who reads the summary.
#[derive(Default)]
pub struct Occasion<'a> {
    /// All that the command printed, if that is short and the reader has not seen it.
    pub printed: Option<&'a str>,
    /// Only if the reader has chosen one.
    pub budget: Option<glassbox_budget::Budget>,
    /// Whether the reader typed the bare command, and so expects its output where it ran no tests.
    pub is_routed: bool,
    /// The most that the reader takes.
    pub lines: Option<usize>,
    /// Where the run is stored, if a query would not look there by itself.
    pub base_dir: Option<&'a Path>,
}

impl Occasion<'_> {
    fn query(&self) -> String {
        let folder = self.base_dir.and_then(|folder| std::path::absolute(folder).ok());
        let flag = |folder: &Path| Some(format!(" --base-dir {}", shlex::try_quote(folder.to_str()?).ok()?));
        format!("glassbox query{}", folder.as_deref().and_then(flag).unwrap_or_default())
    }
}

pub fn print(diagnosis: &Diagnosis, format: Format, occasion: &Occasion<'_>) -> anyhow::Result<()> {
    Ok(output::print(&match format {
        Format::Json => diagnosis.to_json(),
        Format::Text => text::render(diagnosis, occasion),
        Format::Markdown => as_markdown(&Layout::of(diagnosis, &occasion.query())),
    })?)
}

fn as_markdown(Layout { status, counts, ending, sections }: &Layout) -> String {
    let counts = if counts.is_empty() { String::new() } else { format!(": {counts}") };
    let mut blocks = vec![format!("## {}{counts} ({ending})", status.name())];
    let has_several_causes = sections.iter().any(|section| section.cause > Some(1));
    for (place, section) in sections.iter().enumerate() {
        if let Some(number) = section.cause {
            let number = if has_several_causes { format!(" {number}") } else { String::new() };
            let notes: String = section.notes.iter().map(|note| format!(" {}", code_span(note))).collect();
            blocks.push(format!("### Cause{number}{notes}"));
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
