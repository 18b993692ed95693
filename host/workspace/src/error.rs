use glassbox_runs::CaptureError;
use std::path::PathBuf;

/// Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Config(#[from] glassbox_config::Error),
    #[error("the repository {name:?} has no working copy at {path}\n  run `glassbox sync`, or correct its `workdir`")]
    NotSynced { name: String, path: PathBuf },
    /// The repository's permissions do not allow it.
    #[error("{0}")]
    Refused(String),
    /// This machine cannot confine a command.
    #[error("{0}")]
    Unconfined(String),
    #[error(transparent)]
    Run(glassbox_runs::Error),
}

impl From<glassbox_sandbox::Refusal> for Error {
    fn from(refusal: glassbox_sandbox::Refusal) -> Error {
        Error::Refused(refusal.to_string())
    }
}

impl From<glassbox_runs::Error> for Error {
    fn from(error: glassbox_runs::Error) -> Error {
        match error {
            glassbox_runs::Error::Capture(CaptureError::Unconfined(why)) => Error::Unconfined(why),
            other => Error::Run(other),
        }
    }
}

impl From<glassbox_sandbox::Error> for Error {
    fn from(error: glassbox_sandbox::Error) -> Error {
        CaptureError::from(error).into()
    }
}

impl From<CaptureError> for Error {
    fn from(error: CaptureError) -> Error {
        glassbox_runs::Error::from(error).into()
    }
}
