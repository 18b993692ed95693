//! The tools over streamable HTTP, where commands and files are those of a configured repository.

use crate::arguments::{Arguments, Result, invalid};
use crate::server::Server;
use glassbox_runs::{Answer, DigestRequest, ExamineRequest, Finished, Runs};
use glassbox_workspace::{Queue, Turn, Workspace, Workspaces};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio_util::sync::CancellationToken;

const MAX_BODY_BYTES: usize = 16 << 20;

pub type HttpService = StreamableHttpService<Server, LocalSessionManager>;

/// It checks neither token, `Host` nor `Origin`: those depend on the live config, and are the caller's to check.
pub fn http_service(runs: Runs, confined: Confined, stop: CancellationToken) -> HttpService {
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .disable_allowed_origins()
        .with_max_request_body_bytes(MAX_BODY_BYTES)
        .with_cancellation_token(stop);
    let server = move || Ok(Server::new(&runs, Some(confined.clone())));
    StreamableHttpService::new(server, LocalSessionManager::default().into(), config)
}

#[derive(Clone)]
pub struct Confined {
    pub workspaces: Workspaces,
    pub queue: Queue,
}

impl Confined {
    pub(crate) async fn enter(
        &self,
        arguments: Arguments<'_>,
        cancel: &CancellationToken,
    ) -> Result<(Workspace, Turn)> {
        let name = self.repo(arguments)?.ok_or_else(|| self.repo_needed())?;
        let workspace = self.workspaces.open(&name).map_err(|error| error.to_string())?;
        Ok((workspace, self.turn(cancel).await?))
    }

    pub(crate) async fn digest(
        &self,
        arguments: Arguments<'_>,
        request: DigestRequest,
        cancel: &CancellationToken,
    ) -> Result<Finished> {
        let repo = self.repo(arguments)?;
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
        turn.map_err(|full| full.to_string())
    }

    /// The named one, or the only one.
    fn repo(&self, arguments: Arguments<'_>) -> Result<Option<String>> {
        Ok(arguments.text("repo")?.filter(|name| !name.is_empty()).or_else(|| self.workspaces.only_name()))
    }

    fn repo_needed(&self) -> String {
        match self.workspaces.names() {
            names if names.is_empty() => invalid("over HTTP this works in a configured repository; add one first"),
            names => invalid(format!("repo is required; the repositories are: {}", names.join(", "))),
        }
    }
}
