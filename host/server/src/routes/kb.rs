//! The knowledge base.

use super::OfRepo;
use crate::api::{
    Body, Created, Document, Failure, IfMatch, Json, List, Paging, Path, Query, Result, Table, Versioned,
};
use crate::app::App;
use glassbox_kb::{Action, Added, Draft, Edit, Entry, Hit, Imported, Listing, Search, Status, Tie};
use glassbox_model::Role;
use glassbox_runs::Scope;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

const MAX_BATCH: usize = 10_000;
const MAX_IMPORT_MIB: usize = 256;

pub fn routes(table: &mut Table) {
    table.get("/api/kb", "listEntries", "List entries, newest first", list).needs(Role::Read);
    table.post("/api/kb", "addEntry", "Add an entry; a repeat is merged or flagged", add).needs(Role::Contribute);
    table.get("/api/kb/repos", "listEntryRepos", "The repositories that have an entry", repos).needs(Role::Read);
    table.get("/api/kb/search", "searchEntries", "Find approved entries, best first", search).needs(Role::Read);
    table
        .post("/api/kb/batch", "reviewEntries", "Act on all of the entries, or on none", batch)
        .needs(Role::Administer)
        .fails(&[404]);
    table.get("/api/kb/export", "exportEntries", "Every entry, the deleted ones too", export).needs(Role::Read);
    table.post("/api/kb/import", "importEntries", "Import a JSON array or JSON Lines: all of it, or none", import);
    table.get("/api/kb/{id}", "getEntry", "One entry", get).needs(Role::Read);
    table.put("/api/kb/{id}", "editEntry", "Replace the fields that are given", edit).needs(Role::Administer);
    table.delete("/api/kb/{id}", "deleteEntry", "Delete an entry; it can be restored", delete).needs(Role::Administer);
    table.post("/api/kb/{id}/approve", "approveEntry", "Approve an entry", approve).needs(Role::Administer);
    table.post("/api/kb/{id}/reject", "rejectEntry", "Reject an entry", reject).needs(Role::Administer);
    table.post("/api/kb/{id}/restore", "restoreEntry", "Restore a deleted entry", restore).needs(Role::Administer);
    table
        .get("/api/kb/{id}/ties", "listEntryTies", "The causes that an entry is tied to, or proposed for", ties)
        .needs(Role::Read);
    table.post("/api/kb/{id}/ties", "tieEntry", "Tie an entry to a run's cause", tie).needs(Role::Administer);
    table
        .delete("/api/kb/{id}/ties/{tie}", "untieEntry", "Remove a tie, or decline a proposed one", untie)
        .needs(Role::Administer);
    table.post("/kb/list", "kbList", "As GET /api/kb, with the filter in the body", list_by_body).needs(Role::Read);
    table.post("/kb/{id}/approve", "kbApprove", "As POST /api/kb/{id}/approve", approve).needs(Role::Administer);
    table.post("/kb/{id}/reject", "kbReject", "As POST /api/kb/{id}/reject", reject).needs(Role::Administer);
    table.post("/kb/{id}/edit", "kbEdit", "As PUT /api/kb/{id}", edit).needs(Role::Administer);
}

#[derive(Deserialize, JsonSchema)]
struct EntryFilter {
    repo: Option<String>,
    status: Option<Status>,
    /// Words or "phrases" that are all found in the texts or the id, in any letter case. `#word` also finds a tag.
    #[serde(alias = "query", alias = "search")]
    q: Option<String>,
    /// Lists the deleted entries instead.
    deleted: Option<bool>,
    /// Only those that wait for a reviewer: the pending ones, and approved ones with a `retraction` or `proposedCauses`.
    review: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct NewTie {
    /// A run that failed, or `latest` for the newest of the entry's repository.
    run_id: String,
    /// As the run's summary numbers them; the first unless given.
    #[schemars(range(min = 1))]
    cause: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct EntryListing {
    #[serde(flatten)]
    filter: EntryFilter,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct EntrySearch {
    q: String,
    /// All repositories, unless given.
    repo: Option<String>,
    #[schemars(range(min = 1, max = 1000))]
    top_k: Option<u32>,
    #[schemars(range(min = 0, max = 1))]
    min_score: Option<f64>,
}

#[derive(Serialize, JsonSchema)]
struct EntriesFound {
    #[serde(flatten)]
    hits: List<Hit>,
    /// Such as that the embedder failed, and only words were compared.
    warnings: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct EntryBatch {
    #[schemars(length(max = MAX_BATCH))]
    ids: Vec<String>,
    action: Action,
}

#[derive(Serialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
struct Exported(#[schemars(with = "Vec<Entry>")] Vec<Box<RawValue>>);

/// An entry as it was exported, here or by debug-agent.
#[derive(JsonSchema)]
struct ImportedEntries(
    #[expect(dead_code, reason = "only its schema is used")] Vec<serde_json::Map<String, serde_json::Value>>,
);

#[derive(Serialize, JsonSchema)]
pub struct EntryCounts {
    pub pending: u32,
    pub approved: u32,
    rejected: u32,
    /// Of the approved, those that wait for a reviewer again. Absent if there are none.
    #[serde(skip_serializing_if = "Option::is_none")]
    reopened: Option<u32>,
}

pub fn counts(app: &App) -> Result<EntryCounts> {
    let count = |status| app.knowledge().list(&Listing { status: Some(status), ..Listing::default() });
    let [pending, approved, rejected] = Status::ALL.map(|status| count(status).map(|page| page.total));
    let reopened = Listing { status: Some(Status::Approved), needs_review: true, ..Listing::default() };
    let reopened = Some(app.knowledge().list(&reopened)?.total).filter(|&count| count > 0);
    Ok(EntryCounts { pending: pending?, approved: approved?, rejected: rejected?, reopened })
}

async fn list(app: App, Query(filter): Query<EntryFilter>, Query(paging): Query<Paging>) -> Result<Json<List<Entry>>> {
    let listing = Listing {
        repo: filter.repo.filter(|repo| !repo.is_empty()),
        status: filter.status,
        text: filter.q,
        is_deleted: filter.deleted.unwrap_or_default(),
        needs_review: filter.review.unwrap_or_default(),
        limit: paging.limit(),
        offset: paging.offset(),
    };
    let page = app.blocking(move |app| Ok(app.knowledge().list(&listing)?)).await?;
    Ok(List::page(page.entries, page.total, paging))
}

async fn list_by_body(app: App, Body(listing): Body<EntryListing>) -> Result<Json<List<Entry>>> {
    list(app, Query(listing.filter), Query(listing.paging)).await
}

async fn repos(app: App) -> Result<Json<List<String>>> {
    app.blocking(|app| Ok(List::whole(app.knowledge().listed_repos()?))).await
}

async fn add(app: App, Body(draft): Body<Draft>) -> Result<Created<Added>> {
    app.blocking(|app| Ok(Created::new(app.knowledge().add(draft)?))).await
}

async fn search(app: App, Query(asked): Query<EntrySearch>) -> Result<Json<EntriesFound>> {
    let search = Search { text: asked.q, repo: asked.repo, top: asked.top_k, min_score: asked.min_score };
    let found = app.blocking(move |app| Ok(app.knowledge().search(&app.runs.plugins()?, &search)?)).await?;
    Ok(Json(EntriesFound { hits: List::whole(found.hits).0, warnings: found.warnings }))
}

async fn batch(app: App, Body(EntryBatch { ids, action }): Body<EntryBatch>) -> Result<Json<List<Entry>>> {
    if ids.len() > MAX_BATCH {
        return Err(Failure::invalid(format!("a batch may name at most {MAX_BATCH} entries; split it")));
    }
    app.blocking(move |app| Ok(List::whole(app.knowledge().act(&ids, action)?))).await
}

async fn export(app: App, Query(OfRepo { repo }): Query<OfRepo>) -> Result<Json<Exported>> {
    app.blocking(move |app| {
        let entries = app.knowledge().export(repo.as_deref())?.into_iter().map(RawValue::from_string);
        Ok(Json(Exported(entries.collect::<serde_json::Result<_>>().map_err(Failure::internal)?)))
    })
    .await
}

/// `repo` is for the entries that name none.
async fn import(
    app: App,
    Query(OfRepo { repo }): Query<OfRepo>,
    Document(file, _): Document<ImportedEntries, MAX_IMPORT_MIB>,
) -> Result<Json<Imported>> {
    // An export is never blank, so this is a download that failed.
    if glassbox_model::saved_text(&file).trim().is_empty() {
        return Err(Failure::invalid("the file is empty; nothing was imported\n  export the entries again"));
    }
    app.blocking(move |app| Ok(Json(app.knowledge().import(&file, repo.as_deref())?))).await
}

async fn get(app: App, Path(id): Path<String>) -> Result<Versioned<Entry>> {
    app.blocking(move |app| Ok(Versioned::new(app.knowledge().get(&id)?))).await
}

async fn edit(app: App, Path(id): Path<String>, version: IfMatch, Body(edit): Body<Edit>) -> Result<Versioned<Entry>> {
    app.blocking(move |app| Ok(Versioned::new(app.knowledge().edit_if(&id, &edit, |entry| version.allows(entry))?)))
        .await
}

async fn delete(app: App, Path(id): Path<String>) -> Result<Json<Entry>> {
    act(&app, id, Action::Delete).await
}

async fn approve(app: App, Path(id): Path<String>) -> Result<Json<Entry>> {
    act(&app, id, Action::Approve).await
}

async fn reject(app: App, Path(id): Path<String>) -> Result<Json<Entry>> {
    act(&app, id, Action::Reject).await
}

async fn restore(app: App, Path(id): Path<String>) -> Result<Json<Entry>> {
    act(&app, id, Action::Restore).await
}

async fn ties(app: App, Path(id): Path<String>) -> Result<Json<List<Tie>>> {
    app.blocking(move |app| Ok(List::whole(app.knowledge().get(&id)?.ties()))).await
}

async fn tie(app: App, Path(id): Path<String>, Body(NewTie { run_id, cause }): Body<NewTie>) -> Result<Json<Entry>> {
    app.blocking(move |app| {
        let run_id = app.runs.resolve_for(&app.caller, run_id.trim(), &Scope::Repo(app.knowledge().get(&id)?.repo))?;
        Ok(Json(app.runs.tie(Some(&app.caller), &id, &run_id, cause.map(|cause| cause as usize))?))
    })
    .await
}

async fn untie(app: App, Path((id, tie)): Path<(String, String)>) -> Result<Json<Entry>> {
    app.blocking(move |app| Ok(Json(app.knowledge().untie(&id, &tie)?))).await
}

async fn act(app: &App, id: String, action: Action) -> Result<Json<Entry>> {
    app.blocking(move |app| Ok(Json(app.knowledge().act(&[id], action)?.remove(0)))).await
}
