//! The main job over HTTP: starting runs, digesting uploads, and asking about either.

use super::latest::Latest;
use super::{OF_NEW_WORK, OfRepo};
use crate::api::{Body, Describe, Failure, Image, Json, List, Operation, Path, Query, Result, Table, Upload};
use crate::app::App;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use glassbox_inspect::view::{RunList, RunSearch};
use glassbox_model::Role;
use glassbox_runs::{Budget, DigestRequest, Levels, QueryType, Reply, RunRequest, SecondPass, SummaryOptions};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub fn routes(table: &mut Table) {
    table
        .post("/api/runs", "startRun", "Run a command in a repository, under its permissions", start)
        .needs(Role::Contribute)
        .fails(OF_NEW_WORK);
    table.get("/api/runs/repos", "listRunRepos", "The repositories that have a run", repos).needs(Role::Read);
    table.get("/api/runs", "listRuns", "List runs and digests, newest first", list).needs(Role::Read);
    table
        .post("/api/runs/digest", "digestFiles", "Summarise logs, reports or traces", digest)
        .needs(Role::Contribute)
        .fails(OF_NEW_WORK);
    table
        .get("/api/runs/{id}/summary", "getRunSummary", "A run's summary; the id may be `latest`", summary)
        .needs(Role::Read);
    table
        .get("/api/runs/{id}/query", "queryRun", "What the summary left out, as query_telemetry answers it", query)
        .needs(Role::Read);
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct NewRun {
    repo: String,
    /// A shell line.
    command: String,
    /// From the repository's root. The other paths are from here.
    cwd: Option<PathBuf>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    #[serde(default)]
    log_files: Vec<PathBuf>,
    /// Those that the repository's permissions list.
    #[serde(default)]
    containers: Vec<String>,
    /// Selectors of Kubernetes pods, of those that the repository's permissions list.
    #[serde(default)]
    pods: Vec<String>,
    source_maps: Option<PathBuf>,
    timeout_ms: Option<u32>,
    /// False keeps failed tests from being run again to find suspects.
    examine: Option<bool>,
    #[serde(flatten)]
    reply: ReplyOptions,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ReplyOptions {
    /// After this a run that is under way answers with the status RUNNING. 55,000 unless given; 0 waits to the end.
    wait_ms: Option<u32>,
    #[schemars(range(min = 100, max = 100_000))]
    token_budget: Option<u32>,
}

impl ReplyOptions {
    fn wait(&self, app: &App) -> Option<Duration> {
        self.wait_ms.map(milliseconds).or(app.runs.settings().wait).filter(|wait| !wait.is_zero())
    }

    fn summary(&self) -> Result<SummaryOptions> {
        let budget = self.token_budget.map(|tokens| Budget::new(tokens.into())).transpose()?;
        Ok(SummaryOptions { budget, ..SummaryOptions::default() })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RunQuery {
    #[serde(rename = "type")]
    #[schemars(extend("enum" = QueryType::ALL.map(|(name, _)| name)))]
    query_type: String,
    /// A part of a test's name.
    test: Option<String>,
    /// What to search for; for `trace`, the trace id.
    text: Option<String>,
    status: Option<u16>,
    request_url: Option<String>,
    /// For `dom`: milliseconds since the run began.
    at_ms: Option<u32>,
    /// Log levels, such as `WARN,ERROR`, or `full`.
    levels: Option<String>,
    body_chars: Option<i32>,
    /// The `next_offset` of the page before.
    offset: Option<u32>,
    /// For `output`: begin at its end, and page backwards.
    from_end: Option<bool>,
}

async fn start(app: App, Body(asked): Body<NewRun>) -> Result<Summary> {
    let wait = asked.reply.wait(&app);
    let mut request = RunRequest {
        command: asked.command,
        cwd: asked.cwd,
        env: asked.env.into_iter().collect(),
        containers: asked.containers,
        pods: asked.pods,
        log_files: asked.log_files,
        source_maps: asked.source_maps,
        timeout: asked.timeout_ms.map(milliseconds),
        summary: asked.reply.summary()?,
        ..RunRequest::default()
    };
    let workspace = app.workspaces.open(&app.repo(&asked.repo)?)?;
    let turn = app.queue.enter().await?;
    request.second_pass =
        SecondPass { is_wanted: asked.examine, allowance: None, answer_by: wait.map(|wait| Instant::now() + wait) };
    let mut started = workspace.start(request).await?;
    let run = started.run.clone();
    let finished = tokio::spawn(turn.lasting(async move { started.finished().await }));
    match tokio::time::timeout(wait.unwrap_or(Duration::MAX), finished).await {
        Ok(finished) => Ok(Summary(finished.map_err(Failure::internal)??.diagnosis.to_json())),
        Err(_) => Ok(Summary(app.runs.still_running(run).await?)),
    }
}

async fn list(app: App, Query(search): Query<RunSearch>) -> Result<Json<RunList>> {
    app.blocking(move |app| Ok(Json(app.viewer.search(&app.caller, &search)?))).await
}

async fn repos(app: App) -> Result<Json<List<String>>> {
    app.blocking(|app| Ok(List::whole(app.viewer.repos(&app.caller)?))).await
}

/// `repo` names the knowledge base to look in, and the source for stack frames; the only one, unless given.
async fn digest(
    app: App,
    Query(OfRepo { repo }): Query<OfRepo>,
    Query(reply): Query<ReplyOptions>,
    upload: Upload,
) -> Result<Summary> {
    let repo = app.home.config()?.repo_or_only(&app.caller, repo.as_deref())?;
    let (summary, turn) = (reply.summary()?, app.queue.enter().await?);
    let uploads = upload.save().await?;
    let finished = tokio::spawn(turn.lasting(async move {
        let request = DigestRequest { uploads, summary, ..DigestRequest::default() };
        app.workspaces.digest(repo.as_deref(), request).await
    }));
    Ok(Summary(finished.await.map_err(Failure::internal)??.diagnosis.to_json()))
}

async fn summary(
    app: App,
    Path(id): Path<String>,
    Query(reply): Query<ReplyOptions>,
    latest: Latest,
) -> Result<Summary> {
    let id = latest.resolve(&app, id).await?;
    let query = glassbox_runs::Query { options: reply.summary()?, ..Default::default() };
    match app.runs.query(&id, query, reply.wait(&app)).await? {
        Reply::Json(summary) => Ok(Summary(summary)),
        _ => Err(Failure::internal("glassbox has a bug: a summary is not JSON; please report it")),
    }
}

async fn query(
    app: App,
    Path(id): Path<String>,
    Query(asked): Query<RunQuery>,
    Query(reply): Query<ReplyOptions>,
    latest: Latest,
) -> Result<Queried> {
    let id = latest.resolve(&app, id).await?;
    let levels = asked.levels.as_deref().map(Levels::parse).transpose().map_err(Failure::invalid)?;
    let query = glassbox_runs::Query {
        query_type: QueryType::parse(&asked.query_type)?,
        status: asked.status,
        request_url: asked.request_url,
        test: asked.test,
        text: asked.text,
        at_ms: asked.at_ms.map(u64::from),
        offset: asked.offset.unwrap_or_default() as usize,
        from_end: asked.from_end.unwrap_or_default(),
        options: SummaryOptions { levels, body_chars: asked.body_chars.map(i64::from), ..reply.summary()? },
    };
    Ok(Queried(app.runs.query(&id, query, reply.wait(&app)).await?))
}

fn milliseconds(count: u32) -> Duration {
    Duration::from_millis(count.into())
}

/// The very bytes that an MCP client gets.
struct Summary(String);

impl IntoResponse for Summary {
    fn into_response(self) -> Response {
        Queried(Reply::Json(self.0)).into_response()
    }
}

impl Describe for Summary {
    fn describe(operation: &mut Operation<'_>) {
        operation.json_answer::<glassbox_diagnose::reply::SummaryReply<'_>>();
    }
}

struct Queried(Reply);

impl IntoResponse for Queried {
    fn into_response(self) -> Response {
        match self.0 {
            Reply::Json(text) => ([(CONTENT_TYPE, "application/json")], text).into_response(),
            Reply::Text(text) => text.into_response(),
            Reply::Image { media_type, bytes } => Image { media_type, bytes }.into_response(),
        }
    }
}

impl Describe for Queried {
    fn describe(operation: &mut Operation<'_>) {
        operation.answer("application/json", json!({"type": "object", "additionalProperties": true}));
        operation.answer("text/plain", json!({"type": "string"}));
        Image::describe(operation);
    }
}
