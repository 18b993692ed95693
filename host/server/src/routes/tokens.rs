//! Named tokens, and the record of who changed what.

use crate::api::{Body, Created, Json, List, Paging, Path, Query, Result, Table};
use crate::app::App;
use crate::tokens::{self, CreatedToken, NewToken};
use glassbox_model::{Caller, Role};
use glassbox_store::{Audited, Store, Token};

pub fn routes(table: &mut Table) {
    table
        .get("/api/caller", "getCaller", "The name, role and repositories of the token that asks", caller)
        .needs(Role::Read);
    table.get("/api/tokens", "listTokens", "The named tokens, the revoked ones too", list);
    table.post("/api/tokens", "createToken", "Make a named token", create).fails(&[409]);
    table.delete("/api/tokens/{name}", "revokeToken", "Revoke a token, at once and for good", revoke);
    table.get("/api/audit", "listChanges", "Who changed the config, the keys and the tokens, newest first", audit);
}

async fn caller(app: App) -> Json<Caller> {
    Json(app.caller)
}

async fn list(app: App) -> Result<Json<List<Token>>> {
    app.blocking(|app| Ok(List::whole(app.store.existing()?.map(Store::tokens).transpose()?.unwrap_or_default()))).await
}

async fn create(app: App, Body(asked): Body<NewToken>) -> Result<Created<CreatedToken>> {
    app.blocking(|app| Ok(Created::new(tokens::create(app.store.open()?, &app.caller.name, asked)?))).await
}

async fn revoke(app: App, Path(name): Path<String>) -> Result<Json<Token>> {
    app.blocking(move |app| Ok(Json(tokens::revoke(app.store.open()?, &app.caller.name, &name)?))).await
}

async fn audit(app: App, Query(paging): Query<Paging>) -> Result<Json<List<Audited>>> {
    app.blocking(move |app| {
        let page = app.store.existing()?.map(|store| store.audited(paging.limit(), paging.offset())).transpose()?;
        let (changes, total) = page.unwrap_or_default();
        Ok(List::page(changes, total, paging))
    })
    .await
}
