//! The HTTP service: debug-agent's API, runs, MCP and the workbench. `docs/service.md` is the manual.
//!
//! Invariant (confined): a command that arrives here runs only in a configured repository, under its permissions.
//! Invariant (acknowledged means stored): whatever a success answers is on the disk first.

mod access;
mod api;
mod app;
mod assets;
mod connections;
mod metrics;
mod replica;
mod routes;
mod swagger;
pub mod tokens;
mod webhooks;
mod workbench;

pub use routes::status::{openapi_json, openapi_yaml};

use app::{App, AppState};
use axum::middleware::from_fn_with_state;
use glassbox_agent::Agent;
use glassbox_config::Secret;
use glassbox_runs::Runs;
use glassbox_workspace::{Queue, Workspaces};
use routes::sync::Jobs;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

/// Together they stay below the 10 s after which Docker kills a container.
const GRACE_FOR_QUESTIONS: Duration = Duration::from_secs(5);
const GRACE_FOR_CLIENTS: Duration = Duration::from_secs(2);
const PUSHES_AT_ONCE: usize = 4;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot listen on {host}, port {port}: {source}\n  choose another with HOST and PORT, or in the config")]
    Listen { host: String, port: u16, source: io::Error },
    #[error(transparent)]
    Config(#[from] glassbox_config::Error),
    #[error(transparent)]
    Agent(#[from] glassbox_agent::Error),
    #[error(transparent)]
    Store(#[from] glassbox_store::Error),
    #[error(transparent)]
    Start(#[from] api::Failure),
}

pub struct Options {
    pub runs: Runs,
    /// In place of the config's.
    pub host: Option<String>,
    pub port: Option<u16>,
    /// For `glassbox open`: the console's token always holds, and earlier webhooks are left to the service.
    pub viewing: bool,
}

pub struct Server {
    app: App,
    listener: TcpListener,
    most_connections: usize,
}

impl Server {
    /// Listens, and settles what an earlier process left unfinished.
    pub async fn bind(Options { runs, host, port, viewing }: Options) -> Result<Server, Error> {
        let (home, is_replica) = (runs.home().clone(), runs.store().is_shared() && !viewing);
        let (salt, console_token) = match is_replica {
            true => tokio::task::block_in_place(|| replica::join(&runs))?,
            false => (Secret::random(), Secret::random()),
        };
        let config = home.config()?;
        let most_connections = connections::most_within(glassbox_exec::raise_descriptor_limit());
        let has_given_address = !viewing && (host.is_some() || port.is_some());
        let (host, port) = (host.unwrap_or_else(|| config.server.host.clone()), port.unwrap_or(config.server.port));
        let listening = TcpListener::bind(listen_address(&host, port)).await;
        let (address, listener) = listening
            .and_then(|listener| Ok((listener.local_addr()?, listener)))
            .map_err(|source| Error::Listen { host, port, source })?;

        let (agent, metrics) = (Agent::new(runs.clone()), metrics::Metrics::new());
        agent.recover().await?;
        let webhooks =
            webhooks::Webhooks::new(home.clone(), runs.store().with_own_connection(), agent.clone(), metrics.clone());
        if !viewing {
            // Before the config can change. Whoever needs a key hears what is wrong with their file.
            let _ = home.bind_keys();
            webhooks.resume().await?;
        }
        let app = App::new(AppState {
            workspaces: Workspaces::new(runs.clone()),
            queue: Queue::new(home.clone(), runs.store().clone(), "runs"),
            store: runs.store().with_own_connection(),
            receiving: Arc::new(Semaphore::new(PUSHES_AT_ONCE)),
            salt,
            viewer: glassbox_runs::Viewer::new(runs.clone()),
            syncs: if is_replica { Jobs::behind() } else { Jobs::default() },
            console_token,
            is_public: !address.ip().to_canonical().is_loopback(),
            is_viewing: viewing,
            configured_address: (config.server.host.clone(), config.server.port),
            started: Instant::now(),
            stopping: CancellationToken::new(),
            address,
            has_given_address,
            home,
            runs,
            agent,
            webhooks,
            metrics,
        });
        Ok(Server { app, listener, most_connections })
    }

    /// Where this machine reaches it, with no slash at the end.
    pub fn url(&self) -> String {
        let mut address = self.address();
        if address.ip().is_unspecified() {
            address.set_ip(std::net::Ipv4Addr::LOCALHOST.into());
        }
        format!("http://{address}")
    }

    pub fn address(&self) -> SocketAddr {
        self.app.address
    }

    /// The token to show on the console, when the config's is not enough to get in.
    pub fn console_token(&self) -> Option<Secret> {
        access::console_token(&self.app, &self.app.home.config().unwrap_or_default()).cloned()
    }

    /// Serves until `stop` is cancelled. Then it takes no more work, and ends what is under way in good order.
    pub async fn serve(self, stop: CancellationToken) {
        let Server { app, listener, most_connections, .. } = self;
        let router = routes::table()
            .router(&app)
            .merge(routes::mcp::router(&app))
            .with_state(app.clone())
            .merge(swagger::router())
            .merge(workbench::router())
            .fallback(async || api::Failure::no_route())
            .method_not_allowed_fallback(async || api::Failure::wrong_method())
            .layer(from_fn_with_state(app.clone(), access::browser_headers))
            .layer(from_fn_with_state(app.clone(), metrics::observe));
        let serving = tokio::spawn(connections::serve(listener, router, most_connections, stop.clone()));

        if app.store.is_shared() && !app.is_viewing {
            stop.run_until_cancelled(replica::keep_up(app.clone())).await;
        }
        stop.cancelled().await;
        app.agent.shut_down(GRACE_FOR_QUESTIONS).await;
        app.runs.shut_down().await;
        app.stopping.cancel();
        app.syncs.drain().await;
        let _ = tokio::time::timeout(GRACE_FOR_CLIENTS, async { tokio::join!(serving, app.webhooks.drain()) }).await;
    }
}

/// An IPv6 host may be given in brackets, as in a URL.
fn listen_address(host: &str, port: u16) -> (&str, u16) {
    (host.trim_matches(['[', ']']), port)
}

/// Unlike `eprintln!`, it does not panic when the disk is full or nobody reads.
fn log(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}
