//! Evidence from a command that runs now.

use super::adapters::Adapters;
use super::aftermath::Aftermath;
use super::scratch::{self, ScratchFolder, spool};
use super::sources::Sources;
use super::time_limit::{Exceeded, Limits, silence};
use super::{Gathered, Progress, secrets_for};
use crate::confinement::{self, Confinement};
use crate::evidence::Evidence;
use crate::shared::Shared;
use crate::{Error, Result, RunRequest};
use futures::future::BoxFuture;
use glassbox_browser::{Recorder, RecorderOptions};
use glassbox_exec::{Ending, Job};
use glassbox_model::{Attrs, Report, Status};
use glassbox_plugins::{Plugins, Roots};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

const SIGKILL: i32 = 9;
/// The contract's exit code for a timeout and for SIGKILL.
const KILLED: i32 = 137;

pub struct Live {
    pub shared: Arc<Shared>,
    pub confinement: Option<Arc<Confinement>>,
    pub plugins: Plugins,
    pub request: RunRequest,
    /// With its run set. Without a folder, the evidence's files go to the scratch folder.
    pub evidence: Evidence,
    pub cancel: CancellationToken,
    pub progress: Progress,
}

/// Keeps the scratch folder, which goes when this is dropped or glassbox dies.
pub struct Scratch {
    _folder: ScratchFolder,
    _lease: glassbox_exec::Lease,
}

impl Live {
    pub async fn run(self) -> Result<(Evidence, Scratch)> {
        let Live { shared, confinement, plugins, mut request, mut evidence, cancel, progress } = self;
        let scratch = ScratchFolder::create()?;
        let project = PathBuf::from(&evidence.run.cwd);
        let own_roots = Roots { run: scratch.path().to_owned(), project, reach: evidence.reach.clone() };
        if evidence.folder.as_os_str().is_empty() {
            evidence.folder = own_roots.run.clone();
        }
        let (mut roots, mut warnings) = (own_roots.clone(), Vec::new());
        if let Some(confinement) = &confinement {
            // Where the command can put a link, the host must not write once it has started.
            roots.run = glassbox_sandbox::shared_folder(scratch.path());
            std::fs::create_dir(&roots.run).map_err(Error::io("make a scratch folder"))?;
            let forbidden = request.containers.extract_if(.., |name| !confinement.containers.contains(name));
            warnings.extend(
                forbidden.map(|name| format!("container {name} was not read: `permissions.containers` lacks it")),
            );
        }
        let maps = Arc::new(evidence.source_maps());
        let trace_id = evidence.run.trace_id.clone();
        let options = RecorderOptions { scratch: roots.run.clone(), source_maps: maps.clone(), trace_id };
        let recorder = Recorder::start(options).map_err(|e| warnings.push(format!("no browser is recorded: {e}"))).ok();

        let (attrs, env) = surroundings(&request, &evidence, &roots, recorder.as_ref());
        let (adapters, mut warnings) = spawn_blocking({
            let (plugins, line) = (plugins.clone(), request.command.clone());
            move || (Adapters::prepare(&plugins, &line, attrs, roots, env, &mut warnings), warnings)
        })
        .await?;

        let secrets = secrets_for(&request, &own_roots.project, confinement.as_deref());
        let spools = [spool(scratch.path(), "stdout")?, spool(scratch.path(), "stderr")?];
        progress.watch(spools.clone(), secrets.masker());
        std::thread::spawn(|| {
            glassbox_plugins::warm_token_counter();
            scratch::sweep();
        });
        let (limits, stop) = (Limits::of(&request, &shared.settings), cancel.child_token());
        let job = Job {
            line: request.command.clone(),
            cwd: adapters.roots.project.clone(),
            env: adapters.variables.added.clone().into_iter().collect(),
            inherits_stdin: request.inherits_stdin,
            timeout: limits.wall,
            scratch: scratch.path().to_owned(),
            stdout: Box::new(spools[0].clone()),
            stderr: Box::new(spools[1].clone()),
        };
        let mut command: BoxFuture<'_, Result<_>> = match &confinement {
            None => Box::pin(async { Ok((glassbox_exec::run(job, stop.clone()).await?, Vec::new())) }),
            Some(confinement) => {
                let sandbox = confinement.sandbox.build(job, stop.clone()).await?;
                if let Some(inside) = sandbox.inside() {
                    confinement::enter(inside, &evidence.reach, recorder.as_ref())?;
                }
                Box::pin(async { Ok(sandbox.run().await.map(|outcome| (outcome.finished, outcome.notes))?) })
            }
        };
        let sources = Sources::follow(&shared.docker, &request, &own_roots).await?;
        evidence.run.started = glassbox_model::now();
        let ((mut finished, notes), mut exceeded) = tokio::select! {
            finished = &mut command => (finished?, None),
            () = silence(limits.silence.unwrap_or_default(), &spools, &adapters.roots.run), if limits.silence.is_some() => {
                stop.cancel();
                (command.await?, limits.silence.map(Exceeded::Silence))
            }
        };
        warnings.splice(..0, notes);
        match finished.ending {
            Ending::TimedOut => exceeded = limits.wall.map(Exceeded::Wall),
            Ending::Canceled if exceeded.is_some() => finished.ending = Ending::TimedOut,
            _ => exceeded = None,
        }
        let recording = async { Some(recorder?.finish().await) };
        let (recording, collected) = tokio::join!(recording, sources.stop());

        (evidence.run.status, evidence.run.exit_code) = verdict(&finished.ending);
        evidence.run.signal = if let Ending::Signaled(signal) = finished.ending { Some(signal) } else { None };
        evidence.run.duration_ms = finished.elapsed.as_millis() as u64;
        if !finished.leftovers.is_empty() {
            warnings.push(format!("ended what the command left running: {}", finished.leftovers.join(", ")));
        }
        let exit_code = match finished.ending {
            Ending::Exited(code) => Some(code),
            // As a shell reports it: to an adapter, no code means that the command was stopped.
            Ending::Signaled(signal) => Some(128 + signal),
            Ending::TimedOut | Ending::Canceled => None,
        };
        let evidence = spawn_blocking(move || {
            let report = Report { warnings, ..Report::default() };
            let gathered = Gathered { plugins: &plugins, evidence, report, secrets };
            Aftermath { adapters, own_roots, exit_code, exceeded, spools, collected, recording }.gather(gathered, &maps)
        });
        Ok((evidence.await?, Scratch { _folder: scratch, _lease: finished.lease }))
    }
}

/// The exit code is always the command's. A failure that it hides is found later, in the evidence.
fn verdict(ending: &Ending) -> (Status, i32) {
    match *ending {
        Ending::Exited(0) => (Status::Ok, 0),
        Ending::Exited(code) => (Status::Failed, code),
        Ending::TimedOut => (Status::Timeout, KILLED),
        Ending::Signaled(SIGKILL) => (Status::Killed, KILLED),
        Ending::Signaled(_) | Ending::Canceled => (Status::Killed, 1),
    }
}

/// What the adapters and the command are told about the run.
fn surroundings(
    request: &RunRequest,
    evidence: &Evidence,
    roots: &Roots,
    recorder: Option<&Recorder>,
) -> (Attrs, BTreeMap<String, String>) {
    let mut attrs = Attrs::default().with("cwd", &evidence.run.cwd);
    let mut env: BTreeMap<_, _> = request.env.iter().cloned().collect();
    env.insert("GLASSBOX_SCRATCH".to_owned(), roots.run.to_string_lossy().into_owned());
    let socket = recorder.map(|recorder| match evidence.details.fence {
        None => recorder.socket().to_owned(),
        Some(_) => Path::new(glassbox_sandbox::SHARED_ALIAS).join(recorder.socket_in_scratch()),
    });
    let socket = socket.map(|socket| socket.to_string_lossy().into_owned());
    for (key, variable, value) in [
        ("recorder-socket", "GLASSBOX_RECORDER", socket),
        ("trace-id", "GLASSBOX_TRACE_ID", evidence.run.trace_id.clone()),
    ] {
        if let Some(value) = value {
            attrs.push(key, &value);
            env.insert(variable.to_owned(), value);
        }
    }
    (attrs, env)
}
