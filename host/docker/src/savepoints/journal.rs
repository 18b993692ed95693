//! The record of a call that is under way. It is the label of an empty volume, so it stays with the container, and any
//! later call finds it from any folder.

use super::mounts::Mounts;
use super::{Savepoints, settings};
use crate::Error;
use crate::engine::Container;
use crate::error::ApiResult;
use bollard::models::VolumeCreateRequest;
use bollard::query_parameters::RemoveVolumeOptions;
use glassbox_model::{Timestamp, now};
use serde::{Deserialize, Serialize};

const LABEL: &str = "glassbox.savepoint-journal";

/// How the container is kept from writing while it is saved.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Halt {
    /// Lets a database write what it has in memory.
    Stop,
    /// For a container that a stop would remove, empty a tmpfs of, move to other ports or part from its sidecars.
    Pause,
    /// It is stopped or paused already.
    Nothing,
}

#[derive(Serialize, Deserialize)]
pub struct Journal {
    pub container_id: String,
    /// If this changes, someone else has started the container.
    pub started: Option<Timestamp>,
    pub halt: Halt,
    pub restore: Option<Restore>,
}

#[derive(Serialize, Deserialize)]
pub struct Restore {
    /// Tells the new container from the old.
    pub image_id: String,
    /// The savepoint of the state before.
    pub undo: String,
}

impl Journal {
    pub fn new(container: &Container, mounts: &Mounts, restored_image_id: Option<&str>) -> Journal {
        let halt = match container.state {
            ref state if !state.running || state.paused => Halt::Nothing,
            ref state if state.restarting => Halt::Stop,
            _ if mounts.is_network_shared => Halt::Pause,
            _ if container.removes_itself() || mounts.has_tmpfs || settings::has_assigned_ports(container) => {
                Halt::Pause
            }
            _ => Halt::Stop,
        };
        let restore = restored_image_id
            .map(|id| Restore { image_id: id.to_owned(), undo: format!("before-restore-{:x}", now()) });
        Journal { container_id: container.id.clone(), started: container.started(), halt, restore }
    }
}

impl Savepoints {
    pub(super) async fn write_journal(&self, journal: &Journal) -> Result<(), Error> {
        let labels = serde_json::to_string(journal).ok().map(|json| [(LABEL.to_owned(), json)].into());
        let request = VolumeCreateRequest { name: Some(self.journal_name()), labels, ..Default::default() };
        let written = self.engine.api.create_volume(request).await.doing("write a journal");
        written.map(drop).map_err(|error| self.refusal(error.to_string()))
    }

    pub(super) async fn read_journal(&self) -> Result<Option<Journal>, Error> {
        let found = self.engine.api.inspect_volume(&self.journal_name()).await.if_found().doing("read a journal")?;
        let Some(volume) = found else { return Ok(None) };
        let journal = volume.labels.get(LABEL).and_then(|json| serde_json::from_str(json).ok());
        if journal.is_none() {
            // It was never whole, so nothing was done after it; but it would keep the next from being written.
            self.remove_journal().await?;
        }
        Ok(journal)
    }

    pub(super) async fn remove_journal(&self) -> Result<(), Error> {
        self.mark_volumes_whole().await?;
        self.remove_volume(&self.journal_name()).await
    }

    /// From now until they are marked whole, the volumes may hold anything. A label cannot be changed, so
    /// the mark is a second empty volume.
    pub(super) async fn mark_volumes_written(&self) -> Result<(), Error> {
        let request = VolumeCreateRequest { name: Some(self.mark_name()), ..Default::default() };
        self.engine.api.create_volume(request).await.map(drop).doing("write a journal")
    }

    pub(super) async fn mark_volumes_whole(&self) -> Result<(), Error> {
        self.remove_volume(&self.mark_name()).await
    }

    pub(super) async fn are_volumes_written(&self) -> Result<bool, Error> {
        Ok(self.engine.api.inspect_volume(&self.mark_name()).await.if_found().doing("read a journal")?.is_some())
    }

    async fn remove_volume(&self, name: &str) -> Result<(), Error> {
        let removed = self.engine.api.remove_volume(name, None::<RemoveVolumeOptions>).await;
        removed.if_found().map(drop).doing("remove a journal")
    }

    fn journal_name(&self) -> String {
        format!("glassbox-savepoint-journal-{}", self.key)
    }

    fn mark_name(&self) -> String {
        format!("{}-writing", self.journal_name())
    }
}
