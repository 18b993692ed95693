//! What is known before the model is asked: runs, the source lines that they name, and earlier diagnoses.

use crate::checkout::Checkout;
use crate::finding::Finding;
use crate::round::Round;
use crate::transcript::GATHERED;
use crate::{KbHit, Result, places, text, tools};
use glassbox_llm::ToolCall;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const MOST_EXCERPTS: usize = 5;
const MOST_PLACES_TRIED: usize = 100;
const LINES_AROUND: usize = 4;
/// Of each end of a log, where its digest names no place.
const LOG_SEARCHED: usize = 64 << 10;
const LONGEST_HITS: usize = 8_000;

/// What came with the question, masked.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Attachments {
    pub log: Option<String>,
    pub run_id: Option<String>,
    pub command: Option<String>,
}

#[derive(Default)]
pub struct Briefing {
    /// The user's.
    pub messages: Vec<String>,
    /// The one that came with the question.
    pub command: Option<String>,
    pub findings: Vec<Finding>,
    pub excerpts: Vec<Excerpt>,
    pub hits: Vec<KbHit>,
    /// What could not be had.
    pub warnings: Vec<String>,
}

pub struct Excerpt {
    pub path: String,
    pub line: usize,
    pub lines: Vec<(usize, String)>,
}

impl Briefing {
    /// `command` is the attached one before it was masked, if this process has it.
    pub async fn gather(round: &Round<'_>, command: Option<String>) -> Result<Briefing> {
        let mut briefing = Briefing { messages: round.live.inbox(), ..Briefing::default() };
        let id = round.live.id.clone();
        let attached = round.agent.record.read(move |store| store.conversation_attachments(&id)).await?;
        let Attachments { log, run_id, command: masked_command } = attached.unwrap_or_default();
        let log_ends = log.as_deref().map(|log| text::cut_middle(log, 2 * LOG_SEARCHED, "").into_owned());
        if let Some(log) = log {
            let call = own_call(round, "digest_log", json!({"bytes": log.len()}));
            briefing.add("The log", tools::recorded(round, &call, Box::pin(tools::digest(round, log))).await?);
        }
        if let Some(run_id) = run_id {
            let call = own_call(round, "query_run", json!({"run_id": run_id, "type": "summary"}));
            briefing.add("The run", tools::recorded(round, &call, tools::adopt(round, &run_id)).await?);
        }
        if let Some(masked) = masked_command {
            let call = own_call(round, "run_test", json!({"command": command.as_ref().unwrap_or(&masked)}));
            let subject = format!("The command `{}`", text::cut(&masked, 200));
            briefing.add(&subject, tools::recorded(round, &call, Box::pin(tools::call(round, &call))).await?);
            briefing.command = Some(masked);
        }

        let of_runs: Vec<String> = briefing.findings.iter().map(Finding::frames).collect();
        let named = format!("{}\n{}", briefing.messages.join("\n"), of_runs.join("\n"));
        let found = round.in_checkout(move |checkout| {
            let found = excerpts(checkout, &named);
            if found.is_empty() { excerpts(checkout, &log_ends.unwrap_or_default()) } else { found }
        });
        briefing.excerpts = found.await?.unwrap_or_default();

        briefing.hits = round.live.session().kb_hits;
        briefing.hits.retain(|hit| briefing.findings.iter().any(|finding| finding.recalls(&hit.id)));
        // A job that asks the same words about every failure is told apart only by its errors, so these lead.
        let errors = briefing.findings.iter().flat_map(|finding| finding.errors().into_iter().take(3));
        let queries = vec![errors.collect::<Vec<_>>().join("\n"), briefing.messages.join("\n")];
        match tools::find_entries(round, queries, briefing.hits.iter().map(|hit| hit.id.clone()).collect()).await {
            Ok(hits) => briefing.hits.extend(hits),
            Err(problem) => briefing.warnings.push(format!("The knowledge base was not searched: {}", problem.0)),
        }
        Ok(briefing)
    }

    fn add(&mut self, subject: &str, output: tools::Output) {
        match output.diagnosis {
            Some(diagnosis) => self.findings.push(Finding { subject: subject.to_owned(), diagnosis }),
            None => self.warnings.push(format!("{subject} gave no evidence: {}", output.text)),
        }
    }

    pub fn for_the_model(&self) -> String {
        let mut parts = Vec::new();
        parts.extend(
            self.findings
                .iter()
                .map(|Finding { subject, diagnosis }| format!("# {subject}, summarised\n{}", diagnosis.to_json())),
        );
        parts.extend(self.warnings.iter().cloned());
        parts.extend(self.excerpts.iter().map(|Excerpt { path, line, lines }| {
            let lines: Vec<String> =
                lines.iter().map(|(number, line)| format!("{number}\t{}", text::cut(line, 200))).collect();
            format!("# Around {path}:{line}\n{}", lines.join("\n"))
        }));
        if !self.hits.is_empty() {
            let hits = tools::describe_hits(&self.hits, LONGEST_HITS);
            parts.push(format!("# Earlier diagnoses that may apply\n{hits}"));
        }
        let said = self.messages.join("\n\n");
        if parts.is_empty() { said } else { said + GATHERED + &parts.join("\n\n") }
    }
}

/// Shown in the record like one of the model's.
fn own_call(round: &Round<'_>, name: &str, arguments: Value) -> ToolCall {
    ToolCall { id: format!("{name}_{}", round.live.session().updated_at), name: name.to_owned(), arguments }
}

pub fn excerpts(checkout: &Checkout, text: &str) -> Vec<Excerpt> {
    let mut found: Vec<Excerpt> = Vec::new();
    for place in places::named_in(text).into_iter().take(MOST_PLACES_TRIED) {
        let (line, Some(path)) = (place.line as usize, places::locate(&place.path, checkout.files())) else { continue };
        if found.len() == MOST_EXCERPTS || found.iter().any(|known| known.path == path && known.line == line) {
            continue;
        }
        let around = line.saturating_sub(LINES_AROUND)..=line + LINES_AROUND;
        let lines = checkout.read(path).map(|text| checkout.lines(&text, around)).unwrap_or_default();
        if lines.iter().any(|(number, _)| *number == line) {
            found.push(Excerpt { path: path.to_owned(), line, lines });
        }
    }
    found
}
