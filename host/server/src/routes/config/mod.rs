//! The config as a whole.

mod changes;
mod checks;
mod proposal;
mod setup;

pub use changes::{Setting, audit};
pub use checks::check_place;

use super::secrets;
use crate::api::{Document, Failure, IfMatch, Json, Query, Result, Table, Versioned};
use crate::app::App;
use glassbox_config::{Config, Error, Home, Secret};
use proposal::{ConfigSaved, Proposal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub fn routes(table: &mut Table) {
    table.get("/api/config", "getConfig", "The config, with ******** for each secret", get);
    table.put("/api/config", "putConfig", "Replace the config; ******** keeps a secret as it is", replace);
    table.post("/api/config/regenerate-token", "regenerateToken", "Make a new token, which holds at once", new_token);
    table.get("/api/config/export", "exportConfig", "The config as a file to move, without its secrets", get);
    table.post("/api/config/import", "importConfig", "As PUT /api/config, but the old file is kept", import);
    table.post("/api/setup", "setUp", "Store the first config with its model's key", setup::set_up).fails(&[409]);
}

#[derive(Serialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
struct Shown(#[schemars(with = "Config")] Value);

impl Shown {
    fn of(mut document: Value) -> Shown {
        secrets::hide(&mut document);
        Shown(document)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SaveOptions {
    /// Check it and answer as if it were saved, and write nothing. The ETag is that of the present config.
    dry_run: Option<bool>,
    /// Refuse it if it would have `missingSecrets`.
    keep_secrets: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct NewToken {
    auth_token: Secret,
}

async fn get(app: App) -> Result<Versioned<Shown>> {
    app.blocking(|app| {
        let document = whole(&app.home)?;
        Ok(Versioned::of(&salted(app, &document), Shown::of(document)))
    })
    .await
}

/// A config's version changes with its secrets too, and must not help to guess them.
fn salted(app: &App, document: &Value) -> Value {
    json!([app.salt, document])
}

/// With its unknown fields and its secrets. While the file is missing or broken, it is the config in force.
pub fn whole(home: &Home) -> glassbox_config::Result<Value> {
    home.document().or_else(|_| home.config().map(|config| json!(*config)))
}

async fn replace(
    app: App,
    Query(options): Query<SaveOptions>,
    version: IfMatch,
    Document(file, _): Document<Config>,
) -> Result<Versioned<ConfigSaved>> {
    app.blocking(move |app| {
        let (given, defaults) = (Home::parse(&file)?, json!(Config::default()));
        // One that names nothing asks for the defaults.
        if given.as_object().is_some_and(|fields| fields.keys().any(|name| defaults[name].is_null())) {
            check_is_config(&given)?;
        }
        save(app, &given, &options, &version, false)
    })
    .await
}

async fn import(
    app: App,
    Query(options): Query<SaveOptions>,
    version: IfMatch,
    Document(file, _): Document<Config>,
) -> Result<Versioned<ConfigSaved>> {
    app.blocking(move |app| {
        let given = Home::parse(&file)?;
        check_is_config(&given)?;
        save(app, &given, &options, &version, true)
    })
    .await
}

fn check_is_config(given: &Value) -> Result<()> {
    let problem = match given {
        _ if Config::is_in(given) => return Ok(()),
        Value::Null => "the file is empty",
        _ => "this is no glassbox config: it sets none of model, repos, knowledge, server and agent",
    };
    Err(Failure::invalid(format!("{problem}; nothing was changed\n  choose an export of the settings")))
}

fn save(
    app: &App,
    given: &Value,
    options: &SaveOptions,
    version: &IfMatch,
    is_import: bool,
) -> Result<Versioned<ConfigSaved>> {
    loop {
        let proposal = Proposal::new(app, given.clone())?;
        let before = salted(app, &proposal.before);
        if !version.allows(&before) {
            return Err(Error::Changed.into());
        } else if options.keep_secrets == Some(true) {
            proposal.check_secrets()?;
        }
        if options.dry_run == Some(true) {
            return Ok(Versioned::of(&before, proposal.preview(app)));
        }
        match proposal.save(app, is_import) {
            // The checks take time, and another writer came first.
            Err(Error::Changed) => {}
            saved => {
                let (document, saved) = saved?;
                return Ok(Versioned::of(&salted(app, &document), saved));
            }
        }
    }
}

async fn new_token(app: App) -> Result<Json<NewToken>> {
    app.blocking(|app| {
        let auth_token = Secret::random();
        app.home.update(|config| {
            config.server.auth_token = Some(auth_token.clone());
            Ok(())
        })?;
        app.audit("changed server.authToken");
        Ok(Json(NewToken { auth_token }))
    })
    .await
}
