//! What every handler can reach.

use crate::api::{Describe, Failure, Operation, Result};
use crate::metrics::Metrics;
use crate::routes::sync::Jobs;
use crate::webhooks::Webhooks;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use glassbox_agent::Agent;
use glassbox_config::{Home, Secret};
use glassbox_runs::Runs;
use glassbox_workspace::{Queue, Workspaces};
use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;
use tokio_util::sync::CancellationToken;

#[derive(Clone)]
pub struct App(pub Arc<AppState>);

/// What every request handler can reach.
pub struct AppState {
    pub home: Home,
    pub runs: Runs,
    pub viewer: glassbox_runs::Viewer,
    pub workspaces: Workspaces,
    /// For the runs and digests that arrive over HTTP. Questions have the agent's own.
    pub queue: Queue,
    pub agent: Agent,
    pub webhooks: Webhooks,
    pub syncs: Jobs,
    pub metrics: Metrics,
    pub console_token: Secret,
    /// It listens on more than loopback.
    pub is_public: bool,
    pub is_viewing: bool,
    /// The config's host and port when the service started.
    pub configured_address: (String, u16),
    /// Where it listens.
    pub address: SocketAddr,
    /// `HOST`, `PORT` or a flag went before the config.
    pub has_given_address: bool,
    pub started: Instant,
    pub stopping: CancellationToken,
}

impl App {
    /// For work on SQLite, files or plugins.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&App) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let app = self.clone();
        tokio::task::spawn_blocking(move || work(&app)).await.map_err(Failure::internal)?
    }
}

impl std::ops::Deref for App {
    type Target = AppState;

    fn deref(&self) -> &AppState {
        &self.0
    }
}

impl FromRequestParts<App> for App {
    type Rejection = Infallible;

    async fn from_request_parts(_: &mut Parts, app: &App) -> std::result::Result<App, Infallible> {
        Ok(app.clone())
    }
}

impl Describe for App {
    fn describe(_: &mut Operation<'_>) {}
}
