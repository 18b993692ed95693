//! Trials: further runs of a run's tests, with a task for the hooks. They are captured like any run, and never stored.

mod copy;
mod edits;
mod replay;

pub use copy::OtherRevision;
pub use edits::{Edits, Snapshot};
pub use replay::{Replay, Runner};

use crate::adapters::Adapters;
use crate::confinement::reach_of;
use crate::executor::{Executor, Local};
use crate::live::{Captured, Command, Controls};
use crate::revision::{self, WorkTree};
use crate::seal::read_source;
use crate::{Capture, Cluster, Confinement, Error, Limits, NoCluster, Progress, Result, ScratchFolder, secrets_around};
use futures::channel::oneshot::Receiver;
use futures::future::Shared;
use glassbox_browser::PageProbe;
use glassbox_docker::Docker;
use glassbox_model::trial::{Observations, Start, Task, Values, Watch};
use glassbox_model::{Run, Secrets, Unlisted, key, stack};
use glassbox_plugins::Plugins;
use glassbox_sealed::{Details, SealedRun};
use glassbox_sources::Reach;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tokio_util::sync::CancellationToken;

/// All that the trials of one run share.
pub struct Trials {
    /// Of the user's own code: the checkout, or else the run's folder.
    pub root: PathBuf,
    pub replay: Replay,
    /// The secret variables of the run whose values are not known.
    pub missing_variables: Vec<String>,
    pub plugins: Plugins,
    cwd: PathBuf,
    source_maps: Option<PathBuf>,
    confinement: Option<Arc<Confinement>>,
    cluster: Arc<dyn Cluster>,
    reach: Reach,
    secrets: Secrets,
    work_tree: Arc<WorkTree>,
}

/// What a trial starts.
#[derive(Clone)]
pub enum Program {
    /// One process, as its hook saw it.
    Runner(Runner),
    /// A shell line for the run's folder.
    Line(String),
}

#[derive(Clone)]
pub struct Trial {
    pub program: Program,
    pub task: Task,
    /// In place of the checkout.
    pub revision: Option<OtherRevision>,
    /// Whether the backends' logs are wanted, whatever the outcome.
    pub reads_backends: bool,
    /// If set, its runner starts, and waits for these before any code of the user's runs.
    pub awaited_watches: Option<Shared<Receiver<Vec<Watch>>>>,
}

/// Its texts are masked.
pub struct Tried {
    pub sealed: SealedRun,
    pub seen: Observations,
    /// The root of the code that was to run.
    pub root: PathBuf,
}

/// A trial as [`Capture::run`] needs it.
#[derive(Clone)]
pub struct Staged {
    pub(crate) trial: Trial,
    /// The run's folder, or its place in a copy.
    pub(crate) cwd: PathBuf,
}

impl Staged {
    pub(crate) fn start(&self) -> Option<&Start> {
        match &self.trial.program {
            Program::Runner(runner) => Some(&runner.start),
            Program::Line(_) => None,
        }
    }

    /// Lets a waiting trial go on when its watches come. It ends only if the trial cannot.
    pub(crate) async fn release(&self, adapters: &Adapters) -> io::Error {
        if let Some(watches) = self.trial.awaited_watches.clone() {
            let mut task = self.trial.task.clone();
            task.attrs.remove(key::WAITS);
            let watches = watches.await.map_err(io::Error::other);
            if let Err(error) = watches.and_then(|watches| adapters.release(self.start(), &Task { watches, ..task })) {
                return error;
            }
        }
        std::future::pending().await
    }

    pub(crate) fn page_probe(&self, reach: &Reach) -> Option<PageProbe> {
        let Task { probe, attrs, .. } = &self.trial.task;
        let probe = probe.clone().filter(|probe| !probe.file.ends_with(".py"))?;
        let (source, _) = read_source(probe.file.as_ref(), attrs.get(key::ROOT)?.as_ref(), reach)?;
        Some(PageProbe::new(probe, source))
    }

    /// The shell line, given the adapters' arguments and the names of the variables that they have set.
    pub(crate) fn line(&self, arguments: &[String], is_set: impl Fn(&str) -> bool) -> String {
        let quote = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
        let Runner { start, unset } = match &self.trial.program {
            Program::Runner(runner) => runner,
            Program::Line(line) => return format!("cd {} || exit\n{line}", quote(&self.cwd.to_string_lossy())),
        };
        let unset =
            String::from_iter(unset.iter().filter(|name| !is_set(name)).map(|name| format!("unset {}; ", quote(name))));
        let words = Vec::from_iter(start.arguments.iter().chain(arguments).map(|word| quote(word)));
        format!("{unset}cd {} && exec {}", quote(&start.folder), words.join(" "))
    }
}

impl Trials {
    /// For a run that has ended. `replay` is as it was stored, or as this process has kept it.
    pub fn of_stored(
        sealed: &SealedRun,
        mut replay: Replay,
        plugins: Plugins,
        confinement: Option<Arc<Confinement>>,
        own_secrets: &[String],
    ) -> Trials {
        let (cwd, reach) =
            (Path::new(&sealed.run.cwd), reach_of(confinement.as_deref().map(Confinement::fence).as_ref()));
        let (missing_variables, mut secrets) = (replay.fill_in(), secrets_around(cwd, &replay.line, &reach));
        let confined = confinement.iter().flat_map(|confinement| &confinement.secrets);
        own_secrets.iter().chain(confined).for_each(|secret| secrets.add(secret));
        replay.env.iter().for_each(|(name, value)| secrets.learn_from_env(name, value));
        secrets.learn_from_text(&replay.line);
        replay.learn(&mut secrets);
        Trials { missing_variables, ..Trials::new(sealed, replay, plugins, confinement, secrets, Arc::default()) }
    }

    pub(crate) fn new(
        sealed: &SealedRun,
        replay: Replay,
        plugins: Plugins,
        confinement: Option<Arc<Confinement>>,
        secrets: Secrets,
        work_tree: Arc<WorkTree>,
    ) -> Trials {
        let (cwd, fence) = (PathBuf::from(&sealed.run.cwd), confinement.as_deref().map(Confinement::fence));
        let root = revision::checkout_of(&cwd, fence.as_ref()).unwrap_or(&cwd).to_owned();
        let (source_maps, reach) = (sealed.details.source_maps.clone(), reach_of(fence.as_ref()));
        let (missing_variables, cluster) = (Vec::new(), Arc::new(NoCluster));
        Trials {
            root,
            replay,
            missing_variables,
            plugins,
            cwd,
            source_maps,
            confinement,
            cluster,
            reach,
            secrets,
            work_tree,
        }
    }

    /// As [`Capture::beside`].
    #[must_use]
    pub fn beside(self, cluster: Arc<dyn Cluster>) -> Trials {
        Trials { cluster, ..self }
    }

    pub fn is_confined(&self) -> bool {
        self.confinement.is_some()
    }

    /// The masked text of a source file of the user's own.
    pub fn source(&self, file: &Path) -> Option<String> {
        Some(self.mask(&read_source(file, &self.root, &self.reach)?.0))
    }

    pub fn mask(&self, text: &str) -> String {
        self.secrets.masker().mask(text).into_owned()
    }

    /// As [`Replay::code`], of the checkout as it is now.
    pub async fn code(&self) -> Option<String> {
        revision::start(&self.cwd, self.confinement.as_deref().map(Confinement::fence).as_ref())
            .await
            .hash_of_sources
            .clone()
    }

    pub async fn run(&self, mut trial: Trial, docker: &Docker, cancel: CancellationToken) -> Result<Tried> {
        let (scratch, mut root) = (ScratchFolder::create()?, self.root.clone());
        let mut env = match &mut trial.program {
            Program::Runner(runner) => std::mem::take(&mut runner.start.variables),
            Program::Line(_) => self.replay.env.clone(),
        };
        if let Some(revision) = trial.revision.clone() {
            let executor: &dyn Executor = self.confinement.as_deref().map_or(&Local, |confinement| confinement);
            let shared = executor.shared_folder(scratch.path()).and_then(std::fs::canonicalize);
            root = shared.map_err(Error::io("make a scratch folder"))?.join("revision");
            let copied = self.copy(&revision, &scratch.path().join("index"), &root).await;
            copied.map_err(Error::io(format!("copy the commit {}", revision.commit)))?;
            self.relocate(&mut trial, &mut env, &root);
        }
        trial.task.attrs.set(key::ROOT, root.display());
        trial.awaited_watches.iter().for_each(|_| trial.task.attrs.flag(key::WAITS));
        let expressions = trial.task.probe.as_ref().map(|probe| probe.expressions.clone()).unwrap_or_default();
        let (containers, pods, log_files) = match trial.reads_backends {
            true => (self.replay.containers.clone(), self.replay.pods.clone(), self.replay.log_files.clone()),
            false => Default::default(),
        };
        let cwd = root.join(self.cwd.strip_prefix(&self.root).unwrap_or(Path::new(""))).components().collect();
        let staged = Staged { trial, cwd };
        let (line, limits) = (staged.line(&[], |_| true), Limits { wall: None, silence: None });
        let command = Command {
            line,
            env,
            inherits_stdin: false,
            shows_output: false,
            containers,
            pods,
            log_files,
            limits,
            trial: Some(staged),
        };
        let controls = Controls { cancel, progress: Progress::default() };
        let Captured { sealed, mut seen, .. } = self.capture().run(command, scratch, docker, controls).await?;
        self.mask_values(&mut seen, &expressions);
        Ok(Tried { sealed, seen, root })
    }

    fn capture(&self) -> Capture {
        let run =
            Run { cwd: self.cwd.to_string_lossy().into_owned(), unlisted: Unlisted::EVERYTHING, ..Run::default() };
        let fence = self.confinement.as_deref().map(Confinement::fence);
        Capture {
            plugins: self.plugins.clone(),
            confinement: self.confinement.clone(),
            cluster: self.cluster.clone(),
            reach: reach_of(fence.as_ref()),
            sealed: SealedRun {
                details: Details { fence, source_maps: self.source_maps.clone(), ..Details::default() },
                ..SealedRun::empty(run)
            },
            secrets: self.secrets.clone(),
            own_secrets: Vec::new(),
            revision: revision::unknown(),
        }
    }

    /// Makes the paths of the checkout those of its copy. Programs and dependencies stay where they are.
    fn relocate(&self, trial: &mut Trial, env: &mut [(String, String)], copy: &Path) {
        let (from, to) = (format!("{}/", self.root.display()), format!("{}/", copy.display()));
        let relocate = |text: &mut String| {
            let part = |part: &str| match stack::is_library(part) || part.contains("/bin") {
                true => part.to_owned(),
                false => format!("{part}/").replace(&from, &to).strip_suffix('/').unwrap_or(part).to_owned(),
            };
            *text = Vec::from_iter(text.split(':').map(part)).join(":");
        };
        let exactly =
            |text: &mut String| *text = format!("{text}/").replacen(&from, &to, 1).trim_end_matches('/').to_owned();
        env.iter_mut().for_each(|(_, value)| relocate(value));
        trial.task.tests.iter_mut().for_each(|test| exactly(&mut test.file));
        trial.task.attrs.0.iter_mut().filter(|(key, _)| key == key::OTHER_FILE).for_each(|(_, file)| exactly(file));
        trial.task.attrs.set(key::COPY_OF, self.root.display());
        if let Program::Runner(Runner { start, .. }) = &mut trial.program {
            exactly(&mut start.folder);
            start.arguments.iter_mut().skip(1).for_each(relocate);
        }
    }

    /// A value that is named as a secret in one place is masked in all.
    fn mask_values(&self, Observations { functions, calls, hits, .. }: &mut Observations, expressions: &[String]) {
        let mut named = Vec::<(&str, &mut String)>::new();
        for call in calls {
            let Values { arguments, returned, raised, locals } = &mut call.values;
            let function = functions[call.function].name.rsplit('.').next().unwrap_or_default();
            named.extend(arguments.iter_mut().chain(locals).map(|(name, value)| (name.as_str(), value)));
            named.extend(
                returned.iter_mut().map(|value| (function, value)).chain(raised.iter_mut().map(|value| ("", value))),
            );
        }
        named.extend(hits.iter_mut().flat_map(|hit| expressions.iter().map(String::as_str).zip(&mut hit.values)));
        let (mut secrets, masker) = (self.secrets.clone(), self.secrets.masker());
        named.iter().for_each(|(name, value)| secrets.learn_from_lines(&format!("{name}={value}")));
        named.into_iter().for_each(|(name, value)| masker.mask_value(name, value));
        // A callback is named after the call that gets it, with its first argument.
        functions.iter_mut().for_each(|function| masker.mask_in_place(&mut function.name));
    }
}
