//! Decides which commands may run, and has the kernel confine them. `docs/security.md` is the manual.
//!
//! ```text
//! host ─▶ supervisor ─▶ launcher ─▶ process 1 ─▶ the command
//!   ▲           namespaces, limits   mounts, Landlock, seccomp
//!   └──────── descriptors: the command's files, processes and ports ────┘
//! ```
//!
//! Invariant (policy decides, the kernel enforces): nothing that a sandbox holds depends on the [`Policy`].
//! Invariant (fail closed): the command starts only after every restriction is in force.
//! Invariant (data until confined): the command's line and variables reach the launcher in a file, never as its own.
//!
//! A program that uses a [`Sandbox`] calls [`launch_if_asked`] at the start of its `main`.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux builds what is planned here"))]

#[cfg(target_os = "linux")]
mod build;
mod environment;
mod hosts;
#[cfg(target_os = "linux")]
mod inside;
#[cfg(target_os = "linux")]
mod launcher;
mod limits;
#[cfg(target_os = "linux")]
mod planted;
mod policy;
mod probe;
#[cfg(target_os = "linux")]
mod protocol;
#[cfg(target_os = "linux")]
mod proxy;
#[cfg(target_os = "linux")]
mod sites;
#[cfg(target_os = "linux")]
mod sys;
mod toolchains;
mod unseen;
#[cfg(not(target_os = "linux"))]
mod unsupported;
mod view;

use std::path::PathBuf;

pub use environment::inherited_variables;
pub use hosts::Hosts;
pub use limits::Limits;
pub use policy::{Policy, Refusal, check_variable};
pub use probe::confinement;
#[cfg(not(target_os = "linux"))]
pub use unsupported::{Built, Inside, launch_if_asked};
pub use view::{SHARED_ALIAS, can_hide, shared_folder};
#[cfg(target_os = "linux")]
pub use {build::Built, inside::Inside, launcher::launch_if_asked};

/// What a command may touch. It also sees the system's programs and the user's toolchains, read-only.
#[derive(Clone, Debug)]
pub struct Sandbox {
    /// Free of links.
    pub project: PathBuf,
    pub access: Access,
    /// Files and folders that stay out of sight even inside a folder that is shown. Free of links.
    pub hidden: Vec<PathBuf>,
    /// Files that hold another text for the command, if they exist.
    pub replaced: Vec<(PathBuf, String)>,
    /// Folders outside the project that it sees as it does a read-only project. Free of links.
    pub folders: Vec<PathBuf>,
    /// Git's own folders, where they lie outside the project. Free of links.
    pub git_folders: Vec<PathBuf>,
    /// What git runs or obeys in a read-write project, beside each `.git`. They need not exist.
    pub guarded: Vec<PathBuf>,
    pub hosts: Hosts,
    pub limits: Limits,
}

/// How a confined command ended.
pub struct Outcome {
    pub finished: glassbox_exec::Finished,
    /// What the confinement did to it, such as ending it at a limit, each with the remedy.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    ReadOnly,
    /// The command writes to a copy at the same path, which goes with its scratch folder.
    Throwaway,
    ReadWrite,
}

impl Sandbox {
    /// The project, and what is shown beside it.
    pub fn shown(&self) -> impl Iterator<Item = &std::path::Path> {
        [&self.project].into_iter().chain(&self.folders).chain(&self.git_folders).map(PathBuf::as_path)
    }

    /// Read-only, with no network.
    pub fn around(project: PathBuf) -> Sandbox {
        Sandbox {
            project,
            access: Access::ReadOnly,
            hidden: Vec::new(),
            replaced: Vec::new(),
            folders: Vec::new(),
            git_folders: Vec::new(),
            guarded: Vec::new(),
            hosts: Hosts::default(),
            limits: Limits::default(),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the command was not run, as it cannot be confined: {0}")]
    Unavailable(String),
    #[error(transparent)]
    Exec(#[from] glassbox_exec::Error),
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Error {
        Error::Unavailable(error.to_string())
    }
}
