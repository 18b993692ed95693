//! Follows Kubernetes pods, and starts Jobs. `docs/deploy.md` is the manual.
//!
//! Invariant (degrade, and say so): pods that cannot be followed give a warning, never an error or a hang.
//! Invariant (no Job outlives its service): its deadline is a lease, which the cluster enforces.
//! Invariant (fail closed): nothing of a repository enters a pod before its network is closed.
//! Invariant (the config grants nothing): it picks a Job's image, size and hosts, but no namespace, account or volume.

mod api;
mod jobs;
mod objects;
mod pods;

use futures::future::BoxFuture;
use glassbox_capture::{Cluster, JobSpec, Loss, Pod, PodFollower};
use std::path::Path;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use jobs::report_for_work;

/// The cluster that `kubectl` would use, or else the one that this process runs in. It is looked up at each use.
pub struct Kubernetes;

impl Cluster for Kubernetes {
    fn follow_pods<'a>(&'a self, selectors: &'a [String], scratch: &'a Path) -> BoxFuture<'a, Box<dyn PodFollower>> {
        Box::pin(pods::follow(selectors, scratch))
    }

    fn start_job(&self, spec: &JobSpec, end: &CancellationToken, tasks: &TaskTracker) -> Result<Pod, Loss> {
        tokio::runtime::Handle::current().block_on(jobs::start(spec, end, tasks))
    }
}
