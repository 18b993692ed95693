//! A project's `glassbox.toml`: its plugins, and the defaults of its runs. `docs/cli.md` is the manual.
//!
//! Invariant (a clone is harmless): the file grants nothing, fetches nothing and starts nothing, and
//! no path in it leads out of the repository or to a secret.

mod document;
mod location;
mod reader;

use crate::{Error, Result, RunRequest, SecondPass};
use document::Document;
use glassbox_capture::reach_of;
use glassbox_plugins::{Catalog, Choice, Plugins, Wish};
use glassbox_sealed::Fence;
use std::path::Path;

#[derive(Default)]
pub struct Project {
    /// Only the fields that the file can set.
    defaults: RunRequest,
    pub wishes: Vec<Wish>,
    document: Option<Document>,
}

impl Project {
    /// Read anew for each run, so that a service follows the file.
    pub fn around(cwd: &Path) -> Result<Project> {
        Project::within(cwd, None)
    }

    pub fn within(cwd: &Path, fence: Option<&Fence>) -> Result<Project> {
        let is_within =
            |location: &location::Location| fence.is_none_or(|fence| location.file.starts_with(&fence.root));
        let Some(location) = location::find(cwd).filter(is_within) else { return Ok(Project::default()) };
        let refused = |reason| Error::Invalid(format!("{} {reason}; make it a plain file", location.file.display()));
        location.check_file().map_err(refused)?;
        let document = Document::read(&location.file, &reach_of(fence))?;
        let (defaults, wishes) = reader::read(&document, &location)?;
        Ok(Project { defaults, wishes, document: Some(document) })
    }

    pub fn plugins(&self, catalog: &Catalog, choice: &Choice) -> Result<Plugins> {
        catalog.choose(choice, &self.wishes).map_err(|error| match (&error, &self.document) {
            (glassbox_plugins::Error::Setting { plugin, key, .. }, Some(document)) => {
                let table = ["plugins", plugin, "settings"].into_iter();
                document.error_at_key(table.chain(key.iter().map(String::as_str)), &error)
            }
            _ => Error::Plugin(error),
        })
    }

    /// Fills in what the request leaves open.
    pub fn complete(self, request: RunRequest) -> RunRequest {
        let RunRequest { containers, pods, log_files, source_maps, timeout, summary, second_pass, .. } = self.defaults;
        RunRequest {
            containers: if request.containers.is_empty() { containers } else { request.containers },
            pods: if request.pods.is_empty() { pods } else { request.pods },
            log_files: if request.log_files.is_empty() { log_files } else { request.log_files },
            source_maps: request.source_maps.filter(|folder| !folder.as_os_str().is_empty()).or(source_maps),
            timeout: request.timeout.or(timeout),
            summary: request.summary.or(summary),
            second_pass: SecondPass {
                is_wanted: request.second_pass.is_wanted.or(second_pass.is_wanted),
                allowance: request.second_pass.allowance.or(second_pass.allowance),
                ..request.second_pass
            },
            ..request
        }
    }
}
