//! The host's side of a confined command.

use crate::inside::{Inside, path_of};
use crate::planted::Before;
use crate::protocol::{BREACH_FILE, LAUNCHER_NAME, PLAN_FILE, Plan, SOCKET_FILE};
use crate::{Access, Error, Limits, Outcome, Sandbox, environment, launcher, proxy, unseen, view};
use glassbox_exec::{Ending, Finished, Job};
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;
use tokio::net::UnixListener;
use tokio::task::{JoinSet, spawn_blocking};
use tokio_util::sync::CancellationToken;

/// How long the reason of a launcher that has ended may take to be read.
const LAST_WORDS: Duration = Duration::from_secs(2);

type Running = Pin<Box<dyn Future<Output = Result<Finished, glassbox_exec::Error>> + Send>>;

/// A sandbox whose command has not started yet. Dropping it ends all that is in it.
pub struct Built {
    inside: Option<Arc<Inside>>,
    running: Running,
    _proxy: JoinSet<()>,
    prepared: Prepared,
}

struct Prepared {
    /// The launcher's own folder, which the command never sees.
    private: PathBuf,
    limits: Limits,
    /// Of a read-write project.
    before: Option<Before>,
    /// Said if the command fails.
    hints: Vec<String>,
}

impl Sandbox {
    /// The job's variables go on top of the few that a confined command inherits. Its timeout runs from now.
    pub async fn build(&self, job: Job, cancel: CancellationToken) -> Result<Built, Error> {
        if !launcher::can_launch() {
            return Err(Error::Unavailable("call `launch_if_asked()` at the start of this program's `main`".into()));
        }
        if !glassbox_exec::system::has_proc() {
            return Err(Error::Unavailable("/proc is not mounted; mount it".into()));
        }
        let sandbox = self.clone();
        let prepared = spawn_blocking(move || sandbox.prepare(&job).map(|prepared| (job, prepared)));
        let (job, prepared) = prepared.await.map_err(io::Error::other)??;
        let private = prepared.private.clone();
        // Through a descriptor, the path is short enough for a socket wherever the folder lies.
        let folder = File::open(&private)?;
        let listener = UnixListener::bind(path_of(&folder).join(SOCKET_FILE))?;
        let job = Job { cwd: private, line: String::new(), env: Vec::new(), ..job };
        let mut running: Running = Box::pin(glassbox_exec::run_launcher(LAUNCHER_NAME, job, cancel));

        let ports = self.hosts.ports().len();
        let mut built = std::pin::pin!(async {
            let launcher = listener.accept().await?.0.into_std()?;
            launcher.set_nonblocking(false)?;
            spawn_blocking(move || Inside::receive(launcher, ports)).await?
        });
        tokio::select! {
            biased;
            built = &mut built => match built {
                Ok((inside, listeners)) => {
                    let _proxy = proxy::serve(&self.hosts, listeners)?;
                    Ok(Built { inside: Some(Arc::new(inside)), running, _proxy, prepared })
                }
                Err(error) => match running.await? {
                    finished if was_interrupted(&finished) => Ok(Built::interrupted(finished, prepared)),
                    _ => Err(error.into()),
                },
            },
            finished = &mut running => match finished? {
                finished if was_interrupted(&finished) => Ok(Built::interrupted(finished, prepared)),
                finished => {
                    let why = tokio::time::timeout(LAST_WORDS, built).await.ok().and_then(Result::err);
                    let unexplained = || io::Error::other(format!("its launcher ended as {:?}", finished.ending));
                    Err(why.unwrap_or_else(unexplained).into())
                }
            },
        }
    }

    /// Writes the launcher's plan.
    fn prepare(&self, job: &Job) -> io::Result<Prepared> {
        let private = job.scratch.canonicalize()?.join("sandbox");
        fs::create_dir(&private)?;
        let before = (self.access == Access::ReadWrite).then(|| Before::look(self));
        let frozen = before.as_ref().map_or(&[][..], |before| &before.paths);
        let plan = Plan {
            line: job.line.clone(),
            cwd: job.cwd.clone(),
            env: [environment::inherited_variables(), self.hosts.proxy_variables(), job.env.clone()].concat(),
            project: self.project.clone(),
            mounts: view::mounts(self, frozen, &job.scratch, &private)?,
            limits: self.limits,
            ports: self.hosts.ports(),
        };
        fs::write(private.join(PLAN_FILE), serde_json::to_vec(&plan)?)?;
        let hints = unseen::hints(self, job, &plan.mounts);
        Ok(Prepared { private, limits: self.limits, before, hints })
    }
}

impl Prepared {
    /// Once all that the command started has ended. It blocks.
    fn conclude(self, has_failed: bool) -> Vec<String> {
        let breach = fs::read(self.private.join(BREACH_FILE)).ok().and_then(|text| serde_json::from_slice(&text).ok());
        let breach = breach.map(|(breach, was_ended)| self.limits.explain(breach, was_ended));
        let planted = self.before.and_then(|mut before| before.set_aside_the_new());
        breach.into_iter().chain(planted).chain(self.hints.into_iter().filter(|_| has_failed)).collect()
    }
}

fn was_interrupted(finished: &Finished) -> bool {
    matches!(finished.ending, Ending::TimedOut | Ending::Canceled)
}

impl Built {
    fn interrupted(finished: Finished, prepared: Prepared) -> Built {
        Built { inside: None, running: Box::pin(async { Ok(finished) }), _proxy: JoinSet::new(), prepared }
    }

    /// None if the job timed out or was canceled before the sandbox stood.
    pub fn inside(&self) -> Option<&Arc<Inside>> {
        self.inside.as_ref()
    }

    pub async fn run(self) -> Result<Outcome, Error> {
        if let Some(inside) = &self.inside {
            // If the launcher has gone, its supervisor says how.
            let _ = inside.start_command();
        }
        let mut finished = self.running.await?;
        finished.leftovers.retain(|name| name != LAUNCHER_NAME);
        let (prepared, has_failed) = (self.prepared, finished.ending != Ending::Exited(0));
        let notes = spawn_blocking(move || prepared.conclude(has_failed)).await.map_err(io::Error::other)?;
        Ok(Outcome { finished, notes })
    }
}
