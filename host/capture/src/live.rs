//! Evidence from a command that runs now.

use crate::adapters::Adapters;
use crate::calls::Calls;
use crate::collector::Collector;
use crate::executor::{Executor, Local};
use crate::progress::Watched;
use crate::results::Results;
use crate::scratch::{self, ScratchFolder, spool};
use crate::thinning::thin_passing;
use crate::time_limit::{Exceeded, Limits, silence};
use crate::trials::{Replay, Snapshot, Staged, Trials};
use crate::{Capture, Error, Progress, Result, backends, seal, sources};
use futures::future::OptionFuture;
use glassbox_browser::{Recorder, RecorderOptions};
use glassbox_docker::Docker;
use glassbox_exec::{Ending, Job};
use glassbox_model::trial::Observations;
use glassbox_model::{Attrs, Run, Status, key};
use glassbox_plugins::Roots;
use glassbox_sealed::SealedRun;
use glassbox_sources::{OutputFiles, Spool};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

const SIGKILL: i32 = 9;
/// mcp-glassbox's exit code for a timeout and for SIGKILL.
pub(crate) const KILLED: i32 = 137;
/// The command may write files, so git should see the checkout first. In a large one it is not waited for.
const HEAD_START_OF_GIT: Duration = Duration::from_millis(200);

/// What to run, and what to watch meanwhile.
#[derive(Clone)]
pub struct Command {
    /// For the system shell; not masked.
    pub line: String,
    pub env: Vec<(String, String)>,
    /// Whether it reads this process's standard input, and not an empty one. A confined command never does.
    pub inherits_stdin: bool,
    /// Whether its output also goes to this process's standard error.
    pub shows_output: bool,
    pub containers: Vec<String>,
    /// Selectors.
    pub pods: Vec<String>,
    pub log_files: Vec<PathBuf>,
    pub limits: Limits,
    /// Only [`Trials`] sets it.
    pub trial: Option<Staged>,
}

/// The caller's hold on a command under way.
#[derive(Clone)]
pub struct Controls {
    /// Ends the command. The run still finishes, with the evidence so far.
    pub cancel: CancellationToken,
    pub progress: Progress,
}

pub struct Captured {
    pub sealed: SealedRun,
    /// For a run in which a test failed.
    pub trials: Option<Trials>,
    /// What a trial's hooks saw; not masked yet.
    pub(crate) seen: Observations,
    pub scratch: Scratch,
}

/// Keeps the scratch folder, which goes when this is dropped or glassbox dies.
pub struct Scratch {
    _folder: ScratchFolder,
    _lease: glassbox_exec::Lease,
}

/// A stream that is kept, and passed on to standard error.
struct Shown(Spool);

impl Write for Shown {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write_all(bytes)?;
        // A reader that has gone must cost no evidence.
        let _ = io::stderr().write_all(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Capture {
    pub async fn run(
        mut self,
        mut command: Command,
        scratch: ScratchFolder,
        docker: &Docker,
        Controls { cancel, progress }: Controls,
    ) -> Result<Captured> {
        let (confinement, mut replay, trial) = (self.confinement.clone(), Replay::of(&command), command.trial.take());
        let executor: &dyn Executor = confinement.as_deref().map_or(&Local, |confinement| confinement);
        let project = PathBuf::from(&self.sealed.run.cwd);
        let own_roots = Roots { run: scratch.path().to_owned(), project, reach: self.reach.clone() };
        let shared_folder = executor.shared_folder(scratch.path()).map_err(Error::io("make a scratch folder"))?;
        let roots = Roots { run: shared_folder, ..own_roots.clone() };
        let is_forbidden = |name: &mut String| confinement.as_ref().is_some_and(|only| !only.containers.contains(name));
        let forbidden = command.containers.extract_if(.., is_forbidden);
        let mut warnings = Vec::from_iter(
            forbidden.map(|name| format!("container {name} was not read: `permissions.containers` lacks it")),
        );
        let is_forbidden = |name: &mut String| confinement.as_ref().is_some_and(|only| !only.pods.contains(name));
        let forbidden = command.pods.extract_if(.., is_forbidden);
        warnings.extend(forbidden.map(|name| format!("pods {name} were not read: `permissions.pods` lacks them")));

        let (maps, trace_id) =
            (Arc::new(seal::source_maps(&self.sealed, &self.reach)), self.sealed.run.trace_id.clone());
        let probe = trial.as_ref().and_then(|staged| staged.page_probe(&self.reach));
        let options = RecorderOptions { scratch: roots.run.clone(), source_maps: maps.clone(), trace_id, probe };
        let recorder = Recorder::start(options).map_err(|e| warnings.push(format!("no browser is recorded: {e}"))).ok();
        let socket = recorder.as_ref().map(|recorder| executor.recorder_socket(recorder));
        let (attrs, env) = surroundings(&command, &self.sealed.run, &roots, socket, trial.as_ref());
        let (adapters, line, mut warnings) = spawn_blocking({
            let (plugins, line, trial) = (self.plugins.clone(), command.line.clone(), trial.clone());
            move || {
                let mut command = glassbox_plugins::Command::from_line(&line);
                trial.iter().for_each(|_| command.attrs.flag(key::TRIAL));
                let mut adapters = Adapters::prepare(&plugins, command, attrs, roots, env, &mut warnings);
                let Some(staged) = trial else { return Ok((Arc::new(adapters), line, warnings)) };
                let arguments = adapters.arrange(staged.start(), &staged.trial.task)?;
                let line = staged.line(&arguments, |name| adapters.variables.added.contains_key(name));
                Result::Ok((Arc::new(adapters), line, warnings))
            }
        })
        .await??;

        let spools = [spool(scratch.path(), "stdout")?, spool(scratch.path(), "stderr")?];
        let calls = Calls::follow(&adapters.roots.run, self.secrets.clone(), trial.is_some())
            .map_err(Error::io("write to the temporary folder (TMPDIR)"))?;
        progress.watch(Watched {
            spools: spools.clone(),
            calls: calls.clone(),
            secrets: self.secrets.clone(),
            adapters: adapters.clone(),
            roots: own_roots.clone(),
            command: command.line.clone(),
        });
        std::thread::spawn(|| {
            glassbox_budget::warm_token_counter();
            scratch::sweep();
        });
        let (limits, stop) = (command.limits, cancel.child_token());
        let [stdout, stderr] = spools.clone().map(|spool| match command.shows_output {
            true => Box::new(Shown(spool)) as Box<dyn Write + Send>,
            false => Box::new(spool),
        });
        let job = Job {
            line,
            cwd: adapters.roots.project.clone(),
            env: adapters.variables.added.clone().into_iter().collect(),
            inherits_stdin: command.inherits_stdin,
            timeout: limits.wall,
            scratch: scratch.path().to_owned(),
            stdout,
            stderr,
        };
        let _ = tokio::time::timeout(HEAD_START_OF_GIT, self.revision.clone()).await;
        let mut execution = executor.prepare(job, stop.clone(), &self.reach, recorder.as_ref()).await?;
        let mut followed = sources::follow_containers(docker, &command.containers, &own_roots).await?;
        let cluster = self.cluster.clone();
        let pods = (!command.pods.is_empty()).then(|| cluster.follow_pods(&command.pods, scratch.path()));
        let pods = OptionFuture::from(pods).await;
        followed.extend(sources::follow_files(&command.log_files, &own_roots)?);
        let reads_backends = trial.as_ref().map(|staged| staged.trial.reads_backends);
        let output_files = (confinement.is_none() && reads_backends != Some(false)).then(OutputFiles::watch);

        self.sealed.run.started = glassbox_model::now();
        progress.begin();
        let ((mut finished, notes), mut exceeded) = tokio::select! {
            finished = &mut execution => (finished?, None),
            Some(error) = OptionFuture::from(trial.as_ref().map(|staged| staged.release(&adapters))) => {
                return Err(Error::io("let a trial go on")(error));
            }
            () = silence(limits.silence.unwrap_or_default(), &spools, &adapters.roots.run), if limits.silence.is_some() => {
                stop.cancel();
                (execution.await?, limits.silence.map(Exceeded::Silence))
            }
        };
        warnings.splice(..0, notes);
        match finished.ending {
            Ending::TimedOut => exceeded = limits.wall.map(Exceeded::Wall),
            Ending::Canceled if exceeded.is_some() => finished.ending = Ending::TimedOut,
            _ => exceeded = None,
        }
        let recording = async { Some(recorder?.finish().await) };
        let output_files = async { Some(output_files?.stop().await) };
        let has_failed = trial.is_none() && !matches!(finished.ending, Ending::Exited(0) | Ending::Canceled);
        let pods = OptionFuture::from(pods.map(|pods| pods.stop(has_failed)));
        let (mut recording, mut followed, pods, output_files) =
            tokio::join!(recording, sources::stop_all(followed), pods, output_files);
        followed.extend(pods.into_iter().flatten().map(sources::Followed::of_container));

        let mut seen = recording.as_mut().map(|recording| std::mem::take(&mut recording.seen)).unwrap_or_default();
        let exit_code = note_ending(&mut self.sealed.run, &finished);
        if !finished.leftovers.is_empty() {
            warnings.push(format!("ended what the command left running: {}", finished.leftovers.join(", ")));
        }
        if finished.was_blind {
            warnings.push("`ps` cannot be run here, so a daemon that the command started is not ended".to_owned());
        }
        let named_files = Vec::from_iter(command.log_files.iter().map(|path| own_roots.project.join(path)));
        let (plugins, secrets, work_tree) = (self.plugins.clone(), self.secrets.clone(), self.revision.clone());
        let results =
            Results { adapters, own_roots, exit_code, left_running: !finished.leftovers.is_empty(), exceeded };
        let (results, mut collector, output) = spawn_blocking(move || {
            let mut collector = Collector::new(self, warnings);
            let output = results.read_reports(&mut collector, spools, recording);
            collector.report.append(calls.finish());
            (results, collector, output)
        })
        .await?;

        followed.extend(backends::started_servers(&mut collector.report, scratch.path())?);
        let has_failure = collector.report.tests.iter().any(|test| test.outcome.had_failure());
        if reads_backends.unwrap_or(exit_code != Some(0) || has_failure) {
            let search = backends::Search {
                docker,
                scratch: scratch.path(),
                began: collector.sealed.run.started,
                only: confinement.as_deref().map(|confinement| &confinement.containers[..]),
                named_files: &named_files,
                is_for_all_tests: trial.is_some(),
                output_files: output_files.unwrap_or_default(),
            };
            search.complete(&mut followed, &mut collector.report).await?;
        }
        followed.extend(output);
        let work_tree = work_tree.await;
        let scratch = Scratch { _folder: scratch, _lease: finished.lease };
        Ok(spawn_blocking(move || {
            if trial.is_some() {
                seen.append(results.adapters.observe(&mut collector.report.warnings));
                seen.hits.sort_by_key(|hit| hit.time);
                return Captured { sealed: results.seal(collector, followed, &maps), trials: None, seen, scratch };
            }
            results.note_runners(&mut replay, &mut collector);
            let mut sealed = results.seal(collector, followed, &maps);
            thin_passing(&mut sealed, &secrets.masker());
            // Without either file, a later look at this run has less to go by, and says so.
            if has_failure {
                replay.code.clone_from(&work_tree.hash_of_sources);
                let _ = replay.write(&secrets, &*sealed.files);
            } else if sealed.run.status == Status::Ok && !sealed.tests.is_empty() {
                sealed.details.has_snapshot =
                    Snapshot::write(&work_tree, &secrets.masker(), &*sealed.files).unwrap_or(false);
            }
            let trials = has_failure
                .then(|| Trials::new(&sealed, replay, plugins, confinement, secrets, work_tree).beside(cluster));
            Captured { sealed, trials, seen, scratch }
        })
        .await?)
    }
}

/// Gives the run its command's status; a failure that the exit code hides is found later, in the evidence.
///
/// Returns the exit code as a shell reports it. To an adapter, none means that the command was stopped.
fn note_ending(run: &mut Run, finished: &glassbox_exec::Finished) -> Option<i32> {
    run.duration_ms = finished.elapsed.as_millis() as u64;
    (run.status, run.exit_code) = match finished.ending {
        Ending::Exited(0) => (Status::Ok, 0),
        Ending::Exited(code) => (Status::Failed, code),
        Ending::TimedOut => (Status::Timeout, KILLED),
        Ending::Signaled(SIGKILL) => (Status::Killed, KILLED),
        Ending::Signaled(_) | Ending::Canceled => (Status::Killed, 1),
    };
    match finished.ending {
        Ending::Exited(code) => Some(code),
        Ending::Signaled(signal) => {
            run.signal = Some(signal);
            Some(128 + signal)
        }
        Ending::TimedOut | Ending::Canceled => None,
    }
}

/// What the adapters and the command are told about the run.
fn surroundings(
    command: &Command,
    run: &Run,
    roots: &Roots,
    socket: Option<PathBuf>,
    trial: Option<&Staged>,
) -> (Attrs, BTreeMap<String, String>) {
    let mut attrs = Attrs::default().with(key::CWD, trial.map_or(Path::new(&run.cwd), |staged| &staged.cwd).display());
    let mut env: BTreeMap<_, _> = command.env.iter().cloned().collect();
    env.insert(glassbox_exec::RUN_VARIABLE.to_owned(), roots.run.to_string_lossy().into_owned());
    for (key, variable, value) in [
        (key::RECORDER_SOCKET, "GLASSBOX_RECORDER", socket.map(|socket| socket.to_string_lossy().into_owned())),
        (key::TRACE_ID, "GLASSBOX_TRACE_ID", run.trace_id.clone()),
    ] {
        if let Some(value) = value {
            attrs.push(key, &value);
            env.insert(variable.to_owned(), value);
        }
    }
    (attrs, env)
}
