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

#[derive(Default)]
pub struct Mounts {
    /// The writable volumes that the engine itself keeps.
    pub volumes: Vec<Volume>,
    /// Some files live in memory, and would not survive a stop.
    pub has_tmpfs: bool,
    /// Each other running container that depends on this one's volumes or network, and how.
    pub sharers: Vec<String>,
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
                _ => format!("the host's {}", mount.source),
            };
            mounts.notes.push(format!("{destination} is {elsewhere}: it is not saved, and a restore leaves it alone"));
        }
        mounts.has_tmpfs = !in_memory.is_empty();
        mounts.notes.extend(
            in_memory.iter().map(|path| format!("{path} is a tmpfs: it is not saved, and a restore empties it")),
        );
        mounts.volumes.sort_by(|a, b| a.destination.cmp(&b.destination));
        mounts.sharers = sharers(engine, container, &mounts.volumes).await?;
        mounts.notes.extend(mounts.sharers.iter().map(|sharer| format!("{sharer}: it must be stopped for a restore")));
        Ok(mounts)
    }
}

async fn sharers(engine: &Engine, container: &Container, volumes: &[Volume]) -> Result<Vec<String>, Error> {
    let running = engine.api.list_containers(None::<ListContainersOptions>).await.doing("list its containers")?;
    let others = running.into_iter().filter(|other| other.id.as_ref() != Some(&container.id));
    let sharers = others.filter_map(|other| {
        let mounted = Vec::from_iter(other.mounts.into_iter().flatten().filter_map(|mount| mount.name));
        let network = other.host_config.and_then(|config| config.network_mode).unwrap_or_default();
        let joins_ours =
            network.strip_prefix("container:").is_some_and(|of| of == container.id || of == container.name);
        let shared = match volumes.iter().find(|volume| mounted.contains(&volume.name)) {
            Some(volume) => format!("volume at {}", volume.destination),
            None => joins_ours.then(|| "network".to_owned())?,
        };
        Some(format!("container \"{}\" is running on its {shared}", other.names?.first()?.trim_start_matches('/')))
    });
    Ok(sharers.collect())
}
