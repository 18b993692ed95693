use std::io;
use std::path::PathBuf;

/// No message holds a secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A value that the caller gave.
    #[error("{0}")]
    Invalid(String),
    #[error("{path}: {problem}")]
    BadFile { path: PathBuf, problem: String },
    #[error("there is no config at {0}\n  run `glassbox init`, or name its folder with --base-dir")]
    Missing(PathBuf),
    #[error("no repository {name:?} is configured\n  {}", if known.is_empty() { "add one to `repos` in the config".to_owned() } else { format!("configured: {}", known.join(", ")) })]
    UnknownRepo { name: String, known: Vec<String> },
    #[error(
        "{why}, so it is not sent to {endpoint}\n  store a key for that endpoint: in the workbench's settings, with \
         POST /api/auth, or with `glassbox init --api-key -`"
    )]
    KeyElsewhere { why: String, endpoint: crate::Endpoint },
    #[error("the config was changed meanwhile; nothing was saved\n  look at it again, and repeat the change")]
    Changed,
    #[error(
        "cannot keep a copy of {path}: {source}; it is unchanged\n  check the free space and the permissions of its folder"
    )]
    NoCopy { path: PathBuf, source: io::Error },
    #[error(transparent)]
    Forbidden(#[from] glassbox_model::Forbidden),
    /// A fleet's settings cannot be read or written.
    #[error("{0}")]
    Shared(String),
    #[error("cannot read {path}: {source}\n  check its permissions")]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write {path}: {source}; it is unchanged\n  check the free space and the permissions of its folder")]
    Write { path: PathBuf, source: io::Error },
}
