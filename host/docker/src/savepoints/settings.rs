//! Turns what the engine says about a container into the request for another like it.
//!
//! It works on plain JSON, so that settings which this code has never heard of carry over too.

use crate::engine::Container;
use serde_json::{Map, Value, json};
use std::path::Path;

/// What a user sets for a network. The rest is handed out by the engine.
const ENDPOINT_SETTINGS: [&str; 5] = ["IPAMConfig", "Links", "Aliases", "DriverOpts", "GwPriority"];
const SHORT_ID_DIGITS: usize = 12;

/// Also returns the networks to connect afterwards, as older engines take only one at creation.
pub fn like(model: &Container, image: &str) -> (Value, Vec<(String, Value)>) {
    let mut settings = model.json["Config"].clone();
    let mut host = model.json["HostConfig"].clone();
    settings["Image"] = image.into();
    let network_mode = host["NetworkMode"].as_str().unwrap_or_default().to_owned();
    if network_mode.starts_with("container:") || host["UTSMode"] == "host" {
        // It is borrowed, and the engine refuses to be told it.
        settings["Hostname"] = "".into();
    }
    keep_volumes(model, &mut host);
    for (port, number) in assigned_ports(model) {
        let bindings = &mut host["PortBindings"][port];
        if bindings.as_array().is_none_or(Vec::is_empty) {
            *bindings = json!([{ "HostIp": "" }]);
        }
        let assigned = bindings.as_array_mut().into_iter().flatten().filter(|binding| !is_fixed(binding));
        assigned.for_each(|binding| binding["HostPort"] = number.clone());
    }
    settings["HostConfig"] = host;

    let mut more_networks = Vec::new();
    for (name, endpoint) in entries(&model.json["NetworkSettings"]["Networks"]) {
        let has_id = endpoint["NetworkID"].as_str().is_some_and(|id| id.starts_with(&network_mode));
        let is_default = network_mode == "default" && name == "bridge";
        if *name == network_mode || has_id || is_default {
            settings["NetworkingConfig"]["EndpointsConfig"][name] = chosen_settings(model, endpoint);
        } else {
            more_networks.push((name.clone(), chosen_settings(model, endpoint)));
        }
    }
    (settings, more_networks)
}

pub fn has_assigned_ports(container: &Container) -> bool {
    assigned_ports(container).next().is_some()
}

/// The ports whose number on the host the engine chose, and would choose anew at the next start, with that number.
fn assigned_ports(container: &Container) -> impl Iterator<Item = (&String, &Value)> {
    entries(&container.json["NetworkSettings"]["Ports"]).filter_map(|(port, actual)| {
        let asked = container.json["HostConfig"]["PortBindings"][port].as_array().map_or(&[][..], Vec::as_slice);
        let is_asked = |number: &Value| asked.iter().any(|binding| binding["HostPort"] == *number);
        let number = actual.as_array()?.iter().map(|binding| &binding["HostPort"]).find(|number| !is_asked(number))?;
        Some((port, number))
    })
}

fn is_fixed(binding: &Value) -> bool {
    binding["HostPort"].as_str().and_then(|number| number.parse::<u16>().ok()).is_some_and(|number| number != 0)
}

/// Names the anonymous volumes, or the new container would get fresh ones.
fn keep_volumes(model: &Container, host: &mut Value) {
    let binds = host["Binds"].as_array().into_iter().flatten();
    let bound = Vec::from_iter(binds.filter_map(|bind| bind.as_str()?.split(':').nth(1)));
    let mut mounts = host["Mounts"].as_array().cloned().unwrap_or_default();
    for volume in model.mounts.iter().filter(|mount| mount.kind == "volume") {
        let is_here = |path: &str| Path::new(path) == Path::new(&volume.destination);
        if let Some(mount) = mounts.iter_mut().find(|mount| mount["Target"].as_str().is_some_and(is_here)) {
            mount["Source"] = volume.name.as_str().into();
        } else if !bound.iter().copied().any(is_here) {
            let (source, target) = (&volume.name, &volume.destination);
            mounts
                .push(json!({ "Type": "volume", "Source": source, "Target": target, "ReadOnly": !volume.is_writable }));
        }
    }
    if !mounts.is_empty() {
        host["Mounts"] = mounts.into();
    }
}

fn chosen_settings(model: &Container, endpoint: &Value) -> Value {
    let chosen = entries(endpoint).filter(|(key, _)| ENDPOINT_SETTINGS.contains(&key.as_str()));
    let mut chosen: Map<String, Value> = chosen.map(|(key, value)| (key.clone(), value.clone())).collect();
    if let Some(aliases) = chosen.get_mut("Aliases").and_then(Value::as_array_mut) {
        aliases.retain(|alias| alias.as_str() != model.id.get(..SHORT_ID_DIGITS));
    }
    chosen.into()
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn container(host: &Value, network: &Value) -> Container {
        let json = json!({
            "Id": "0123456789abcdef", "Name": "/db", "State": {}, "Config": {}, "HostConfig": host, "NetworkSettings": network,
        });
        Container::from_json(json.to_string().as_bytes()).unwrap()
    }

    #[test]
    fn ports_that_the_engine_chose_are_kept() {
        let on = |address: &str, number: &str| json!([{ "HostIp": address, "HostPort": number }]);
        let model = container(
            &json!({ "PortBindings": { "80/tcp": on("", "8080"), "81/tcp": on("127.0.0.1", "") } }),
            &json!({ "Ports": {
                "80/tcp": on("0.0.0.0", "8080"), "81/tcp": on("127.0.0.1", "49153"), "82/tcp": on("0.0.0.0", "49154"), "83/tcp": null,
            } }),
        );
        let expect = json!({ "80/tcp": on("", "8080"), "81/tcp": on("127.0.0.1", "49153"), "82/tcp": on("", "49154") });
        assert_eq!(like(&model, "image").0["HostConfig"]["PortBindings"], expect);
    }

    #[test]
    fn networks_keep_what_the_user_chose_and_drop_what_the_engine_did() {
        let fixed = json!({ "IPAMConfig": { "IPv4Address": "10.0.0.5" } });
        let networks =
            json!({ "back": fixed, "front": { "Aliases": ["db", "0123456789ab"], "IPAddress": "10.1.0.2" } });
        let (settings, more) =
            like(&container(&json!({ "NetworkMode": "front" }), &json!({ "Networks": networks })), "image");
        assert_eq!(settings["NetworkingConfig"]["EndpointsConfig"], json!({ "front": { "Aliases": ["db"] } }));
        assert_eq!(more, [("back".to_owned(), fixed)]);
    }
}
