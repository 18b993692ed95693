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
    /// For a container that a stop would remove, empty a tmpfs of, or move to other ports.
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
    /// The savepoint of the state before. While it exists, the volumes may hold anything.
    pub undo: String,
}

impl Journal {
    pub fn new(container: &Container, mounts: &Mounts, restored_image_id: Option<&str>) -> Journal {
        let halt = match container.state {
            ref state if !state.running || state.paused => Halt::Nothing,
            ref state if state.restarting => Halt::Stop,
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
        let removed = self.engine.api.remove_volume(&self.journal_name(), None::<RemoveVolumeOptions>).await;
        removed.if_found().map(drop).doing("remove a journal")
    }

    fn journal_name(&self) -> String {
        format!("glassbox-savepoint-journal-{}", self.key)
    }
}
