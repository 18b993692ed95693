//! Reads one container's log through its restarts.
//!
//! Invariant (the run's window): the log is cut at a place in it, not at a time, so no clock decides what is in.

use super::cursor::Cursor;
use crate::api::{Api, Error, Result};
use crate::objects::{ContainerStatus, time_of};
use futures::{AsyncBufReadExt, AsyncReadExt};
use glassbox_model::{SECOND, Timestamp, now};
use glassbox_sources::{Collected, LAST_WORDS_LINES, Spool, last_words_start};
use kube::api::LogParams;
use std::pin::pin;
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

/// The rest of a longer line is left out.
const LONGEST_LINE: u64 = 256 << 10;
const TIME_TO_REOPEN: Duration = Duration::from_secs(1);
const TIME_FOR_BACKLOG: Duration = Duration::from_secs(15);
/// If every line comes later than this after its stamp, the node's clock is behind.
const MOST_DELAY: i64 = 2 * SECOND as i64;

/// What the cluster last said of a container.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Life {
    restarts: u32,
    has_log: bool,
    is_running: bool,
}

impl Life {
    pub fn of(ContainerStatus { restart_count, state, last_state, .. }: &ContainerStatus) -> Life {
        let is_running = state.running.is_some();
        let has_log = is_running || state.terminated.is_some() || last_state.terminated.is_some();
        Life { restarts: *restart_count, has_log, is_running }
    }
}

pub struct Reader {
    api: Api,
    pod: String,
    container: String,
    spool: Spool,
    began: Timestamp,
    cursor: Cursor,
    /// The containers before this restart have been read.
    restarts: u32,
    /// Its last lines from before the run, with their stamps.
    history: Vec<(Timestamp, Vec<u8>)>,
    /// The least time from a stamp to its line's arrival. None for a log that was first opened late.
    least_delay: Option<i64>,
    /// Of the latest reading.
    problem: Option<Error>,
}

impl Reader {
    pub fn new(api: Api, pod: String, container: String, spool: Spool, began: Timestamp) -> Reader {
        let (cursor, history) = (Cursor::default(), Vec::new());
        Reader { api, pod, container, spool, began, cursor, restarts: 0, history, least_delay: None, problem: None }
    }

    /// For a container that is older than the run.
    pub async fn skip_history(&mut self, life: Life) {
        self.restarts = life.restarts;
        if !life.has_log {
            return;
        }
        let params = LogParams { tail_lines: Some(LAST_WORDS_LINES as i64), ..self.params() };
        let (cursor, history) = (&mut self.cursor, &mut self.history);
        let read = lines(&self.api, &self.pod, params, |stamp, line| {
            cursor.takes(stamp);
            history.push((stamp, line.to_vec()));
        });
        if !matches!(timeout(TIME_FOR_BACKLOG, read).await, Ok(Ok(()))) {
            self.cursor = Cursor::at(self.began);
        }
        let start = last_words_start(&Vec::from_iter(self.history.iter().map(|(_, line)| line)));
        self.history.drain(..start);
        self.least_delay = life.is_running.then_some(i64::MAX);
    }

    /// Follows until `stop`, and then reads what is left.
    pub async fn run(mut self, name: String, mut life: watch::Receiver<Life>, stop: CancellationToken) -> Collected {
        let follow = async {
            loop {
                let known = *life.borrow_and_update();
                self.catch_up(known, true).await;
                // The stream of a running container also ends when a proxy finds it idle.
                let is_worth_retry = known.is_running && !self.problem.as_ref().is_some_and(Error::is_refusal);
                let pause = if is_worth_retry { TIME_TO_REOPEN } else { Duration::MAX };
                if let Ok(Err(_)) = timeout(pause, life.changed()).await {
                    return;
                }
            }
        };
        stop.run_until_cancelled(follow).await;
        let known = *life.borrow();
        if timeout(TIME_FOR_BACKLOG, self.catch_up(known, false)).await.is_err() {
            self.problem = Some(Error::other("its end did not come in time"));
        }
        let before_run = self.spool.bytes() == 0 && !self.history.is_empty();
        if before_run {
            self.history.iter().for_each(|(stamp, line)| self.spool.write_at(line, self.began.min(*stamp)));
        }
        // The log of a pod that is gone was followed to its end.
        let problem = self.problem.filter(|error| error.code != Some(404));
        let warnings = Vec::from_iter(problem.map(|error| format!("the log of pod {name} is incomplete: {error}")));
        Collected { before_run, ..Collected::from_spool(name, self.spool, warnings) }
    }

    async fn catch_up(&mut self, life: Life, follow: bool) {
        if life.restarts > self.restarts {
            // The node keeps that log only for a while.
            let _ = self.read(LogParams { previous: true, ..self.params() }).await;
            self.restarts = life.restarts;
        }
        self.problem = None;
        if life.has_log {
            self.problem = self.read(LogParams { follow, ..self.params() }).await.err();
        }
    }

    async fn read(&mut self, mut params: LogParams) -> Result<()> {
        let since = self.cursor.reopen().map(|time| (time / SECOND) as i64);
        params.since_time = since.and_then(|second| k8s_openapi::jiff::Timestamp::from_second(second).ok());
        let Reader { api, pod, spool, began, cursor, least_delay, .. } = self;
        let is_live = params.follow;
        let take = |stamp, line: &[u8]| {
            if cursor.takes(stamp) {
                let arrival = now();
                if let Some(least) = least_delay.as_mut().filter(|_| is_live) {
                    *least = (*least).min(arrival.cast_signed() - stamp.cast_signed());
                }
                let skew = least_delay.filter(|delay| !(0..=MOST_DELAY).contains(delay) && *delay != i64::MAX);
                spool.write_at(line, stamp.saturating_add_signed(skew.unwrap_or(0)).max(*began).min(arrival));
            }
        };
        lines(api, pod, params, take).await
    }

    fn params(&self) -> LogParams {
        LogParams { container: Some(self.container.clone()), timestamps: true, ..LogParams::default() }
    }
}

/// What has no stamp is passed over: the rest of a long line, or the kubelet's word that a log is gone.
async fn lines(api: &Api, pod: &str, params: LogParams, mut take: impl FnMut(Timestamp, &[u8])) -> Result<()> {
    let (mut log, mut line) = (pin!(api.log(pod, &params).await?), Vec::new());
    while log.as_mut().take(LONGEST_LINE).read_until(b'\n', &mut line).await.map_err(Error::other)? > 0 {
        if !line.ends_with(b"\n") {
            line.push(b'\n');
        }
        if let Some(space) = line.iter().position(|byte| *byte == b' ')
            && let Some(stamp) = str::from_utf8(&line[..space]).ok().and_then(time_of)
        {
            take(stamp, &line[space + 1..]);
        }
        line.clear();
    }
    Ok(())
}
