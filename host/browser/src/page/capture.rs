//! The moments at which a hook holds the test back, and what is taken in each.
//!
//! Invariant (deadline): each ends in time whatever the page does, and keeps what it had by then.

use super::tree::{self, Trees};
use crate::browser::{Browser, Kind, Target};
use crate::cdp::Fields;
use crate::lock;
use crate::timeline::{Scope, Screenshot, event};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures::future::join_all;
use glassbox_model::{Attrs, Event, Level, key, kind, now};
use serde_json::json;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{Instant, timeout, timeout_at};

/// Each is a little less than a hook waits.
const FAILURE_TIME: Duration = Duration::from_secs(4);
const CLOSING_TIME: Duration = Duration::from_millis(900);
const FIELDS_TIME: Duration = Duration::from_millis(500);
/// Of more pages, the most recently active are taken.
const MAX_PAGES: usize = 4;
const MAX_FRAMES: usize = 8;
const JPEG_QUALITY: u8 = 70;

/// Left, top, width and height, in the viewport's CSS pixels.
pub type Area = [f64; 4];

/// What is about to close: a browser context, one target, or else everything.
#[derive(Default)]
pub struct Closing {
    pub context: Option<String>,
    pub target: Option<String>,
}

impl Browser {
    /// The most recently active last.
    pub(super) fn sessions(&self, is_wanted: impl Fn(&Target) -> bool) -> Vec<String> {
        let state = self.state();
        let mut wanted: Vec<_> = state.targets.iter().filter(|(_, target)| is_wanted(target)).collect();
        wanted.sort_by_key(|(_, target)| target.page.active);
        wanted.into_iter().map(|(session, _)| session.clone()).collect()
    }

    fn latest_pages(&self, is_wanted: impl Fn(&Target) -> bool) -> Vec<String> {
        let mut pages = self.sessions(|target| target.kind == Kind::Page && is_wanted(target));
        pages.split_off(pages.len().saturating_sub(MAX_PAGES))
    }

    pub fn aim_at(&self, area: Area) {
        self.state().aim = Some(area);
    }

    /// Reads what was typed before the form goes away, so that passwords are known.
    pub async fn capture_fields(&self) {
        let (scope, sessions) = (self.scope(), self.sessions(|target| target.kind != Kind::Worker));
        let _ = timeout(FIELDS_TIME, join_all(sessions.iter().map(|session| self.capture_dom(session, &scope)))).await;
    }

    /// Takes the last DOM of the pages that stay open for the next test.
    pub fn attempt_ended(self: &Arc<Self>, scope: &Scope) {
        self.state().aim = None;
        for session in self.latest_pages(|_| true) {
            let (browser, scope) = (self.clone(), scope.clone());
            self.shared.spawn(async move { browser.capture_dom(&session, &scope).await });
        }
    }

    /// `stack` is the test's own, which has frames of the page if the test called into it.
    pub async fn capture_failure(self: &Arc<Self>, scope: &Scope, stack: &str) {
        let deadline = Instant::now() + FAILURE_TIME;
        let pages = self.latest_pages(|_| true);
        self.stop_waiting_for_requests(&self.sessions(|_| true));
        pages.last().into_iter().for_each(|session| self.note_stack(session, stack, false));
        self.load_deferred_source_maps();
        let trees = async {
            for tree in self.trees(&pages, deadline).await {
                self.emit(scope, tree);
            }
        };
        let documents = self.sessions(|target| target.kind != Kind::Worker);
        let rest = async {
            let doms = join_all(documents.iter().map(|session| self.capture_dom(session, scope)));
            tokio::join!(doms, self.capture_obstruction(scope), self.capture_screenshot(pages.last(), scope));
            self.jobs_done().await;
        };
        let _ = tokio::join!(trees, timeout_at(deadline, rest));
    }

    pub async fn capture_closing(self: &Arc<Self>, closing: &Closing) {
        let deadline = Instant::now() + CLOSING_TIME;
        let scope = self.scope();
        let is_closing = |target: &Target| {
            closing.context.as_ref().is_none_or(|context| *context == target.context)
                && closing.target.as_ref().is_none_or(|id| *id == target.id)
        };
        let pages = self.latest_pages(|target| is_closing(target) && !target.page.has_parting_tree);
        let may_still_fail = !pages.is_empty() && lock(&self.shared.timeline).is_undecided(&scope);
        let trees = async {
            if may_still_fail {
                self.load_deferred_source_maps();
                let trees = self.trees(&pages, deadline).await;
                trees.into_iter().for_each(|tree| lock(&self.shared.timeline).push_provisional(&scope, tree));
                pages.iter().for_each(|session| _ = self.with_page(session, |page| page.has_parting_tree = true));
                let _ = timeout_at(deadline, self.capture_obstruction(&scope)).await;
            }
        };
        let rest = async {
            // A page's answer also flushes its events.
            join_all(pages.iter().map(|session| self.capture_dom(session, &scope))).await;
            self.stop_waiting_for_requests(&self.sessions(is_closing));
            self.jobs_done().await;
        };
        let _ = tokio::join!(trees, timeout_at(deadline, rest));
    }

    /// In the order of `pages`, without the blank ones.
    async fn trees(&self, pages: &[String], deadline: Instant) -> Vec<Event> {
        let trees = join_all(pages.iter().map(|session| self.tree(session, deadline))).await;
        let time = now();
        trees.into_iter().flatten().map(|tree| Event { time, ..tree }).collect()
    }

    async fn tree(&self, session: &str, deadline: Instant) -> Option<Event> {
        if let Some(missing) = self.with_page(session, |page| Some(page.missing_tree(page.obstacle()?)))? {
            return Some(missing);
        }
        let mut trees = Trees::default();
        let _ = timeout_at(deadline, self.fetch_trees(session, &mut trees)).await;
        self.with_page(session, |page| {
            if trees.page.is_empty() {
                return Some(page.missing_tree("the page did not answer: it was busy, or waiting for a navigation"));
            }
            let text = tree::render(&trees);
            let is_blank = !page.url.contains("://") && !text.contains('\n');
            let attrs = Attrs::default().with(key::URL, &page.url);
            (!is_blank && !page.url.starts_with("chrome:"))
                .then(|| event(kind::ACCESSIBILITY_TREE, 0, Level::INFO, text, attrs))
        })?
    }

    async fn fetch_trees(&self, session: &str, trees: &mut Trees) -> Option<()> {
        let nodes = async |session: &str, params| {
            let answer = self.cdp.call(session, "Accessibility.getFullAXTree", params).await;
            answer.map(|answer| answer.list("nodes").to_vec()).unwrap_or_default()
        };
        trees.page = nodes(session, json!({})).await;
        for owner in tree::frame_owners(&trees.page).into_iter().take(MAX_FRAMES) {
            let element = self.cdp.call(session, "DOM.describeNode", json!({ "backendNodeId": owner })).await?;
            let frame = element["node"].text("frameId");
            let own_session = self.sessions(|target| target.id == frame).pop();
            trees
                .frames
                .insert(owner, nodes(own_session.as_deref().unwrap_or(session), json!({ "frameId": frame })).await);
        }
        Some(())
    }

    async fn capture_screenshot(&self, session: Option<&String>, scope: &Scope) -> Option<()> {
        let session = session.filter(|_| lock(&self.shared.timeline).has_room_for_screenshot())?;
        self.with_page(session, |page| page.obstacle().is_none().then_some(()))??;
        let answer = self
            .cdp
            .call(session, "Page.captureScreenshot", json!({ "format": "jpeg", "quality": JPEG_QUALITY }))
            .await?;
        let bytes = STANDARD.decode(answer.text("data")).ok()?;
        let attempt = scope.attempt.as_deref().map(str::to_owned);
        lock(&self.shared.timeline).add_screenshot(Screenshot { attempt, media_type: "image/jpeg", bytes });
        Some(())
    }

    /// Asks each document what covers the element that the test kept aiming at.
    async fn capture_obstruction(&self, scope: &Scope) -> Option<()> {
        let area = self.state().aim.take()?;
        for session in
            self.sessions(|target| target.kind != Kind::Worker && target.page.obstacle().is_none()).iter().rev()
        {
            if let Some(text) = self.covering_element(session, area).await {
                self.emit(scope, event(kind::OBSTRUCTION, now(), Level::ERROR, text, Attrs::default()));
                break;
            }
        }
        Some(())
    }

    /// Runs in an isolated world, which the page's scripts can neither see nor disturb.
    async fn covering_element(&self, session: &str, area: Area) -> Option<String> {
        let frame = self.state().targets.get(session)?.id.clone();
        let world = self.cdp.call(session, "Page.createIsolatedWorld", json!({ "frameId": frame })).await?;
        let expression = format!("{}\nwhatCovers(document, {})", include_str!("obstruction.js"), json!(area));
        let request = json!({ "expression": expression, "contextId": world["executionContextId"], "silent": true });
        let answer = self.cdp.call(session, "Runtime.evaluate", request).await?;
        answer["result"]["value"].as_str().map(str::to_owned)
    }
}
