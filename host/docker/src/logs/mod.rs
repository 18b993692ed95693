//! Follows whichever containers go by one name during a run.
//!
//! Invariant (the run's window): the log is cut at a place in it, not at a time, so no clock decides what is in.

mod burst;
mod cursor;
mod entries;
mod lifecycle;
mod past;
mod reader;
mod records;
mod watch;

use crate::Error;
use crate::engine::Engine;
use glassbox_sources::{Collected, Spool};
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};
use watch::Watch;

pub use entries::Log;
pub use past::read_since;

/// Dropping it stops the following.
pub struct ContainerFollower {
    name: String,
    running: DropGuard,
    collected: JoinHandle<Collected>,
}

impl ContainerFollower {
    pub(crate) async fn start(engine: Engine, name: &str, spool: Spool) -> Result<ContainerFollower, Error> {
        let watch = Watch::start(engine, name, spool).await?;
        let stop = CancellationToken::new();
        let collected = tokio::spawn(watch.run(stop.clone()));
        Ok(ContainerFollower { name: name.to_owned(), running: stop.drop_guard(), collected })
    }

    /// Waits for the engine to deliver what was written until now.
    pub async fn stop(self) -> Collected {
        let ContainerFollower { name, running, collected } = self;
        drop(running);
        collected.await.unwrap_or_else(|error| {
            let warnings = vec![format!("the log of container \"{name}\" was not read: {error}")];
            Collected { name, warnings, ..Collected::default() }
        })
    }
}
