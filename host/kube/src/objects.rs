//! The fields of Kubernetes' objects that glassbox reads. The generated types would add megabytes of code to read all.

use glassbox_model::Timestamp;
use serde::Deserialize;
use std::collections::HashMap;

#[derive(Deserialize)]
pub struct List<T> {
    pub metadata: Metadata,
    pub items: Vec<T>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    pub uid: String,
    pub resource_version: String,
    pub labels: HashMap<String, String>,
    pub owner_references: Vec<Reference>,
    pub deletion_timestamp: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Reference {
    pub name: String,
    pub uid: String,
}

/// Of any kind.
#[derive(Deserialize)]
pub struct Object {
    pub metadata: Metadata,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Pod {
    pub metadata: Metadata,
    pub spec: PodSpec,
    pub status: PodStatus,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodSpec {
    pub restart_policy: String,
    pub init_containers: Vec<Container>,
    pub containers: Vec<Container>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Container {
    pub name: String,
    /// `Always` makes an init container a sidecar.
    pub restart_policy: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodStatus {
    pub phase: String,
    #[serde(flatten)]
    pub why: Why,
    pub conditions: Vec<Condition>,
    pub init_container_statuses: Vec<ContainerStatus>,
    pub container_statuses: Vec<ContainerStatus>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Why {
    pub reason: String,
    pub message: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Condition {
    pub r#type: String,
    pub status: String,
    #[serde(flatten)]
    pub why: Why,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerStatus {
    pub name: String,
    pub restart_count: u32,
    pub state: State,
    pub last_state: State,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct State {
    pub waiting: Option<Why>,
    pub running: Option<Running>,
    pub terminated: Option<Exit>,
}

#[derive(Clone, Deserialize)]
pub struct Running {}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Exit {
    pub exit_code: i64,
    #[serde(rename = "containerID")]
    pub container_id: String,
    pub finished_at: Option<String>,
    #[serde(flatten)]
    pub why: Why,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Event {
    pub metadata: Metadata,
    pub involved_object: Reference,
    pub last_timestamp: Option<String>,
    #[serde(flatten)]
    pub why: Why,
}

impl Pod {
    pub fn has_ended(&self) -> bool {
        ["Succeeded", "Failed"].contains(&self.status.phase.as_str())
    }

    pub fn status_of(&self, container: &str) -> Option<&ContainerStatus> {
        let PodStatus { init_container_statuses: first, container_statuses: then, .. } = &self.status;
        first.iter().chain(then).find(|status| status.name == container)
    }

    pub fn why_unscheduled(&self) -> Option<&Why> {
        self.condition("PodScheduled", "False")
    }

    /// Why the cluster has ended it, or is about to: an eviction, a preemption, its deadline.
    pub fn why_disrupted(&self) -> Option<&Why> {
        let own = Some(&self.status.why).filter(|why| self.has_ended() && !why.reason.is_empty());
        own.or_else(|| self.condition("DisruptionTarget", "True"))
    }

    fn condition(&self, kind: &str, status: &str) -> Option<&Why> {
        self.status.conditions.iter().find(|it| it.r#type == kind && it.status == status).map(|it| &it.why)
    }
}

impl Exit {
    pub fn is_out_of_memory(&self) -> bool {
        self.why.reason == "OOMKilled"
    }
}

impl std::fmt::Display for Why {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        const LONGEST_MESSAGE: usize = 400;
        match glassbox_model::cut(self.message.trim().trim_end_matches('.'), LONGEST_MESSAGE) {
            message if message.is_empty() => write!(f, "{}", self.reason),
            message => write!(f, "{}: {message}", self.reason),
        }
    }
}

/// Of a time in RFC 3339.
pub fn time_of(text: &str) -> Option<Timestamp> {
    text.parse::<k8s_openapi::jiff::Timestamp>().ok()?.as_nanosecond().try_into().ok()
}
