//! Copies one container's log to a spool, over all the times that the container runs.
//!
//! It follows the log live, as a container may be removed with its log at any moment. Nothing says when a live stream
//! has caught up, so at the end it asks for the rest in a request that has an end.

use super::burst::Bursts;
use super::cursor::{Cursor, Repeats};
use super::entries::{Entries, Entry, Log, Start};
use super::records::Records;
use crate::engine::{ANSWER_TIMEOUT, Clock};
use crate::error::{reason, status};
use bollard::errors::Error as ApiError;
use glassbox_model::now;
use glassbox_sources::Spool;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

const REOPEN_INTERVAL: Duration = Duration::from_secs(1);
const BURST_PAUSE: Duration = Duration::from_millis(100);
/// A container that is still bursting after this long is simply always that loud.
const BURST_PATIENCE: Duration = Duration::from_secs(3);
/// After this long the rest of a backlog is skipped, but for its last entries.
const BACKLOG_PATIENCE: Duration = Duration::from_secs(15);
const ENTRIES_AFTER_SKIP: usize = 1000;

pub struct ReaderTask {
    /// Says that the container has started again.
    pub restarted: Arc<Notify>,
    /// Ends once `stop` is canceled, with what went wrong.
    pub problem: JoinHandle<Option<String>>,
}

pub fn spawn(log: Log, cursor: Cursor, clock: Clock, spool: Spool, stop: CancellationToken) -> ReaderTask {
    let restarted = Arc::new(Notify::new());
    let reader = Reader {
        log,
        cursor,
        clock,
        records: Records::new(spool),
        bursts: Bursts::default(),
        live: None,
        was_in_time: false,
    };
    ReaderTask { restarted: restarted.clone(), problem: tokio::spawn(reader.run(restarted, stop)) }
}

struct Reader {
    log: Log,
    cursor: Cursor,
    clock: Clock,
    records: Records,
    bursts: Bursts,
    live: Option<Pass>,
    /// Whether the log could be followed before its container was removed.
    was_in_time: bool,
}

/// One request for the log.
struct Pass {
    entries: Entries,
    repeats: Repeats,
}

impl Reader {
    async fn run(mut self, restarted: Arc<Notify>, stop: CancellationToken) -> Option<String> {
        stop.run_until_cancelled(self.follow(&restarted)).await;
        let problem = match timeout(BACKLOG_PATIENCE, self.read_rest()).await {
            Ok(result) => result.err().map(|error| reason(&error)),
            Err(_) => {
                self.records.flush();
                let _ = timeout(ANSWER_TIMEOUT, self.read(self.pass(Start::Last(ENTRIES_AFTER_SKIP), false))).await;
                Some("it came faster than the engine delivers it, so a part before its end is left out".to_owned())
            }
        };
        self.records.flush();
        problem
    }

    async fn follow(&mut self, restarted: &Notify) {
        loop {
            // A failure that lasts is met again, and reported, at the end.
            self.live = self.open(true).await.ok();
            if self.read_live().await.is_ok() {
                self.records.flush();
            }
            self.live = None;
            let _ = timeout(REOPEN_INTERVAL, restarted.notified()).await;
        }
    }

    async fn read_live(&mut self) -> Result<(), ApiError> {
        while let Some(live) = &mut self.live
            && let Some(entry) = live.entries.next().await?
        {
            if !live.repeats.includes(&entry) {
                self.take(&entry);
            }
            self.was_in_time = true;
        }
        self.was_in_time |= self.live.is_some();
        Ok(())
    }

    /// Reads the live stream up to the log's present end. Far from the end, a new request would make the engine
    /// decode the whole log.
    async fn catch_up(&mut self) -> Result<(), ApiError> {
        let Some(last) = self.log.last(1).await?.pop() else { return Ok(()) };
        while !self.cursor.has_reached(&last)
            && let Some(live) = &mut self.live
            && let Ok(next) = timeout(BURST_PAUSE, live.entries.next()).await
            && let Some(entry) = next?
        {
            if !live.repeats.includes(&entry) {
                self.take(&entry);
            }
        }
        Ok(())
    }

    async fn read_rest(&mut self) -> Result<(), ApiError> {
        // A failure is met again below.
        let _ = self.catch_up().await;
        let began = Instant::now();
        loop {
            let (asked, is_last_try) = (now(), began.elapsed() > BURST_PATIENCE);
            let read = async {
                let pass = self.open(false).await?;
                self.read(pass).await
            };
            match read.await {
                Ok(()) if is_last_try || self.bursts.were_over_at(asked) => return Ok(()),
                Ok(()) => self.live = None,
                // Removed, or being removed: only a stream that is open already has the rest.
                Err(error) if matches!(status(&error), Some(404 | 409)) => {
                    self.read_live().await?;
                    return if self.was_in_time { Ok(()) } else { Err(error) };
                }
                Err(error) => return Err(error),
            }
            sleep(BURST_PAUSE).await;
        }
    }

    /// A pass that starts no later than the cursor.
    async fn open(&mut self, follow: bool) -> Result<Pass, ApiError> {
        let mut starts = self.cursor.starts();
        let sure = starts.pop().unwrap_or(Start::Since(0));
        for start in starts {
            let mut pass = self.pass(start, follow);
            if pass.entries.next().await?.is_none_or(|first| self.cursor.is_past(&first)) {
                return Ok(pass);
            }
        }
        Ok(self.pass(sure, follow))
    }

    fn pass(&self, start: Start, follow: bool) -> Pass {
        Pass { entries: self.log.open(start, follow), repeats: self.cursor.repeats() }
    }

    async fn read(&mut self, mut pass: Pass) -> Result<(), ApiError> {
        while let Some(entry) = pass.entries.next().await? {
            if !pass.repeats.includes(&entry) {
                self.take(&entry);
            }
        }
        Ok(())
    }

    fn take(&mut self, entry: &Entry) {
        self.cursor.advance(entry);
        let time = self.clock.host_time(entry.stamp, now());
        self.bursts.note(entry.text.len(), time);
        self.records.push(entry, time);
    }
}
