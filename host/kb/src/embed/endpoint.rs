//! The one URL that an embedder may post to.

use glassbox_config::Secret;
use glassbox_model::Attrs;
use glassbox_plugins::{Endpoint, Response};

const MAX_ANSWER_BYTES: u64 = 64 << 20;

pub struct Url {
    pub url: String,
    pub key: Option<Secret>,
}

impl Endpoint for Url {
    fn post(&self, content_type: &str, body: &[u8]) -> Result<Response, String> {
        let bearer = self.key.as_ref().map(Secret::expose);
        let answer = glassbox_registry::post(&self.url, bearer, content_type, body, MAX_ANSWER_BYTES);
        let (status, mut body) = answer.map_err(|error| error.to_string())?;
        // A server may quote the key that it was sent.
        if let (Some(key), Ok(text)) = (bearer, str::from_utf8(&body)) {
            body = text.replace(key, "[key]").into_bytes();
        }
        Ok(Response { status, body, attrs: Attrs::default() })
    }
}
