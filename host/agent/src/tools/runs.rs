//! glassbox's own runs: making them, and asking about those of this conversation.

use super::specs::QUERY_TYPES;
use super::{Arguments, Output, Problem, Result, stopped};
use crate::finding::Finding;
use crate::round::Round;
use glassbox_runs::{
    Budget, Diagnosis, DigestRequest, ExamineRequest, Levels, Query, QueryType, Question, Reply, RunRequest,
    SummaryOptions,
};
use std::path::PathBuf;
use std::time::Duration;

const EXAMINE_TIME: Duration = Duration::from_secs(120);

pub async fn run(round: &Round<'_>, arguments: &Arguments) -> Result<Output> {
    let seconds = arguments.number("timeout_seconds")?.filter(|&seconds| seconds > 0);
    let request = RunRequest {
        command: arguments.required("command")?,
        cwd: arguments.text("cwd").map(PathBuf::from),
        log_files: arguments.texts("log_files").into_iter().map(PathBuf::from).collect(),
        containers: arguments.texts("containers"),
        pods: arguments.texts("pods"),
        source_maps: arguments.text("source_maps").map(PathBuf::from),
        timeout: seconds.map(|seconds| Duration::from_secs(seconds as u64)),
        ..RunRequest::default()
    };
    if round.halt.is_cancelled() {
        return Err(stopped());
    }
    let mut started = Running(round.synced()?.start(request).await?);
    let finished = match round.halt.run_until_cancelled(started.0.finished()).await {
        Some(finished) => finished,
        None => {
            started.0.cancel();
            started.0.finished().await
        }
    };
    with_known_issues(round, finished?.diagnosis).await
}

/// A run goes on when it is dropped, but this one must not outlive its call.
struct Running(glassbox_runs::Started);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

pub async fn digest(round: &Round<'_>, log: String) -> Result<Output> {
    let request = DigestRequest { text: Some(log), ..DigestRequest::default() };
    let digested = round.agent.digests.admit(round.agent.workspaces.digest(&round.repo, request));
    let finished = round.halt.run_until_cancelled(digested).await.ok_or_else(stopped)??;
    with_known_issues(round, finished.diagnosis).await
}

/// Makes a run that the user named one of this conversation's, once it has ended.
pub async fn adopt(round: &Round<'_>, run_id: &str) -> Result<Output> {
    let diagnosis = round.halt.run_until_cancelled(round.agent.runs.diagnosis(run_id, SummaryOptions::default(), None));
    with_known_issues(round, diagnosis.await.ok_or_else(stopped)??.ok_or_else(stopped)?).await
}

/// None if the run is gone, or still under way.
pub async fn summary_of(round: &Round<'_>, run_id: &str) -> Option<Finding> {
    let diagnosis =
        round.agent.runs.diagnosis(run_id, SummaryOptions::default(), Some(Duration::ZERO)).await.ok()??;
    Some(Finding { subject: "The last run".to_owned(), diagnosis: diagnosis.masked(&round.masker) })
}

/// The run of this conversation that the call names.
fn own_run(round: &Round<'_>, arguments: &Arguments) -> Result<String> {
    let own = round.live.session().run_ids;
    let wanted = arguments.text("run_id").map(|id| id.trim().to_lowercase()).filter(|id| id != "latest");
    own.iter().rfind(|id| wanted.as_ref().is_none_or(|wanted| id.starts_with(wanted))).cloned().ok_or_else(|| {
        let known =
            if own.is_empty() { "call run_test first".to_owned() } else { format!("it has: {}", own.join(", ")) };
        Problem(format!("this conversation has no such run; {known}"))
    })
}

pub async fn examine(round: &Round<'_>, arguments: &Arguments) -> Result<Output> {
    let seconds = arguments.number("timeout_seconds")?.filter(|&seconds| seconds > 0);
    let request = ExamineRequest {
        run_id: own_run(round, arguments)?,
        question: Question::parse(&arguments.required("question")?, &arguments.texts("args"))?,
        test: arguments.text("test"),
        timeout: Some(seconds.map_or(EXAMINE_TIME, |seconds| Duration::from_secs(seconds as u64))),
    };
    let run_id = Some(request.run_id.clone());
    let answer = round.synced()?.examine(request, round.halt.clone()).await?;
    Ok(Output { text: answer.to_json(Budget::SUMMARY), run_id, diagnosis: None })
}

pub async fn query(round: &Round<'_>, arguments: &Arguments) -> Result<Output> {
    let run_id = &own_run(round, arguments)?;
    let name = arguments.text("type").map_or("summary".to_owned(), |name| name.trim().to_lowercase());
    if !QUERY_TYPES.contains(&name.as_str()) {
        return Err(Problem(format!("`type` must be one of: {}", QUERY_TYPES.join(", "))));
    }
    let query = Query {
        query_type: QueryType::parse(&name)?,
        status: arguments.number("status")?.map(|status| u16::try_from(status).unwrap_or(u16::MAX)),
        request_url: arguments.text("request_url"),
        test: arguments.text("test"),
        text: arguments.text("text"),
        at_ms: arguments.number("at_ms")?.map(|at| at as u64),
        offset: arguments.number("offset")?.unwrap_or(0),
        from_end: arguments.is_set("from_end"),
        options: SummaryOptions {
            budget: Some(Budget::new(round.output_bytes() as u64 / 4)?),
            levels: arguments.text("levels").map(|levels| Levels::parse(&levels.replace('\n', ","))).transpose()?,
            body_chars: None,
        },
    };
    let (runs, at_once) = (&round.agent.runs, Some(Duration::ZERO));
    if query.query_type == QueryType::Summary
        && let Some(diagnosis) =
            round.agent.digests.admit(runs.diagnosis(run_id, query.options.clone(), at_once)).await?
    {
        return Ok(summary(round, diagnosis));
    }
    let text = match round.agent.digests.admit(runs.query(run_id, query, at_once)).await? {
        Reply::Json(text) | Reply::Text(text) => text,
        Reply::Image { .. } => String::new(),
    };
    Ok(Output { text, run_id: Some(run_id.clone()), diagnosis: None })
}

fn summary(round: &Round<'_>, diagnosis: Diagnosis) -> Output {
    let diagnosis = diagnosis.masked(&round.masker);
    Output { text: diagnosis.to_json(), run_id: Some(diagnosis.run_id.clone()), diagnosis: Some(diagnosis) }
}

/// The entries that a diagnosis recalls are hits of the conversation.
async fn with_known_issues(round: &Round<'_>, diagnosis: Diagnosis) -> Result<Output> {
    let ids = Vec::from_iter(diagnosis.known_issues.iter().map(|issue| issue.id.clone()));
    let knowledge = round.agent.runs.knowledge().clone();
    let entries =
        round.agent.files.run(move || ids.iter().flat_map(|id| knowledge.get(id)).collect::<Vec<_>>()).await?;
    round.note_hits(&entries.iter().map(|entry| round.hit(entry, 1.0)).collect::<Vec<_>>()).await?;
    Ok(summary(round, diagnosis))
}
