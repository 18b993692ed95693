//! Follows other pods on behalf of a Job's, which has no access to the cluster.

use super::messages::{Report, Source};
use super::wire::{Receiver, Sender};
use futures::future::BoxFuture;
use glassbox_capture::{Cluster, Confinement, JobSpec, Loss, Pod, PodFollower, ScratchFolder, Unfollowed};
use glassbox_model::Arrival;
use glassbox_sources::{Collected, Spool};
use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tokio::runtime::Handle;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// A trial that is given up never collects, so the oldest make room.
const MOST_FOLLOWERS: usize = 4;

/// The service's end. Every call blocks.
pub struct Relay {
    cluster: Arc<dyn Cluster>,
    allowed: Vec<String>,
    /// The service's own, which the pod cannot mask and must not learn.
    secrets: Vec<String>,
    followers: BTreeMap<u32, (Box<dyn PodFollower>, ScratchFolder)>,
    count: u32,
}

impl Relay {
    pub fn new(cluster: Arc<dyn Cluster>, only: &Confinement) -> Relay {
        Relay {
            cluster,
            allowed: only.pods.clone(),
            secrets: only.secrets.clone(),
            followers: BTreeMap::new(),
            count: 0,
        }
    }

    pub fn follow(&mut self, wanted: Vec<String>, sender: &Sender) -> io::Result<()> {
        let selectors = Vec::from_iter(self.allowed.iter().filter(|selector| wanted.contains(selector)).cloned());
        let scratch = ScratchFolder::create().map_err(io::Error::other)?;
        let follower = Handle::current().block_on(self.cluster.follow_pods(&selectors, scratch.path()));
        if self.followers.len() == MOST_FOLLOWERS {
            self.followers.pop_first();
        }
        self.count += 1;
        self.followers.insert(self.count, (follower, scratch));
        sender.turn().message(&self.count)
    }

    pub fn collect(&mut self, number: u32, has_failed: bool, sender: &Sender) -> io::Result<()> {
        let stop =
            |(follower, _scratch): (Box<dyn PodFollower>, _)| Handle::current().block_on(follower.stop(has_failed));
        let (mut sources, mut logs) = (Vec::new(), Vec::new());
        for collected in self.followers.remove(&number).map(stop).unwrap_or_default() {
            let Collected { name, log, before_run, mut events, mut warnings } = collected;
            events.iter_mut().for_each(|event| event.text = self.mask(std::mem::take(&mut event.text)));
            warnings.extend(log.warnings.iter().map(|warning| format!("{name}: {warning}")));
            let arrivals = log.arrivals.iter().map(|arrival| (arrival.line, arrival.time)).collect();
            sources.push(Source { name, before_run, events, warnings, arrivals });
            logs.push(log);
        }
        let mut turn = sender.turn();
        turn.message(&sources)?;
        logs.iter().try_for_each(|log| turn.stream(|out| self.copy_masked(log.reader(), out)))
    }

    fn copy_masked(&self, log: impl Read, out: &mut dyn Write) -> io::Result<()> {
        BufReader::new(log)
            .split(b'\n')
            .try_for_each(|line| writeln!(out, "{}", self.mask(String::from_utf8_lossy(&line?).into_owned())))
    }

    /// All else is left to the pod, which learns from one log what to mask in the others.
    fn mask(&self, text: String) -> String {
        let secrets = self.secrets.iter().filter(|secret| !secret.is_empty());
        secrets.fold(text, |text, secret| if text.contains(secret) { text.replace(secret, "[redacted]") } else { text })
    }
}

/// The pod's end of its connection, which stands in for the cluster there.
#[derive(Clone)]
pub struct Service {
    pub sender: Sender,
    receiver: Arc<Mutex<Receiver>>,
}

impl Service {
    pub fn new(sender: Sender, receiver: Receiver) -> Service {
        Service { sender, receiver: Arc::new(Mutex::new(receiver)) }
    }

    pub fn receiver(&self) -> MutexGuard<'_, Receiver> {
        self.receiver.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn ask<T: Send + 'static>(
        self,
        report: Report,
        read: impl FnOnce(&mut Receiver) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        spawn_blocking(move || {
            // Held to the end: the service does not read while it answers.
            let mut turn = self.sender.turn();
            turn.message(&report).and_then(|()| read(&mut self.receiver()))
        })
        .await?
    }
}

impl Cluster for Service {
    fn follow_pods<'a>(&'a self, selectors: &'a [String], scratch: &'a Path) -> BoxFuture<'a, Box<dyn PodFollower>> {
        Box::pin(async {
            let (service, selectors, scratch) = (self.clone(), selectors.to_vec(), scratch.to_owned());
            match self.clone().ask(Report::Follow(selectors.clone()), Receiver::message).await {
                Ok(number) => Box::new(Relayed { service, number, selectors, scratch }) as Box<dyn PodFollower>,
                Err(error) => Box::new(Unfollowed::because(&selectors, &error.to_string())),
            }
        })
    }

    fn start_job(&self, _: &JobSpec, _: &CancellationToken, _: &TaskTracker) -> Result<Pod, Loss> {
        Err("a Job cannot start another".to_owned().into())
    }
}

struct Relayed {
    service: Service,
    number: u32,
    selectors: Vec<String>,
    scratch: PathBuf,
}

impl PodFollower for Relayed {
    fn stop(self: Box<Self>, has_failed: bool) -> BoxFuture<'static, Vec<Collected>> {
        let Relayed { service, number, selectors, scratch } = *self;
        let read = move |receiver: &mut Receiver| {
            let mut all = Vec::new();
            for Source { name, before_run, events, warnings, arrivals } in receiver.message::<Vec<Source>>()? {
                let mut spool = Spool::create(&scratch.join(format!("pod-{}", all.len())))?;
                receiver.stream(|log| io::copy(log, &mut spool))?;
                let mut collected = Collected { before_run, events, ..Collected::from_spool(name, spool, warnings) };
                collected.log.arrivals = arrivals.into_iter().map(|(line, time)| Arrival { line, time }).collect();
                all.push(collected);
            }
            Ok(all)
        };
        Box::pin(async move {
            let collected = service.ask(Report::Collect { number, has_failed }, read).await;
            collected.unwrap_or_else(|error| Unfollowed::because(&selectors, &error.to_string()).0)
        })
    }
}
