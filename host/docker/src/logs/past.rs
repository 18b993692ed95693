//! Reads a container's log after the run, for one that nobody had named.

use super::entries::{Log, Start};
use super::lifecycle::Lifecycle;
use super::records::Records;
use crate::engine::{ANSWER_TIMEOUT, Engine};
use crate::error::{ApiResult, reason};
use crate::{Error, names};
use bollard::errors::Error as ApiError;
use glassbox_model::{Timestamp, now};
use glassbox_sources::{Collected, LAST_WORDS_LINES, Spool, last_words_start};
use tokio::time::timeout;

/// Most runs need no more, and asking by time makes the engine decode the whole log.
const RECENT_ENTRIES: usize = 2_000;

pub async fn read_since(engine: &Engine, name: &str, since: Timestamp, spool: Spool) -> Result<Collected, Error> {
    let Some(container) = engine.container(name).await? else { return Err(names::unknown(engine, name).await) };
    let (mut clock, log) = (engine.clock().await?, Log::of(engine, &container));
    let start = clock.engine_time(since);
    let recent = timeout(ANSWER_TIMEOUT, log.last(RECENT_ENTRIES)).await.unwrap_or(Err(ApiError::RequestTimeoutError));
    let recent = recent.doing(format!("read the log of \"{name}\""))?;

    let (mut records, mut warnings) = (Records::new(spool.clone()), Vec::new());
    let first = recent.iter().position(|entry| entry.stamp >= start);
    let before_run = first.is_none() && !container.state.running;
    if first == Some(0) && recent.len() >= RECENT_ENTRIES {
        let mut entries = log.open(Start::Since(start), false);
        let copy = async {
            while let Some(entry) = entries.next().await? {
                records.push(&entry, clock.host_time(entry.stamp, now()));
            }
            Ok(())
        };
        let problem = timeout(ANSWER_TIMEOUT, copy).await.unwrap_or(Err(ApiError::RequestTimeoutError)).err();
        let warning = |error| {
            format!("the log of container \"{name}\" is incomplete: {}; name it with --container", reason(&error))
        };
        warnings.extend(problem.map(warning));
    } else {
        let last_lines = &recent[recent.len().saturating_sub(LAST_WORDS_LINES)..];
        let entries = if before_run {
            &last_lines[last_words_start(last_lines)..]
        } else {
            &recent[first.unwrap_or(recent.len())..]
        };
        entries.iter().for_each(|entry| records.push(entry, clock.host_time(entry.stamp, now())));
    }
    records.flush();

    let mut lifecycle = Lifecycle::default();
    match container.finished().filter(|&finished| finished >= start) {
        Some(finished) => lifecycle.found_exited(&container, clock.host_time(finished, now())),
        None => lifecycle.found(&container, since),
    }
    Ok(Collected {
        before_run,
        events: lifecycle.into_events(),
        ..Collected::from_spool(name.to_owned(), spool, warnings)
    })
}
