//! Container logs and savepoints.
//!
//! Invariant (optional): nothing connects before first use, and without an engine only these calls fail.

mod engine;
mod error;
mod logs;
mod names;

use engine::Engine;
use glassbox_sources::Spool;
use std::sync::Arc;
use tokio::sync::OnceCell;

pub use error::Error;
pub use logs::ContainerFollower;

/// The engine that the `docker` command would use. Clones share one connection.
#[derive(Clone, Default)]
pub struct Docker {
    engine: Arc<OnceCell<Engine>>,
}

impl Docker {
    /// The names of the containers meant by a name, a Compose service, project or `project/service`, or an id.
    pub async fn resolve(&self, name: &str) -> Result<Vec<String>, Error> {
        names::resolve(self.engine().await?, name).await
    }

    /// Takes what a container writes from now on, through restarts and re-creation.
    ///
    /// A name that means no container yet is watched for, in any form that [`Docker::resolve`] takes.
    pub async fn follow(&self, container: &str, spool: Spool) -> Result<ContainerFollower, Error> {
        ContainerFollower::start(self.engine().await?.clone(), container, spool).await
    }

    async fn engine(&self) -> Result<&Engine, Error> {
        self.engine.get_or_try_init(Engine::connect).await
    }
}
