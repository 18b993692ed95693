//! Syncs on a fleet. Each replica has working copies of its own, so a sync on one is a request to all.

use super::{JOBS_KEPT, Jobs, RepoSync, SyncJob, SyncStatus, begin};
use crate::api::{Failure, Result};
use crate::app::App;
use glassbox_config::Secret;
use glassbox_repos::Action;
use glassbox_store::{Store, patiently};
use serde_json::json;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use tokio::sync::watch;

/// The starts of the names of settings.
const JOB: &str = "sync/job/";
const CANCELLED: &str = "sync/cancelled/";
const COMMIT: &str = "sync/commit/";
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Followed {
    /// The marks of the requests that this replica has acted on, by repository, and of the cancellations.
    marks: Mutex<HashMap<String, String>>,
    /// By repository, after a sync of it has failed.
    pauses: Mutex<HashMap<String, Duration>>,
    is_behind: AtomicBool,
}

impl Followed {
    fn is_new(&self, name: &str, mark: &str) -> bool {
        let mut marks = self.marks.lock().unwrap_or_else(PoisonError::into_inner);
        marks.insert(name.to_owned(), mark.to_owned()).is_none_or(|old| old != mark)
    }
}

impl Jobs {
    /// For a replica that has just started, and may lack its working copies.
    pub fn behind() -> Jobs {
        Jobs { fleet: Followed { is_behind: AtomicBool::new(true), ..Followed::default() }, ..Jobs::default() }
    }

    pub fn has_caught_up(&self) -> bool {
        !self.fleet.is_behind.load(Ordering::SeqCst)
    }
}

/// Acts on what other replicas were asked. A repository that cannot be cloned holds up no readiness once it has failed.
pub async fn follow(app: &App) -> Result<()> {
    let read = |app: &App| Ok((app.store.open()?.sync_requests()?, app.store.open()?.settings(CANCELLED)?));
    let ((requests, cancelled), config, fleet) = (app.blocking(read).await?, app.home.config()?, &app.syncs.fleet);
    app.syncs.cancel_outdated(&config);
    for (name, _) in cancelled.iter().filter(|(name, mark)| fleet.is_new(name, mark)) {
        app.syncs.cancel(|sync| sync.name.to_lowercase() == name[CANCELLED.len()..]);
    }
    let is_asked = |name: String| requests.get(&name).is_some_and(|mark| fleet.is_new(&name, mark));
    let asked =
        Vec::from_iter(config.repos.iter().filter(|repo| !app.syncs.has(repo) && is_asked(repo.name.to_lowercase())));
    if !asked.is_empty() {
        // Forgotten, so that they are tried again.
        let forget = |_: &Failure| asked.iter().for_each(|repo| _ = fleet.is_new(&repo.name.to_lowercase(), ""));
        let mut progress = begin(app, &asked).inspect_err(forget)?;
        let app = app.clone();
        tokio::spawn(async move {
            while progress.changed().await.is_ok() {}
            let ended = progress.borrow().repos.clone();
            futures::future::join_all(ended.into_iter().map(|sync| settle(&app, sync))).await;
        });
    } else if app.syncs.unfinished().is_empty() {
        fleet.is_behind.store(false, Ordering::SeqCst);
    }
    Ok(())
}

/// Nobody reads the job of a sync that another replica asked for, so one that has failed is tried again.
async fn settle(app: &App, sync: RepoSync) {
    let (name, fleet) = (sync.name.to_lowercase(), &app.syncs.fleet);
    let last_pause = fleet.pauses.lock().unwrap_or_else(PoisonError::into_inner).remove(&name);
    let Some(error) = sync.error.as_ref().filter(|_| !sync.cancel.is_cancelled()) else {
        return align(app, sync).await;
    };
    let pause = last_pause.map_or(FIRST_PAUSE, |last| LONGEST_PAUSE.min(last * 2));
    crate::log(&format!("warning: {} was not synced, and is tried again in {} s: {error}", sync.name, pause.as_secs()));
    fleet.pauses.lock().unwrap_or_else(PoisonError::into_inner).insert(name.clone(), pause);
    tokio::time::sleep(pause).await;
    fleet.is_new(&name, "");
}

/// A replica that syncs later than the others may get a newer commit. It then has them sync again.
async fn align(app: &App, RepoSync { name, result, .. }: RepoSync) {
    // Only a copy that has moved asks, so the asking ends.
    let moved = result.filter(|synced| matches!(synced.action, Action::Cloned | Action::Updated));
    let Some(commit) = moved.and_then(|synced| synced.commit) else {
        return;
    };
    let aligned = app.blocking(move |app| {
        let (store, name) = (app.store.open()?, name.to_lowercase());
        let mut is_other = false;
        store.change_setting(&format!("{COMMIT}{name}"), |known| {
            is_other = known.is_some_and(|known| known != commit);
            Ok::<_, Failure>(commit)
        })?;
        if is_other {
            app.syncs.fleet.is_new(&name, &store.request_sync(&name)?);
        }
        Ok(())
    });
    let _ = aligned.await;
}

/// Asks the other replicas for the same, and keeps the job's state where they can tell it.
pub(super) async fn announce(app: &App, mut progress: watch::Receiver<SyncJob>) -> Result<()> {
    let job = progress.borrow_and_update().clone();
    let name = format!("{JOB}{}", job.job_id);
    let lease = app.blocking({
        let name = name.clone();
        move |app| {
            let store = app.store.open()?;
            let lease = store.try_lock(&name)?;
            store.set_setting(&name, &json!(job).to_string())?;
            for repo in job.repos.iter().map(|sync| sync.name.to_lowercase()) {
                app.syncs.fleet.is_new(&repo, &store.request_sync(&repo)?);
            }
            store.settings(JOB)?.iter().rev().skip(JOBS_KEPT).try_for_each(|(old, _)| store.remove_setting(old))?;
            Ok(lease)
        }
    });
    let (lease, owner) = (lease.await?, app.clone());
    app.syncs.tasks.spawn(async move {
        while progress.changed().await.is_ok() {
            let (name, text) = (name.clone(), json!(*progress.borrow_and_update()).to_string());
            let _ = owner.blocking(move |app| Ok(patiently(|| app.store.open()?.set_setting(&name, &text))?)).await;
        }
        drop(lease);
        let ended = progress.borrow().repos.clone();
        futures::future::join_all(ended.into_iter().map(|sync| align(&owner, sync))).await;
    });
    Ok(())
}

pub(super) async fn cancel(app: &App, repos: Vec<String>) -> Result<()> {
    app.blocking(move |app| {
        for name in repos.iter().map(|repo| format!("{CANCELLED}{}", repo.to_lowercase())) {
            let mark = Secret::random();
            app.syncs.fleet.is_new(&name, mark.expose());
            app.store.open()?.set_setting(&name, mark.expose())?;
        }
        Ok(())
    })
    .await
}

/// One that another replica has begun.
pub(super) fn find(store: &Store, id: &str) -> Result<Option<SyncJob>> {
    let name = format!("{JOB}{id}");
    // Asked first, as a job's last state is stored before its lease ends.
    let is_dead = store.setting(&name)?.is_some() && !store.is_locked(&name)?;
    let Some(text) = store.setting(&name)? else { return Ok(None) };
    let mut job: SyncJob = serde_json::from_str(&text).map_err(Failure::internal)?;
    if job.status == SyncStatus::Running && is_dead {
        job.status = SyncStatus::Failed;
        for sync in job.repos.iter_mut().filter(|sync| sync.result.is_none() && sync.error.is_none()) {
            (sync.status, sync.error) = (SyncStatus::Failed, Some("its replica has ended; sync again".to_owned()));
        }
    }
    Ok(Some(job))
}
