//! What a session's `latest` means: the workspace that a call names, else the one that the session last ran in.

use crate::arguments::{Arguments, Result};
use glassbox_runs::Scope;
use std::sync::{Arc, Mutex, PoisonError};

/// Clones share their state.
#[derive(Clone)]
pub struct Session {
    is_over_http: bool,
    last_used: Arc<Mutex<Option<Scope>>>,
}

impl Session {
    pub fn new(is_over_http: bool) -> Session {
        Session { is_over_http, last_used: Arc::default() }
    }

    /// A call with these arguments has made a run.
    pub fn note_run(&self, arguments: Arguments<'_>) -> Result<()> {
        *self.last_used.lock().unwrap_or_else(PoisonError::into_inner) = self.named(arguments)?;
        Ok(())
    }

    pub fn scope(&self, arguments: Arguments<'_>) -> Result<Scope> {
        let last_used = || self.last_used.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let own = if self.is_over_http { Scope::Service } else { Scope::default() };
        Ok(self.named(arguments)?.or_else(last_used).unwrap_or(own))
    }

    fn named(&self, arguments: Arguments<'_>) -> Result<Option<Scope>> {
        let given = |name| arguments.text(name).map(|text| text.filter(|text| !text.is_empty()));
        let place = match self.is_over_http {
            true => given("repo")?.map(Scope::Repo),
            false => given("cwd")?.map(|cwd| Scope::Folder(cwd.into())),
        };
        Ok(given("sandbox_id")?.map(Scope::Sandbox).or(place))
    }
}
