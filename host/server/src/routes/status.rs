//! The service's account of itself.

use super::kb::{self, EntryCounts};
use crate::api::{Describe, Failure, Json, Operation, Result, Table};
use crate::app::App;
use crate::{access, metrics};
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use glassbox_model::Role;
use glassbox_store::Store;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use std::sync::LazyLock;

static DOCUMENT: LazyLock<Value> = LazyLock::new(|| super::table().document());

pub fn routes(table: &mut Table) {
    table.get("/healthz", "health", "Whether the service is up", health).open();
    table.get("/readyz", "readiness", "Whether it can take requests: its database answers", ready).fails(&[503]).open();
    table.get("/api/status", "getStatus", "State, load and what is set up", status).needs(Role::Read);
    table.get("/metrics", "metrics", "Counts for Prometheus", metrics::expose).needs_for_all_repos(Role::Read);
    table.get("/openapi.json", "openapiJson", "This document", async || Json(DOCUMENT.clone())).open();
    table.get("/openapi.yaml", "openapiYaml", "This document, as YAML", async || Yaml(openapi_yaml())).open();
}

pub fn openapi_json() -> String {
    format!("{:#}", *DOCUMENT)
}

pub fn openapi_yaml() -> String {
    yaml_serde::to_string(&*DOCUMENT).expect("every JSON value is also YAML")
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ServiceState {
    /// There is no config yet.
    Bootstrap,
    /// There is no config, and `glassbox open` is showing runs.
    Viewing,
    Ready,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Health {
    /// Always "ok".
    status: &'static str,
    state: ServiceState,
    auth_required: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ServiceStatus {
    state: ServiceState,
    auth_required: bool,
    version: &'static str,
    uptime_seconds: u64,
    running_sessions: usize,
    queued_sessions: usize,
    repos: usize,
    model: ModelStatus,
    kb: EntryCounts,
    sandbox: SandboxStatus,
    /// What is wrong with the config file. The last good config holds meanwhile.
    #[serde(skip_serializing_if = "Option::is_none")]
    config_error: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ModelStatus {
    provider: String,
    id: String,
    /// It has a key, or needs none. Otherwise questions are answered from evidence alone.
    has_key: bool,
}

#[derive(Serialize, JsonSchema)]
struct SandboxStatus {
    /// Without it, no command runs.
    available: bool,
    detail: String,
}

async fn health(app: App) -> Json<Health> {
    let state = match (app.home.is_configured(), app.is_viewing) {
        (true, _) => ServiceState::Ready,
        (false, true) => ServiceState::Viewing,
        (false, false) => ServiceState::Bootstrap,
    };
    let auth_required = app.home.config().ok().is_none_or(|config| access::needs_token(&app, &config));
    Json(Health { status: "ok", state, auth_required })
}

async fn ready(app: App) -> Result<Json<Health>> {
    // Anyone may ask, so the reason goes to the log alone.
    let unready = |why: &str| Failure::unavailable(format!("{why}; try again in a moment"));
    let ping = app.blocking(|app| Ok(app.store.existing()?.map(Store::ping).transpose()?));
    if !app.syncs.has_caught_up() {
        return Err(unready("this replica is still cloning its repositories"));
    } else if let Err(failure) = crate::replica::in_time(ping).await.flatten() {
        crate::log(&format!("warning: {failure}"));
        return Err(unready("the database does not answer"));
    }
    Ok(health(app).await)
}

async fn status(app: App) -> Result<Json<ServiceStatus>> {
    let Json(Health { state, auth_required, .. }) = health(app.clone()).await;
    app.blocking(move |app| {
        let (config, load) = (app.home.config()?, app.agent.whole_load()?);
        let confinement = if !config.repos.is_empty() && config.repos.iter().all(|repo| repo.job.is_some()) {
            app.runs.cluster().check().map(|()| "Kubernetes Jobs".to_owned())
        } else {
            glassbox_workspace::confinement()
        };
        let has_key = glassbox_llm::Client::new(&app.home, &config.model).is_ok_and(|client| client.is_some());
        Ok(Json(ServiceStatus {
            state,
            auth_required,
            version: env!("CARGO_PKG_VERSION"),
            uptime_seconds: app.started.elapsed().as_secs(),
            running_sessions: load.running,
            queued_sessions: load.queued,
            repos: config.repos_of(&app.caller).count(),
            model: ModelStatus { provider: config.model.provider.clone(), id: config.model.id.clone(), has_key },
            kb: kb::counts(app)?,
            sandbox: SandboxStatus { available: confinement.is_ok(), detail: confinement.unwrap_or_else(|why| why) },
            config_error: app
                .home
                .load()
                .err()
                .filter(|_| app.home.is_configured() && app.caller.repos.is_none())
                .map(|error| error.to_string()),
        }))
    })
    .await
}

struct Yaml(String);

impl IntoResponse for Yaml {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, "application/yaml")], self.0).into_response()
    }
}

impl Describe for Yaml {
    fn describe(operation: &mut Operation<'_>) {
        operation.answer("application/yaml", json!({}));
    }
}
