//! What a team's laptops and CI jobs send and ask, and what their runs have cost.

use super::OfRepo;
use crate::api::{Body, Created, Failure, Json, List, Path, Query, Result, Spooled, Table};
use crate::app::App;
use glassbox_diagnose::Recollection;
use glassbox_kb::{Added, SentFix};
use glassbox_model::Role;
use glassbox_runs::{Costs, Recall, Received};
use schemars::JsonSchema;
use serde::Deserialize;
use std::num::NonZeroU32;

const DEFAULT_DAYS: u32 = 14;

pub fn routes(table: &mut Table) {
    table
        .put("/api/runs/{id}", "pushRun", "Store a run as `glassbox push` sends it, once", push)
        .needs(Role::Contribute);
    table
        .post("/api/recall", "recallCauses", "The known fixes and the history of a run's causes", recall)
        .needs(Role::Read);
    table
        .post("/api/fixes", "sendFix", "Add an entry with its cause; it is approved if the token may approve", fix)
        .needs(Role::Contribute);
    table.get("/api/costs", "getCosts", "The causes and flaky tests that cost most", costs).needs(Role::Read);
}

#[derive(Deserialize, JsonSchema)]
struct Period {
    /// The last so many; 14 unless given.
    days: Option<NonZeroU32>,
}

async fn push(app: App, Path(id): Path<String>, bundle: Spooled) -> Result<Json<Received>> {
    let bundle = bundle.save().await?;
    let turn = app.receiving.clone().acquire_owned().await.map_err(Failure::internal)?;
    app.blocking(move |app| {
        let received = app.runs.receive(&app.caller, &id, std::io::BufReader::new(bundle))?;
        drop(turn);
        let runs = received.is_new.then(|| app.runs.clone());
        tokio::task::spawn_blocking(move || {
            if let Some(Err(error)) = runs.map(|runs| runs.evict_after(&id)) {
                crate::log(&format!("warning: {error}"));
            }
        });
        Ok(Json(received))
    })
    .await
}

async fn recall(app: App, Body(asked): Body<Recall>) -> Result<Json<List<Recollection>>> {
    app.blocking(move |app| Ok(List::whole(app.runs.recall(&app.caller, &asked)?))).await
}

#[derive(Deserialize, JsonSchema)]
struct Review {
    /// It waits for review, whatever the token may.
    #[serde(default)]
    review: bool,
}

async fn fix(app: App, Query(Review { review }): Query<Review>, Body(fix): Body<SentFix>) -> Result<Created<Added>> {
    app.blocking(move |app| Ok(Created::new(app.knowledge().receive(fix, review)?))).await
}

async fn costs(app: App, Query(OfRepo { repo }): Query<OfRepo>, Query(period): Query<Period>) -> Result<Json<Costs>> {
    let days = period.days.map_or(DEFAULT_DAYS, NonZeroU32::get);
    app.blocking(move |app| Ok(Json(app.runs.costs(&app.caller, repo.as_deref(), days)?))).await
}
