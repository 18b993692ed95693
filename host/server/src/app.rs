//! What every handler can reach.

use crate::api::{Describe, Failure, Operation, Result};
use crate::metrics::Metrics;
use crate::routes::sync::Jobs;
use crate::webhooks::Webhooks;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use glassbox_agent::Agent;
use glassbox_config::{Home, Secret};
use glassbox_kb::Knowledge;
use glassbox_model::{Caller, Role};
use glassbox_runs::Runs;
use glassbox_store::LazyStore;
use glassbox_workspace::{Queue, Workspaces};
use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

#[derive(Clone)]
pub struct App {
    state: Arc<AppState>,
    /// Of the request at hand. Until it has been let in, one who sees nothing.
    pub caller: Caller,
}

/// What every request handler can reach.
pub struct AppState {
    pub home: Home,
    pub runs: Runs,
    /// For tokens and the audit. Its connection is its own, so that no run's commit holds up the door.
    pub store: LazyStore,
    pub viewer: glassbox_runs::Viewer,
    pub workspaces: Workspaces,
    /// For the runs and digests that arrive over HTTP. Questions have the agent's own.
    pub queue: Queue,
    pub agent: Agent,
    pub webhooks: Webhooks,
    pub syncs: Jobs,
    pub metrics: Metrics,
    pub console_token: Secret,
    /// Keeps a config's version from helping to guess its secrets. Replicas have the same.
    pub salt: Secret,
    /// Bounds the memory that pushed runs take while they are checked.
    pub receiving: Arc<Semaphore>,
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
    pub fn new(state: AppState) -> App {
        App {
            state: Arc::new(state),
            caller: Caller { name: String::new(), role: Role::Read, repos: Some(Vec::new()) },
        }
    }

    /// As far as the caller sees it.
    pub fn knowledge(&self) -> Knowledge {
        self.runs.knowledge().for_caller(&self.caller)
    }

    /// The configured name of one of the caller's repositories.
    pub fn repo(&self, name: &str) -> Result<String> {
        Ok(self.home.config()?.repo_for(&self.caller, name)?.name.clone())
    }

    /// Records a change that the caller has made. It blocks. The change stands, so a failure is only logged.
    pub fn audit(&self, what: &str) {
        if let Err(error) = self.store.open().and_then(|store| store.audit(&self.caller.name, what)) {
            crate::log(&format!("warning: not recorded that {} {what}: {error}", self.caller.name));
        }
    }

    /// For work on the store, files or plugins.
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
        &self.state
    }
}

impl FromRequestParts<App> for App {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> std::result::Result<App, Infallible> {
        Ok(App { state: app.state.clone(), caller: parts.extensions.get().unwrap_or(&app.caller).clone() })
    }
}

impl Describe for App {
    fn describe(_: &mut Operation<'_>) {}
}
