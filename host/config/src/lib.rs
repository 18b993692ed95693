//! The service's `config.json` and `auth.json`, as debug-agent's users write them.
//!
//! Invariant (edits keep the rest): a write changes only what differs, so comments and unknown fields stay.
//! Invariant (atomic): a reader sees the old file or the new one, whenever the writer dies.
//! Invariant (checked): a [`Config`] that was read or written has passed every check, so no name,
//! URL or branch in it can be an option or a path outside its place.

mod accounts;
mod clients;
mod config;
mod document;
mod endpoint;
mod env;
mod error;
mod file;
mod home;
mod key_binding;
mod keys;
mod lenient;
mod masking;
mod pattern;
mod remote;
mod replaced;
mod repo;
mod secret;
mod shared;
#[cfg(test)]
mod tests;

pub use accounts::{key_variables, usual_address, usual_name};
pub use clients::{Added, Hook, McpClient, McpServer, add_note, claude_code_folder, remove_note};
pub use config::{AgentLimits, Config, Knowledge, Model, Retrieval, Server};
pub use endpoint::Endpoint;
pub use env::duration_from_env;
pub use error::Error;
pub use file::{replace_file, sync_folder};
pub use home::Home;
pub use keys::{Key, KeySource};
pub use remote::Remote;
pub use repo::{Bash, Job, Limits, Mode, Network, Permissions, Repo, RepoAuth};
pub use secret::Secret;
pub use shared::SharedFiles;

pub type Result<T> = std::result::Result<T, Error>;
