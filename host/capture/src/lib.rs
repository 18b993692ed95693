//! Gathers a run's evidence, from a command or from files, and seals it. All the I/O of a run happens here.
//!
//! Invariant (secrets): all evidence passes through `Collector::seal` or the masking log reader on its way to the store,
//! the filters and the user.
//! Invariant (degrade): a missing source or a failing plugin is a warning, never a failed run.
//! Invariant (no strategy): nothing here knows a runner, a log format or how a cause is chosen.

mod adapters;
mod adopt;
mod attempts;
mod backends;
mod calls;
mod cluster;
mod collector;
mod confinement;
mod correlate;
mod digest;
mod env_files;
mod error;
mod executor;
mod git;
mod inputs;
mod lasting;
mod live;
mod progress;
mod read_ahead;
mod reports;
mod repository;
mod results;
mod revision;
mod saved_output;
mod scratch;
mod seal;
mod sources;
mod thinning;
mod time_limit;
mod trials;
mod upload;
mod variables;
mod verdict;

pub use cluster::{Cluster, JOB_PROTOCOL, JobSpec, Loss, NoCluster, Pod, PodFollower, Unfollowed};
pub use confinement::{Confinement, Place, reach_of, run_in_pod};
pub use digest::read_log;
pub use env_files::learn_env_files;
pub use error::Error;
pub use inputs::DigestInput;
pub use live::{Captured, Command, Controls};
pub use progress::Progress;
pub use repository::{is_shared, repository_of};
pub use revision::is_traced;
pub use scratch::ScratchFolder;
pub use seal::seal_stored_run;
pub use time_limit::Limits;
pub use trials::{Edits, OtherRevision, Program, Replay, Runner, Snapshot, Trial, Trials, Tried};
pub use upload::Upload;

use glassbox_model::{Run, Secrets};
use glassbox_plugins::Plugins;
use glassbox_sealed::{Details, RunFiles, SealedRun};
use glassbox_sources::Reach;
use std::path::Path;
use std::sync::Arc;

pub type Result<T> = std::result::Result<T, Error>;

/// A run that is about to be captured, by [`Capture::run`] or [`Capture::digest`].
pub struct Capture {
    plugins: Plugins,
    confinement: Option<Arc<Confinement>>,
    cluster: Arc<dyn Cluster>,
    /// Without evidence so far.
    sealed: SealedRun,
    /// What may be read of the project.
    reach: Reach,
    secrets: Secrets,
    own_secrets: Vec<String>,
    revision: revision::Pending,
}

impl Capture {
    /// Masks the run's command, and starts to read the state of its checkout. It blocks, within a tokio runtime.
    ///
    /// `env` is what the caller adds to the command's environment. `own_secrets` are glassbox's own keys and tokens, which
    /// a source file may hold.
    pub fn new(
        mut run: Run,
        details: Details,
        plugins: Plugins,
        confinement: Option<Arc<Confinement>>,
        env: &[(String, String)],
        own_secrets: Vec<String>,
    ) -> Capture {
        let (fence, cwd) = (confinement.as_deref().map(Confinement::fence), Path::new(&run.cwd));
        let (reach, revision) = (reach_of(fence.as_ref()), revision::start(cwd, fence.as_ref()));
        let mut secrets = secrets_around(cwd, &run.command, &reach);
        env.iter().for_each(|(name, value)| secrets.learn_from_env(name, value));
        secrets.learn_from_text(&run.command);
        confinement.iter().flat_map(|confinement| &confinement.secrets).for_each(|secret| secrets.add(secret));
        secrets.masker().mask_in_place(&mut run.command);
        let sealed = SealedRun { details: Details { fence, ..details }, ..SealedRun::empty(run) };
        Capture { plugins, confinement, cluster: Arc::new(NoCluster), sealed, reach, secrets, own_secrets, revision }
    }

    /// As it is stored when it begins.
    pub fn planned_run(&self) -> &Run {
        &self.sealed.run
    }

    pub fn plugins(&self) -> &Plugins {
        &self.plugins
    }

    /// The one whose pods it may follow.
    #[must_use]
    pub fn beside(mut self, cluster: Arc<dyn Cluster>) -> Capture {
        self.cluster = cluster;
        self
    }

    /// Where its logs and screenshots go; until then, to memory.
    #[must_use]
    pub fn writing_to(mut self, files: Arc<dyn RunFiles>) -> Capture {
        self.sealed.files = files;
        self
    }
}

/// Those of our own environment, and of the `.env` files around a folder or named in a command.
fn secrets_around(cwd: &Path, command: &str, reach: &Reach) -> Secrets {
    let mut secrets = Secrets::of_environment();
    learn_env_files(&mut secrets, cwd, command, reach);
    secrets
}
