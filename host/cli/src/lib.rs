//! glassbox as a library: mount its MCP tools on an rmcp server of your own.
//!
//! `examples/orchestrator` is a whole program. Its `main` must begin with [`supervise_if_asked`].

#[doc(hidden)]
pub mod wiring;

pub use glassbox_exec::supervise_if_asked;

use glassbox_plugins::Choice;
use glassbox_runs::{Runs, Settings};
use rmcp::handler::server::router::tool::ToolRouter;
use std::path::PathBuf;

/// Why glassbox could not be set up; the message names the cause and the remedy.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// The tools and their store. Cheap to clone.
#[derive(Clone)]
pub struct Glassbox(Runs);

/// Starts from the bundled plugins and the `GLASSBOX_*` variables.
#[derive(Default)]
pub struct Builder {
    base_dir: Option<PathBuf>,
    choice: Choice,
}

impl Glassbox {
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Add these to your server's own router with `+`.
    pub fn tool_router<S: Send + Sync + 'static>(&self) -> ToolRouter<S> {
        glassbox_mcp::tool_router(&self.0)
    }

    /// Ends the commands under way and waits until their runs are stored. Without it they still
    /// end with the process, but their evidence is lost.
    pub async fn shut_down(&self) {
        self.0.shut_down().await;
    }
}

impl Builder {
    #[must_use]
    pub fn base_dir(mut self, folder: impl Into<PathBuf>) -> Builder {
        self.base_dir = Some(folder.into());
        self
    }

    /// As `--plugin NAME|FILE`.
    #[must_use]
    pub fn plugin(mut self, name_or_file: impl Into<String>) -> Builder {
        self.choice.with.push(name_or_file.into());
        self
    }

    /// As `--without NAME`.
    #[must_use]
    pub fn without(mut self, name: impl Into<String>) -> Builder {
        self.choice.without.push(name.into());
        self
    }

    pub fn build(self) -> Result<Glassbox, Error> {
        Ok(Glassbox(wiring::runs(Settings::from_env(), self.base_dir, &self.choice)?))
    }
}
