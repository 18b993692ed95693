//! The `endpoint` interface (grant "http"). No URL can be configured, so no request leaves the host.

use super::{Answer, State, refusal};
use crate::CannedResponse;
use crate::bindings::endpoint::{self, Response};
use crate::grant::Grant;
use wasmtime::component::{HasSelf, Linker};

pub(super) fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    endpoint::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
}

impl endpoint::Host for State {
    fn post(&mut self, _content_type: String, _body: Vec<u8>) -> Answer<Response> {
        self.require(Grant::Http)?;
        let Some(CannedResponse { status, body }) = &self.identity.stand_ins.endpoint else {
            return Err(refusal("unavailable", "no endpoint is configured for the plugin"));
        };
        let body = body.as_str().map_or_else(|| body.to_string(), str::to_owned);
        Ok(Response { status: *status, body: body.into_bytes(), attrs: Vec::new() })
    }
}
