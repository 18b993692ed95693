//! Words what happens to a pod and its containers as `container` events.

use crate::objects::{self, ContainerStatus, Exit, Pod, time_of};
use glassbox_model::value::container::{EXITED, NOT_RUNNING, OUT_OF_MEMORY, RESTARTED};
use glassbox_model::{Event, Level, Timestamp};
use glassbox_sources::{MOST_CONTAINER_EVENTS, container_event, exited_with};
use std::collections::{HashMap, HashSet};

/// A kubelet repeats these for every pod of a node, which would make them a lead of every failure.
const OF_THE_NODE: [&str; 2] = ["DNSConfigForming", "MissingClusterDNS"];

pub struct Lifecycle {
    /// As it was last seen.
    pub pod: Pod,
    began: Timestamp,
    events: Vec<Event>,
    /// The containers whose exit is known, by id.
    exits: HashSet<String>,
    restarts: HashMap<String, u32>,
    /// The names of the containers that have run during the run.
    have_run: HashSet<String>,
    /// It was deleted or evicted, which explains what its containers do next.
    is_ending: bool,
}

impl Lifecycle {
    /// What has happened to an old pod so far was before the run.
    pub fn new(pod: &Pod, is_old: bool, began: Timestamp, now: Timestamp) -> Lifecycle {
        let (events, exits, restarts, have_run) = Default::default();
        let mut lifecycle = Lifecycle { pod: pod.clone(), began, events, exits, restarts, have_run, is_ending: false };
        lifecycle.update(pod, now);
        if is_old {
            lifecycle.events.clear();
            lifecycle.have_run.retain(|name| pod.status_of(name).is_some_and(|status| status.state.running.is_some()));
        }
        lifecycle
    }

    pub fn update(&mut self, pod: &Pod, now: Timestamp) {
        let was_running = !std::mem::replace(&mut self.pod, pod.clone()).has_ended();
        if let Some(why) = pod.why_disrupted() {
            self.end(Level::ERROR, &format!("was ended by the cluster: {why}"), now);
        } else if pod.metadata.deletion_timestamp.is_some() && was_running {
            self.end(Level::WARN, "was deleted", now);
        }
        for status in pod.status.init_container_statuses.iter().chain(&pod.status.container_statuses) {
            let ContainerStatus { name, restart_count, state, last_state } = status;
            last_state.terminated.iter().for_each(|exit| self.exited(name, exit, now));
            if self.restarts.insert(name.clone(), *restart_count).unwrap_or(0) < *restart_count {
                self.add(name, RESTARTED, Level::WARN, now, RESTARTED);
            }
            state.terminated.iter().for_each(|exit| self.exited(name, exit, now));
            self.have_run.extend(state.running.iter().map(|_| name.clone()));
        }
    }

    /// The name of a container's log.
    pub fn name_of(&self, container: &str) -> String {
        match &self.pod.spec.containers[..] {
            [only] if only.name == container => self.pod.metadata.name.clone(),
            _ if container.is_empty() => self.pod.metadata.name.clone(),
            _ => format!("{}/{container}", self.pod.metadata.name),
        }
    }

    /// `warnings` are the cluster's about this pod, each with whether it came during the run. Earlier ones count only
    /// for a pod that does not run, as they say why.
    pub fn into_events(mut self, warnings: &[(&objects::Event, bool)], now: Timestamp) -> Vec<Event> {
        let stopped = self.why_not_running();
        if let Some((container, why)) = &stopped {
            self.add(container, NOT_RUNNING, Level::ERROR, self.began, &format!("is not running: {why}"));
        }
        let name = &self.pod.metadata.name;
        let told = warnings.iter().rev().filter(|(_, is_new)| *is_new || stopped.is_some());
        let told = told.filter(|(warning, _)| !OF_THE_NODE.contains(&warning.why.reason.as_str()));
        for (warning, _) in told.take(MOST_CONTAINER_EVENTS) {
            let time = warning.last_timestamp.as_deref().and_then(time_of).unwrap_or(now).min(now).max(self.began);
            self.events.push(container_event(name, None, Level::WARN, time, format!("pod {name}: {}", warning.why)));
        }
        self.events
    }

    /// The first container that should have run and never did, as the others may only wait for it.
    fn why_not_running(&self) -> Option<(String, String)> {
        let Pod { spec, metadata, .. } = &self.pod;
        let of_pod = self.pod.why_unscheduled().or(self.pod.why_disrupted());
        if metadata.deletion_timestamp.is_some() || self.is_ending && !self.events.is_empty() {
            return None;
        } else if let Some(why) = of_pod {
            return Some((String::new(), why.to_string()));
        }
        for container in spec.init_containers.iter().chain(&spec.containers) {
            let ContainerStatus { name, state, last_state, .. } = self.pod.status_of(&container.name)?;
            let has_done_its_work = state.terminated.as_ref().is_some_and(|exit| self.is_expected(name, exit));
            if self.have_run.contains(name) || has_done_its_work {
                continue;
            }
            let why = match (state.terminated.as_ref().or(last_state.terminated.as_ref()), &state.waiting) {
                (Some(exit), _) if exit.is_out_of_memory() => "before the run it ran out of memory".to_owned(),
                (Some(exit), _) => format!("before the run it {}", told(exit)),
                (None, Some(why)) if why.reason != "PodInitializing" || self.events.is_empty() => why.to_string(),
                (None, _) => return None,
            };
            return Some((name.clone(), why));
        }
        None
    }

    fn exited(&mut self, container: &str, exit: &Exit, now: Timestamp) {
        if !self.exits.insert(format!("{container} {}", exit.container_id)) {
            return;
        }
        self.have_run.insert(container.to_owned());
        if self.is_ending || self.is_expected(container, exit) {
            return;
        }
        let time = exit.finished_at.as_deref().and_then(time_of).unwrap_or(now).min(now).max(self.began);
        if exit.is_out_of_memory() {
            self.add(container, OUT_OF_MEMORY, Level::ERROR, time, "ran out of memory");
        }
        self.add(container, EXITED, if exit.exit_code == 0 { Level::WARN } else { Level::ERROR }, time, &told(exit));
    }

    /// An init container, or a Job's, is there to end well.
    fn is_expected(&self, container: &str, exit: &Exit) -> bool {
        let spec = &self.pod.spec;
        let is_step = spec.init_containers.iter().any(|init| init.name == container && init.restart_policy != "Always");
        let is_sidecar = !is_step && spec.init_containers.iter().any(|init| init.name == container);
        exit.exit_code == 0 && (is_step || spec.restart_policy != "Always") || is_sidecar && self.pod.has_ended()
    }

    fn end(&mut self, level: Level, text: &str, now: Timestamp) {
        if !std::mem::replace(&mut self.is_ending, true) {
            self.add("", EXITED, level, now, text);
        }
    }

    fn add(&mut self, container: &str, what: &str, level: Level, time: Timestamp, text: &str) {
        if self.events.len() < MOST_CONTAINER_EVENTS {
            let name = self.name_of(container);
            self.events.push(container_event(&name, Some(what), level, time, format!("pod {name} {text}")));
        }
    }
}

fn told(exit: &Exit) -> String {
    match exit.why.reason.as_str() {
        "StartError" | "ContainerCannotRun" => format!("could not start: {}", exit.why),
        _ => exited_with(exit.exit_code),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    /// The first status is that at the start of the run.
    #[track_caller]
    fn check(statuses: &[Value], expect: &[&str]) {
        let spec =
            json!({"restartPolicy": "Always", "initContainers": [{"name": "init"}], "containers": [{"name": "app"}]});
        let pod = |status: &Value| -> Pod {
            serde_json::from_value(json!({"metadata": {"name": "api"}, "spec": spec, "status": status})).unwrap()
        };
        let mut lifecycle = Lifecycle::new(&pod(&statuses[0]), true, 0, 0);
        statuses.iter().for_each(|status| lifecycle.update(&pod(status), 1));
        assert_eq!(Vec::from_iter(lifecycle.into_events(&[], 2).into_iter().map(|event| event.text)), expect);
    }

    fn app(restarts: u32, state: Value, last_state: Value) -> Value {
        json!({
            "initContainerStatuses": [{"name": "init", "state": exit("i", 0, "Completed")}],
            "containerStatuses": [{"name": "app", "restartCount": restarts, "state": state, "lastState": last_state}],
        })
    }

    fn exit(id: &str, code: i32, reason: &str) -> Value {
        json!({"terminated": {"containerID": id, "exitCode": code, "reason": reason}})
    }

    fn running() -> Value {
        json!({"running": {}})
    }

    fn waiting(reason: &str) -> Value {
        json!({"waiting": {"reason": reason}})
    }

    #[test]
    fn a_kill_for_memory_is_told_once_and_an_earlier_exit_not_at_all() {
        let (old, killed) = (exit("a", 1, "Error"), exit("b", 137, "OOMKilled"));
        check(
            &[app(1, running(), old.clone()), app(1, killed.clone(), old), app(2, running(), killed)],
            &["pod api ran out of memory", "pod api exited with code 137 (SIGKILL)", "pod api restarted"],
        );
    }

    #[test]
    fn a_pod_that_never_runs_says_why() {
        let looping = app(4, waiting("CrashLoopBackOff"), exit("a", 3, "Error"));
        check(&[looping], &["pod api is not running: before the run it exited with code 3"]);
        let condition =
            json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "Full."});
        check(&[json!({"conditions": [condition]})], &["pod api is not running: Unschedulable: Full"]);
        check(&[json!({"phase": "Failed", "reason": "Evicted"})], &["pod api is not running: Evicted"]);
    }

    #[test]
    fn a_pod_that_starts_well_has_no_events() {
        check(&[json!({}), app(0, waiting("PodInitializing"), json!({})), app(0, running(), json!({}))], &[]);
    }

    #[test]
    fn an_eviction_explains_the_exit_that_follows() {
        let mut evicted = app(0, exit("a", 137, "Error"), json!({}));
        (evicted["phase"], evicted["reason"]) = ("Failed".into(), "Evicted".into());
        check(&[app(0, running(), json!({})), evicted], &["pod api was ended by the cluster: Evicted"]);
    }
}
