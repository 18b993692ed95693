//! Adds a scenario's trace id to the requests that can carry it unnoticed.
//!
//! On a request to another origin, an extra header would cause a CORS preflight that the server may refuse.

use crate::browser::Browser;
use crate::cdp::Fields;
use serde_json::{Value, json};
use url::Url;

const HEADER: &str = "X-Agent-Trace-Id";

impl Browser {
    /// Lets a paused request go on.
    pub fn add_trace_header(&self, session: &str, paused: &Value) {
        let request = &paused["request"];
        let origin = Url::parse(request.text("url")).map(|url| url.origin().ascii_serialization()).ok();
        let is_same_origin =
            self.state().targets.get(session).is_some_and(|target| {
                origin.is_some() && target.origins.get(paused.text("frameId")) == origin.as_ref()
            });
        let own_headers = || request["headers"].as_object().into_iter().flatten();
        let has_own = own_headers().any(|(name, _)| name.eq_ignore_ascii_case(HEADER));
        let mut reply = json!({ "requestId": paused["requestId"] });
        if !has_own && (is_same_origin || paused.text("resourceType") == "Document") {
            let headers = own_headers().map(|(name, value)| json!({ "name": name, "value": value }));
            reply["headers"] = headers.chain([json!({ "name": HEADER, "value": self.shared.trace_id })]).collect();
        }
        self.cdp.send(session, "Fetch.continueRequest", reply);
    }
}
