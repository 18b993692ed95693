//! Brings a container back to a whole state from wherever a call ended, by its journal and by what the engine shows.
//!
//! Invariant (repeatable): the journal goes last, and every step can itself be interrupted and done again.
//! Invariant (no later work is undone): a container that has run since the interruption keeps its data.

use super::Savepoints;
use super::catalog::Saved;
use super::control::STOP_GRACE_SECONDS;
use super::journal::{Halt, Journal};
use super::mounts::Mounts;
use super::restore::saved_volumes;
use crate::Error;
use crate::engine::Container;
use crate::error::ApiResult;
use crate::names::{NEXT_SUFFIX, PREVIOUS_SUFFIX};
use std::time::Duration;

/// The engine carries out the last request of a killed call, and shows nothing of it until then.
const LAST_REQUEST: Duration = Duration::from_secs(1);

impl Savepoints {
    /// Deals with the journal of a call that was killed, if there is one.
    pub(super) async fn recover(&self) -> Result<(), Error> {
        let Some(journal) = self.read_journal().await? else { return Ok(()) };
        tokio::time::sleep(LAST_REQUEST).await;
        let what = || "an earlier savepoint call was interrupted".to_owned();
        match self.recover_from(&journal).await {
            Ok(None) => Ok(()),
            Ok(Some(kept)) => {
                let state = format!(
                    "the container has been started, replaced or removed since, so it was left alone, and what it held \
                     before that call is in savepoint \"{kept}\"; call again to go on"
                );
                Err(Error::Savepoint { container: self.container.clone(), what: what(), state })
            }
            Err(error) => Err(self.unfinished(what(), &error)),
        }
    }

    /// Returns the name of the undo savepoint, if it had to be left to the user.
    async fn recover_from(&self, journal: &Journal) -> Result<Option<String>, Error> {
        let previous = self.previous(journal).await?;
        let holder = self.engine.container(&self.container).await?;
        if let Some(new) = holder.as_ref().filter(|holder| is_new(holder, journal)) {
            let is_done = new.started().is_some() || previous.is_none();
            if is_done {
                self.clear_away(journal).await?
            } else {
                self.roll_back(journal).await?
            }
            return Ok(None);
        }
        let undo = self.undo_of(journal).await?.map(|undo| undo.manifest.savepoint.name);
        let has_run_since = |container: &Container| container.started().is_some_and(|at| Some(at) != journal.started);
        let is_untouched = match (&previous, &holder) {
            (Some(previous), _) => !has_run_since(previous) && holder.as_ref().is_none_or(|it| it.id == previous.id),
            // A stand-in that got its name back, but was not started.
            (None, Some(holder)) => holder.started().is_none() && undo.is_none(),
            (None, None) => false,
        };
        if is_untouched {
            return self.roll_back(journal).await.map(|()| None);
        }
        match previous {
            Some(previous) if holder.is_none() => self.rename(&previous.id, &self.container).await?,
            // The undo savepoint has all that it had.
            Some(previous) if previous.name != self.container && undo.is_some() => {
                self.remove_container(&previous.id).await?
            }
            _ => {}
        }
        self.close(journal).await.map(|()| undo)
    }

    /// Puts back the container that the call began with, and its data.
    pub(super) async fn roll_back(&self, journal: &Journal) -> Result<(), Error> {
        if journal.restore.is_none() {
            return self.resume(journal).await;
        }
        let previous = match self.previous(journal).await? {
            Some(previous) => previous,
            None => self.current().await?,
        };
        let holder = self.engine.container(&self.container).await?;
        if let Some(new) = holder.filter(|holder| holder.id != previous.id && is_new(holder, journal)) {
            self.remove_container(&new.id).await?;
        }
        if let Some(undo) = self.undo_of(journal).await? {
            // The volumes are written only once it has stopped.
            if let Some(data) = undo.manifest.data.as_ref().filter(|_| !previous.state.running) {
                // A helper that is still being filled would write over what we put back.
                self.remove_helpers().await?;
                let volumes = saved_volumes(&undo, &Mounts::of(&self.engine, &previous).await?);
                let missing = |path| Error::Engine { action: "find a volume".to_owned(), why: path };
                self.refill_volumes(&volumes.map_err(missing)?, data).await?;
            }
            self.unlist(&undo).await?;
        }
        if previous.name != self.container {
            self.rename(&previous.id, &self.container).await?;
        }
        // Left if the container that it was to stand in for never went.
        self.remove_container(&self.named(PREVIOUS_SUFFIX)).await?;
        self.resume(journal).await
    }

    /// Lets the container run again if it did before, and ends the call.
    pub(super) async fn resume(&self, journal: &Journal) -> Result<(), Error> {
        // First, as starting needs some disk; but a failure here must not keep the container down.
        let cleared = self.remove_scaffolding(journal).await;
        let container = self.current().await?;
        if journal.halt == Halt::Stop && container.state.running {
            // The engine may still be carrying out the stop of a call that was killed.
            self.stop(&container.id, STOP_GRACE_SECONDS).await?;
        }
        match journal.halt {
            Halt::Nothing => {}
            Halt::Pause if container.state.paused => {
                self.engine.api.unpause_container(&container.id).await.doing("unpause it")?;
            }
            Halt::Pause if container.state.running => {}
            Halt::Pause | Halt::Stop => {
                self.start(&container.id).await?;
                // It is as it was, even if that was broken.
                let _ = self.wait_until_ready(&container.id).await;
            }
        }
        // The container is whole. What is left over goes in the next call, while the journal stays.
        if cleared.is_ok() {
            let _ = self.remove_journal().await;
        }
        Ok(())
    }

    /// Drops the way back from a restore that worked.
    pub(super) async fn clear_away(&self, journal: &Journal) -> Result<(), Error> {
        self.remove_container(&self.named(PREVIOUS_SUFFIX)).await?;
        if let Some(undo) = self.undo_of(journal).await? {
            self.unlist(&undo).await?;
        }
        self.close(journal).await
    }

    async fn close(&self, journal: &Journal) -> Result<(), Error> {
        self.remove_scaffolding(journal).await?;
        self.remove_journal().await
    }

    async fn remove_scaffolding(&self, journal: &Journal) -> Result<(), Error> {
        if journal.restore.is_some() {
            self.remove_container(&self.named(NEXT_SUFFIX)).await?;
        }
        self.remove_helpers().await?;
        self.remove_unused_parts().await
    }

    /// The container that the call began with, or the stand-in for one that removed itself when it stopped.
    async fn previous(&self, journal: &Journal) -> Result<Option<Container>, Error> {
        match self.engine.container(&journal.container_id).await? {
            Some(it) if it.removes_itself() && !it.state.running && it.started().is_some() => {
                self.wait_until_removed(&it.id).await?;
            }
            Some(original) => return Ok(Some(original)),
            None => {}
        }
        self.engine.container(&self.named(PREVIOUS_SUFFIX)).await
    }

    async fn undo_of(&self, journal: &Journal) -> Result<Option<Saved>, Error> {
        match &journal.restore {
            Some(restore) => self.find(&restore.undo).await,
            None => Ok(None),
        }
    }
}

fn is_new(container: &Container, journal: &Journal) -> bool {
    container.id != journal.container_id
        && journal.restore.as_ref().is_some_and(|it| container.json["Image"] == it.image_id)
}
