//! One request with its redirects, built from DevTools events in whatever order they come.

use super::{MAX_BODY_BYTES, MAX_REQUEST_BODY_BYTES, cookies, failure, headers};
use crate::cdp::Fields;
use crate::timeline::{Scope, event};
use glassbox_model::value::{browser_issue, resource};
use glassbox_model::{Attrs, Event, Level, MILLISECOND, SECOND, Timestamp, cut, key, kind, now};
use serde_json::Value;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Of a WebSocket, the last messages stand as its body.
const MAX_SOCKET_MESSAGES: usize = 50;
const MAX_SOCKET_MESSAGE_BYTES: usize = 2_000;
/// Real headers whose request is never reported are forgotten after this.
const ORPHAN_TIME: Duration = Duration::from_secs(30);

pub enum End {
    Finished,
    Failed(String),
    Canceled,
    /// Its page closed.
    Abandoned,
}

pub enum Body {
    NotAsked,
    Asked,
    Text(String),
    Missing(&'static str),
}

impl Body {
    pub fn from_bytes(bytes: Option<Vec<u8>>) -> Body {
        match bytes {
            None => Body::Missing("the browser no longer had it"),
            Some(bytes) if bytes.len() as u64 > MAX_BODY_BYTES => TOO_LARGE,
            Some(bytes) if bytes.contains(&0) => BINARY,
            Some(bytes) => Body::Text(String::from_utf8_lossy(&bytes).into_owned()),
        }
    }
}

const TOO_LARGE: Body = Body::Missing("larger than 1 MiB");
const BINARY: Body = Body::Missing("binary");

#[derive(Default)]
struct Hop {
    time: Timestamp,
    /// Seconds on the browser's monotonic clock.
    started: Option<f64>,
    duration_ms: Option<u64>,
    method: String,
    url: String,
    request_headers: Value,
    request_body: String,
    status: Option<u64>,
    response_headers: Value,
    /// Served from a cache or a mock, so no real headers follow.
    skipped_network: bool,
}

impl Hop {
    fn answer(&mut self, response: &Value) {
        self.status = response["status"].as_u64();
        self.response_headers = response["headers"].clone();
    }

    fn stop_clock(&mut self, browser_time: Option<f64>) {
        let measured = browser_time.zip(self.started).map(|(end, start)| ((end - start) * 1e3) as u64);
        self.duration_ms = measured.or(Some(now().saturating_sub(self.time) / MILLISECOND));
    }
}

pub struct Exchange {
    /// The session that spoke of it last.
    pub session: String,
    pub scope: Scope,
    pub body: Body,
    resource: &'static str,
    frame: String,
    loader: String,
    document_url: String,
    hops: Vec<Hop>,
    /// What really went over the wire, for each hop that did.
    sent: Vec<Value>,
    received: Vec<Value>,
    media_type: String,
    body_bytes: u64,
    messages: VecDeque<String>,
    end: Option<End>,
    /// Was still open when its test failed or its page began to close.
    was_awaited: bool,
    changed: Instant,
}

impl Exchange {
    pub fn new(session: &str, scope: Scope) -> Exchange {
        Exchange {
            session: session.to_owned(),
            scope,
            body: Body::NotAsked,
            resource: resource::OTHER,
            frame: String::new(),
            loader: String::new(),
            document_url: String::new(),
            hops: Vec::new(),
            sent: Vec::new(),
            received: Vec::new(),
            media_type: String::new(),
            body_bytes: 0,
            messages: VecDeque::new(),
            end: None,
            was_awaited: false,
            changed: Instant::now(),
        }
    }

    /// `name` is that of an event of the Network domain.
    pub fn update(&mut self, session: &str, name: &str, params: &Value) {
        self.changed = Instant::now();
        if !name.ends_with("ExtraInfo") {
            session.clone_into(&mut self.session);
        }
        let browser_time = params["timestamp"].as_f64();
        match (name, self.hops.last_mut()) {
            ("requestWillBeSent", _) => self.add_hop(params),
            ("requestWillBeSentExtraInfo", _) => self.sent.push(params.clone()),
            ("responseReceivedExtraInfo", _) => self.received.push(params.clone()),
            ("responseReceived", Some(hop)) => {
                hop.answer(&params["response"]);
                hop.skipped_network = params["hasExtraInfo"] == false;
                params["response"].text("mimeType").clone_into(&mut self.media_type);
            }
            ("dataReceived", _) => self.body_bytes += params["dataLength"].as_u64().unwrap_or(0),
            ("loadingFinished" | "webSocketClosed", _) if !matches!(self.end, Some(End::Failed(_))) => {
                self.close(End::Finished, browser_time);
            }
            ("loadingFailed", _) => {
                let failure = failure::describe(params, &self.document_url);
                self.close(failure.map_or(End::Canceled, End::Failed), browser_time);
            }
            ("webSocketCreated", _) => {
                self.resource = resource::WEBSOCKET;
                self.hops.push(Hop {
                    time: now(),
                    method: "GET".into(),
                    url: params.text("url").into(),
                    ..Hop::default()
                });
            }
            ("webSocketWillSendHandshakeRequest", Some(hop)) => {
                hop.request_headers = params["request"]["headers"].clone()
            }
            ("webSocketHandshakeResponseReceived", Some(hop)) => hop.answer(&params["response"]),
            ("webSocketFrameError", _) => self.close(End::Failed(params.text("errorMessage").to_owned()), None),
            ("webSocketFrameSent", _) => self.add_message("sent", &params["response"]),
            ("webSocketFrameReceived", _) => self.add_message("received", &params["response"]),
            ("eventSourceMessageReceived", _) => self.add_line("received", params.text("data")),
            _ => {}
        }
    }

    fn add_hop(&mut self, params: &Value) {
        let (request, redirect) = (&params["request"], &params["redirectResponse"]);
        if let Some(previous) = self.hops.last_mut() {
            // A worker's or frame's first request is announced in two sessions.
            if redirect.is_null() {
                return;
            }
            previous.answer(redirect);
            previous.skipped_network = params["redirectHasExtraInfo"] == false;
            previous.stop_clock(params["timestamp"].as_f64());
        }
        self.resource = match params.text("type") {
            "Document" => resource::DOCUMENT,
            "Fetch" | "XHR" | "EventSource" => resource::FETCH,
            "Script" => resource::SCRIPT,
            "Stylesheet" => resource::STYLESHEET,
            "Image" => resource::IMAGE,
            "Font" => resource::FONT,
            _ => resource::OTHER,
        };
        params.text("frameId").clone_into(&mut self.frame);
        params.text("loaderId").clone_into(&mut self.loader);
        params.text("documentURL").clone_into(&mut self.document_url);
        // `data:`, `blob:` and the browser's own pages are no traffic.
        if ["http:", "https:", "file:"].iter().any(|scheme| request.text("url").starts_with(scheme)) {
            self.hops.push(Hop {
                time: params["wallTime"].as_f64().map_or_else(now, |seconds| (seconds * SECOND as f64) as u64),
                started: params["timestamp"].as_f64(),
                method: request.text("method").to_owned(),
                url: request.text("url").to_owned(),
                request_headers: request["headers"].clone(),
                request_body: cut(request.text("postData"), MAX_REQUEST_BODY_BYTES).into_owned(),
                ..Hop::default()
            });
        }
    }

    fn add_message(&mut self, direction: &str, frame: &Value) {
        const TEXT_OPCODE: u64 = 1;
        self.add_line(direction, if frame["opcode"] == TEXT_OPCODE { frame.text("payloadData") } else { "(binary)" });
    }

    fn add_line(&mut self, direction: &str, message: &str) {
        if self.messages.len() == MAX_SOCKET_MESSAGES {
            self.messages.pop_front();
        }
        self.messages.push_back(format!("{direction} {}", cut(message, MAX_SOCKET_MESSAGE_BYTES)));
    }

    pub fn close(&mut self, end: End, browser_time: Option<f64>) {
        self.changed = Instant::now();
        self.end = Some(end);
        if let Some(hop) = self.hops.last_mut() {
            hop.stop_clock(browser_time);
        }
    }

    pub fn mark_awaited(&mut self) {
        self.was_awaited = true;
    }

    pub fn is_open(&self) -> bool {
        self.end.is_none()
    }

    pub fn is_fetch(&self) -> bool {
        self.resource == resource::FETCH
    }

    pub fn started(&self) -> Timestamp {
        self.hops.first().map_or(0, |hop| hop.time)
    }

    pub fn belongs_to_earlier_document(&self, frame: &str, loader: &str) -> bool {
        self.frame == frame && self.loader != loader && !self.loader.is_empty() && self.resource != resource::DOCUMENT
    }

    pub fn is_settled(&self, after: Duration) -> bool {
        match self.end {
            Some(_) => !matches!(self.body, Body::Asked) && self.changed.elapsed() > after,
            None => self.hops.is_empty() && self.changed.elapsed() > ORPHAN_TIME,
        }
    }

    /// Whether the body should be asked for now: those of errors and of a script's own requests are evidence.
    pub fn start_fetching_body(&mut self) -> bool {
        let Some(Hop { status: Some(status), method, .. }) = self.hops.last() else { return false };
        let has_body = method != "HEAD" && ![204, 205].contains(status) && self.media_type != "text/event-stream";
        let is_evidence = (*status >= 400 || self.is_fetch()) && self.resource != resource::WEBSOCKET;
        if !has_body || !is_evidence || matches!(self.body, Body::Asked) {
            return false;
        }
        self.body = if self.body_bytes > MAX_BODY_BYTES {
            TOO_LARGE
        } else if ["image/", "audio/", "video/", "font/"].iter().any(|family| self.media_type.starts_with(family)) {
            BINARY
        } else {
            Body::Asked
        };
        matches!(self.body, Body::Asked)
    }

    /// A `network` event for each hop, and a `browser-issue` for each cookie that went astray.
    pub fn into_events(mut self) -> Vec<Event> {
        let hops = std::mem::take(&mut self.hops);
        let mut sent = std::mem::take(&mut self.sent).into_iter();
        let mut received = std::mem::take(&mut self.received).into_iter();
        let mut events = Vec::new();
        let count = hops.len();
        for (index, mut hop) in hops.into_iter().enumerate() {
            let wire = if hop.skipped_network { (None, None) } else { (sent.next(), received.next()) };
            let (sent, received) = (wire.0.unwrap_or_default(), wire.1.unwrap_or_default());
            let is_last = index + 1 == count;
            // The page is never shown a response that CORS blocks, but an error behind the block is the cause.
            let is_refused = is_last && matches!(self.end, Some(End::Failed(_)));
            hop.status = hop.status.or(received["statusCode"].as_u64().filter(|&status| !is_refused || status >= 400));
            // A service worker's own script is answered before the recorder can join it.
            if hop.status.is_none() && matches!(self.end, Some(End::Finished)) && self.resource == resource::SCRIPT {
                continue;
            }
            let mut network = hop_event(&hop, self.resource, &sent, &received);
            if is_last {
                self.describe_end(&hop, &mut network);
            }
            let issues = cookies::issues(&sent, &received, hop.status, self.resource);
            let attrs = || Attrs::default().with(key::TYPE, browser_issue::COOKIE).with(key::URL, &hop.url);
            events.push(network);
            events.extend(
                issues.into_iter().map(|text| event(kind::BROWSER_ISSUE, hop.time, Level::WARN, text, attrs())),
            );
        }
        events
    }

    fn describe_end(&mut self, hop: &Hop, network: &mut Event) {
        match (self.end.take(), hop.status) {
            (Some(End::Failed(failure)), _) => {
                network.attrs.push(key::FAILURE, failure);
                network.level = Level::ERROR;
            }
            // Chromium also cancels a script that answered 404, and a fetch that has no body to read.
            (_, Some(_)) => {}
            (Some(End::Canceled | End::Finished), None) if !self.was_awaited => network.attrs.flag(key::CANCELED),
            (_, None) => {
                network.attrs.flag(key::UNANSWERED);
                network.level = Level::WARN;
            }
        }
        match std::mem::replace(&mut self.body, Body::NotAsked) {
            Body::Text(text) => network.text = text,
            Body::Missing(reason) => network.attrs.push(key::BODY_MISSING, reason),
            Body::Asked => network.attrs.push(key::BODY_MISSING, "its page closed first"),
            Body::NotAsked => network.text = self.messages.make_contiguous().join("\n"),
        }
    }
}

fn hop_event(hop: &Hop, resource: &str, sent: &Value, received: &Value) -> Event {
    let mut attrs =
        Attrs::default().with(key::METHOD, &hop.method).with(key::URL, &hop.url).with(key::RESOURCE, resource);
    for (key, number) in [(key::STATUS, hop.status), (key::DURATION_MS, hop.duration_ms)] {
        number.into_iter().for_each(|number| attrs.push(key, number));
    }
    let sides =
        [(key::REQUEST_HEADER, sent, &hop.request_headers), (key::RESPONSE_HEADER, received, &hop.response_headers)];
    for (key, wire, provisional) in sides {
        for (name, value) in headers(wire.get("headers").unwrap_or(provisional)) {
            attrs.push(key, format!("{name}: {value}"));
        }
    }
    if !hop.request_body.is_empty() {
        attrs.push(key::REQUEST_BODY, &hop.request_body);
    }
    let level = match hop.status {
        Some(500..) => Level::ERROR,
        Some(400..) => Level::WARN,
        _ => Level::INFO,
    };
    event(kind::NETWORK, hop.time, level, String::new(), attrs)
}
