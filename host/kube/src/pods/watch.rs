//! Keeps track of the pods that match, and gives each of their containers a reader.

use super::lifecycle::Lifecycle;
use super::reader::{Life, Reader};
use super::target::{Change, Target, find, no_match, report};
use crate::api::Api;
use crate::objects::{self, List, Pod};
use futures::future::join_all;
use glassbox_capture::Unfollowed;
use glassbox_model::{Event, SECOND, Timestamp, key, now};
use glassbox_sources::{Collected, Spool};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::time::Duration;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

const MOST_PODS: usize = 20;
/// A kubelet looks at its containers once a second, and then has to tell the cluster.
const TIME_FOR_NEWS: Duration = Duration::from_millis(2_500);
const CHANGES_HELD: usize = 64;

pub struct Watch {
    targets: Vec<Target>,
    /// By the ids of the pods.
    followed: BTreeMap<String, Followed>,
    /// The ids of the pods that are not followed, as they had ended before the run or are too many.
    passed_over: HashSet<String>,
    /// The id and the version of each warning event from before the run.
    old_warnings: HashSet<(String, String)>,
    /// What is to be said of whole selectors.
    notes: Vec<Collected>,
    is_crowded: bool,
    scratch: PathBuf,
    began: Timestamp,
    stop_reading: CancellationToken,
}

struct Followed {
    /// The first that matched.
    target: usize,
    lifecycle: Lifecycle,
    containers: Vec<(String, watch::Sender<Life>, AbortOnDropHandle<Collected>)>,
}

impl Watch {
    pub async fn start(api: &Api, selectors: &[String], scratch: &Path) -> Watch {
        let (targets, followed, passed_over, old_warnings, notes, stop_reading) = Default::default();
        let (scratch, began) = (scratch.to_owned(), now());
        let mut watch = Watch {
            targets,
            followed,
            passed_over,
            old_warnings,
            notes,
            is_crowded: false,
            scratch,
            began,
            stop_reading,
        };
        let selectors = BTreeSet::from_iter(selectors);
        for (text, found) in selectors.iter().zip(join_all(selectors.iter().map(|text| find(api, text))).await) {
            match found {
                Ok((target, pods, warnings)) => {
                    watch.old_warnings.extend(warnings.iter().map(version_of));
                    watch.add_target(target, pods).await;
                }
                Err(why) => watch.notes.extend(Unfollowed::because(&[text.to_string()], &why).0),
            }
        }
        watch
    }

    async fn add_target(&mut self, mut target: Target, mut pods: Vec<Pod>) {
        pods.retain(|pod| target.selector.matches(pod));
        // Evicted and finished pods stay listed for long. They matter only if nothing has taken their place.
        if !pods.iter().all(Pod::has_ended) {
            self.passed_over.extend(pods.extract_if(.., |pod| pod.has_ended()).map(|pod| pod.metadata.uid));
        }
        target.has_matched = !pods.is_empty();
        self.targets.push(target);
        pods.retain(|pod| !self.followed.contains_key(&pod.metadata.uid));
        let too_many = pods.split_off(pods.len().min(MOST_PODS - self.followed.len()));
        self.is_crowded |= !too_many.is_empty();
        self.passed_over.extend(too_many.into_iter().map(|pod| pod.metadata.uid));
        let followed = join_all(pods.iter().map(|pod| self.follow(self.targets.len() - 1, pod, true))).await;
        self.followed.extend(pods.into_iter().map(|pod| pod.metadata.uid).zip(followed));
    }

    /// `stop` tells whether the command has failed.
    pub async fn run(mut self, stop: oneshot::Receiver<bool>) -> Vec<Collected> {
        let (sender, mut changes) = mpsc::channel(CHANGES_HELD);
        let watch = |(index, target): (usize, &Target)| tokio::spawn(report(index, target.clone(), sender.clone()));
        let watches = Vec::from_iter(self.targets.iter().enumerate().map(watch).map(AbortOnDropHandle::new));
        let has_targets = !self.targets.is_empty();
        let mut ended = pin!(async {
            if stop.await == Ok(true) && has_targets {
                sleep(TIME_FOR_NEWS).await;
            }
        });
        loop {
            tokio::select! {
                () = &mut ended => break,
                Some((target, change)) = changes.recv() => self.note(target, change).await,
            }
        }
        drop(watches);
        while let Ok((target, change)) = changes.try_recv() {
            self.note(target, change).await;
        }
        self.finish().await
    }

    async fn note(&mut self, target: usize, change: Change) {
        let (Change::Seen(pod) | Change::Deleted(pod)) = &change;
        let id = &pod.metadata.uid;
        if !self.targets[target].selector.matches(pod) || self.passed_over.contains(id) {
            return;
        }
        self.targets[target].has_matched = true;
        if !self.followed.contains_key(id) {
            if self.followed.len() == MOST_PODS {
                self.is_crowded = true;
                return;
            }
            let followed = self.follow(target, pod, false).await;
            self.followed.insert(id.clone(), followed);
        }
        let Some(Followed { lifecycle, containers, .. }) = self.followed.get_mut(id) else { return };
        // A pod that only loses its label is reported as deleted too, but without the time of that.
        let is_gone = matches!(change, Change::Deleted(_)) && pod.metadata.deletion_timestamp.is_some();
        lifecycle.update(pod, now());
        for (name, life, _) in containers {
            // Its name may pass to another pod, whose log must not be taken for this one's.
            let known = pod.status_of(name).filter(|_| !is_gone).map(Life::of).unwrap_or_default();
            life.send_if_modified(|life| std::mem::replace(life, known) != known);
        }
    }

    async fn follow(&self, target: usize, pod: &Pod, is_old: bool) -> Followed {
        let lifecycle = Lifecycle::new(pod, is_old, self.began, now());
        let is_past = |step: &&objects::Container| {
            let exit = pod.status_of(&step.name).and_then(|status| status.state.terminated.as_ref());
            is_old && exit.is_some_and(|exit| exit.exit_code == 0)
        };
        let containers = pod.spec.init_containers.iter().filter(|step| !is_past(step)).chain(&pod.spec.containers);
        let read = containers.map(|container| {
            let (container, name) = (container.name.clone(), lifecycle.name_of(&container.name));
            self.read(target, pod, container, name, is_old)
        });
        Followed { target, containers: join_all(read).await, lifecycle }
    }

    async fn read(
        &self,
        target: usize,
        pod: &Pod,
        container: String,
        name: String,
        is_old: bool,
    ) -> (String, watch::Sender<Life>, AbortOnDropHandle<Collected>) {
        let known = pod.status_of(&container).map(Life::of).unwrap_or_default();
        let (life, news) = watch::channel(known);
        let task = match Spool::create(&self.scratch.join(format!("pod-{}", uuid::Uuid::new_v4()))) {
            Ok(spool) => {
                let (api, pod) = (self.targets[target].api.clone(), pod.metadata.name.clone());
                let mut reader = Reader::new(api, pod, container.clone(), spool, self.began);
                if is_old {
                    reader.skip_history(known).await;
                }
                tokio::spawn(reader.run(name, news, self.stop_reading.clone()))
            }
            Err(error) => {
                let warnings = vec![format!("the log of pod {name} has no room in the temp folder: {error}")];
                tokio::spawn(async { Collected { name, warnings, ..Collected::default() } })
            }
        };
        (container, life, AbortOnDropHandle::new(task))
    }

    async fn finish(mut self) -> Vec<Collected> {
        let last_look = async |target: &Target| {
            tokio::join!(target.api.pods(target.selector.labels()), target.api.warnings("kind=Pod"))
        };
        let mut warnings = Vec::new();
        for (index, (pods, events)) in join_all(self.targets.iter().map(last_look)).await.into_iter().enumerate() {
            let Target { text, api, .. } = self.targets[index].clone();
            let mut said = Vec::new();
            match pods {
                Ok(List { items, .. }) => {
                    for pod in &items {
                        self.note(index, Change::Seen(Box::new(pod.clone()))).await;
                    }
                    said.extend((!self.targets[index].has_matched).then(|| no_match(&text, &api.namespace, &items)));
                    said.extend(
                        events.as_ref().err().map(|error| format!("the events of pods {text} were not read: {error}")),
                    );
                }
                Err(error) => said.push(format!("what happened to pods {text} is incomplete: {error}")),
            }
            if std::mem::take(&mut self.is_crowded) {
                said.push(format!("only {MOST_PODS} pods were followed; give narrower selectors"));
            }
            self.notes.extend((!said.is_empty()).then(|| Collected {
                name: text,
                warnings: said,
                ..Collected::default()
            }));
            warnings.push(events.unwrap_or_default());
        }
        self.stop_reading.cancel();

        let mut all = Vec::new();
        for (id, Followed { target, lifecycle, containers }) in self.followed {
            let of_pod = warnings[target].iter().filter(|warning| warning.involved_object.uid == id);
            let of_pod =
                Vec::from_iter(of_pod.map(|warning| (warning, !self.old_warnings.contains(&version_of(warning)))));
            let (mut events, first) = (lifecycle.into_events(&of_pod, now()), all.len());
            for (_, _life, collected) in containers {
                all.extend(collected.await);
            }
            events.iter_mut().for_each(|event| sharpen(event, &all[first..]));
            all.get_mut(first).into_iter().for_each(|collected| collected.events.append(&mut events));
        }
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all.extend(self.notes);
        all
    }
}

/// An event that recurs keeps its id.
fn version_of(event: &objects::Event) -> (String, String) {
    (event.metadata.uid.clone(), event.metadata.resource_version.clone())
}

/// The cluster gives whole seconds, which is too coarse to tell the test. The last line of that second tells more.
fn sharpen(event: &mut Event, logs: &[Collected]) {
    let own =
        logs.iter().filter(|log| Some(log.name.as_str()) == event.attrs.get(key::NAME) && event.attrs.has(key::TYPE));
    let times = own.flat_map(|log| &log.log.arrivals).map(|arrival| arrival.time);
    event.time = times.filter(|time| time / SECOND == event.time / SECOND).fold(event.time, Timestamp::max);
}
