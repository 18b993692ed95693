//! One browser: attaches to its pages, frames and workers, and routes their events.
//!
//! Invariant (lock order): the browser's state is locked before the timeline, never after it.

use crate::cdp::{Client, Fields, NestedSession, Notification, Pump, ROOT};
use crate::lock;
use crate::network::{self, Requests};
use crate::page::{Area, Closing, Page};
use crate::recorder::RecorderState;
use crate::scripts::Scripts;
use crate::timeline::{EventId, Scope};
use glassbox_model::Event;
use serde_json::{Value, json};
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use tokio_util::task::TaskTracker;

/// How often finished requests move to the timeline.
const SWEEP_INTERVAL: Duration = Duration::from_secs(1);
/// How long the end of a run waits for source maps that are still coming in.
const LAST_JOBS_TIME: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Page,
    /// A frame in a process of its own.
    Frame,
    Worker,
}

pub struct Target {
    pub id: String,
    pub kind: Kind,
    pub context: String,
    /// The session of the page that it is part of, or its own.
    pub page_session: String,
    /// A second session, whose store keeps response bodies across navigations.
    pub store_session: Option<NestedSession>,
    /// The origins of its frames, by frame id.
    pub origins: HashMap<String, String>,
    /// Its latest unhandled rejections, which a late handler takes back.
    pub rejections: VecDeque<(u64, EventId)>,
    pub page: Page,
}

#[derive(Default)]
pub struct State {
    /// By session.
    pub targets: HashMap<String, Target>,
    pub requests: Requests,
    pub scripts: Scripts,
    /// The element that the test keeps trying to act on.
    pub aim: Option<Area>,
    attachments: u64,
    is_gone: bool,
}

pub struct Browser {
    pub cdp: Client,
    pub shared: Arc<RecorderState>,
    /// Its process, then that one's ancestors.
    pub lineage: Vec<u32>,
    state: Mutex<State>,
    /// What must be done before a new target runs.
    preparations: TaskTracker,
    /// What must be done before a page closes.
    jobs: TaskTracker,
}

impl Browser {
    pub fn record((cdp, pump): (Client, Pump), shared: Arc<RecorderState>, lineage: Vec<u32>) -> Arc<Browser> {
        let (preparations, jobs) = (TaskTracker::new(), TaskTracker::new());
        // Only a closed tracker can be waited for; it still takes tasks.
        preparations.close();
        jobs.close();
        let browser = Arc::new(Browser { cdp, shared, lineage, state: Mutex::default(), preparations, jobs });
        browser.shared.spawn(browser.preparations.track_future(browser.clone().watch_targets()));
        browser.shared.spawn(browser.clone().listen(pump));
        browser
    }

    async fn watch_targets(self: Arc<Self>) {
        let watching =
            self.cdp.call(ROOT, "Target.setAutoAttach", auto_attach(&["page", "service_worker", "shared_worker"]));
        if watching.await.is_none() {
            lock(&self.shared.timeline)
                .warn("a browser was not recorded: it did not let the recorder attach".to_owned());
        }
    }

    async fn listen(self: Arc<Self>, pump: Pump) {
        let sweep = async {
            loop {
                tokio::time::sleep(SWEEP_INTERVAL).await;
                self.store_settled_requests();
            }
        };
        tokio::select! {
            () = pump.run(|event| self.on_event(&event)) => {}
            () = sweep => {}
        }
        self.disconnect();
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn is_gone(&self) -> bool {
        self.state().is_gone
    }

    pub fn scope(&self) -> Scope {
        lock(&self.shared.timeline).scope(&self.lineage)
    }

    pub fn emit(&self, scope: &Scope, event: Event) -> EventId {
        lock(&self.shared.timeline).push(scope, event)
    }

    /// Starts work that needs the page to stay open.
    pub fn start_job(&self, job: impl Future<Output = ()> + Send + 'static) {
        self.shared.spawn(self.jobs.track_future(job));
    }

    pub async fn jobs_done(&self) {
        self.jobs.wait().await;
    }

    /// Returns when every target that exists now is being recorded. It waits for the browser process only: that
    /// passes commands to a target in order, so the recorder's arrive before the test's next one.
    pub async fn catch_up(&self) {
        loop {
            let attachments = self.state().attachments;
            tokio::join!(self.preparations.wait(), self.cdp.flush());
            if self.state().attachments == attachments {
                return;
            }
        }
    }

    /// The run is over, though the browser may not be.
    pub async fn finish(self: &Arc<Self>) {
        if !self.is_gone() {
            self.capture_closing(&Closing::default()).await;
        }
        let _ = tokio::time::timeout(LAST_JOBS_TIME, self.jobs_done()).await;
        self.disconnect();
    }

    fn disconnect(&self) {
        let sessions: Vec<String> = self.state().targets.keys().cloned().collect();
        sessions.iter().for_each(|session| self.detached(session));
        self.store_all_requests();
        self.state().is_gone = true;
    }

    fn on_event(self: &Arc<Self>, Notification { method, session, params }: &Notification) {
        if session != ROOT && !self.state().targets.contains_key(session) {
            return;
        }
        match method.split_once('.').unwrap_or_default() {
            ("Target", "attachedToTarget") => self.attached(session, params),
            ("Target", "detachedFromTarget") => self.detached(params.text("sessionId")),
            ("Relay", "overflowed") => lock(&self.shared.timeline)
                .warn("a browser was recorded only in part: the recorder fell too far behind it".to_owned()),
            ("Network", name) => self.on_network_event(session, name, params),
            ("Debugger", name) => self.on_debugger_event(session, name, params),
            ("Fetch", "requestPaused") => self.add_trace_header(session, params),
            ("Page" | "Inspector", name) => self.on_page_event(session, name, params),
            ("Runtime" | "Log", name) => self.on_console_event(session, name, params),
            _ => {}
        }
    }

    fn attached(self: &Arc<Self>, parent: &str, params: &Value) {
        let (session, info) = (params.text("sessionId"), &params["targetInfo"]);
        let is_browsers_own =
            ["chrome:", "devtools:", "chrome-untrusted:"].iter().any(|s| info.text("url").starts_with(s));
        let kind = match info.text("type") {
            "browser" => return,
            // A new tab starts on a page of the browser's own, and is the test's from then on.
            "page" => Kind::Page,
            "iframe" if !is_browsers_own => Kind::Frame,
            "worker" | "service_worker" | "shared_worker" if !is_browsers_own => Kind::Worker,
            _ => return self.cdp.send(parent, "Target.detachFromTarget", json!({ "sessionId": session })),
        };
        let mut state = self.state();
        if state.targets.values().any(|target| target.id == info.text("targetId")) {
            // A page's second session is that of its store. A service worker is attached to twice unasked.
            if kind != Kind::Page {
                self.cdp.send(parent, "Target.detachFromTarget", json!({ "sessionId": session }));
            }
            return;
        }
        let target = Target {
            id: info.text("targetId").to_owned(),
            kind,
            context: info.text("browserContextId").to_owned(),
            page_session: state.targets.get(parent).map_or(session, |parent| &parent.page_session).to_owned(),
            store_session: None,
            origins: HashMap::new(),
            rejections: VecDeque::new(),
            page: Page::new(info.text("url")),
        };
        if kind == Kind::Page {
            self.attach_store(session, &target.id);
        }
        state.targets.insert(session.to_owned(), target);
        state.attachments += 1;
        self.enable(session, kind);
    }

    fn enable(&self, session: &str, kind: Kind) {
        self.cdp.send(session, "Network.enable", json!({ "maxPostDataSize": network::MAX_REQUEST_BODY_BYTES }));
        self.cdp.send(session, "Runtime.enable", json!({}));
        self.cdp.send(session, "Log.enable", json!({}));
        self.cdp.send(session, "Target.setAutoAttach", auto_attach(&["iframe", "worker"]));
        if self.shared.probe.is_some() {
            self.enable_probe(session);
        }
        if kind != Kind::Worker {
            self.cdp.send(session, "Page.enable", json!({}));
            if self.shared.trace_id.is_some() {
                self.cdp.send(session, "Fetch.enable", json!({}));
            }
        }
    }

    /// The store gets a nested session. On a flattened one it would answer the test's own `Network.getResponseBody`
    /// too, so that a test which reads a body too late would pass; and it would hide the bodies of mocked responses.
    fn attach_store(self: &Arc<Self>, session: &str, target_id: &str) {
        let attaching =
            self.cdp.call(ROOT, "Target.attachToTarget", json!({ "targetId": target_id, "flatten": false }));
        let (browser, session) = (self.clone(), session.to_owned());
        self.shared.spawn(self.preparations.track_future(async move {
            let Some(answer) = attaching.await else { return };
            let sizes =
                json!({ "maxTotalBufferSize": network::STORE_BYTES, "maxResourceBufferSize": network::MAX_BODY_BYTES });
            let store = NestedSession(answer.text("sessionId").to_owned());
            drop(browser.cdp.call_nested(&store, "Network.configureDurableMessages", sizes));
            if let Some(target) = browser.state().targets.get_mut(&session) {
                target.store_session = Some(store);
            }
        }));
    }

    fn detached(&self, session: &str) {
        let mut state = self.state();
        let Some(target) = state.targets.remove(session) else { return };
        state.requests.target_closed(session, target.kind == Kind::Page);
        // The sessions inside a page end with it, without a word.
        let inner: Vec<String> =
            state.targets.iter().filter(|(_, inner)| inner.page_session == session).map(|(s, _)| s.clone()).collect();
        for session in inner {
            state.targets.remove(&session);
            state.requests.target_closed(&session, true);
        }
        if target.kind == Kind::Page {
            self.page_closed(target.page);
        }
    }
}

fn auto_attach(types: &[&str]) -> Value {
    let filter: Vec<Value> = types.iter().map(|kind| json!({ "type": kind })).collect();
    json!({ "autoAttach": true, "flatten": true, "waitForDebuggerOnStart": false, "filter": filter })
}
