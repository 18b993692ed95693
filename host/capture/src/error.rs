/// Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action}: {source}{}", remedy(source))]
    Io { action: String, source: std::io::Error },
    #[error("the command could not be started: {0}")]
    Exec(#[from] glassbox_exec::Error),
    /// The kernel cannot confine the command, so it was not run.
    #[error("{0}")]
    Unconfined(String),
    #[error(transparent)]
    Input(#[from] glassbox_logs::Error),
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
    pub fn is_failed_start(&self) -> bool {
        matches!(self, Error::Exec(error) if !matches!(error, glassbox_exec::Error::SupervisorLost))
    }

    /// `action` follows the word "cannot".
    pub fn io(action: impl ToString) -> impl FnOnce(std::io::Error) -> Error {
        move |source| Error::Io { action: action.to_string(), source }
    }
}

/// An error that is not the system's has named its remedy already.
fn remedy(error: &std::io::Error) -> &'static str {
    if error.raw_os_error().is_some() { "\n  check the free space and the permissions there" } else { "" }
}
