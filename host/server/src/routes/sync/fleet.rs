//! Syncs on a fleet. Each replica has working copies of its own, so a sync on one is a request to all.

use super::{JOBS_KEPT, Jobs, SyncJob, SyncStatus, begin};
use crate::api::{Failure, Result};
use crate::app::App;
use glassbox_config::Secret;
use glassbox_store::{Store, patiently};
use serde_json::json;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use tokio::sync::watch;

/// The starts of the names of settings.
const JOB: &str = "sync/job/";
const CANCELLED: &str = "sync/cancelled/";

#[derive(Default)]
pub struct Followed {
    /// The marks of the requests that this replica has acted on, by repository, and of the cancellations.
    marks: Mutex<HashMap<String, String>>,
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
        begin(app, &asked).inspect_err(forget)?;
    } else if app.syncs.unfinished().is_empty() {
        fleet.is_behind.store(false, Ordering::SeqCst);
    }
    Ok(())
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
