//! The client of a team's service. `docs/service.md` is the manual. Every call blocks.
//!
//! Invariant (only the environment): the service's address never comes from a project's files, which anyone may have
//! written, as the token is sent there.
//! Invariant (not lost): what is to be sent is in the outbox first, and leaves it when the service has answered for it.

mod ci;
mod outbox;
mod visit;

pub use ci::{CommitFacts, ci_job};
pub use outbox::{Delivery, Kind, Parcel};
pub use visit::{Patience, Visit};

use glassbox_config::{Home, Secret, duration_from_env};
use std::time::Duration;
use url::Url;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(2);
const LONGEST_TIMEOUT: Duration = Duration::from_millis(u32::MAX as u64);

/// Each message names the cause and the next step.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// It is down or slow, or is no glassbox. Trying again may help.
    #[error("the team's service {0}")]
    Unreachable(String),
    /// It, or a proxy before it, could not take this request, but may take others.
    #[error("the team's service {0}")]
    Failed(String),
    /// This token may not; another one may.
    #[error("the team's service refused GLASSBOX_TOKEN: {0}")]
    Denied(String),
    /// What was sent is unfit.
    #[error("the team's service refused: {0}")]
    Refused(String),
    #[error("cannot write to the outbox {0}\n  check the free space and the permissions of the base directory")]
    Outbox(String),
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone)]
pub struct Team {
    /// Or what is wrong with it, which costs a warning as a service that is down does.
    url: std::result::Result<Url, &'static str>,
    token: Option<Secret>,
    /// The most that a service which is down or slow may cost a command.
    timeout: Duration,
    home: Home,
}

impl Team {
    /// None unless `GLASSBOX_SERVER` is set.
    pub fn from_env(home: &Home) -> Option<Team> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
        let url = Url::parse(&format!("{}/", variable("GLASSBOX_SERVER")?.trim().trim_end_matches('/'))).ok();
        let url =
            url.filter(|url| ["http", "https"].contains(&url.scheme()) && url.query().or(url.fragment()).is_none());
        let url = match url {
            Some(url) if url.username().is_empty() && url.password().is_none() => Ok(url),
            Some(_) => Err("GLASSBOX_SERVER holds a login; put the token in GLASSBOX_TOKEN instead"),
            None => Err("GLASSBOX_SERVER is no http or https URL; give one such as https://glassbox.example.com"),
        };
        let token = variable("GLASSBOX_TOKEN").map(|token| Secret::new(&token));
        let timeout = duration_from_env("GLASSBOX_SERVER_TIMEOUT_MS").filter(|&given| given <= LONGEST_TIMEOUT);
        Some(Team { url, token, timeout: timeout.unwrap_or(DEFAULT_TIMEOUT), home: home.clone() })
    }

    /// The address of a route, or of a page of the workbench such as `#/runs/ID`.
    pub fn page(&self, path: &str) -> String {
        format!("{}{path}", self.url.as_ref().map_or("", Url::as_str))
    }
}
