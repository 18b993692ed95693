//! Whose run `latest` means in a route's path.

use crate::api::{Describe, Failure, Operation, Query, Result};
use crate::app::App;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use glassbox_runs::Scope;
use schemars::JsonSchema;
use serde::Deserialize;

pub struct Latest(Scope);

#[derive(Deserialize, JsonSchema)]
struct LatestScope {
    /// With the id `latest`: the repository whose newest run is meant.
    repo: Option<String>,
}

impl Latest {
    pub async fn resolve(self, app: &App, id: String) -> Result<String> {
        app.blocking(move |app| Ok(app.runs.resolve_for(&app.caller, &id, &self.0)?)).await
    }
}

impl FromRequestParts<App> for Latest {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let Query(LatestScope { repo }) = Query::from_request_parts(parts, app).await?;
        Ok(Latest(match repo {
            Some(name) => Scope::Repo(name),
            None if app.is_viewing => Scope::default(),
            None => Scope::Service,
        }))
    }
}

impl Describe for Latest {
    fn describe(operation: &mut Operation<'_>) {
        operation.query::<LatestScope>();
    }
}
