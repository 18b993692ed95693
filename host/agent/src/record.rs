//! The way to the store. One thread commits all waiting changes together, and no async worker waits for SQLite.

use crate::workers::Workers;
use crate::{Error, Event, Result, Session};
use glassbox_config::Home;
use glassbox_store::conversations::{Change, Head, Order, StoredEvent};
use glassbox_store::{LONGEST_OUTAGE, LazyStore, Owner, Store, patiently};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::PathBuf;
use std::sync::{Arc, Once, OnceLock, mpsc};
use std::time::{Duration, Instant};
use std::{fs, thread};
use tokio::sync::{oneshot, watch};

/// Keeps a transaction short, as other processes wait for it.
const CHANGES_AT_ONCE: usize = 512;
const OUTAGE_POLL: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub struct Record {
    disk: Arc<Disk>,
    jobs: mpsc::Sender<(Change, Waiters)>,
    /// Apart from the writer's connection, so that a commit holds up no reader.
    reading: LazyStore,
    readers: Workers,
}

struct Disk {
    store: LazyStore,
    owner: OnceLock<Owner>,
    logs: PathBuf,
    log_warning: Once,
}

struct Waiters {
    author: oneshot::Sender<Result<u64>>,
    followers: watch::Sender<()>,
}

impl Record {
    pub fn new(home: &Home, store: &LazyStore) -> Record {
        let reading = store.with_own_connection();
        let (store, logs) = (store.with_own_connection(), home.sessions_dir().to_owned());
        let disk = Arc::new(Disk { store, owner: OnceLock::new(), logs, log_warning: Once::new() });
        let (jobs, waiting) = mpsc::channel();
        let writer = disk.clone();
        thread::spawn(move || {
            while let Ok(first) = waiting.recv() {
                let (changes, waiters) = [first].into_iter().chain(waiting.try_iter()).take(CHANGES_AT_ONCE).unzip();
                writer.commit(changes, waiters);
            }
        });
        let readers = Workers::new(if reading.is_shared() { 8 } else { 2 });
        Record { disk, jobs, reading, readers }
    }

    /// Changes are stored in the order of these calls, whether or not the answer is awaited.
    /// That is the id of the last event before the change's own.
    pub fn write(&self, change: Change, followers: &watch::Sender<()>) -> impl Future<Output = Result<u64>> + use<> {
        let (author, answer) = oneshot::channel();
        let _ = self.jobs.send((change, Waiters { author, followers: followers.clone() }));
        async { answer.await.map_err(|_| Error::Bug("the thread that stores conversations has ended".to_owned()))? }
    }

    /// Without a store, the answer is empty.
    pub async fn read<T: Default + Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> std::result::Result<T, glassbox_store::Error> + Send + 'static,
    ) -> Result<T> {
        let store = self.reading.clone();
        self.readers.run(move || Ok(store.existing()?.map(work).transpose()?.unwrap_or_default())).await?
    }

    /// As [`Record::read`], through an outage of the database.
    pub async fn read_patiently<T: Default + Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> std::result::Result<T, glassbox_store::Error> + Clone + Send + 'static,
    ) -> Result<T> {
        let began = Instant::now();
        loop {
            match self.read(work.clone()).await {
                Err(Error::Store(error)) if error.is_passing() && began.elapsed() < LONGEST_OUTAGE => {
                    tokio::time::sleep(OUTAGE_POLL).await;
                }
                read => return read,
            }
        }
    }

    /// Those that wait for this process.
    pub async fn orders(&self) -> Result<Vec<Order>> {
        let disk = self.disk.clone();
        self.read(move |store| disk.owner.get().map_or(Ok(Vec::new()), |owner| store.orders(owner))).await
    }

    /// None if a process owns the conversation.
    pub async fn claim(&self, id: String) -> Result<Option<(Session, Vec<String>)>> {
        let disk = self.disk.clone();
        tokio::task::spawn_blocking(move || Ok(disk.store.open()?.claim_conversation(disk.owner()?, &id)?)).await?
    }

    /// False if a process owns the conversation.
    pub async fn delete(&self, id: String) -> Result<bool> {
        let disk = self.disk.clone();
        let work = move || {
            let is_deleted = disk.store.open()?.delete_conversation(&id)?;
            match is_deleted.then(|| fs::remove_file(disk.log_of(&id))) {
                Some(Err(source)) if source.kind() != io::ErrorKind::NotFound => {
                    Err(glassbox_store::Error::Files { path: disk.log_of(&id), source }.into())
                }
                _ => Ok(is_deleted),
            }
        };
        tokio::task::spawn_blocking(work).await?
    }

    /// See [`Store::close_orphans`].
    pub async fn close_orphans(
        &self,
        has_dropped: impl Fn(&str) -> bool + Send + 'static,
        close: fn(Session, Vec<String>, Option<StoredEvent>) -> Change,
    ) -> Result<()> {
        let disk = self.disk.clone();
        let work = move || {
            let Some(store) = disk.store.existing()? else { return Ok(()) };
            for (change, before) in store.close_orphans(disk.owner.get(), has_dropped, close)? {
                disk.log(change, before);
            }
            store.sweep_owners();
            Ok(())
        };
        tokio::task::spawn_blocking(work).await?
    }
}

pub fn head(session: &Session, inbox: &[String]) -> Head {
    let result = session.result.iter().flat_map(|result| [&result.summary, &result.root_cause, &result.fix]);
    // Every message of the user's waits in the inbox first.
    let texts = [&session.question].into_iter().chain(inbox).chain(result);
    Head {
        repo: session.repo.clone(),
        status: session.status.name(),
        is_at_rest: session.status.is_at_rest(),
        texts: texts.map(|text| text.to_lowercase()).collect(),
        session: serde_json::json!(session).to_string(),
        inbox: serde_json::json!(inbox).to_string(),
    }
}

impl Disk {
    fn owner(&self) -> std::result::Result<&Owner, glassbox_store::Error> {
        if let Some(owner) = self.owner.get() {
            return Ok(owner);
        }
        let owner = self.store.open()?.become_owner()?;
        Ok(self.owner.get_or_init(|| owner))
    }

    fn commit(&self, changes: Vec<Change>, waiters: Vec<Waiters>) {
        let stored = patiently(|| self.store.open()?.change_conversations(self.owner()?, &changes));
        let stored = stored.map_err(Arc::new);
        for (index, (change, Waiters { author, followers })) in changes.into_iter().zip(waiters).enumerate() {
            let before = stored.as_ref().map_err(|error| Error::Store(error.clone()));
            let before = before.and_then(|before| before[index].ok_or_else(|| Error::TakenOver(change.id.clone())));
            if let Ok(before) = before {
                self.log(change, before);
            }
            followers.send_replace(());
            let _ = author.send(before);
        }
    }

    fn log_of(&self, id: &str) -> PathBuf {
        self.logs.join(format!("{id}.jsonl"))
    }

    /// The log is a copy, so failing to write it stops nothing. A replica's would have only the rounds that it worked on.
    fn log(&self, change: Change, before: u64) {
        if self.store.is_shared() {
            return;
        }
        let lines = (before + 1..).zip(change.events).map(|(id, event)| {
            let event = Event { id, name: event.name.to_owned(), at: event.at, data: event.data };
            format!("{}\n", serde_json::json!(event))
        });
        let (lines, path) = (lines.collect::<String>(), self.log_of(&change.id));
        if lines.is_empty() {
            return;
        }
        let open = || fs::OpenOptions::new().append(true).create(true).mode(0o600).open(&path);
        let in_new_folder =
            |_| fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.logs).and_then(|()| open());
        if let Err(error) = open().or_else(in_new_folder).and_then(|mut file| file.write_all(lines.as_bytes())) {
            self.log_warning.call_once(|| {
                let remedy =
                    "fix the folder, or name another in PI_CODING_AGENT_DIR; the database still has every event";
                let _ = writeln!(io::stderr(), "warning: cannot write {}: {error}\n  {remedy}", path.display());
            });
        }
    }
}
