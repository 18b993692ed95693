//! The front door: starts runs, keeps track of them, and hands out what they stored.

use crate::context::{Context, folder};
use crate::place::Captured;
use crate::plan::Plan;
use crate::project::Project;
use crate::{Diagnosis, DigestRequest, Error, Query, Reply, Result, RunRequest, Savepoint, Settings, SummaryOptions};
use glassbox_capture::{Cluster, Confinement, Controls, DigestInput, Progress, ScratchFolder};
use glassbox_config::Home;
use glassbox_diagnose::{new_warnings, reply};
use glassbox_docker::Docker;
use glassbox_kb::Knowledge;
use glassbox_model::{MILLISECOND, Run, SoFar, Status};
use glassbox_plugins::{Catalog, Choice, Plugins};
use glassbox_sealed::SealedRun;
use glassbox_sealed::log::Record;
use glassbox_store::{Folder, LazyStore};
use glassbox_team::Team;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tokio::task::{JoinHandle, spawn_blocking};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// The run may belong to another process, which cannot wake us.
const POLL: Duration = Duration::from_millis(50);

/// Cheap to clone and to create: the store, Docker and the plugins are opened on first use.
#[derive(Clone)]
pub struct Runs(pub(crate) Arc<Context>, pub(crate) Option<Arc<Confinement>>);

/// A run under way. It goes on when this is dropped.
pub struct Started {
    pub run: Run,
    controls: Controls,
    task: JoinHandle<Result<Finished>>,
}

pub struct Finished {
    pub run: Run,
    pub diagnosis: Diagnosis,
    /// All that its command printed, masked, unless that is long.
    pub printed: Option<String>,
    /// How much longer the team's service may be waited for, or how it has failed to answer.
    pub(crate) time_for_team: std::result::Result<Duration, glassbox_team::Error>,
}

impl Started {
    /// May be called again after its future was dropped, but not after it has answered.
    pub async fn finished(&mut self) -> Result<Finished> {
        (&mut self.task).await?
    }

    /// Ends the command. The run still finishes, with the evidence so far.
    pub fn cancel(&self) {
        self.controls.cancel.cancel();
    }

    pub fn last_line(&self) -> String {
        self.controls.progress.last_line()
    }

    /// It blocks.
    pub fn so_far(&self) -> SoFar {
        self.controls.progress.so_far()
    }

    /// Whether the run ended in this error before its command was started.
    pub fn never_ran(&self, error: &Error) -> bool {
        !self.controls.progress.has_begun() || matches!(error, Error::Capture(error) if error.is_failed_start())
    }
}

impl Runs {
    /// Checks the choice, as far as that is quick. Each run then finds its plugins anew.
    pub fn new(
        settings: Settings,
        home: Home,
        store: LazyStore,
        catalog: Catalog,
        choice: Choice,
        cluster: Arc<dyn Cluster>,
    ) -> Result<Runs> {
        if choice != Choice::default() {
            // What is wrong with the project file is for the run to say.
            let project = folder(None).and_then(|cwd| Project::around(&cwd)).unwrap_or_default();
            catalog.check(&choice, &project.wishes)?;
        }
        let knowledge = Knowledge::new(home.clone(), store.clone(), catalog.clone());
        let (docker, shutdown, tasks) = (Docker::default(), CancellationToken::new(), TaskTracker::new());
        let (under_way, replays) = (Mutex::default(), Mutex::default());
        Ok(Runs(
            Arc::new(Context {
                settings,
                catalog,
                choice,
                cluster,
                docker,
                team: Team::from_env(&home),
                home,
                knowledge,
                store,
                shutdown,
                tasks,
                under_way,
                replays,
            }),
            None,
        ))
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

    pub fn store(&self) -> &LazyStore {
        &self.0.store
    }

    pub fn knowledge(&self) -> &Knowledge {
        &self.0.knowledge
    }

    pub fn team(&self) -> Option<&Team> {
        self.0.team.as_ref()
    }

    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// Those of a run in the working directory.
    pub fn plugins(&self) -> Result<Plugins> {
        self.0.plugins_in(&folder(None)?)
    }

    pub async fn start(&self, request: RunRequest) -> Result<Started> {
        let restore = request.restore.clone();
        let Plan { capture, command, second_pass } = self.plan(request).await?;
        if let Some(name) = &restore {
            self.0.docker.check_savepoint(self.0.savepoint_container()?, name).await?;
        }
        let (run, plugins) = (capture.planned_run().clone(), capture.plugins().clone());
        let claim = self.blocking({
            let (run, confinement) = (run.clone(), self.1.clone());
            move |context| context.begin(&run, confinement.as_deref())
        });
        let claim = claim.await?;
        let controls = Controls { cancel: self.0.shutdown.child_token(), progress: Progress::default() };
        let (runs, run_id, of_task) = (self.clone(), run.id.clone(), controls.clone());
        self.0.under_way().insert(run.id.clone(), controls.progress.clone());
        let task = self.0.tasks.spawn(async move {
            let (capture, cancel) = (capture.writing_to(claim.files()), of_task.cancel.clone());
            let captured = async { runs.capture(capture, command, ScratchFolder::create()?, of_task).await };
            let (mut captured, trials, scratch) = match captured.await {
                Ok(Captured { sealed, trials, scratch }) => (Ok(sealed), trials, Some(scratch)),
                Err(error) => (Err(error), None, None),
            };
            // The run counts as finished only once the container is ready for the next one.
            let restored = runs.restore_after_run(restore).await;
            let warning = restored
                .as_ref()
                .map_or_else(|error| Some(format!("the savepoint was not restored: {error}")), Clone::clone);
            if let (Ok(sealed), Some(warning)) = (&mut captured, warning) {
                sealed.details.warnings.insert(0, warning);
            }
            let id = run_id.clone();
            let finished = runs.blocking(move |context| {
                let examine = |sealed: &mut SealedRun, diagnosis: &Diagnosis| {
                    trials.is_some_and(|trials| context.second_pass(sealed, diagnosis, trials, second_pass, cancel))
                };
                let finished = context.conclude(&id, &plugins, captured, examine);
                context.under_way().remove(&id);
                // Removing it may take long, and so belongs on this thread.
                drop(scratch);
                finished
            });
            let finished = finished.await?;
            drop(claim);
            restored.map(|_| finished).map_err(|source| Error::Restore { run_id, source })
        });
        Ok(Started { run, controls, task })
    }

    async fn plan(&self, request: RunRequest) -> Result<Plan> {
        let confinement = self.1.clone();
        self.blocking(move |context| context.plan(confinement, request, false)).await
    }

    async fn restore_after_run(
        &self,
        name: Option<String>,
    ) -> std::result::Result<Option<String>, glassbox_docker::Error> {
        match (name, &self.0.settings.savepoint_container) {
            (Some(name), Some(container)) => self.0.docker.restore_savepoint(container, &name).await,
            _ => Ok(None),
        }
    }

    /// Runs a command and answers with all its telemetry, storing nothing.
    pub async fn execute(&self, request: RunRequest, cancel: CancellationToken) -> Result<String> {
        let (Plan { capture, command, .. }, scratch) = (self.plan(request).await?, ScratchFolder::create()?);
        let (plugins, files) = (capture.plugins().clone(), Arc::new(Folder(scratch.path().to_owned())));
        let controls = Controls { cancel: self.0.shutdown.child_token(), progress: Progress::default() };
        let run = self.capture(capture.writing_to(files), command, scratch, controls.clone());
        let mut run = std::pin::pin!(self.0.tasks.track_future(run));
        let Captured { mut sealed, scratch: _scratch, .. } = match cancel.run_until_cancelled(&mut run).await {
            Some(captured) => captured?,
            None => {
                controls.cancel.cancel();
                run.await?
            }
        };
        self.blocking(move |context| {
            let masker = context.secrets().masker();
            let notices = plugins.notices().into_iter().map(|notice| masker.mask(&notice).into_owned());
            let notices = new_warnings(notices, &sealed.details.warnings);
            sealed.details.warnings.extend(notices);
            Ok(glassbox_inspect::query::all_telemetry(&sealed)?)
        })
        .await
    }

    pub async fn digest(&self, request: DigestRequest) -> Result<Finished> {
        let confinement = self.1.clone();
        self.blocking(move |context| {
            let names: Vec<_> = request.files().map(|input| input.name()).collect();
            let as_run = RunRequest {
                cwd: request.cwd.clone(),
                command: format!("digest {}", names.join(" ")),
                sandbox_id: request.sandbox_id.clone(),
                source_maps: request.source_maps.clone(),
                summary: request.summary.clone(),
                ..RunRequest::default()
            };
            let capture = context.plan(confinement.clone(), as_run, true)?.capture;
            let (id, plugins) = (capture.planned_run().id.clone(), capture.plugins().clone());
            let claim = context.begin(capture.planned_run(), confinement.as_deref())?;
            let inputs = Vec::from_iter(request.files().chain(request.text.as_deref().map(DigestInput::Text)));
            let scratch =
                tempfile::tempdir_in(claim.folder()).map_err(glassbox_capture::Error::io("make a scratch folder"));
            let digested =
                scratch.and_then(|scratch| capture.writing_to(claim.files()).digest(&inputs, scratch.path()));
            context.conclude(&id, &plugins, digested.map_err(Error::from), |_, _| false)
        })
        .await
    }

    /// Parses the logs at `path` without storing a run, and returns the warnings. It blocks.
    pub fn read_log(&self, path: &Path, visit: impl FnMut(&Record<'_>) -> ControlFlow<()>) -> Result<Vec<String>> {
        let (plugins, scratch) = (self.plugins()?, ScratchFolder::create()?);
        let mut warnings = glassbox_capture::read_log(&plugins, path, &Folder(scratch.path().to_owned()), visit)?;
        warnings.extend(new_warnings(plugins.notices(), &warnings));
        Ok(warnings)
    }

    /// Waits for a run that is under way, up to `wait` if that is given.
    pub async fn query(&self, run_id: &str, query: Query, wait: Option<Duration>) -> Result<Reply> {
        let run = self.wait_for(run_id, wait).await?;
        if run.status == Status::Running {
            return self.still_running(run).await.map(Reply::Json);
        }
        self.blocking(move |context| context.answer(run, &query)).await
    }

    /// The reply about a run that is under way. Of another process's run, only its time is known.
    pub async fn still_running(&self, run: Run) -> Result<String> {
        let progress = self.0.under_way().get(&run.id).cloned().unwrap_or_default();
        let elapsed_ms = glassbox_model::now().saturating_sub(run.started) / MILLISECOND;
        self.blocking(move |_| Ok(reply::still_running(&run, elapsed_ms, &progress.so_far()))).await
    }

    /// What a query for the summary renders. None if the run is still under way after `wait`.
    pub async fn diagnosis(
        &self,
        run_id: &str,
        options: SummaryOptions,
        wait: Option<Duration>,
    ) -> Result<Option<Diagnosis>> {
        let run = Some(self.wait_for(run_id, wait).await?).filter(|run| run.status != Status::Running);
        self.blocking(move |context| run.map(|run| context.diagnosis(run, &options)).transpose()).await
    }

    pub(crate) async fn wait_for(&self, run_id: &str, wait: Option<Duration>) -> Result<Run> {
        let began = Instant::now();
        loop {
            let id = run_id.to_owned();
            let run = self.blocking(move |context| context.find(&id)).await?;
            let is_late = wait.is_some_and(|wait| began.elapsed() >= wait) || self.0.shutdown.is_cancelled();
            if run.status != Status::Running || is_late {
                return Ok(run);
            }
            tokio::time::sleep(POLL).await;
        }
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

    pub(crate) async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Context) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let context = self.0.clone();
        spawn_blocking(move || work(&context)).await?
    }
}
