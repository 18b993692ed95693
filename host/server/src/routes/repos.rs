//! The configured repositories.

use super::config::check_place;
use super::secrets;
use crate::api::{Created, Document, Failure, Json, List, Path, Result, Table};
use crate::app::App;
use axum::http::StatusCode;
use glassbox_config::{Config, Error, Home, Repo};
use glassbox_model::Role;
use glassbox_repos::State;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

pub fn routes(table: &mut Table) {
    table
        .get("/api/repos", "listRepos", "The repositories, and the state of their working copies", list)
        .needs(Role::Read);
    table.post("/api/repos", "addRepo", "Add a repository; POST /api/sync clones it", add).fails(&[409]);
    table
        .put("/api/repos/{name}", "putRepo", "Replace the fields that are given; null removes one", edit)
        .fails(&[409]);
    table
        .delete("/api/repos/{name}", "deleteRepo", "Remove a repository; its working copy stays", remove)
        .fails(&[409]);
}

#[derive(Serialize, JsonSchema)]
struct RepoStatus {
    #[serde(flatten)]
    #[schemars(with = "Repo")]
    repo: Value,
    state: State,
    /// This service is syncing it, or is about to.
    #[serde(rename = "isSyncing")]
    is_syncing: bool,
}

async fn list(app: App) -> Result<Json<List<RepoStatus>>> {
    let mut shown = Vec::new();
    for repo in app.home.config()?.repos_of(&app.caller) {
        shown.push(status(&app, repo).await);
    }
    Ok(List::whole(shown))
}

async fn add(app: App, Document(file, _): Document<Repo>) -> Result<Created<RepoStatus>> {
    let mut given = Home::parse(&file)?;
    if given["name"].as_str().is_some_and(|name| app.home.config().is_ok_and(|config| config.repo(name).is_ok())) {
        let message = "a repository has that name already; choose another, or edit that one";
        return Err(Failure::new(StatusCode::CONFLICT, message));
    }
    secrets::restore(&mut given, &Value::Null);
    let Json(added) = change(&app, |_, repos| Ok(repos.push_mut(given).clone())).await?;
    Ok(Created::new(added))
}

async fn edit(app: App, Path(name): Path<String>, Document(file, _): Document<RepoEdit>) -> Result<Json<RepoStatus>> {
    let Value::Object(fields) = Home::parse(&file)? else {
        return Err(Failure::invalid("the body must be a JSON object; see /docs"));
    };
    change(&app, move |config, repos| {
        let repo = &mut repos[position(config, &name)?];
        let old = repo.clone();
        // A secret that is left alone is judged as its placeholder would be, since the URL may change.
        secrets::hide(repo);
        // What GET adds is no part of the config.
        let fields = fields.into_iter().filter(|(name, _)| !["state", "isSyncing"].contains(&name.as_str()));
        fields.for_each(|(name, field)| repo[name] = field);
        secrets::restore(repo, &old);
        Ok(repo.clone())
    })
    .await
}

async fn remove(app: App, Path(name): Path<String>) -> Result<Json<RepoStatus>> {
    change(&app, move |config, repos| Ok(repos.remove(position(config, &name)?))).await
}

/// Any of a repository's fields.
struct RepoEdit;

impl JsonSchema for RepoEdit {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "RepoEdit".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let mut schema = Repo::json_schema(generator);
        schema.remove("required");
        schema
    }
}

/// `change` edits the repositories as the file has them, unknown fields and all, and answers the one concerned.
async fn change(
    app: &App,
    change: impl FnOnce(&Config, &mut Vec<Value>) -> glassbox_config::Result<Value> + Send + 'static,
) -> Result<Json<RepoStatus>> {
    // The first config must come with a token.
    if !app.home.is_configured() {
        return Err(Failure::new(StatusCode::CONFLICT, "there is no config yet; send one to PUT /api/config first"));
    }
    let repo = app.blocking(|app| {
        let mut changed = Repo::default();
        let before = app.home.config()?;
        let config = app.home.replace(|old| {
            let mut repos = super::config::whole(&app.home)?["repos"].as_array().cloned().unwrap_or_default();
            changed = checked(change(old, &mut repos)?)?;
            check_place(&app.home, old, &changed)?;
            let mut new = json!(old);
            new["repos"] = repos.into();
            Ok(new)
        })?;
        super::config::audit(app, &before, &config);
        app.syncs.cancel_outdated(&config);
        Ok(changed)
    });
    Ok(Json(status(app, &repo.await?).await))
}

fn position(config: &Config, name: &str) -> glassbox_config::Result<usize> {
    let wanted = config.repo(name)?;
    Ok(config.repos.iter().take_while(|repo| repo.name != wanted.name).count())
}

/// Reads it as leniently as one in the file.
fn checked(given: Value) -> glassbox_config::Result<Repo> {
    let read = Config::checked(json!({"repos": [given]}));
    let (mut config, _) = read.map_err(|error| Error::Invalid(error.to_string().replacen("repos[0].", "", 1)))?;
    Ok(config.repos.remove(0))
}

async fn status(app: &App, repo: &Repo) -> RepoStatus {
    let mut shown = json!(repo);
    secrets::hide(&mut shown);
    // Asked first, so that a sync that ends meanwhile does not leave the earlier state as the last word.
    let is_syncing = app.syncs.has(repo);
    RepoStatus { repo: shown, state: glassbox_repos::state(&app.home, repo).await, is_syncing }
}
