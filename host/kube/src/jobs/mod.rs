//! Makes a Job, waits for its pod, and keeps the Job alive for as long as it is wanted.

mod channel;
mod fate;
mod manifest;
mod network;

use crate::api::{self, Api, JOBS, POLICIES};
use crate::pods::is_namespace;
use fate::Fate;
use glassbox_capture::{JobSpec, Loss, Pod};
use manifest::JOB_LABEL;
use network::Destinations;
use serde_json::json;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use channel::report_for_work;

const NAMESPACE: &str = "GLASSBOX_JOB_NAMESPACE";
/// A Job's deadline is never further off than this. If the service dies, the cluster then ends the Job, whether or not
/// it has a pod.
const LEASE: Duration = Duration::from_secs(30);
const RENEWAL: Duration = Duration::from_secs(5);
/// For the files to go in and the evidence to come out.
const TIME_TO_TRANSFER: Duration = Duration::from_secs(300);
const FIRST_POLL: Duration = Duration::from_millis(200);
const SLOWEST_POLL: Duration = Duration::from_secs(2);

struct Job {
    api: Api,
    name: String,
    spec: JobSpec,
    created: Instant,
    /// Canceled when the Job is no longer wanted, or is lost.
    end: CancellationToken,
    loss: OnceLock<Loss>,
    /// The error of the last renewal.
    unrenewed: Mutex<Option<String>>,
    pod: OnceLock<String>,
}

fn longest_life(spec: &JobSpec) -> Duration {
    spec.time_to_start + spec.deadline + TIME_TO_TRANSFER
}

pub async fn start(spec: &JobSpec, end: &CancellationToken, tasks: &TaskTracker) -> Result<Pod, Loss> {
    let unmade = |error: api::Error| Loss::from(format!("the Job could not be made: {error}"));
    let canceled = || Loss::from("the Job was canceled".to_owned());
    let prepared = async { Ok((prepare().await?, Destinations::resolve(&spec.hosts).await)) };
    let (api, destinations) = end.run_until_cancelled(prepared).await.ok_or_else(canceled)?.map_err(unmade)?;
    let name = format!("glassbox-{}", &uuid::Uuid::new_v4().simple().to_string()[..12]);
    let (spec, created, end) = (spec.clone(), Instant::now(), end.child_token());
    let (loss, unrenewed, pod) = Default::default();
    let job = Arc::new(Job { api, name, spec, created, end, loss, unrenewed, pod });

    // Not canceled midway, or the deletion could come first. A request that has timed out may still have made it.
    let made = job.api.create(JOBS, &manifest::job(&job.name, &job.spec, &destinations)).await;
    tasks.spawn(job.clone().keep());
    let opened = async {
        if let Some(policy) = destinations.policy(&job.name, &made.map_err(unmade)?.metadata.uid) {
            job.api.create(POLICIES, &policy).await.map_err(unmade)?;
        }
        let pod = job.wait_for_pod().await?;
        channel::open(job.clone(), job.pod.get_or_init(|| pod), destinations.warnings.clone()).await
    };
    job.end.run_until_cancelled(opened).await.unwrap_or_else(|| Err(job.loss.get().cloned().unwrap_or_else(canceled)))
}

/// The API of the Jobs' namespace, whose Jobs have no network.
async fn prepare() -> api::Result<Api> {
    let namespace = std::env::var(NAMESPACE).ok().filter(|name| !name.is_empty());
    if let Some(name) = namespace.as_ref().filter(|name| !is_namespace(name)) {
        return Err(api::Error::other(format!("{NAMESPACE} is {name:?}; give the name of a namespace")));
    }
    let api = Api::connect().await?.within(namespace.as_deref());
    match api.create(POLICIES, &network::closing_policy()).await {
        Err(error) if error.code != Some(409) => Err(error),
        _ => Ok(api),
    }
}

impl Job {
    async fn keep(self: Arc<Job>) {
        if let Some(loss) = self.end.run_until_cancelled(self.renew_until_lost()).await {
            self.loss.get_or_init(|| loss);
            self.end.cancel();
        }
        if let Err(error) = self.api.delete(JOBS, &self.name).await
            && error.code != Some(404)
        {
            tracing::warn!("the Job {} was not deleted, and ends with its lease: {error}", self.name);
        }
    }

    /// A connection to a node that has died stays silent, so the pod is watched too.
    async fn renew_until_lost(&self) -> Loss {
        loop {
            sleep(RENEWAL).await;
            let age = self.created.elapsed();
            if age > longest_life(&self.spec) {
                return fate::out_of_time(&self.spec);
            }
            let lease = json!({"spec": {"activeDeadlineSeconds": (age + LEASE).as_secs()}});
            match self.api.patch(JOBS, &self.name, &lease).await {
                Err(error) if error.code == Some(404) => return self.deleted(),
                Err(error) if error.is_refusal() => {
                    return format!("the Job's deadline cannot be renewed: {error}").into();
                }
                renewed => {
                    let error = renewed.err().map(|error| error.to_string());
                    *self.unrenewed.lock().unwrap_or_else(PoisonError::into_inner) = error;
                }
            }
            if let Some(loss) = self.why_lost().await {
                return loss;
            }
        }
    }

    async fn wait_for_pod(&self) -> Result<String, Loss> {
        let (mut pause, mut awaited) = (FIRST_POLL, "no pod was made".to_owned());
        loop {
            sleep(pause).await;
            pause = (self.created.elapsed() / 10).clamp(FIRST_POLL, SLOWEST_POLL);
            match self.look().await {
                Ok(Some((pod, Fate::Running))) => return Ok(pod),
                Ok(Some((_, Fate::Lost(loss)))) => return Err(loss),
                Ok(Some((_, Fate::Waiting(what)))) => awaited = what,
                Ok(None) => match self.refusal().await {
                    Some(Fate::Lost(loss)) => return Err(loss),
                    Some(Fate::Waiting(what)) => awaited = what,
                    _ => {}
                },
                Err(error) if error.is_refusal() => return Err(format!("the Job's pod cannot be seen: {error}").into()),
                Err(error) => awaited = error.to_string(),
            }
            if self.created.elapsed() >= self.spec.time_to_start {
                let seconds = self.spec.time_to_start.as_secs();
                return Err(format!("the Job's pod did not start within {seconds} s: {awaited}").into());
            }
        }
    }

    /// The name of its pod, and how that fares.
    async fn look(&self) -> api::Result<Option<(String, Fate)>> {
        let pods = self.api.pods(Some(&format!("{JOB_LABEL}={}", self.name))).await?.items;
        let own = pods.iter().find(|pod| self.pod.get().is_none_or(|name| *name == pod.metadata.name));
        Ok(own.map(|pod| (pod.metadata.name.clone(), fate::of_pod(pod, &self.spec))))
    }

    async fn refusal(&self) -> Option<Fate> {
        Some(fate::of_refusal(&self.api.warnings(&format!("name={}", self.name)).await.ok()?.last()?.why))
    }

    /// Of a pod that has been running.
    async fn why_lost(&self) -> Option<Loss> {
        self.pod.get()?;
        match self.look().await.ok()? {
            Some((_, Fate::Lost(loss))) if loss != fate::deleted() => Some(loss),
            Some((_, Fate::Lost(_))) | None => Some(self.deleted()),
            Some(_) => None,
        }
    }

    fn deleted(&self) -> Loss {
        match &*self.unrenewed.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(error) => format!("the Job ended, as the service could not renew its deadline: {error}").into(),
            None => fate::deleted(),
        }
    }
}
