//! What a page shows: its DOM over time, and its accessibility tree, picture and obstructions when a test fails.

mod capture;
mod dom;
mod tree;

use crate::browser::{Browser, Kind};
use crate::cdp::Fields;
use crate::lock;
use crate::timeline::{EventId, Scope, Typing, event};
use glassbox_model::value::browser_issue;
use glassbox_model::{Attrs, Event, Level, Timestamp, cut, key, kind, now};
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use capture::{Area, Closing};

/// Lets the page render what an input or a response changed.
const DOM_DELAY: Duration = Duration::from_millis(60);
/// After a snapshot, a page is left alone this many times as long as it took, which bounds the cost on large pages.
const DOM_REST_FACTOR: u32 = 10;
const MAX_DOM_REST: Duration = Duration::from_secs(2);
const MAX_DIALOG_BYTES: usize = 1_000;

struct Dialog {
    id: EventId,
    scope: Scope,
    opened: Timestamp,
    call: String,
}

pub struct Page {
    url: String,
    /// When it last loaded or fetched something.
    active: Instant,
    dialog: Option<Dialog>,
    has_crashed: bool,
    last_dom: String,
    last_dom_scope: Scope,
    is_dom_scheduled: bool,
    rests_until: Instant,
    /// Its tree was taken as it began to close.
    has_parting_tree: bool,
}

impl Page {
    pub fn new(url: &str) -> Page {
        Page {
            url: url.to_owned(),
            active: Instant::now(),
            dialog: None,
            has_crashed: false,
            last_dom: String::new(),
            last_dom_scope: Scope::default(),
            is_dom_scheduled: false,
            rests_until: Instant::now(),
            has_parting_tree: false,
        }
    }

    /// Why it cannot be asked now.
    fn obstacle(&self) -> Option<&'static str> {
        if self.has_crashed {
            Some("the page had crashed")
        } else if self.dialog.is_some() {
            Some("a dialog was open")
        } else {
            self.url.starts_with("chrome-error:").then_some("the page did not load")
        }
    }

    /// Stands for the tree that it could not give.
    fn missing_tree(&self, reason: &str) -> Event {
        let attrs = Attrs::default().with(key::URL, &self.url).with(key::MISSING, reason);
        event(kind::ACCESSIBILITY_TREE, now(), Level::INFO, self.last_dom.clone(), attrs)
    }

    fn issue(&self, issue_type: &str, time: Timestamp, level: Level, text: String) -> Event {
        event(
            kind::BROWSER_ISSUE,
            time,
            level,
            text,
            Attrs::default().with(key::TYPE, issue_type).with(key::URL, &self.url),
        )
    }
}

impl Browser {
    pub fn on_page_event(self: &Arc<Self>, session: &str, name: &str, params: &Value) {
        let mut state = self.state();
        let Some(target) = state.targets.get_mut(session) else { return };
        let page = &mut target.page;
        match name {
            "frameNavigated" => {
                let frame = &params["frame"];
                if frame.text("id") == target.id {
                    frame.text("url").clone_into(&mut page.url);
                    page.has_crashed = false;
                    page.last_dom.clear();
                    target.origins.clear();
                }
                target.origins.insert(frame.text("id").to_owned(), frame.text("securityOrigin").to_owned());
                drop(state);
                self.drop_earlier_requests(frame.text("id"), frame.text("loaderId"));
            }
            "javascriptDialogOpening" => {
                let call = format!("{}({:?})", params.text("type"), cut(params.text("message"), MAX_DIALOG_BYTES));
                let (scope, opened) = (self.scope(), now());
                let id = self.emit(
                    &scope,
                    page.issue(browser_issue::DIALOG, opened, Level::WARN, format!("{call} was left open")),
                );
                page.dialog = Some(Dialog { id, scope, opened, call });
            }
            "javascriptDialogClosed" => {
                let Some(Dialog { id, scope, opened, call }) = page.dialog.take() else { return };
                let (level, outcome) =
                    if params.is_set("result") { (Level::INFO, "accepted") } else { (Level::WARN, "dismissed") };
                lock(&self.shared.timeline).retract(id);
                self.emit(&scope, page.issue(browser_issue::DIALOG, opened, level, format!("{call} was {outcome}")));
            }
            // A worker that is stopped is reported the same way.
            "targetCrashed" if target.kind != Kind::Worker => {
                page.has_crashed = true;
                self.emit(
                    &self.scope(),
                    page.issue(browser_issue::CRASH, now(), Level::FATAL, "the page's process crashed".to_owned()),
                );
            }
            "loadEventFired" | "domContentEventFired" | "navigatedWithinDocument" => {
                if params.text("frameId") == target.id {
                    params.text("url").clone_into(&mut page.url);
                }
                drop(state);
                self.page_may_change(session);
            }
            _ => {}
        }
    }

    /// The test has clicked or typed, in a page that the hook cannot name.
    pub fn input_happened(self: &Arc<Self>) {
        self.state().aim = None;
        self.sessions(|target| target.kind == Kind::Page).iter().for_each(|session| self.schedule_dom(session));
    }

    /// `session` is that of the page, or of a frame or worker in it.
    pub fn page_may_change(self: &Arc<Self>, session: &str) {
        let mut state = self.state();
        let Some(session) = state.targets.get(session).map(|target| target.page_session.clone()) else { return };
        let Some(target) = state.targets.get_mut(&session).filter(|target| target.kind == Kind::Page) else { return };
        target.page.active = Instant::now();
        drop(state);
        self.schedule_dom(&session);
    }

    fn schedule_dom(self: &Arc<Self>, session: &str) {
        let Some(Some(due)) = self.with_page(session, |page| {
            let was_scheduled = std::mem::replace(&mut page.is_dom_scheduled, true);
            (!was_scheduled).then(|| page.rests_until.max(Instant::now() + DOM_DELAY))
        }) else {
            return;
        };
        let (browser, session) = (self.clone(), session.to_owned());
        self.shared.spawn(async move {
            tokio::time::sleep_until(due.into()).await;
            browser.with_page(&session, |page| page.is_dom_scheduled = false);
            browser.capture_dom_as(&session, &browser.scope(), Typing::MayGoOn).await;
        });
    }

    fn with_page<T>(&self, session: &str, work: impl FnOnce(&mut Page) -> T) -> Option<T> {
        self.state().targets.get_mut(session).map(|target| work(&mut target.page))
    }

    /// While the test is held, or over.
    async fn capture_dom(&self, session: &str, scope: &Scope) {
        self.capture_dom_as(session, scope, Typing::IsOver).await;
    }

    /// Records the DOM if it has changed. Of a frame in its own process, only the secrets are kept.
    async fn capture_dom_as(&self, session: &str, scope: &Scope, typing: Typing) -> Option<()> {
        self.with_page(session, |page| page.obstacle().is_none().then_some(()))??;
        let started = Instant::now();
        let snapshot = self.cdp.call(session, "DOMSnapshot.captureSnapshot", json!({ "computedStyles": [] })).await?;
        let rest = (started.elapsed() * DOM_REST_FACTOR).min(MAX_DOM_REST);
        let dom::Rendered { url, text, secrets } = dom::render(snapshot)?;
        secrets.into_iter().for_each(|secret| lock(&self.shared.timeline).add_secret(secret, typing));

        let mut state = self.state();
        let page = &mut state.targets.get_mut(session).filter(|target| target.kind == Kind::Page)?.page;
        page.rests_until = Instant::now() + rest;
        let is_news = page.last_dom != text || page.last_dom_scope != *scope;
        if is_news && !text.is_empty() && !url.starts_with("chrome") {
            (page.last_dom, page.last_dom_scope) = (text.clone(), scope.clone());
            self.emit(scope, event(kind::DOM, now(), Level::DEBUG, text, Attrs::default().with(key::URL, url)));
        }
        Some(())
    }

    /// A page that closed unannounced leaves its last DOM in place of a tree.
    pub fn page_closed(&self, page: Page) {
        let mut timeline = lock(&self.shared.timeline);
        let scope = timeline.scope(&self.lineage);
        if !page.has_parting_tree && !page.last_dom.is_empty() && timeline.is_undecided(&scope) {
            timeline.push_provisional(&scope, page.missing_tree("the page had closed"));
        }
    }
}
