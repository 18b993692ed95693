//! The Job, as the cluster gets it. It meets the Pod Security Standard `restricted`.

use super::network::Destinations;
use super::{LEASE, longest_life};
use glassbox_capture::JobSpec;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::Path;

/// On every pod of a Job, with the id of that Job.
pub const JOB_LABEL: &str = "glassbox/job";
const REPO_LABEL: &str = "glassbox/repo";
const OWN_FOLDER: &str = "/glassbox";
/// The service reads why a Job has failed within this time.
const SECONDS_KEPT: u32 = 10;
/// A test is idle for much of its time, so it reserves one part in so many of its limits.
const LIMIT_BY_REQUEST: u64 = 4;

pub fn job(name: &str, spec: &JobSpec, destinations: &Destinations) -> Value {
    let labels =
        json!({"app.kubernetes.io/managed-by": "glassbox", JOB_LABEL: name, REPO_LABEL: label_value(&spec.repo)});
    let folders = folders(spec);
    let volume = |number| format!("folder-{number}");
    let mut mounts =
        Vec::from_iter(folders.iter().zip(0..).map(|(path, n)| json!({"name": volume(n), "mountPath": path})));
    let mut volumes = Vec::from_iter((0..folders.len()).map(|n| json!({"name": volume(n), "emptyDir": {}})));
    // A browser needs more than the runtime's 64 MiB. It counts as memory.
    mounts.push(json!({"name": "shm", "mountPath": "/dev/shm"}));
    volumes.push(json!({"name": "shm", "emptyDir": {"medium": "Memory"}}));
    let variables = [
        ("HOME", "/glassbox/home"),
        ("USER", "glassbox"),
        ("TMPDIR", "/tmp"),
        ("GLASSBOX_BASE_DIR", "/glassbox/base"),
        ("GLASSBOX_CACHE_DIR", "/glassbox/cache"),
    ];
    let (millicores, memory, life) =
        ((spec.cpus * 1e3).round() as u64, u64::from(spec.memory_mb), longest_life(spec).as_secs());
    let container = json!({
        "name": "command",
        "image": spec.image,
        // It only waits. What a container's own process prints goes to the node's log, and an exec's output does not.
        "command": ["sh", "-c", format!("trap 'exit 0' TERM; sleep {life} & wait $!")],
        "workingDir": OWN_FOLDER,
        "env": variables.map(|(name, value)| json!({"name": name, "value": value})),
        "volumeMounts": mounts,
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "resources": {
            "limits": {
                "cpu": format!("{millicores}m"),
                "memory": format!("{memory}Mi"),
                "ephemeral-storage": format!("{}Mi", spec.disk_mb),
            },
            "requests": {
                "cpu": format!("{}m", millicores.div_ceil(LIMIT_BY_REQUEST)),
                "memory": format!("{}Mi", memory.div_ceil(LIMIT_BY_REQUEST)),
                "ephemeral-storage": "0",
            },
        },
        "securityContext": {
            "allowPrivilegeEscalation": false,
            "readOnlyRootFilesystem": true,
            "capabilities": {"drop": ["ALL"]},
        },
    });
    let pod = json!({
        "restartPolicy": "Never",
        "activeDeadlineSeconds": life,
        "terminationGracePeriodSeconds": 2,
        "automountServiceAccountToken": false,
        "enableServiceLinks": false,
        "hostAliases": destinations.aliases(),
        // The service's own binary may have to run there.
        "nodeSelector": {"kubernetes.io/os": "linux", "kubernetes.io/arch": architecture()},
        "securityContext": {
            "runAsNonRoot": true,
            "runAsUser": spec.user,
            "runAsGroup": spec.user,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [container],
        "volumes": volumes,
    });
    json!({
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": name, "labels": labels},
        "spec": {
            "backoffLimit": 0,
            "activeDeadlineSeconds": LEASE.as_secs(),
            "ttlSecondsAfterFinished": SECONDS_KEPT,
            "template": {"metadata": {"labels": labels}, "spec": pod},
        },
    })
}

/// Those that lie in no other.
fn folders(spec: &JobSpec) -> Vec<String> {
    let all = BTreeSet::from_iter(spec.folders.iter().map(AsRef::as_ref).chain(["/tmp", OWN_FOLDER].map(Path::new)));
    let outermost = all.iter().filter(|folder| !folder.ancestors().skip(1).any(|above| all.contains(above)));
    outermost.map(|folder| folder.to_string_lossy().into_owned()).collect()
}

fn label_value(name: &str) -> String {
    const LONGEST: usize = 63;
    let allowed = |c: char| if c.is_ascii_alphanumeric() || "._".contains(c) { c } else { '-' };
    String::from_iter(name.chars().map(allowed).take(LONGEST)).trim_matches(['-', '.', '_']).to_owned()
}

fn architecture() -> &'static str {
    match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    }
}
