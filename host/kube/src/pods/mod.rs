//! Follows whichever pods some selectors match during a run.

mod cursor;
mod lifecycle;
mod reader;
mod selector;
mod target;
mod watch;

use crate::api::Api;
use futures::future::BoxFuture;
use glassbox_capture::{PodFollower, Unfollowed};
use glassbox_sources::Collected;
use std::path::Path;
use tokio::sync::oneshot;
use tokio_util::task::AbortOnDropHandle;
use watch::Watch;

pub use selector::is_namespace;

struct Follower {
    selectors: Vec<String>,
    /// Takes whether the command has failed.
    stop: oneshot::Sender<bool>,
    collected: AbortOnDropHandle<Vec<Collected>>,
}

pub async fn follow(selectors: &[String], scratch: &Path) -> Box<dyn PodFollower> {
    let watch = match Api::connect().await {
        Ok(api) => Watch::start(&api, selectors, scratch).await,
        Err(error) => return Box::new(Unfollowed::because(selectors, &error.to_string())),
    };
    let (stop, stopped) = oneshot::channel();
    let collected = AbortOnDropHandle::new(tokio::spawn(watch.run(stopped)));
    Box::new(Follower { selectors: selectors.to_vec(), stop, collected })
}

impl PodFollower for Follower {
    fn stop(self: Box<Self>, has_failed: bool) -> BoxFuture<'static, Vec<Collected>> {
        let Follower { selectors, stop, collected } = *self;
        let _ = stop.send(has_failed);
        Box::pin(async move {
            collected.await.unwrap_or_else(|error| Unfollowed::because(&selectors, &error.to_string()).0)
        })
    }
}
