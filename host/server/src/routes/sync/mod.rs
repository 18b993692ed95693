//! Syncing repositories in the background.

pub mod fleet;

use crate::api::{Accepted, Body, Failure, Json, List, Path, Result, Table};
use crate::app::App;
use axum::http::StatusCode;
use futures::{StreamExt, stream};
use glassbox_config::{Config, Repo};
use glassbox_model::{Caller, Role, now_ms};
use glassbox_repos::Synced;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

const MAX_RUNNING: usize = 16;
/// Of one job, so that a remote that hangs does not hold up the others.
const REPOS_AT_ONCE: usize = 4;
const JOBS_KEPT: usize = 200;

pub fn routes(table: &mut Table) {
    table
        .post("/api/sync", "startSync", "Clone or update repositories", start)
        .needs(Role::Contribute)
        .fails(&[404, 429]);
    table
        .post("/api/sync/cancel", "cancelSync", "End the syncs of repositories; answers those", cancel)
        .needs(Role::Contribute)
        .fails(&[404]);
    table.get("/api/sync/{jobId}", "getSync", "Follow a sync", get).needs(Role::Read);
}

#[derive(Default)]
pub struct Jobs {
    /// Oldest first.
    all: Mutex<VecDeque<watch::Receiver<SyncJob>>>,
    tasks: TaskTracker,
    fleet: fleet::Followed,
}

impl Jobs {
    /// A sync that has begun to write its files goes on to the end, even when it is told to stop.
    pub async fn drain(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    /// Whether the repository is being synced, or waits for that.
    pub fn has(&self, repo: &Repo) -> bool {
        self.unfinished().iter().any(|sync| sync.name == repo.name)
    }

    /// Ends the syncs that began with another URL, branch or token than the config has now.
    pub fn cancel_outdated(&self, config: &Config) {
        let source = |repo: &Repo| (repo.url.clone(), repo.branch.clone(), repo.auth.clone());
        self.cancel(|sync| config.repo(&sync.name).ok().map(source) != Some(source(&sync.repo)));
    }

    fn cancel(&self, is_meant: impl Fn(&RepoSync) -> bool) -> Vec<RepoSync> {
        let meant = Vec::from_iter(self.unfinished().into_iter().filter(is_meant));
        meant.iter().for_each(|sync| sync.cancel.cancel());
        meant
    }

    fn unfinished(&self) -> Vec<RepoSync> {
        let is_unfinished = |sync: &RepoSync| {
            sync.status == SyncStatus::Running || (sync.status == SyncStatus::Waiting && !sync.cancel.is_cancelled())
        };
        let of_job = |job: &watch::Receiver<SyncJob>| {
            Vec::from_iter(job.borrow().repos.iter().filter(|sync| is_unfinished(sync)).cloned())
        };
        self.all().iter().flat_map(of_job).collect()
    }

    fn all(&self) -> MutexGuard<'_, VecDeque<watch::Receiver<SyncJob>>> {
        self.all.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn admit(&self, job: SyncJob) -> Result<watch::Sender<SyncJob>> {
        let is_running = |job: &watch::Receiver<SyncJob>| job.borrow().status == SyncStatus::Running;
        let mut jobs = self.all();
        if jobs.iter().filter(|job| is_running(job)).count() >= MAX_RUNNING {
            let message = format!("{MAX_RUNNING} syncs are under way already; try again when one has ended");
            return Err(Failure::new(StatusCode::TOO_MANY_REQUESTS, message));
        }
        if let Some(oldest) = jobs.iter().position(|job| !is_running(job)).filter(|_| jobs.len() >= JOBS_KEPT) {
            jobs.remove(oldest);
        }
        let (progress, job) = watch::channel(job);
        jobs.push_back(job);
        Ok(progress)
    }
}

/// With neither field, all of the caller's repositories are meant.
#[derive(Deserialize, JsonSchema)]
struct SyncRequest {
    repos: Option<Vec<String>>,
    repo: Option<String>,
}

impl SyncRequest {
    fn repos<'a>(self, config: &'a Config, caller: &Caller) -> Result<Vec<&'a Repo>> {
        let names = Vec::from_iter(self.repos.into_iter().flatten().chain(self.repo));
        names.iter().try_for_each(|name| config.repo_for(caller, name).map(drop))?;
        Ok(config.repos_named(&names)?.into_iter().filter(|repo| caller.sees(&repo.name)).collect())
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum SyncStatus {
    Waiting,
    Running,
    Completed,
    Failed,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SyncJob {
    job_id: String,
    status: SyncStatus,
    repos: Vec<RepoSync>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct RepoSync {
    name: String,
    status: SyncStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Synced>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    /// As it was when the sync was asked for.
    #[serde(skip)]
    repo: Repo,
    #[serde(skip)]
    cancel: CancellationToken,
}

async fn start(app: App, Body(asked): Body<SyncRequest>) -> Result<Accepted<SyncJob>> {
    let config = app.home.config()?;
    // The file itself may have been edited.
    app.syncs.cancel_outdated(&config);
    let progress = begin(&app, &asked.repos(&config, &app.caller)?)?;
    let job = progress.borrow().clone();
    if app.store.is_shared() {
        fleet::announce(&app, progress).await?;
    }
    Ok(Accepted::new(job))
}

fn begin(app: &App, repos: &[&Repo]) -> Result<watch::Receiver<SyncJob>> {
    let waiting = |&repo: &&Repo| RepoSync {
        name: repo.name.clone(),
        status: SyncStatus::Waiting,
        result: None,
        error: None,
        repo: repo.clone(),
        cancel: app.stopping.child_token(),
    };
    let job = SyncJob {
        // They sort by age.
        job_id: format!("sync_{:012x}{}", now_ms(), &uuid::Uuid::new_v4().simple().to_string()[12..]),
        status: SyncStatus::Running,
        repos: repos.iter().map(waiting).collect(),
    };
    let progress = app.syncs.admit(job.clone())?;
    let followed = progress.subscribe();
    app.syncs.tasks.spawn(work(app.clone(), job.repos, progress));
    Ok(followed)
}

async fn work(app: App, repos: Vec<RepoSync>, progress: watch::Sender<SyncJob>) {
    let (app, progress) = (&app, &progress);
    let sync = |(at, RepoSync { repo, cancel, .. }): (usize, RepoSync)| async move {
        progress.send_modify(|job| job.repos[at].status = SyncStatus::Running);
        let synced = glassbox_repos::sync(&app.home, &repo, cancel).await;
        progress.send_modify(|job| {
            let own = &mut job.repos[at];
            match synced {
                Ok(synced) => (own.status, own.result) = (SyncStatus::Completed, Some(synced)),
                Err(error) => (own.status, own.error) = (SyncStatus::Failed, Some(error.to_string())),
            }
        });
    };
    stream::iter(repos).enumerate().for_each_concurrent(REPOS_AT_ONCE, sync).await;
    progress.send_modify(|job| {
        let has_failed = job.repos.iter().any(|repo| repo.status == SyncStatus::Failed);
        job.status = if has_failed { SyncStatus::Failed } else { SyncStatus::Completed };
    });
}

async fn cancel(app: App, Body(asked): Body<SyncRequest>) -> Result<Json<List<RepoSync>>> {
    let config = app.home.config()?;
    let repos = asked.repos(&config, &app.caller)?;
    if app.store.is_shared() {
        fleet::cancel(&app, repos.iter().map(|repo| repo.name.clone()).collect()).await?;
    }
    Ok(List::whole(app.syncs.cancel(|sync| repos.iter().any(|repo| repo.name == sync.name))))
}

async fn get(app: App, Path(id): Path<String>) -> Result<Json<SyncJob>> {
    let mut job = app.syncs.all().iter().find(|job| job.borrow().job_id == id).map(|job| job.borrow().clone());
    if job.is_none() && app.store.is_shared() {
        job = app.blocking(move |app| fleet::find(app.store.open()?, &id)).await?;
    }
    job.filter(|job| job.repos.iter().all(|sync| app.caller.sees(&sync.name))).map(Json).ok_or_else(|| {
        Failure::not_found(format!("there is no such sync; the last {JOBS_KEPT} since the service started are kept"))
    })
}
