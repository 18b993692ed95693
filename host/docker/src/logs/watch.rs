//! Listens to the engine's events for one name, and keeps a reader on each container that has it.

use super::cursor::Cursor;
use super::entries::{Entry, Log};
use super::lifecycle::Lifecycle;
use super::reader::{self, ReaderTask};
use super::records::Records;
use crate::engine::{ANSWER_TIMEOUT, Clock, Container, Engine, unix_time};
use crate::error::{ApiResult, reason};
use crate::{Error, names};
use bollard::errors::Error as ApiError;
use bollard::models::{EventActor, EventMessage};
use bollard::query_parameters::EventsOptions;
use futures::TryStreamExt;
use glassbox_model::{Timestamp, now};
use glassbox_sources::{Collected, LAST_WORDS_LINES, Spool, last_words_start};
use std::collections::{BTreeSet, HashMap};
use std::time::Duration;
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

/// For a line that was just written to pass from the container to the engine.
const SETTLE: Duration = Duration::from_millis(20);
const RECONNECT_INTERVAL: Duration = Duration::from_millis(250);

pub struct Watch {
    engine: Engine,
    clock: Clock,
    name: String,
    spool: Spool,
    /// The container that had the name at the start; then only that very name counts, not a service's or project's.
    found: Option<Container>,
    history: Vec<Entry>,
    /// By container id.
    readers: HashMap<String, ReaderTask>,
    stop_readers: CancellationToken,
    _stop_readers_on_drop: DropGuard,
    /// By the engine's clock.
    events_seen_until: Timestamp,
    lifecycle: Lifecycle,
    warnings: BTreeSet<String>,
}

impl Watch {
    pub async fn start(engine: Engine, name: &str, spool: Spool) -> Result<Watch, Error> {
        let clock = engine.clock().await?;
        let (earliest_now, _) = clock.engine_now();
        let found = engine.container(name).await?;
        let stop_readers = CancellationToken::new();
        let mut watch = Watch {
            clock,
            name: name.to_owned(),
            spool,
            history: Vec::new(),
            readers: HashMap::new(),
            _stop_readers_on_drop: stop_readers.clone().drop_guard(),
            stop_readers,
            events_seen_until: earliest_now.max(found.as_ref().and_then(Container::started).unwrap_or(0)),
            lifecycle: Lifecycle::default(),
            warnings: BTreeSet::new(),
            found: None,
            engine,
        };
        if let Some(container) = &found {
            watch.lifecycle.found(container, now());
            // The container's events are worth having even if its logging driver keeps nothing.
            let history = timeout(ANSWER_TIMEOUT, Log::of(&watch.engine, container).last(LAST_WORDS_LINES)).await;
            match history.unwrap_or(Err(ApiError::RequestTimeoutError)).doing(format!("read the log of \"{name}\"")) {
                Ok(history) => {
                    watch.add_reader(container, Cursor::after(&history));
                    watch.history = history;
                }
                Err(error) => _ = watch.warnings.insert(error.to_string()),
            }
        }
        Ok(Watch { found, ..watch })
    }

    pub async fn run(mut self, stop: CancellationToken) -> Collected {
        let stopped = async {
            stop.cancelled().await;
            sleep(SETTLE).await;
        };
        tokio::select! {
            () = stopped => {}
            () = self.listen() => {}
        }
        match timeout(ANSWER_TIMEOUT, self.read_last_events()).await.unwrap_or(Err(ApiError::RequestTimeoutError)) {
            Ok(()) if self.found.is_none() && self.readers.is_empty() => self.explain_absence().await,
            Ok(()) => {}
            Err(error) => self.engine_lost(&reason(&error)),
        }
        self.finish().await
    }

    async fn listen(&mut self) {
        loop {
            let why = self.read_events(None).await.err().map(|error| reason(&error));
            self.engine_lost(why.as_deref().unwrap_or("it closed the connection"));
            sleep(RECONNECT_INTERVAL).await;
        }
    }

    async fn read_last_events(&mut self) -> Result<(), ApiError> {
        // This waits while the engine deals with an exit, whose event would otherwise come too late.
        let _ = self.engine.container(&self.name).await;
        let (_, latest_now) = self.clock.engine_now();
        self.read_events(Some(latest_now.max(self.events_seen_until))).await
    }

    async fn read_events(&mut self, until: Option<Timestamp>) -> Result<(), ApiError> {
        let filter = |key: &str, values: &[&str]| (key.to_owned(), values.iter().map(ToString::to_string).collect());
        let filters = [filter("type", &["container"]), filter("event", &["create", "start", "unpause", "oom", "die"])];
        let (since, until) = (Some(unix_time(self.events_seen_until)), until.map(unix_time));
        let api = self.engine.api.clone();
        let mut events = api.events(Some(EventsOptions { since, until, filters: Some(filters.into()) }));
        let repeats_until = self.events_seen_until;
        while let Some(event) = events.try_next().await? {
            let stamp = event.time_nano.unwrap_or(0).cast_unsigned();
            if stamp > repeats_until {
                self.handle_event(event, stamp).await;
                self.events_seen_until = self.events_seen_until.max(stamp);
            }
        }
        Ok(())
    }

    async fn handle_event(&mut self, event: EventMessage, stamp: Timestamp) {
        let Some(EventActor { id: Some(id), attributes: Some(attributes) }) = event.actor else { return };
        let name = attributes.get("name").map_or("", String::as_str);
        let is_ours = match &self.found {
            Some(found) => found.name == name || found.id == id,
            None => names::fit(&self.name, &id, name, &attributes).is_some(),
        };
        if !is_ours && !self.readers.contains_key(&id) {
            return;
        }
        let time = self.clock.host_time(stamp, now());
        match event.action.as_deref() {
            Some("create") if !self.readers.contains_key(&id) => {
                self.lifecycle.created(name, time);
                // Being ready before its start wins time against a container that exits at once and is removed.
                self.read(&id, name).await;
            }
            Some("start") => {
                self.lifecycle.started(&id, name, time);
                self.read(&id, name).await;
            }
            Some("unpause") => self.lifecycle.resumed(),
            Some("oom") => self.lifecycle.ran_out_of_memory(name, time),
            Some("die") => {
                let code = attributes.get("exitCode").and_then(|code| code.parse().ok());
                self.lifecycle.exited(&id, name, code.unwrap_or(-1), time);
            }
            _ => {}
        }
    }

    async fn read(&mut self, id: &str, name: &str) {
        if let Some(reader) = self.readers.get(id) {
            return reader.restarted.notify_one();
        }
        match self.engine.container(id).await {
            Ok(Some(container)) => self.add_reader(&container, Cursor::after(&[])),
            Ok(None) => {
                let warning =
                    format!("container \"{name}\" was removed before its log was read; start it without --rm");
                self.warnings.insert(warning);
            }
            Err(error) => _ = self.warnings.insert(error.to_string()),
        }
    }

    fn add_reader(&mut self, container: &Container, cursor: Cursor) {
        let reader = reader::spawn(
            Log::of(&self.engine, container),
            cursor,
            self.clock,
            self.spool.clone(),
            self.stop_readers.clone(),
        );
        self.readers.insert(container.id.clone(), reader);
    }

    fn engine_lost(&mut self, why: &str) {
        let start = format!("the log of container \"{}\" may be incomplete: the Docker engine went away", self.name);
        if !self.warnings.iter().any(|warning| warning.starts_with(&start)) {
            self.warnings.insert(format!("{start} during the run ({why}); check that Docker is running"));
        }
    }

    async fn explain_absence(&mut self) {
        if self.warnings.is_empty() {
            self.warnings.insert(match names::resolve(&self.engine, &self.name).await {
                Ok(_) => format!("container \"{}\" did not start during the run", self.name),
                Err(error) => error.to_string(),
            });
        }
    }

    async fn finish(mut self) -> Collected {
        self.stop_readers.cancel();
        let is_explained = !self.warnings.is_empty();
        for reader in self.readers.into_values() {
            let problem = reader.problem.await.unwrap_or_else(|error| Some(error.to_string()));
            let warning = |why| format!("the log of container \"{}\" is incomplete: {why}", self.name);
            self.warnings.extend(problem.filter(|_| !is_explained).map(warning));
        }
        let before_run = self.spool.bytes() == 0 && !self.history.is_empty();
        if before_run {
            let mut records = Records::new(self.spool.clone());
            for entry in &self.history[last_words_start(&self.history)..] {
                records.push(entry, self.clock.host_time(entry.stamp, now()));
            }
            records.flush();
        }
        let collected = Collected::from_spool(self.name, self.spool, Vec::from_iter(self.warnings));
        Collected { before_run, events: self.lifecycle.into_events(), ..collected }
    }
}
