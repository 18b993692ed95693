//! Reads from a Job's pod why it does not run.

use crate::objects::{Pod, Why};
use glassbox_capture::{JobSpec, Loss};
use glassbox_sources::exited_with;

/// The reasons for waiting that no more waiting mends.
const OF_THE_IMAGE: [&str; 4] = ["ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"];
const OF_THE_SPEC: [&str; 2] = ["CreateContainerConfigError", "CreateContainerError"];

#[derive(Debug, PartialEq, Eq)]
pub enum Fate {
    /// With what it waits for, and the remedy if that takes too long.
    Waiting(String),
    Running,
    Lost(Loss),
}

pub fn of_pod(pod: &Pod, spec: &JobSpec) -> Fate {
    let lost = |why: String| Fate::Lost(format!("the Job's pod {why}").into());
    let state = pod.status.container_statuses.first().map(|status| status.state.clone()).unwrap_or_default();
    if state.terminated.as_ref().is_some_and(|exit| exit.is_out_of_memory()) {
        return lost(format!("ran out of memory at {} MiB; raise `permissions.limits.memoryMb`", spec.memory_mb));
    }
    match pod.why_disrupted() {
        Some(why) if why.reason == "DeadlineExceeded" => return Fate::Lost(out_of_time(spec)),
        Some(why) if why.message.contains("ephemeral local storage") => {
            return lost(format!(
                "wrote more than {} MiB, and was evicted; raise `permissions.limits.diskMb`",
                spec.disk_mb
            ));
        }
        Some(why) => return lost(format!("was ended by the cluster: {why}; run it again")),
        None if pod.metadata.deletion_timestamp.is_some() => return Fate::Lost(deleted()),
        None => {}
    }
    match (state.terminated, state.waiting, pod.why_unscheduled()) {
        (Some(exit), ..) if exit.why.message.is_empty() => {
            lost(format!("{}; run it again", exited_with(exit.exit_code)))
        }
        (Some(exit), ..) => lost(format!("could not run: {}; `job.image` needs `sh` and `sleep`", exit.why)),
        _ if state.running.is_some() => Fate::Running,
        (_, Some(why), _) if OF_THE_IMAGE.contains(&why.reason.as_str()) => {
            lost(format!("cannot get the image {}: {why}; check `job.image` and the pull secrets", spec.image))
        }
        (_, Some(why), _) if OF_THE_SPEC.contains(&why.reason.as_str()) => lost(format!("cannot start: {why}")),
        (.., Some(why)) => {
            Fate::Waiting(format!("{why}; lower `job.cpus` or `permissions.limits.memoryMb`, or add a node"))
        }
        (_, why, _) => {
            Fate::Waiting(format!("{}; raise `job.startSeconds`", why.map_or("Pending".into(), |why| why.reason)))
        }
    }
}

/// Of a Job for which the cluster has made no pod.
pub fn of_refusal(why: &Why) -> Fate {
    if why.message.contains("exceeded quota") {
        Fate::Waiting(format!("{why}; raise the quota, or lower the Job's limits"))
    } else if why.message.contains("forbidden") && !why.message.contains("serviceaccount")
        || why.message.contains("is invalid")
    {
        Fate::Lost(format!("the cluster refused the Job's pod: {why}").into())
    } else {
        Fate::Waiting(why.to_string())
    }
}

pub fn deleted() -> Loss {
    "the Job or its pod was deleted by something else; run it again".to_owned().into()
}

pub fn out_of_time(spec: &JobSpec) -> Loss {
    let seconds = spec.deadline.as_secs();
    Loss {
        why: format!("the Job was ended at its deadline of {seconds} s; raise `job.deadlineSeconds`"),
        is_out_of_time: true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};
    use std::time::Duration;

    fn loss(status: Value) -> Loss {
        let spec = JobSpec {
            repo: "app".into(),
            image: "tests:1".into(),
            user: 1,
            cpus: 1.0,
            memory_mb: 64,
            disk_mb: 128,
            time_to_start: Duration::ZERO,
            deadline: Duration::from_secs(9),
            hosts: Vec::new(),
            folders: Vec::new(),
        };
        match of_pod(&serde_json::from_value(json!({"status": status})).unwrap(), &spec) {
            Fate::Lost(loss) => loss,
            other => panic!("{other:?}"),
        }
    }

    /// These need cgroups or a node under pressure, which the tests' cluster lacks.
    #[test]
    fn a_pod_that_passes_a_limit_names_it() {
        let killed = |reason| json!([{"state": {"terminated": {"exitCode": 137, "reason": reason}}}]);
        let ended = |reason, message| {
            loss(json!({"phase": "Failed", "reason": reason, "message": message, "containerStatuses": killed("Error")}))
        };
        let out_of_memory = loss(json!({"phase": "Failed", "containerStatuses": killed("OOMKilled")}));
        assert_eq!(out_of_memory.why, "the Job's pod ran out of memory at 64 MiB; raise `permissions.limits.memoryMb`");
        let full = ended("Evicted", "Pod ephemeral local storage usage exceeds the total limit of containers 128Mi. ");
        assert!(full.why.contains("128 MiB") && full.why.contains("diskMb"), "{full:?}");
        assert!(ended("Evicted", "The node was low on memory.").why.contains("Evicted: The node was low on memory;"));
        assert!(ended("DeadlineExceeded", "").is_out_of_time && !full.is_out_of_time);
    }
}
