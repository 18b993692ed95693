//! The tools over streamable HTTP, where commands and files are those of a configured repository.

use crate::arguments::{Arguments, Result, invalid};
use crate::server::Server;
use glassbox_config::Home;
use glassbox_model::Caller;
use glassbox_runs::{Answer, DigestRequest, ExamineRequest, Finished, Runs};
use glassbox_workspace::{Queue, Turn, Workspace, Workspaces};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio_util::sync::CancellationToken;

const MAX_BODY_BYTES: usize = 16 << 20;

pub type HttpService = StreamableHttpService<Server, LocalSessionManager>;

/// It checks neither token, `Host` nor `Origin`, as those depend on the live config. Whoever does puts a [`Caller`] among
/// the request's extensions.
pub fn http_service(runs: Runs, confined: Confined, stop: CancellationToken) -> HttpService {
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .disable_allowed_origins()
        .with_max_request_body_bytes(MAX_BODY_BYTES)
        // On a fleet, a session's next request may reach another replica.
        .with_legacy_session_mode(!runs.store().is_shared())
        .with_cancellation_token(stop);
    let server = move || Ok(Server::new(&runs, Some(confined.clone())));
    StreamableHttpService::new(server, LocalSessionManager::default().into(), config)
}

#[derive(Clone)]
pub struct Confined {
    pub home: Home,
    pub workspaces: Workspaces,
    pub queue: Queue,
}

impl Confined {
    pub(crate) async fn enter(
        &self,
        caller: &Caller,
        arguments: Arguments<'_>,
        cancel: &CancellationToken,
    ) -> Result<(Workspace, Turn)> {
        let name = self.repo(caller, arguments)?.ok_or_else(|| self.repo_needed())?;
        let workspace = self.workspaces.open(&name).map_err(|error| error.to_string())?;
        Ok((workspace, self.turn(cancel).await?))
    }

    pub(crate) async fn digest(
        &self,
        caller: &Caller,
        arguments: Arguments<'_>,
        request: DigestRequest,
        cancel: &CancellationToken,
    ) -> Result<Finished> {
        let repo = self.repo(caller, arguments)?;
        if repo.is_none() && !request.paths.is_empty() {
            return Err(self.repo_needed());
        }
        let digested = self.turn(cancel).await?.lasting(self.workspaces.digest(repo.as_deref(), request)).await;
        digested.map_err(|error| error.to_string())
    }

    /// In the repository of the run.
    pub(crate) async fn examine(&self, request: ExamineRequest, cancel: CancellationToken) -> Result<Answer> {
        let workspace = self.workspaces.of_run(&request.run_id).await.map_err(|error| error.to_string())?;
        self.turn(&cancel).await?.lasting(workspace.examine(request, cancel)).await.map_err(|error| error.to_string())
    }

    async fn turn(&self, cancel: &CancellationToken) -> Result<Turn> {
        let turn = cancel.run_until_cancelled(self.queue.enter()).await.ok_or("the call was cancelled")?;
        turn.map_err(|error| error.to_string())
    }

    /// The named one, or the only one.
    fn repo(&self, caller: &Caller, arguments: Arguments<'_>) -> Result<Option<String>> {
        let name = arguments.text("repo")?.filter(|name| !name.is_empty());
        let repo = self.home.config().and_then(|config| config.repo_or_only(caller, name.as_deref()));
        repo.map_err(|error| error.to_string())
    }

    fn repo_needed(&self) -> String {
        match self.workspaces.names() {
            names if names.is_empty() => invalid("over HTTP this works in a configured repository; add one first"),
            names => invalid(format!("repo is required; the repositories are: {}", names.join(", "))),
        }
    }
}
