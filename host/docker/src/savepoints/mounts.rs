//! Decides which of a container's mounts a savepoint holds.

use crate::Error;
use crate::engine::{Container, Engine};
use crate::error::ApiResult;
use bollard::query_parameters::ListContainersOptions;
use std::collections::BTreeSet;

#[derive(Clone)]
pub struct Volume {
    pub name: String,
    pub destination: String,
}

/// A writable mount that a savepoint does not hold.
pub struct Unsaved {
    pub destination: String,
    /// Completes "DESTINATION is …".
    pub what: String,
    pub is_tmpfs: bool,
}

#[derive(Default)]
pub struct Mounts {
    pub unsaved: Vec<Unsaved>,
    /// The destinations of those that the container cannot change.
    pub read_only: Vec<String>,
    /// The writable volumes that the engine itself keeps.
    pub volumes: Vec<Volume>,
    /// Some files live in memory, and would not survive a stop.
    pub has_tmpfs: bool,
    /// Each other running container that depends on this one's volumes or network, and what to do about it.
    pub sharers: Vec<String>,
    pub is_network_shared: bool,
    pub notes: Vec<String>,
}

impl Mounts {
    pub async fn of(engine: &Engine, container: &Container) -> Result<Mounts, Error> {
        let mut mounts = Mounts::default();
        let tmpfs = container.json["HostConfig"]["Tmpfs"].as_object().into_iter().flat_map(|tmpfs| tmpfs.keys());
        let mut in_memory: BTreeSet<&str> = tmpfs.map(String::as_str).collect();
        for mount in container.mounts.iter().filter(|mount| mount.is_writable) {
            let destination = &mount.destination;
            let elsewhere = match mount.kind.as_str() {
                "volume" => {
                    let volume = engine.api.inspect_volume(&mount.name).await.doing("inspect a volume")?;
                    match volume.options.get("device") {
                        _ if volume.driver != "local" => format!("a volume of the driver {}", volume.driver),
                        _ if volume.options.get("type").is_some_and(|kind| kind == "tmpfs") => {
                            in_memory.insert(destination);
                            continue;
                        }
                        Some(device) => format!("a volume that stands for {device}"),
                        None => {
                            mounts.volumes.push(Volume { name: mount.name.clone(), destination: destination.clone() });
                            continue;
                        }
                    }
                }
                "tmpfs" => {
                    in_memory.insert(destination);
                    continue;
                }
                _ => format!("the host's {}, a bind mount", mount.source),
            };
            mounts.notes.push(format!("{destination} is {elsewhere}: it is not saved, and a restore leaves it alone"));
            mounts.unsaved.push(Unsaved { destination: destination.clone(), what: elsewhere, is_tmpfs: false });
        }
        let read_only = container.mounts.iter().filter(|mount| !mount.is_writable);
        mounts.read_only = read_only.map(|mount| mount.destination.clone()).collect();
        let tmpfs =
            |path: &&str| Unsaved { destination: (*path).to_owned(), what: "a tmpfs".to_owned(), is_tmpfs: true };
        mounts.unsaved.extend(in_memory.iter().map(tmpfs));
        mounts.has_tmpfs = !in_memory.is_empty();
        mounts.notes.extend(
            in_memory.iter().map(|path| format!("{path} is a tmpfs: it is not saved, and a restore empties it")),
        );
        mounts.volumes.sort_by(|a, b| a.destination.cmp(&b.destination));
        (mounts.sharers, mounts.is_network_shared) = containers_sharing(engine, container, &mounts.volumes).await?;
        mounts.notes.extend(mounts.sharers.iter().cloned());
        Ok(mounts)
    }
}

/// Also says whether one of them is on its network.
async fn containers_sharing(
    engine: &Engine,
    container: &Container,
    volumes: &[Volume],
) -> Result<(Vec<String>, bool), Error> {
    let mut is_network_shared = false;
    let running = engine.api.list_containers(None::<ListContainersOptions>).await.doing("list its containers")?;
    let others = running.into_iter().filter(|other| other.id.as_ref() != Some(&container.id));
    let sharers = others.filter_map(|other| {
        let mounted = Vec::from_iter(other.mounts.into_iter().flatten().filter_map(|mount| mount.name));
        let network = other.host_config.and_then(|config| config.network_mode).unwrap_or_default();
        let joins_ours =
            network.strip_prefix("container:").is_some_and(|of| of == container.id || of == container.name);
        is_network_shared |= joins_ours;
        let shared = if joins_ours {
            // It names the old container's id, so it cannot start again after a restore.
            "network, so remove that before a restore and create it again afterwards".to_owned()
        } else {
            let volume = volumes.iter().find(|volume| mounted.contains(&volume.name))?;
            format!("volume at {}, so stop that before a restore", volume.destination)
        };
        Some(format!("container \"{}\" is running on its {shared}", other.names?.first()?.trim_start_matches('/')))
    });
    Ok((sharers.collect(), is_network_shared))
}
