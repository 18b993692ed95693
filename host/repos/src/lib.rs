//! Clones and updates the configured repositories, with the `git` program.
//!
//! Invariant (nothing is discarded): a working copy with edits or commits of its own is left as it is.
//! Invariant (whole or absent): a clone is made beside its place, and moved there when it is complete.
//! Invariant (the token stays): it reaches git through the environment, for the remote's origin alone.
//! Invariant (the copy runs nothing): no hook, and no program that its own git config names.

mod access;
mod clone;
mod error;
mod git;
mod last_sync;
mod state;
mod sync;
mod update;

pub use error::Error;
pub use git::git_version;
pub use last_sync::LastSync;
pub use state::{State, state};
pub use sync::{Action, Synced, check, reach, sync};

pub type Result<T> = std::result::Result<T, Error>;
