//! Follows a browser's requests from their start to their bodies.
//!
//! Requests are keyed by their id alone: that of a frame or worker starts in one session and ends in another.

mod cookies;
mod exchange;
mod failure;
mod trace_header;

use crate::browser::Browser;
use crate::cdp::Fields;
use crate::lock;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use exchange::{Body, End, Exchange};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

/// The largest response body that is kept.
pub const MAX_BODY_BYTES: u64 = 1 << 20;
pub const MAX_REQUEST_BODY_BYTES: usize = 64 << 10;
/// The size of each page's store of bodies, inside the browser.
pub const STORE_BYTES: usize = 8 << 20;
/// Requests that are followed at once; Chromium itself refuses a page far fewer.
const MAX_OPEN_REQUESTS: usize = 10_000;
/// The real headers come from another process, and may trail the end of their request.
const SETTLING_TIME: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Requests {
    by_id: HashMap<String, Exchange>,
    reported_cookies: cookies::Reported,
}

impl Requests {
    fn open(&mut self) -> impl Iterator<Item = (&String, &mut Exchange)> {
        self.by_id.iter_mut().filter(|(_, exchange)| exchange.is_open())
    }

    pub fn target_closed(&mut self, session: &str, with_its_page: bool) {
        for (_, exchange) in self.open().filter(|(_, exchange)| exchange.session == session) {
            exchange.close(if with_its_page { End::Abandoned } else { End::Canceled }, None);
        }
    }
}

impl Browser {
    pub fn on_network_event(self: &Arc<Self>, session: &str, name: &str, params: &Value) {
        let id = params.text("requestId");
        let mut guard = self.state();
        let state = &mut *guard;
        let by_id = &mut state.requests.by_id;
        let may_come_first = matches!(name, "requestWillBeSent" | "webSocketCreated") || name.ends_with("ExtraInfo");
        if may_come_first && !by_id.contains_key(id) {
            if by_id.len() >= MAX_OPEN_REQUESTS {
                let warning = format!("a browser had over {MAX_OPEN_REQUESTS} requests open; some were not recorded");
                return lock(&self.shared.timeline).warn(warning);
            }
            by_id.insert(id.to_owned(), Exchange::new(session, self.scope()));
        }
        let Some(exchange) = by_id.get_mut(id) else { return };
        exchange.update(session, name, params);
        match name {
            "responseReceived" => state.scripts.note_response(session, params),
            "loadingFinished" | "loadingFailed" => {
                let changes_page = exchange.is_fetch();
                self.fetch_body(id, exchange);
                drop(guard);
                if changes_page {
                    self.page_may_change(session);
                }
            }
            _ => {}
        }
    }

    /// Chromium does not always report the requests that a frame leaves behind when it navigates.
    pub fn drop_earlier_requests(self: &Arc<Self>, frame: &str, loader: &str) {
        let mut state = self.state();
        for (id, exchange) in state.requests.open().filter(|(_, open)| open.belongs_to_earlier_document(frame, loader))
        {
            exchange.close(End::Canceled, None);
            self.fetch_body(id, exchange);
        }
    }

    /// The test has failed or its pages are closing: what is still open now was left waiting.
    pub fn stop_waiting_for_requests(self: &Arc<Self>, sessions: &[String]) {
        for (id, exchange) in self.state().requests.open().filter(|(_, exchange)| sessions.contains(&exchange.session))
        {
            exchange.mark_awaited();
            // A response whose body the page does not read never finishes.
            self.fetch_body(id, exchange);
        }
    }

    fn fetch_body(self: &Arc<Self>, id: &str, exchange: &mut Exchange) {
        if !exchange.start_fetching_body() {
            return;
        }
        let (browser, id, session) = (self.clone(), id.to_owned(), exchange.session.clone());
        // Asked first, so that a response which finishes meanwhile has its whole body by the next question.
        let so_far = exchange.is_open().then(|| self.body_so_far(&session, &id));
        self.start_job(async move {
            let body = Body::from_bytes(match (browser.response_body(&session, &id).await, so_far) {
                (None, Some(so_far)) => so_far.await,
                (whole, _) => whole,
            });
            if let Some(exchange) = browser.state().requests.by_id.get_mut(&id) {
                exchange.body = body;
            }
        });
    }

    /// From the page's process, or else from the store that outlasts navigations.
    pub async fn response_body(&self, session: &str, request_id: &str) -> Option<Vec<u8>> {
        let (method, params) = ("Network.getResponseBody", json!({ "requestId": request_id }));
        let from_page = self.cdp.call(session, method, params.clone()).await;
        let answer = match from_page.filter(|answer| !answer.text("body").is_empty()) {
            Some(answer) => answer,
            None => {
                let store = {
                    let targets = &self.state().targets;
                    targets.get(&targets.get(session)?.page_session)?.store_session.clone()?
                };
                self.cdp.call_nested(&store, method, params).await?
            }
        };
        decode(&answer, "body")
    }

    /// The only way to an unfinished response that skipped the network, such as a mock's: the store has none of those.
    fn body_so_far(&self, session: &str, request_id: &str) -> impl Future<Output = Option<Vec<u8>>> + use<> {
        let answer = self.cdp.call(session, "Network.streamResourceContent", json!({ "requestId": request_id }));
        async { STANDARD.decode(answer.await?.text("bufferedData")).ok().filter(|bytes| !bytes.is_empty()) }
    }

    pub fn store_settled_requests(&self) {
        self.store_requests(|exchange| exchange.is_settled(SETTLING_TIME));
    }

    pub fn store_all_requests(&self) {
        self.store_requests(|_| true);
    }

    fn store_requests(&self, is_ready: impl Fn(&Exchange) -> bool) {
        let mut state = self.state();
        let Requests { by_id, reported_cookies } = &mut state.requests;
        let mut ready: Vec<Exchange> = by_id.extract_if(|_, exchange| is_ready(exchange)).map(|(_, e)| e).collect();
        ready.sort_by_key(Exchange::started);
        for exchange in ready {
            let scope = exchange.scope.clone();
            for event in exchange.into_events() {
                if reported_cookies.is_news(&scope, &event) {
                    self.emit(&scope, event);
                }
            }
        }
    }
}

/// The bytes in an answer's field, which `base64Encoded` says how to read.
pub fn decode(answer: &Value, key: &str) -> Option<Vec<u8>> {
    if answer.is_set("base64Encoded") { STANDARD.decode(answer.text(key)).ok() } else { Some(answer.text(key).into()) }
}

/// Names in lower case. Chromium joins the values of a repeated header with line breaks.
pub fn headers(headers: &Value) -> impl Iterator<Item = (String, &str)> {
    let all = headers.as_object().into_iter().flatten().filter(|(name, _)| !name.starts_with(':'));
    all.flat_map(|(name, values)| {
        values.as_str().unwrap_or_default().split('\n').map(|value| (name.to_ascii_lowercase(), value))
    })
}
