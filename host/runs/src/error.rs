/// Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("run not found: {0}\n  old runs are evicted; use the run_id of a recent reply, or \"latest\"")]
    RunNotFound(String),
    /// With where it was looked for, and the way to other runs.
    #[error("run not found: latest\n  {0}")]
    NoLatest(String),
    /// The caller asked for something that cannot be, or is not there.
    #[error("{0}")]
    Invalid(String),
    #[error("cannot {action}: {source}{}", remedy(source))]
    Io { action: String, source: std::io::Error },
    #[error("the command could not be started: {0}")]
    Exec(#[from] glassbox_exec::Error),
    /// The kernel cannot confine the command, so it was not run.
    #[error("{0}")]
    Unconfined(String),
    #[error("the command ran as {run_id}, but the savepoint was not restored: {source}")]
    Restore { run_id: String, source: glassbox_docker::Error },
    #[error(transparent)]
    Docker(#[from] glassbox_docker::Error),
    #[error(transparent)]
    Input(#[from] glassbox_logs::Error),
    #[error(transparent)]
    Knowledge(#[from] glassbox_kb::Error),
    #[error(transparent)]
    Plugin(#[from] glassbox_plugins::Error),
    #[error(transparent)]
    Store(#[from] glassbox_store::Error),
    #[error("glassbox has a bug: {0}\n  please report it with the command that you ran")]
    Panic(#[from] tokio::task::JoinError),
}

impl From<glassbox_sandbox::Error> for Error {
    fn from(error: glassbox_sandbox::Error) -> Error {
        match error {
            glassbox_sandbox::Error::Exec(error) => Error::Exec(error),
            glassbox_sandbox::Error::Unavailable(_) => Error::Unconfined(error.to_string()),
        }
    }
}

impl Error {
    pub(crate) fn io(action: impl ToString) -> impl FnOnce(std::io::Error) -> Error {
        move |source| Error::Io { action: action.to_string(), source }
    }
}

/// An error that is not the system's has named its remedy already.
fn remedy(error: &std::io::Error) -> &'static str {
    if error.raw_os_error().is_some() { "\n  check the free space and the permissions there" } else { "" }
}
