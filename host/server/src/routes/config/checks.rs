//! What a change of the config must pass over HTTP, beyond what a file must. Only new values are judged, so a config
//! that is in use never blocks the change of another field.

use crate::app::App;
use crate::listen_address;
use glassbox_config::{AgentLimits, Config, Error, Home, Repo, Result, Server};
use serde_json::Value;
use std::io::ErrorKind;
use std::net::TcpListener;

/// Less holds neither the agent's instructions and tools nor a result beside them.
const FEWEST_TOKENS: u32 = 4_000;

/// Answers its warnings.
pub fn check(app: &App, old: &Config, new: &Config) -> Result<Vec<String>> {
    new.repos.iter().try_for_each(|repo| check_place(&app.home, old, repo))?;
    check_limits(&old.agent, &new.agent)?;
    let embedder = &new.knowledge.retrieval.embedder;
    if let Some(choice) = embedder.as_ref().filter(|_| *embedder != old.knowledge.retrieval.embedder) {
        app.runs.knowledge().check_embedder(choice).map_err(|error| Error::Invalid(error.to_string()))?;
    }
    let has_moved = (&old.server.host, old.server.port) != (&new.server.host, new.server.port);
    if has_moved { check_address(app, &old.server, &new.server) } else { Ok(Vec::new()) }
}

/// In a file, a blank token reads as none. Whoever sends one means to set it.
pub fn check_token(given: &Value) -> Result<()> {
    match given["server"]["authToken"].as_str() {
        Some(token) if !token.is_empty() && token.trim().is_empty() => {
            Err(Error::Invalid("server.authToken: it holds only spaces; give printable ASCII characters".to_owned()))
        }
        _ => Ok(()),
    }
}

/// Whoever holds the token may read a repository, so the token must not be enough to make any folder one.
pub fn check_place(home: &Home, old: &Config, repo: &Repo) -> Result<()> {
    let before = old.repos.iter().find(|known| home.workdir(known) == home.workdir(repo));
    let is_new = |folder: &&String| before.is_none_or(|before| !before.permissions.folders.contains(folder));
    if let Some(folder) = repo.permissions.folders.iter().find(is_new) {
        return Err(Error::Invalid(format!("add {folder:?} to `permissions.folders` in the config file itself")));
    }
    if home.is_in_its_place(repo) || before.is_some() {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "the workdir of {:?} must be a folder right under ./repos; leave it out, or name another in the config file itself",
        repo.name
    )))
}

fn check_limits(old: &AgentLimits, new: &AgentLimits) -> Result<()> {
    let limits =
        [("maxTokens", old.max_tokens, new.max_tokens), ("contextTokens", old.context_tokens, new.context_tokens)];
    match limits.into_iter().find(|(_, old, new)| new != old && *new < FEWEST_TOKENS) {
        Some((name, ..)) => Err(Error::Invalid(format!(
            "agent.{name}: no question can be answered in so few; give at least {FEWEST_TOKENS}"
        ))),
        None => Ok(()),
    }
}

/// It tries what the next start will do, since a service that cannot start cannot be corrected over HTTP.
fn check_address(app: &App, old: &Server, Server { host, port, .. }: &Server) -> Result<Vec<String>> {
    let listen = |port| TcpListener::bind(listen_address(host, port)).map_err(|error| error.kind());
    if *host != old.host && listen(0).is_err() {
        return Err(Error::Invalid(format!(
            "server.host: the service cannot listen on {host:?}; give an address or a name of this machine with \
             neither scheme nor port, such as 127.0.0.1 or 0.0.0.0"
        )));
    }
    let mut warnings = Vec::new();
    match (*port != app.address.port()).then(|| listen(*port)) {
        Some(Err(ErrorKind::PermissionDenied)) => {
            return Err(Error::Invalid(format!("server.port: the service may not use {port}; give one from 1024 up")));
        }
        Some(Err(ErrorKind::AddrInUse)) => {
            warnings.push(format!("another program uses port {port} now, and the service cannot start while it does"));
        }
        _ => {}
    }
    if app.has_given_address {
        warnings.push("the service was started with HOST or PORT, which go before this address".to_owned());
    }
    Ok(warnings)
}
