//! The front door: starts runs, keeps track of them, and hands out what they stored.

use crate::capture::{self, Live, Progress};
use crate::confinement::Confinement;
use crate::evidence::Evidence;
use crate::project::Project;
use crate::shared::{Shared, folder};
use crate::{DigestRequest, Error, Query, Reply, Result, RunRequest, Savepoint, Settings, history, query, summary};
use glassbox_config::Home;
use glassbox_docker::Docker;
use glassbox_kb::Knowledge;
use glassbox_model::{Run, Status};
use glassbox_plugins::{Catalog, Choice, Plugins};
use glassbox_store::LazyStore;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::task::{JoinHandle, spawn_blocking};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// The run may belong to another process, which cannot wake us.
const POLL: Duration = Duration::from_millis(50);

/// Cheap to clone and to create: the store, Docker and the plugins are opened on first use.
#[derive(Clone)]
pub struct Runs(pub(crate) Arc<Shared>, Option<Arc<Confinement>>);

/// A run under way. It goes on when this is dropped.
pub struct Started {
    pub run: Run,
    cancel: CancellationToken,
    progress: Progress,
    task: JoinHandle<Result<Finished>>,
}

pub struct Finished {
    pub run: Run,
    /// The reply, as compact JSON.
    pub summary: String,
}

impl Started {
    /// May be called again after its future was dropped, but not after it has answered.
    pub async fn finished(&mut self) -> Result<Finished> {
        (&mut self.task).await?
    }

    /// Ends the command. The run still finishes, with the evidence so far.
    pub fn cancel(&self) {
        self.cancel.cancel();
    }

    pub fn last_line(&self) -> String {
        self.progress.last_line()
    }

    /// The reply for a caller that cannot wait any longer.
    pub fn still_running(&self) -> String {
        summary::still_running(&self.run)
    }
}

impl Runs {
    /// Checks the choice, as far as that is quick. Each run then finds its plugins anew.
    pub fn new(settings: Settings, catalog: Catalog, choice: Choice) -> Result<Runs> {
        if choice != Choice::default() {
            // What is wrong with the project file is for the run to say.
            let project = folder(None).and_then(|cwd| Project::around(&cwd)).unwrap_or_default();
            catalog.check(&choice, &project.wishes)?;
        }
        let (home, store) = (Home::new(&settings.base_dir), LazyStore::new(&settings.base_dir));
        let knowledge = Knowledge::new(home.clone(), store.clone(), catalog.clone());
        let (docker, shutdown, tasks) = (Docker::default(), CancellationToken::new(), TaskTracker::new());
        Ok(Runs(Arc::new(Shared { settings, catalog, choice, docker, home, knowledge, store, shutdown, tasks }), None))
    }

    /// The same runs, but what is started, executed or digested through the answer is confined.
    #[must_use]
    pub fn confined(&self, confinement: Confinement) -> Runs {
        Runs(self.0.clone(), Some(Arc::new(confinement)))
    }

    /// Others should share this one, as each remembers its own last good config.
    pub fn home(&self) -> &Home {
        &self.0.home
    }

    pub fn knowledge(&self) -> &Knowledge {
        &self.0.knowledge
    }

    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// Those of a run in the working directory.
    pub fn plugins(&self) -> Result<Plugins> {
        self.0.plugins_in(&folder(None)?)
    }

    pub async fn start(&self, request: RunRequest) -> Result<Started> {
        let (request, plugins, mut evidence) = self.plan(request).await?;
        if let Some(name) = &request.restore {
            self.0.docker.check_savepoint(self.0.savepoint_container()?, name).await?;
        }
        let run = evidence.run.clone();
        let claim = self.blocking({
            let run = run.clone();
            move |shared| Ok(shared.store()?.begin(&run)?)
        });
        let claim = claim.await?;
        evidence.folder = claim.folder().to_owned();
        let (cancel, progress) = (self.0.shutdown.child_token(), Progress::default());
        let restore = request.restore.clone();
        let live = Live {
            shared: self.0.clone(),
            confinement: self.1.clone(),
            plugins: plugins.clone(),
            request,
            evidence,
            cancel: cancel.clone(),
            progress: progress.clone(),
        };
        let (runs, run_id) = (self.clone(), run.id.clone());
        let task = self.0.tasks.spawn(async move {
            // The summary may read source maps from a throwaway copy, which lies in the scratch folder.
            let mut scratch = None;
            let mut captured = live.run().await.map(|(evidence, kept)| {
                scratch = Some(kept);
                evidence
            });
            // The run counts as finished only once the container is ready for the next one.
            let restored = runs.restore_after_run(restore).await;
            if let (Ok(evidence), Err(error)) = (&mut captured, &restored) {
                evidence.details.warnings.insert(0, format!("the savepoint was not restored: {error}"));
            }
            let id = run_id.clone();
            let finished = runs.blocking(move |shared| {
                let _scratch = scratch;
                shared.conclude(&id, &plugins, captured)
            });
            let finished = finished.await?;
            drop(claim);
            restored.map(|()| finished).map_err(|source| Error::Restore { run_id, source })
        });
        Ok(Started { run, cancel, progress, task })
    }

    async fn plan(&self, request: RunRequest) -> Result<(RunRequest, Plugins, Evidence)> {
        let confinement = self.1.clone();
        self.blocking(move |shared| shared.plan(confinement.as_deref(), request)).await
    }

    async fn restore_after_run(&self, name: Option<String>) -> std::result::Result<(), glassbox_docker::Error> {
        match (name, &self.0.settings.savepoint_container) {
            (Some(name), Some(container)) => self.0.docker.restore_savepoint(container, &name).await,
            _ => Ok(()),
        }
    }

    /// Runs a command and answers with all its telemetry, storing nothing.
    pub async fn execute(&self, request: RunRequest, cancel: CancellationToken) -> Result<String> {
        let (request, plugins, evidence) = self.plan(request).await?;
        let either = self.0.shutdown.child_token();
        let live = Live {
            shared: self.0.clone(),
            confinement: self.1.clone(),
            plugins: plugins.clone(),
            request,
            evidence,
            cancel: either.clone(),
            progress: Progress::default(),
        };
        let mut run = std::pin::pin!(self.0.tasks.track_future(live.run()));
        let (mut evidence, _scratch) = match cancel.run_until_cancelled(&mut run).await {
            Some(captured) => captured?,
            None => {
                either.cancel();
                run.await?
            }
        };
        let notices = summary::unsaid(&plugins, Vec::new(), &evidence.details.warnings);
        evidence.details.warnings.extend(notices);
        spawn_blocking(move || query::legacy_telemetry(&evidence)).await?
    }

    pub async fn digest(&self, request: DigestRequest) -> Result<Finished> {
        let confinement = self.1.clone();
        self.blocking(move |shared| {
            let started = Instant::now();
            let names: Vec<_> = request.inputs().map(|input| input.name()).collect();
            let (_, plugins, mut evidence) = shared.plan(
                confinement.as_deref(),
                RunRequest {
                    cwd: request.cwd.clone(),
                    command: format!("digest {}", names.join(" ")),
                    sandbox_id: request.sandbox_id.clone(),
                    source_maps: request.source_maps.clone(),
                    summary: request.summary.clone(),
                    ..RunRequest::default()
                },
            )?;
            evidence.run.is_digest = true;
            let (id, claim) = (evidence.run.id.clone(), shared.store()?.begin(&evidence.run)?);
            evidence.folder = claim.folder().to_owned();
            let digested = capture::digest(&plugins, &request, confinement.as_deref(), evidence).map(|mut evidence| {
                evidence.run.duration_ms = started.elapsed().as_millis() as u64;
                evidence
            });
            shared.conclude(&id, &plugins, digested)
        })
        .await
    }

    /// Waits for a run that is under way, up to `wait` if that is given.
    pub async fn query(&self, run_id: &str, query: Query, wait: Option<Duration>) -> Result<Reply> {
        let began = Instant::now();
        let run = loop {
            let id = run_id.to_owned();
            let run = self.blocking(move |shared| shared.find(&id)).await?;
            if run.status != Status::Running {
                break run;
            }
            if wait.is_some_and(|wait| began.elapsed() >= wait) || self.0.shutdown.is_cancelled() {
                return Ok(Reply::Json(summary::still_running(&run)));
            }
            tokio::time::sleep(POLL).await;
        };
        self.blocking(move |shared| query::answer(shared, run, &query)).await
    }

    /// Newest first.
    pub fn list(&self, sandbox_id: Option<&str>) -> Result<Vec<Run>> {
        Ok(self.0.store.existing()?.map(|store| store.list(sandbox_id)).transpose()?.unwrap_or_default())
    }

    pub async fn create_savepoint(&self, name: &str) -> Result<Savepoint> {
        let container = self.0.savepoint_container()?;
        Ok(self.0.tasks.track_future(self.0.docker.create_savepoint(container, name)).await?)
    }

    /// Ends every command under way, and waits until their runs are stored.
    pub async fn shut_down(&self) {
        self.0.shutdown.cancel();
        self.0.tasks.close();
        self.0.tasks.wait().await;
    }

    async fn blocking<T: Send + 'static>(&self, work: impl FnOnce(&Shared) -> Result<T> + Send + 'static) -> Result<T> {
        let shared = self.0.clone();
        spawn_blocking(move || work(&shared)).await?
    }
}

impl Shared {
    /// Compares with earlier runs, summarises and stores. A run that could not be made leaves nothing behind.
    fn conclude(&self, id: &str, plugins: &Plugins, evidence: Result<Evidence>) -> Result<Finished> {
        let store = self.store()?;
        let mut evidence = evidence.inspect_err(|_| drop(store.remove(&[id])))?;
        let is_missing = |folder: &&PathBuf| !evidence.reach.locate(folder).is_ok_and(|folder| folder.is_dir());
        if let Some(folder) = evidence.details.source_maps.as_ref().filter(is_missing) {
            let warning =
                format!("the source map folder {} does not exist; give the build's output folder", folder.display());
            evidence.details.warnings.push(warning);
        }
        if !evidence.tests.is_empty() {
            history::mark(&mut evidence.tests, &store.earlier_outcomes(&evidence.run)?);
        }
        let summary = summary::summarize(self, plugins, &evidence, &evidence.details.options)?;
        evidence.details.warnings.extend(summary.warnings);
        (evidence.details.plugins, evidence.details.filters) = (plugins.usage(), summary.filters);
        (evidence.details.causes, evidence.details.shown) = (summary.causes, summary.shown);
        let Evidence { run, tests, events, details, .. } = &evidence;
        let trouble = match store.finish(run, tests, events, details, &summary.json) {
            Ok(()) => match self.learn_and_evict(&evidence, summary.templates, &summary.known) {
                Ok(()) => return Ok(Finished { run: evidence.run, summary: summary.json }),
                Err(error) => format!("this run was stored, but then {error}"),
            },
            Err(error) => format!("this run was not stored, and cannot be queried: {error}"),
        };
        // The command has run, so its verdict must reach the caller.
        evidence.details.warnings.insert(0, trouble);
        let summary = summary::summarize(self, plugins, &evidence, &evidence.details.options)?;
        Ok(Finished { run: evidence.run, summary: summary.json })
    }

    fn learn_and_evict(&self, evidence: &Evidence, templates: Vec<u64>, shown_entries: &[String]) -> Result<()> {
        let (store, Evidence { run, tests, details, .. }) = (self.store()?, evidence);
        let evicted = store.evict(&run.id, self.settings.runs_kept);
        if run.status == Status::Ok && run.tests.flaky == 0 && !run.is_digest {
            store.set_baseline(run, templates)?;
        }
        self.knowledge.count_showing(shown_entries.iter().map(String::as_str))?;
        self.knowledge.confirm(&details.repo, run, tests)?;
        Ok(evicted?)
    }
}
