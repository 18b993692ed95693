/// Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("run not found: {0}\n  old runs are evicted; use the run_id of a recent reply, or \"latest\"")]
    RunNotFound(String),
    #[error("the ids of several runs start with {start}; give more of the one that you mean{matches}")]
    AmbiguousRun { start: String, matches: String },
    /// With where it was looked for, and the way to other runs.
    #[error("run not found: latest\n  {0}")]
    NoLatest(String),
    /// The caller asked for something that cannot be, or is not there.
    #[error("{0}")]
    Invalid(String),
    #[error("the command ran as {run_id}, but the savepoint was not restored: {source}")]
    Restore { run_id: String, source: glassbox_docker::Error },
    #[error(transparent)]
    Docker(#[from] glassbox_docker::Error),
    #[error(transparent)]
    Capture(#[from] glassbox_capture::Error),
    #[error(transparent)]
    Examine(#[from] glassbox_examine::Error),
    /// One of a stored run's files cannot be read.
    #[error(transparent)]
    Unreadable(std::io::Error),
    #[error(transparent)]
    Knowledge(#[from] glassbox_kb::Error),
    #[error(transparent)]
    Plugin(#[from] glassbox_plugins::Error),
    #[error(transparent)]
    Team(#[from] glassbox_team::Error),
    #[error(transparent)]
    Forbidden(#[from] glassbox_model::Forbidden),
    #[error(transparent)]
    Config(#[from] glassbox_config::Error),
    #[error(transparent)]
    Store(#[from] glassbox_store::Error),
    #[error("glassbox has a bug: {0}\n  please report it with the command that you ran")]
    Panic(#[from] tokio::task::JoinError),
}

impl From<glassbox_model::Invalid> for Error {
    fn from(invalid: glassbox_model::Invalid) -> Error {
        Error::Invalid(invalid.0)
    }
}

impl From<glassbox_inspect::Error> for Error {
    fn from(error: glassbox_inspect::Error) -> Error {
        match error {
            glassbox_inspect::Error::Invalid(message) => Error::Invalid(message),
            glassbox_inspect::Error::Unreadable(error) => Error::Unreadable(error),
        }
    }
}
