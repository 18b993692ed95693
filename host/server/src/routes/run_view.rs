//! What a run's page is made of.

use super::latest::Latest;
use crate::api::{Failure, Image, Json, Path, Query, Result, Table};
use crate::app::App;
use glassbox_inspect::view::{
    EntryDetail, LogLine, LogQuery, RunOverview, RunView, Snapshot, SnapshotQuery, TestDetail, TestQuery, TestRow,
    Timeline, TimelineQuery, TokenReport, Window,
};
use glassbox_model::Role;

pub fn routes(table: &mut Table) {
    table
        .get("/api/runs/{id}", "getRun", "A run with its causes, their evidence and source lines", overview)
        .needs(Role::Read);
    table
        .get("/api/runs/{id}/tests", "listRunTests", "A run's tests with their history, failures first", tests)
        .needs(Role::Read);
    table.get("/api/runs/{id}/tests/{number}", "getRunTest", "A test's error and output", test).needs(Role::Read);
    table
        .get("/api/runs/{id}/timeline", "getRunTimeline", "Steps, requests, console and backend records", timeline)
        .needs(Role::Read);
    table
        .get("/api/runs/{id}/entries/{entry}", "getRunEntry", "An event, or the record at LOG-LINE, in full", entry)
        .needs(Role::Read);
    table
        .get("/api/runs/{id}/logs/{number}", "listRunLogLines", "The lines of a log that match", log)
        .needs(Role::Read);
    table
        .get("/api/runs/{id}/snapshots", "listRunSnapshots", "Screenshots, accessibility trees and DOMs", snapshots)
        .needs(Role::Read);
    table
        .get("/api/runs/{id}/screenshots/{number}", "getRunScreenshot", "A page at a failure", screenshot)
        .needs(Role::Read);
    table
        .get("/api/runs/{id}/tokens", "getRunTokens", "The summary's tokens against the raw evidence's", tokens)
        .needs(Role::Read);
}

async fn overview(app: App, Path(id): Path<String>, latest: Latest) -> Result<Json<RunOverview>> {
    view(app, id, latest, RunView::overview).await.map(Json)
}

async fn tests(
    app: App,
    Path(id): Path<String>,
    Query(query): Query<TestQuery>,
    latest: Latest,
) -> Result<Json<Window<TestRow>>> {
    view(app, id, latest, move |run| run.tests(&query)).await.map(Json)
}

async fn test(app: App, Path((id, number)): Path<(String, u32)>, latest: Latest) -> Result<Json<TestDetail>> {
    view(app, id, latest, move |run| run.test(number)).await?.map(Json).ok_or_else(|| missing("test"))
}

async fn timeline(
    app: App,
    Path(id): Path<String>,
    Query(query): Query<TimelineQuery>,
    latest: Latest,
) -> Result<Json<Timeline>> {
    view(app, id, latest, move |run| run.timeline(&query)).await.map(Json)
}

async fn entry(app: App, Path((id, entry)): Path<(String, String)>, latest: Latest) -> Result<Json<EntryDetail>> {
    view(app, id, latest, move |run| run.entry(&entry)).await?.map(Json).ok_or_else(|| missing("entry"))
}

async fn log(
    app: App,
    Path((id, number)): Path<(String, usize)>,
    Query(query): Query<LogQuery>,
    latest: Latest,
) -> Result<Json<Window<LogLine>>> {
    view(app, id, latest, move |run| run.log(number, &query)).await?.map(Json).ok_or_else(|| missing("log"))
}

async fn snapshots(
    app: App,
    Path(id): Path<String>,
    Query(query): Query<SnapshotQuery>,
    latest: Latest,
) -> Result<Json<Window<Snapshot>>> {
    view(app, id, latest, move |run| Ok(run.snapshots(&query))).await.map(Json)
}

async fn screenshot(app: App, Path((id, number)): Path<(String, usize)>, latest: Latest) -> Result<Image> {
    let image = view(app, id, latest, move |run| run.screenshot(number)).await?.ok_or_else(|| missing("screenshot"))?;
    Ok(Image { media_type: image.media_type, bytes: image.bytes })
}

async fn tokens(app: App, Path(id): Path<String>, latest: Latest) -> Result<Json<TokenReport>> {
    view(app, id, latest, RunView::tokens).await.map(Json)
}

async fn view<T: Send + 'static>(
    app: App,
    id: String,
    latest: Latest,
    read: impl FnOnce(&RunView) -> glassbox_inspect::Result<T> + Send + 'static,
) -> Result<T> {
    let id = latest.resolve(&app, id).await?;
    app.blocking(move |app| Ok(read(&*app.viewer.open(&id)?).map_err(glassbox_runs::Error::from)?)).await
}

fn missing(thing: &str) -> Failure {
    Failure::not_found(format!("the run has no such {thing}; choose one from its list"))
}
