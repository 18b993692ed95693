//! Asking the agent, and its conversations.

use super::OF_NEW_WORK;
use crate::api::{Body, Either, Events, Failure, Json, LastEventId, List, Paging, Path, Query, Result, Table};
use crate::app::App;
use crate::webhooks::address;
use axum::http::HeaderMap;
use axum::http::header::ACCEPT;
use glassbox_agent::{Answer, Event, Filter, Question, Session, Status};
use glassbox_model::Role;
use glassbox_runs::Scope;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub fn routes(table: &mut Table) {
    table.post("/debug", "debug", "Ask about a repository", ask).needs(Role::Contribute).fails(OF_NEW_WORK);
    table.get("/api/sessions", "listSessions", "List conversations, newest first", list).needs(Role::Read);
    table
        .get("/api/sessions/running", "listRunningSessions", "Those that are queued or running", running)
        .needs(Role::Read);
    table
        .get("/api/sessions/repos", "listSessionRepos", "The repositories that have a conversation", repos)
        .needs(Role::Read);
    table
        .delete("/api/sessions/{id}", "deleteSession", "Delete it for good; its runs and entries stay", delete)
        .needs(Role::Administer)
        .fails(&[409]);
    table.get("/api/sessions/{id}", "getSession", "A conversation, with its events so far", get).needs(Role::Read);
    table
        .post("/api/sessions/{id}/steer", "steerSession", "Steer it, or go on after its end", steer)
        .needs(Role::Contribute)
        .fails(OF_NEW_WORK);
    table.post("/api/sessions/{id}/abort", "abortSession", "Stop it", abort).needs(Role::Contribute).fails(&[409]);
    table
        .get("/api/sessions/{id}/replay", "replaySession", "Its events again, then the new ones", replay)
        .needs(Role::Read);
    table.get("/sessions", "sessions", "As GET /api/sessions", list).needs(Role::Read);
    table.get("/sessions/{id}", "session", "As GET /api/sessions/{id}", get).needs(Role::Read);
    table
        .post("/sessions/{id}/steer", "steer", "As POST /api/sessions/{id}/steer", steer)
        .needs(Role::Contribute)
        .fails(OF_NEW_WORK);
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Question")]
struct Asked {
    repo: String,
    question: String,
    /// Answer with server-sent events. Unless it is given, the Accept header decides.
    stream: Option<bool>,
    /// A URL to post the answer to.
    callback: Option<String>,
    /// A log to digest first.
    log: Option<String>,
    /// A run or digest to start from.
    run_id: Option<String>,
    /// A command to run first, under the repository's permissions.
    command: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct FollowUp {
    #[serde(alias = "question", alias = "text", alias = "prompt")]
    message: String,
}

#[derive(Deserialize, JsonSchema)]
struct SessionFilter {
    repo: Option<String>,
    status: Option<Status>,
    /// Words or "phrases" that are all found in the id, the messages or the results, in any letter case.
    q: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct SessionDetail {
    #[serde(flatten)]
    session: Session,
    events: Vec<Event>,
}

async fn ask(app: App, headers: HeaderMap, Body(asked): Body<Asked>) -> Result<Either<Json<Answer>, Events>> {
    let Asked { repo, question, stream, callback, log, run_id, command } = asked;
    let (repo, run_id) = (app.repo(&repo)?, run_id.filter(|id| !id.trim().is_empty()));
    let scope = Scope::Repo(repo.clone());
    // `latest` is that of the repository, and the agent has its own words for the lack of one.
    let resolve = move |app: &App| match run_id {
        Some(id) if id.trim() != "latest" => Ok(Some(app.runs.resolve_for(&app.caller, &id, &scope)?)),
        other => Ok(other),
    };
    let run_id = app.blocking(resolve).await?;
    let callback = callback.filter(|url| !url.trim().is_empty()).map(|url| address::parse(&url)).transpose();
    let callback = callback.map_err(|problem| Failure::invalid(format!("callback: {problem}")))?;
    // A CI job may send its question and hang up, which drops this future: its webhook is still owed.
    let storing = tokio::spawn({
        let app = app.clone();
        async move {
            let session = app.agent.ask(Question { repo, question, log, run_id, command }).await?;
            if let Some(url) = callback {
                app.webhooks.add(&session.id, url).await?;
            }
            Ok::<_, Failure>(session.id)
        }
    });
    let id = storing.await.map_err(Failure::internal)??;
    if stream.unwrap_or_else(|| headers.get(ACCEPT).is_some_and(|accept| accept == "text/event-stream")) {
        return Ok(Either::Second(Events::after(&app, &id, 0)));
    }
    Ok(Either::First(Json(app.agent.settled(&id).await?.answer())))
}

async fn list(
    app: App,
    Query(asked): Query<SessionFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Session>>> {
    let SessionFilter { repo, status, q: text } = asked;
    let filter = Filter {
        repos: app.caller.repos_within(repo.as_deref())?,
        status,
        text,
        limit: paging.limit(),
        offset: paging.offset(),
    };
    let (sessions, total) = app.agent.sessions(filter).await?;
    Ok(List::page(sessions, total, paging))
}

/// Another repository's is as if it did not exist.
async fn own(app: &App, id: &str) -> Result<Session> {
    let session = Some(app.agent.session(id).await?).filter(|session| app.caller.sees(&session.repo));
    Ok(session.ok_or_else(|| glassbox_agent::Error::NotFound(id.to_owned()))?)
}

async fn running(app: App) -> Result<Json<List<Session>>> {
    Ok(List::whole(app.agent.running().await?.into_iter().filter(|session| app.caller.sees(&session.repo))))
}

async fn repos(app: App) -> Result<Json<List<String>>> {
    Ok(List::whole(app.agent.repos().await?.into_iter().filter(|repo| app.caller.sees(repo))))
}

async fn delete(app: App, Path(id): Path<String>) -> Result<Json<Session>> {
    Ok(Json(app.agent.delete(&own(&app, &id).await?.id).await?))
}

async fn get(app: App, Path(id): Path<String>) -> Result<Json<SessionDetail>> {
    Ok(Json(SessionDetail { session: own(&app, &id).await?, events: app.agent.history(&id).await? }))
}

async fn steer(app: App, Path(id): Path<String>, Body(FollowUp { message }): Body<FollowUp>) -> Result<Events> {
    let last_before = app.agent.steer(&own(&app, &id).await?.id, &message).await?;
    Ok(Events::after(&app, &id, last_before))
}

async fn abort(app: App, Path(id): Path<String>) -> Result<Json<Session>> {
    Ok(Json(app.agent.abort(&own(&app, &id).await?.id).await?))
}

async fn replay(app: App, Path(id): Path<String>, LastEventId(last_seen): LastEventId) -> Result<Events> {
    let session = own(&app, &id).await?;
    Ok(Events::after(&app, &session.id, last_seen))
}
