//! The `endpoint` interface (grant "http"). Whoever equips a plugin brings the network.

use super::{Answer, State, refusal};
use crate::bindings::endpoint;
use crate::grant::Grant;
use glassbox_model::Attrs;
use std::time::Instant;
use wasmtime::component::{HasSelf, Linker};

/// One URL with its credentials. The plugin reads the answer and the error, so neither may hold them.
pub trait Endpoint: Send + Sync {
    fn post(&self, content_type: &str, body: &[u8]) -> Result<Response, String>;
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub body: Vec<u8>,
    pub attrs: Attrs,
}

pub(super) fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    endpoint::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
}

impl endpoint::Host for State {
    fn post(&mut self, content_type: String, body: Vec<u8>) -> Answer<endpoint::Response> {
        self.require(Grant::Http)?;
        let endpoint = self.identity.endpoint.as_ref();
        let endpoint = endpoint.ok_or_else(|| refusal("unavailable", "no endpoint is configured for the plugin"))?;
        let began = Instant::now();
        let answer = endpoint.post(&content_type, &body);
        self.deadline.exclude_wait(began.elapsed());
        let Response { status, body, attrs } = answer.map_err(|reason| refusal("unavailable", reason))?;
        self.deadline.add_input(body.len());
        Ok(endpoint::Response { status, body, attrs: attrs.0 })
    }
}
