//! Finds the container behind a port of this machine.

use crate::Error;
use crate::engine::{Container, Engine};
use crate::error::ApiResult;
use crate::names::{ONE_OFF_LABEL, PROJECT_LABEL};
use bollard::query_parameters::ListContainersOptions;
use futures::future::try_join_all;
use glassbox_model::Timestamp;
use glassbox_sources::Listener;

/// The newest are looked at, the running ones first.
const MOST_INSPECTED: usize = 100;
const MOST_SIBLINGS: usize = 12;

pub async fn serving(engine: &Engine, port: u16, listener: &Listener, since: Timestamp) -> Result<Vec<String>, Error> {
    if !engine.is_local {
        return Ok(Vec::new());
    }
    let options = ListContainersOptions { all: true, ..Default::default() };
    let mut listed = engine.api.list_containers(Some(options)).await.doing("list its containers")?;
    listed.sort_by_key(|container| !container.status.as_deref().is_some_and(|status| status.starts_with("Up")));
    let ids = listed.iter().filter_map(|container| container.id.as_deref()).take(MOST_INSPECTED);
    let containers = Vec::from_iter(try_join_all(ids.map(|id| engine.container(id))).await?.into_iter().flatten());
    let since = engine.clock().await?.engine_time(since);
    let Some(found) = choose(&containers, port, listener, since) else { return Ok(Vec::new()) };

    let label =
        |container: &'_ Container, name: &str| container.json["Config"]["Labels"][name].as_str().map(str::to_owned);
    let project = label(found, PROJECT_LABEL);
    let is_sibling = |other: &&Container| {
        let is_service = project.is_some()
            && label(other, PROJECT_LABEL) == project
            && label(other, ONE_OFF_LABEL).as_deref() != Some("True");
        is_service && other.id != found.id && ran_since(other, since)
    };
    let siblings = containers.iter().filter(is_sibling).take(MOST_SIBLINGS);
    Ok([found].into_iter().chain(siblings).map(|container| container.name.clone()).collect())
}

fn choose<'a>(containers: &'a [Container], port: u16, listener: &Listener, since: Timestamp) -> Option<&'a Container> {
    let publishers = || containers.iter().filter(|container| publishes(container, port));
    let on_host = || containers.iter().filter(|container| container.json["HostConfig"]["NetworkMode"] == "host");
    // A container on the host's network says nothing of its ports, but its settings may name one, or it may be the only one.
    let likeliest = |is_candidate: &dyn Fn(&Container) -> bool| {
        let candidates = Vec::from_iter(on_host().filter(|container| is_candidate(container)));
        let only = candidates.first().filter(|_| candidates.len() == 1);
        candidates.iter().find(|container| names_port(container, port)).or(only).copied()
    };
    publishers().find(|container| container.state.running).or_else(|| match listener {
        Listener::Process(lineage) => on_host().find(|container| lineage.contains(&container.state.pid)),
        Listener::Unknown => likeliest(&|container| container.state.running),
        Listener::Nobody => publishers()
            .max_by_key(|container| container.finished())
            .or_else(|| likeliest(&|container| container.finished() >= Some(since)))
            .or_else(|| {
                on_host().filter(|container| names_port(container, port)).max_by_key(|container| container.finished())
            }),
    })
}

fn ran_since(container: &Container, since: Timestamp) -> bool {
    container.state.running || container.finished() >= Some(since)
}

/// A running container has its ports in its network's settings, and one that has stopped only in its own.
fn publishes(container: &Container, port: u16) -> bool {
    let tables = [&container.json["NetworkSettings"]["Ports"], &container.json["HostConfig"]["PortBindings"]];
    let of_tcp =
        tables.into_iter().filter_map(|table| table.as_object()).flatten().filter(|(name, _)| name.ends_with("/tcp"));
    of_tcp
        .filter_map(|(_, bindings)| bindings.as_array())
        .flatten()
        .any(|binding| binding["HostPort"].as_str().and_then(|own| own.parse().ok()) == Some(port))
}

/// In its exposed ports, its arguments or a variable such as `PORT`. A URL names another server's port.
fn names_port(container: &Container, port: u16) -> bool {
    let config = &container.json["Config"];
    let words = ["Env", "Cmd", "Entrypoint"].into_iter().filter_map(|list| config[list].as_array()).flatten();
    let mut words =
        words.filter_map(|word| word.as_str()).flat_map(str::split_whitespace).filter(|word| !word.contains("://"));
    config["ExposedPorts"].get(format!("{port}/tcp")).is_some()
        || words.any(|word| word.rsplit(['=', ':']).next().and_then(|last| last.parse().ok()) == Some(port))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn container(name: &str, is_running: bool, host_config: serde_json::Value, env: &str) -> Container {
        let state = json!({"Running": is_running, "Pid": if is_running { 70 } else { 0 }});
        let json =
            json!({"Id": name, "Name": name, "State": state, "HostConfig": host_config, "Config": {"Env": [env]}});
        Container::from_json(json.to_string().as_bytes()).unwrap()
    }

    #[test]
    fn a_port_leads_to_the_container_that_has_it() {
        let published = json!({"PortBindings": {"80/tcp": [{"HostPort": "8080"}]}});
        let containers = [
            container("old", false, published.clone(), ""),
            container("client", true, json!({"NetworkMode": "host"}), "API=http://localhost:9000"),
            container("api", true, json!({"NetworkMode": "host"}), "PORT=9000"),
            container("web", true, published, ""),
        ];
        let chosen =
            |all: &[Container], port, listener| choose(all, port, &listener, 1).map(|found| found.name.clone());
        assert_eq!(chosen(&containers, 8080, Listener::Unknown).as_deref(), Some("web"));
        assert_eq!(chosen(&containers, 9000, Listener::Unknown).as_deref(), Some("api"));
        assert_eq!(chosen(&containers[..1], 8080, Listener::Nobody).as_deref(), Some("old"));
        assert_eq!(chosen(&containers[..1], 8080, Listener::Process(vec![5])), None);
        assert_eq!(chosen(&containers, 9000, Listener::Process(vec![5])), None);
    }
}
