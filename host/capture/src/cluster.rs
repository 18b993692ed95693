//! What a run needs of a Kubernetes cluster. The client is in a crate that only some builds have.

use futures::future::BoxFuture;
use glassbox_sources::Collected;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// A glassbox in a Job's image is used only if it has the same.
pub const JOB_PROTOCOL: &str = concat!(env!("CARGO_PKG_VERSION"), "+1");

const LACKS_FEATURE: &str = "this glassbox was built without Kubernetes; build it with `--features cluster`";

pub trait Cluster: Send + Sync {
    /// Why no Job can ever start from this process, if that is so.
    fn check(&self) -> Result<(), String> {
        Ok(())
    }

    /// Returns once nothing that the pods say can be missed. Its spools go to `scratch`.
    fn follow_pods<'a>(&'a self, selectors: &'a [String], scratch: &'a Path) -> BoxFuture<'a, Box<dyn PodFollower>>;

    /// Blocks, within a tokio runtime, until `glassbox job` listens in the pod. Once `end` is canceled, one of `tasks`
    /// deletes the Job, whether or not it has started.
    fn start_job(&self, spec: &JobSpec, end: &CancellationToken, tasks: &TaskTracker) -> Result<Pod, Loss>;
}

/// Dropping it stops the following.
pub trait PodFollower: Send {
    /// Gives a source for each container; what went wrong is among their warnings. After a failure it is worth waiting
    /// for news of a crash.
    fn stop(self: Box<Self>, has_failed: bool) -> BoxFuture<'static, Vec<Collected>>;
}

/// Pods that could not be followed.
pub struct Unfollowed(pub Vec<Collected>);

impl Unfollowed {
    pub fn because(selectors: &[String], why: &str) -> Unfollowed {
        let unread = |selector: &String| Collected {
            name: selector.clone(),
            warnings: vec![format!("pods {selector} were not read: {why}")],
            ..Collected::default()
        };
        Unfollowed(selectors.iter().map(unread).collect())
    }
}

impl PodFollower for Unfollowed {
    fn stop(self: Box<Self>, _: bool) -> BoxFuture<'static, Vec<Collected>> {
        Box::pin(async { self.0 })
    }
}

#[derive(Clone, Debug)]
pub struct JobSpec {
    pub repo: String,
    pub image: String,
    pub user: u32,
    pub cpus: f64,
    pub memory_mb: u32,
    pub disk_mb: u32,
    /// For its pod to be scheduled, pulled and started.
    pub time_to_start: Duration,
    /// For the command, with its second pass.
    pub deadline: Duration,
    /// Those that it may reach: a name, an address or `*.domain`, and a port.
    pub hosts: Vec<(String, u16)>,
    /// They are empty and writable in the pod, as `/tmp` is.
    pub folders: Vec<PathBuf>,
}

/// The standard streams of `glassbox job` in a Job's pod. They block, and fail when the pod is lost.
pub struct Pod {
    pub input: Box<dyn Write + Send>,
    pub output: Box<dyn Read + Send>,
    /// What of the spec could not be had.
    pub warnings: Vec<String>,
    /// Asks the cluster why the streams have failed. It blocks.
    pub loss: Box<dyn Fn() -> Loss + Send>,
}

/// Why a Job gave no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loss {
    /// With the remedy.
    pub why: String,
    pub is_out_of_time: bool,
}

impl From<String> for Loss {
    fn from(why: String) -> Loss {
        Loss { why, is_out_of_time: false }
    }
}

/// Of a build without the feature `cluster`.
pub struct NoCluster;

impl Cluster for NoCluster {
    fn check(&self) -> Result<(), String> {
        Err(LACKS_FEATURE.to_owned())
    }

    fn follow_pods<'a>(&'a self, selectors: &'a [String], _: &'a Path) -> BoxFuture<'a, Box<dyn PodFollower>> {
        Box::pin(async { Box::new(Unfollowed::because(selectors, LACKS_FEATURE)) as Box<dyn PodFollower> })
    }

    fn start_job(&self, _: &JobSpec, _: &CancellationToken, _: &TaskTracker) -> Result<Pod, Loss> {
        Err(LACKS_FEATURE.to_owned().into())
    }
}
