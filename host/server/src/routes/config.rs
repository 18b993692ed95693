//! The config as a whole.

use super::{repos, secrets};
use crate::api::{Document, Json, Result, Table};
use crate::app::App;
use glassbox_config::{Config, Home, Secret};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

pub fn routes(table: &mut Table) {
    table.get("/api/config", "getConfig", "The config, with ******** for each secret", get);
    table.put("/api/config", "putConfig", "Replace the config; ******** keeps a secret as it is", replace);
    table.post("/api/config/regenerate-token", "regenerateToken", "Make a new token, which holds at once", new_token);
    table.get("/api/config/export", "exportConfig", "The config as a file to move, without its secrets", get);
    table.post("/api/config/import", "importConfig", "As PUT /api/config; the file may have comments", replace);
}

#[derive(Serialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
struct Shown(#[schemars(with = "Config")] Value);

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ConfigSaved {
    config: Shown,
    /// The host or the port has changed.
    restart_required: bool,
    /// The token that the service made, because the config needed one and named none.
    #[serde(skip_serializing_if = "Option::is_none")]
    auth_token: Option<Secret>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct NewToken {
    auth_token: Secret,
}

async fn get(app: App) -> Result<Json<Shown>> {
    app.blocking(|app| shown(&app.home).map(Json)).await
}

/// With its unknown fields and its secrets. While the file is missing or broken, it is the config in force.
pub fn whole(home: &Home) -> glassbox_config::Result<Value> {
    home.document().or_else(|_| home.config().map(|config| json!(*config)))
}

fn shown(home: &Home) -> Result<Shown> {
    let mut document = whole(home)?;
    secrets::hide(&mut document);
    Ok(Shown(document))
}

/// A config that names no token keeps the present one, so that no call can leave the service open.
async fn replace(app: App, Document(file, _): Document<Config>) -> Result<Json<ConfigSaved>> {
    app.blocking(move |app| {
        let mut given = Home::parse(&file)?;
        let (needs_token, mut made) = (crate::access::needs_token(app, &*app.home.config()?), None);
        let mut preview = given.clone();
        secrets::restore(&mut preview, &whole(&app.home)?);
        app.home.keep_keys_from(&Config::checked(preview)?.0)?;
        let config = app.home.replace(|old| {
            secrets::restore(&mut given, &whole(&app.home)?);
            let (new, mut document) = Config::checked(given)?;
            new.repos.iter().try_for_each(|repo| repos::check_place(&app.home, old, repo))?;
            if new.server.auth_token.is_none() && needs_token {
                let token = old.server.auth_token.clone().unwrap_or_else(|| made.insert(Secret::random()).clone());
                document["server"]["authToken"] = json!(token);
            }
            Ok(document)
        })?;
        let restart_required = (config.server.host.clone(), config.server.port) != app.configured_address;
        Ok(Json(ConfigSaved { config: shown(&app.home)?, restart_required, auth_token: made }))
    })
    .await
}

async fn new_token(app: App) -> Result<Json<NewToken>> {
    app.blocking(|app| {
        let auth_token = Secret::random();
        app.home.update(|config| {
            config.server.auth_token = Some(auth_token.clone());
            Ok(())
        })?;
        Ok(Json(NewToken { auth_token }))
    })
    .await
}
