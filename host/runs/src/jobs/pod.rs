//! The pod's side of a Job: does the one task that the service sends. It blocks, within a tokio runtime.

use super::messages::{Extra, Planned, Report, SecondPass, Setting, Task};
use super::relay::Service;
use super::shipment;
use super::wire::{Receiver, Sender, Turn, read_chunk};
use crate::context::Context;
use crate::{CaptureError, Error, Question, Result, Runs};
use glassbox_capture::{Capture, Captured, Command, Confinement, Controls, Place, Progress, ScratchFolder, Trials};
use glassbox_examine::Lab;
use glassbox_exec::Output;
use glassbox_sandbox::Sandbox;
use glassbox_sealed::{Details, RunFiles, bundle};
use glassbox_store::Folder;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{fs, thread};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

const CHUNKS_READ_AHEAD: usize = 16;
const LEAST_PAUSE: Duration = Duration::from_secs(1);
/// Reading the runner's journal for news takes at most one part in so many of the time.
const PAUSE_BY_EFFORT: u32 = 20;
const MOST_FAILURES_SO_FAR: usize = 20;
/// Of cgroups 2, and of cgroups 1.
const MEMORY_EVENTS: [&str; 2] = ["/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"];
const OUT_OF_MEMORY: &str =
    "the Job's pod ran out of memory, and a process was killed; raise `permissions.limits.memoryMb`";

struct Worker<'a> {
    context: &'a Context,
    service: Service,
    only: Arc<Confinement>,
    cancel: CancellationToken,
    files: Arc<dyn RunFiles>,
}

impl Runs {
    /// The command ends when `input` does.
    pub async fn serve_job(&self, input: Box<dyn Read + Send>, output: Box<dyn Write + Send>) -> Result<()> {
        let cancel = CancellationToken::new();
        let service = Service::new(Sender::new(output), listen(input, cancel.clone()));
        self.blocking(move |context| {
            let unpacked = service.receiver().stream(|part| shipment::unpack(part, Path::new("/")));
            unpacked.map_err(with_causes).map_err(CaptureError::io("unpack the checkout"))?;
            let Setting { repo, root, hidden, pods, secrets } = service.receiver().message().map_err(unheard)?;
            // An empty one is not in the archive.
            fs::create_dir_all(&root).map_err(CaptureError::io("unpack the checkout"))?;
            let sandbox = Sandbox { hidden, ..Sandbox::around(root) };
            let only = Arc::new(Confinement { pods, ..Confinement::new(repo, sandbox, Place::Pod, secrets) });
            let folder = ScratchFolder::create()?;
            let worker = Worker { context, service, only, cancel, files: Arc::new(Folder(folder.path().to_owned())) };
            if let Err(error) = worker.work() {
                worker.service.sender.turn().message(&Report::Failed(error.to_string())).map_err(unheard)?;
            }
            // The end of this process could overtake the end of its answer.
            while worker.service.receiver().stream(|_| Ok(())).is_ok() {}
            Ok(())
        })
        .await
    }
}

/// Reads on a thread of its own, so that a stop is heard while the command runs.
fn listen(mut input: Box<dyn Read + Send>, cancel: CancellationToken) -> Receiver {
    let (chunks, received) = mpsc::sync_channel(CHUNKS_READ_AHEAD);
    thread::spawn(move || {
        let _ends_with_input = cancel.clone().drop_guard();
        while let Ok(chunk) = read_chunk(&mut input) {
            match chunk {
                Some(chunk) => drop(chunks.send(chunk)),
                None => cancel.cancel(),
            }
        }
    });
    Receiver::of_chunks(move || received.recv().map_err(|_| io::ErrorKind::UnexpectedEof.into()))
}

impl Worker<'_> {
    fn work(&self) -> Result<()> {
        let task = self.service.receiver().message().map_err(unheard)?;
        match task {
            Task::Run(planned) => self.run(*planned),
            Task::Shell { line, timeout } => self.shell(line, timeout),
            Task::Ask { subject, question, time } => self.ask(subject, &question, Instant::now() + time),
        }
    }

    fn run(&self, Planned { run, source_maps, plugin_choice, env, pods, log_files, limits }: Planned) -> Result<()> {
        let plugins = self.context.catalog.choose_again(&self.context.choice, &plugin_choice)?;
        let (line, details) = (run.command.clone(), Details { source_maps, ..Details::default() });
        let capture = Capture::new(run, details, plugins.clone(), Some(self.only.clone()), &env, Vec::new());
        let capture = capture.beside(Arc::new(self.service.clone())).writing_to(self.files.clone());
        let command = Command {
            line,
            env,
            inherits_stdin: false,
            shows_output: false,
            containers: Vec::new(),
            pods,
            log_files,
            limits,
            trial: None,
        };
        let (controls, scratch) =
            (Controls { cancel: self.cancel.clone(), progress: Progress::default() }, ScratchFolder::create()?);
        let (is_running, has_ended) = mpsc::channel::<()>();
        let (progress, sender) = (controls.progress.clone(), &self.service.sender);
        let Captured { mut sealed, trials, scratch: _scratch, .. } = thread::scope(|scope| {
            scope.spawn(move || tell_progress(&progress, sender, &has_ended));
            let _is_running = is_running;
            Handle::current().block_on(capture.run(command, scratch, &self.context.docker, controls))
        })?;
        sealed.details.warnings.splice(..0, has_run_out_of_memory().then(|| OUT_OF_MEMORY.to_owned()));
        let notices = glassbox_diagnose::new_warnings(plugins.notices(), &sealed.details.warnings);
        sealed.details.warnings.extend(notices);
        let replay: Extra = trials.as_ref().map(|trials| trials.replay.clone());
        self.answer(|turn| turn.stream(|out| bundle::write(&sealed, &replay, &[], out)))?;

        let Some(trials) = trials else { return Ok(()) };
        let SecondPass { diagnosis, attrs, green, time } = self.service.receiver().message().map_err(unheard)?;
        attrs.into_iter().for_each(|(number, attrs)| sealed.tests[number].attrs = attrs);
        let (cancel, deadline) = (self.cancel.clone(), Instant::now() + time);
        let found = self.context.find_suspects(&sealed, &diagnosis, &trials, || green, cancel, deadline);
        self.answer(|turn| turn.message(&found))
    }

    fn shell(&self, line: String, timeout: Duration) -> Result<()> {
        let (scratch, output) = (ScratchFolder::create()?, Output::default());
        let job = glassbox_exec::Job {
            line,
            cwd: self.only.sandbox.project.clone(),
            env: Vec::new(),
            inherits_stdin: false,
            timeout: Some(timeout),
            scratch: scratch.path().to_owned(),
            stdout: Box::new(output.clone()),
            stderr: Box::new(output.clone()),
        };
        let finished = Handle::current().block_on(glassbox_capture::run_in_pod(job, self.cancel.clone()))?;
        let mut text = output.into_text();
        text.extend(has_run_out_of_memory().then(|| format!("\n[{OUT_OF_MEMORY}]")));
        self.answer(|turn| turn.message(&(finished.ending, text)))
    }

    fn ask(&self, subject: u32, question: &Question, deadline: Instant) -> Result<()> {
        let received = self.service.receiver().stream(|part| bundle::read(part, &[], self.files.clone()));
        let (sealed, replay) = received.map_err(unheard)?;
        let trials =
            Trials::of_stored(&sealed, replay, self.context.plugins_of(&sealed)?, Some(self.only.clone()), &[]);
        let trials = trials.beside(Arc::new(self.service.clone()));
        let lab = Lab::new(&sealed, &trials, &self.context.docker, self.cancel.clone(), deadline);
        let answer = glassbox_examine::ask(&lab, subject, question)?;
        self.answer(|turn| turn.message(&answer))
    }

    fn answer(&self, send: impl FnOnce(&mut Turn<'_>) -> io::Result<()>) -> Result<()> {
        let mut turn = self.service.sender.turn();
        turn.message(&Report::Done).and_then(|()| send(&mut turn)).map_err(unheard)
    }
}

fn tell_progress(progress: &Progress, sender: &Sender, has_ended: &mpsc::Receiver<()>) {
    let mut pause = LEAST_PAUSE;
    while has_ended.recv_timeout(pause) == Err(mpsc::RecvTimeoutError::Timeout) {
        let (began, mut so_far) = (Instant::now(), progress.so_far());
        pause = LEAST_PAUSE.max(began.elapsed() * PAUSE_BY_EFFORT);
        so_far.failures.truncate(MOST_FAILURES_SO_FAR);
        let _ = sender.turn().message(&Report::SoFar(Box::new(so_far)));
    }
}

/// Some nodes kill only the largest process, and then the cluster says nothing of it.
fn has_run_out_of_memory() -> bool {
    let events = String::from_iter(MEMORY_EVENTS.iter().flat_map(fs::read_to_string));
    events.lines().filter_map(|line| line.strip_prefix("oom_kill ")).any(|count| count != "0")
}

/// The archive's errors keep the system's word, such as a full disk, in their source.
fn with_causes(error: io::Error) -> io::Error {
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    io::Error::other(Vec::from_iter(causes.map(ToString::to_string)).join(": "))
}

fn unheard(error: io::Error) -> Error {
    CaptureError::io("talk to the service")(error).into()
}
