//! First come, first served, within `agent.maxRunning` and `agent.maxQueued` as they are at the moment.
//!
//! On a fleet the limits are those of all replicas together: each place is a lease, and the database keeps their order.

use glassbox_config::{AgentLimits, Home};
use glassbox_store::{LazyStore, Lease, Store};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tokio_util::sync::CancellationToken;

/// Nothing tells us of an edit to the config file, or of a place that another replica has left.
const POLL: Duration = Duration::from_millis(100);

#[derive(Debug, thiserror::Error)]
pub enum QueueError {
    #[error("too many runs are waiting; this one was not started\n  try again later, or raise agent.maxQueued")]
    Full,
    #[error(transparent)]
    Store(#[from] glassbox_store::Error),
}

/// Clones share it.
#[derive(Clone)]
pub struct Queue {
    home: Home,
    store: LazyStore,
    /// The same on every replica.
    name: &'static str,
    line: Arc<Mutex<Line>>,
}

/// This process's part of the queue.
#[derive(Default)]
struct Line {
    running: usize,
    waiting: VecDeque<Arc<Place>>,
}

#[derive(Default)]
struct Place {
    /// Fires when its turn has come.
    call: CancellationToken,
    lease: Option<Lease>,
}

/// A place in the queue and then among the running, until it is dropped.
pub struct Turn {
    queue: Queue,
    place: Arc<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Load {
    pub running: usize,
    pub queued: usize,
}

impl Queue {
    pub fn new(home: Home, store: LazyStore, name: &'static str) -> Queue {
        Queue { home, store, name, line: Arc::default() }
    }

    /// Takes a place, whose turn may come later.
    pub async fn join(&self) -> Result<Turn, QueueError> {
        let AgentLimits { max_running, max_queued, .. } = self.home.config().unwrap_or_default().agent;
        if self.store.is_shared() {
            let most = u64::from(max_running) + u64::from(max_queued);
            let joined = self.in_store(move |store, name| store.join_line(name, most)).await?;
            let (lease, before) = joined.ok_or(QueueError::Full)?;
            let place = Arc::new(Place { lease: Some(lease), ..Place::default() });
            self.line().waiting.push_back(place.clone());
            self.line().call(|other| before < max_running.into() && std::ptr::eq(other, &*place));
            return Ok(Turn { queue: self.clone(), place });
        }
        let (place, mut line) = (Arc::<Place>::default(), self.line());
        line.waiting.push_back(place.clone());
        line.advance(max_running);
        if line.waiting.len() > max_queued as usize {
            line.waiting.pop_back();
            return Err(QueueError::Full);
        }
        Ok(Turn { queue: self.clone(), place })
    }

    /// Takes a place, and waits for its turn.
    pub async fn enter(&self) -> Result<Turn, QueueError> {
        let turn = self.join().await?;
        turn.called().await;
        Ok(turn)
    }

    /// Of this process.
    pub fn load(&self) -> Load {
        let line = self.line();
        Load { running: line.running, queued: line.waiting.len() }
    }

    /// Of all replicas. It blocks.
    pub fn whole_load(&self) -> glassbox_store::Result<Load> {
        if !self.store.is_shared() {
            return Ok(self.load());
        }
        let all = self.store.open()?.line(self.name)?.len();
        let running = all.min(self.most_running() as usize);
        Ok(Load { running, queued: all - running })
    }

    async fn advance(&self) {
        if !self.store.is_shared() {
            return self.line().advance(self.most_running());
        }
        // While the database is down, all wait.
        let mut first = self.in_store(Store::line).await.unwrap_or_default();
        first.truncate(self.most_running() as usize);
        self.line()
            .call(|place| place.lease.as_ref().is_some_and(|lease| first.iter().any(|name| name == lease.name())));
    }

    async fn in_store<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store, &str) -> glassbox_store::Result<T> + Send + 'static,
    ) -> glassbox_store::Result<T> {
        let (store, name) = (self.store.clone(), self.name);
        let done = tokio::task::spawn_blocking(move || work(store.open()?, name)).await;
        done.unwrap_or_else(|error| Err(glassbox_store::Error::Unavailable(error.to_string())))
    }

    fn most_running(&self) -> u32 {
        self.home.config().unwrap_or_default().agent.max_running
    }

    fn line(&self) -> MutexGuard<'_, Line> {
        self.line.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Line {
    fn advance(&mut self, most: u32) {
        while self.running < most as usize
            && let Some(place) = self.waiting.pop_front()
        {
            self.running += 1;
            place.call.cancel();
        }
    }

    fn call(&mut self, is_due: impl Fn(&Place) -> bool) {
        self.waiting.iter().filter(|place| is_due(place)).for_each(|place| place.call.cancel());
        let before = self.waiting.len();
        self.waiting.retain(|place| !place.call.is_cancelled());
        self.running += before - self.waiting.len();
    }
}

impl Turn {
    pub fn is_called(&self) -> bool {
        self.place.call.is_cancelled()
    }

    pub async fn called(&self) {
        while tokio::time::timeout(POLL, self.place.call.cancelled()).await.is_err() {
            let is_first = self.queue.line().waiting.front().is_some_and(|place| Arc::ptr_eq(place, &self.place));
            if is_first {
                self.queue.advance().await;
            }
        }
    }

    /// Ends with the work.
    pub async fn lasting<T>(self, work: impl Future<Output = T>) -> T {
        work.await
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let (most, mut line) = (self.queue.most_running(), self.queue.line());
        if self.is_called() {
            line.running -= 1;
        } else {
            line.waiting.retain(|place| !Arc::ptr_eq(place, &self.place));
        }
        if self.place.lease.is_none() {
            line.advance(most);
        }
    }
}
