//! Turns a real conclusion into an entry of the knowledge base.

use super::Claim;
use crate::round::Round;
use crate::{Conclusion, Result, Session, text, tools};
use glassbox_kb::{Draft, Entry};
use glassbox_runs::{Fix, Runs};

/// Below this, a conclusion is a guess.
const LEAST_CONFIDENCE: f64 = 0.5;
/// Root causes with this share of their words in common are the same.
const SAME_CAUSE: f64 = 0.6;
const LONGEST_QUESTION: usize = 1_000;

/// An entry that cannot be stored does not cost the answer, which then says so.
pub async fn remember(round: &Round<'_>, claim: &mut Claim) -> Result<()> {
    let session = round.live.session();
    if !round.config.knowledge.auto_extract || !is_real(claim) || repeats_a_hit(claim, &session) {
        return Ok(());
    }
    let (draft, cause) = (draft(&claim.conclusion, &session), cause(round, &claim.conclusion, &session).await);
    let runs = round.agent.runs.clone();
    match round.agent.searches.run(move || add(&runs, draft, cause, session.kb_entry_id)).await? {
        Ok(entry) => drop(round.live.update(|state, _| state.session.kb_entry_id = Some(entry.id)).await?),
        Err(error) => {
            claim.conclusion.summary.push_str(&format!("\n\nThis was not added to the knowledge base: {error}"))
        }
    }
    Ok(())
}

fn is_real(Claim { conclusion, is_diagnosis, .. }: &Claim) -> bool {
    let Conclusion { root_cause, confidence, citations, .. } = conclusion;
    let has_ground = citations.is_empty() || citations.iter().any(|citation| citation.verified);
    *is_diagnosis && !root_cause.is_empty() && *confidence >= LEAST_CONFIDENCE && has_ground
}

fn repeats_a_hit(claim: &Claim, session: &Session) -> bool {
    session.kb_hits.iter().any(|hit| {
        claim.known_issue.as_ref().is_some_and(|id| id.trim().eq_ignore_ascii_case(&hit.id))
            || text::likeness(&hit.root_cause, &claim.conclusion.root_cause) >= SAME_CAUSE
    })
}

fn draft(conclusion: &Conclusion, session: &Session) -> Draft {
    let Conclusion { summary, root_cause, fix, repro, tags, citations, .. } = conclusion.clone();
    let held = citations.iter().filter(|citation| citation.verified);
    // The question's words find the entry when it is asked again. Notes on the investigation follow a blank line.
    let problem = format!(
        "{}\n{}",
        summary.split("\n\n").next().unwrap_or_default(),
        text::cut(&session.question, LONGEST_QUESTION)
    );
    Draft {
        repo: session.repo.clone(),
        evidence: held.map(|citation| format!("{}:{}", citation.path, citation.line)).collect(),
        source_record_id: Some(session.id.clone()),
        source: "agent",
        problem,
        root_cause,
        fix,
        repro,
        tags,
        ..Draft::default()
    }
}

/// The run and the number of the cause that the conclusion shares most words with; of equals, the newest run's first.
async fn cause(round: &Round<'_>, conclusion: &Conclusion, session: &Session) -> Option<(String, usize)> {
    let Conclusion { summary, root_cause, evidence, repro, .. } = conclusion;
    let said = text::words(&format!("{summary} {root_cause} {} {repro}", evidence.join(" ")));
    let mut causes = Vec::new();
    for run_id in &session.run_ids {
        let Some(finding) = tools::summary_of(round, run_id).await else { continue };
        for (index, cause) in finding.causes().iter().enumerate().rev() {
            causes.push((text::words(cause).intersection(&said).count(), run_id.clone(), index + 1));
        }
    }
    causes.into_iter().max_by_key(|(shared, ..)| *shared).map(|(_, run_id, number)| (run_id, number))
}

/// A follow-up that only says the same again keeps the conversation's `earlier` entry.
fn add(
    runs: &Runs,
    draft: Draft,
    cause: Option<(String, usize)>,
    earlier: Option<String>,
) -> glassbox_kb::Result<Entry> {
    let is_the_same = |entry: &Entry| {
        text::likeness(&entry.root_cause, &draft.root_cause) >= SAME_CAUSE
            && (entry.fix == draft.fix || text::likeness(&entry.fix, &draft.fix) >= SAME_CAUSE)
            && (cause.is_none() || !entry.causes.is_empty())
    };
    if let Some(earlier) = earlier.and_then(|id| runs.knowledge().get(&id).ok()).filter(is_the_same) {
        return Ok(earlier);
    }
    let tied = cause.map(|(run_id, cause)| runs.record(Fix { run_id, cause: Some(cause), draft: draft.clone() }));
    match tied {
        Some(Ok(recorded)) => Ok(recorded.added.entry),
        // The run may have been evicted.
        _ => Ok(runs.knowledge().add(draft)?.entry),
    }
}
