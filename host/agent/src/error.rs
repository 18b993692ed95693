use glassbox_workspace::QueueError;

/// Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("too many questions are waiting; this one was not stored\n  ask again later, or raise agent.maxQueued")]
    Busy,
    #[error(
        "{0} messages wait for the model already; this one was not stored\n  send it again when they have been read"
    )]
    Unheard(usize),
    #[error("the conversation was stopped\n  send a message to continue it")]
    Stopped,
    #[error("glassbox is shutting down; the message was not stored\n  send it again after the restart")]
    ShuttingDown,
    #[error("there is no conversation {0:?}\n  use the id of an answer, which starts with rec_")]
    NotFound(String),
    #[error("this process was cut off from the store for so long that {0} was closed\n  send a message to continue it")]
    TakenOver(String),
    #[error("the conversation {0} is under way, and was not deleted\n  stop it first")]
    UnderWay(String),
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Config(#[from] glassbox_config::Error),
    #[error(transparent)]
    Workspace(#[from] glassbox_workspace::Error),
    #[error(transparent)]
    Run(#[from] glassbox_runs::Error),
    /// Shared, as one failed transaction fails all the writes in it.
    #[error(transparent)]
    Store(std::sync::Arc<glassbox_store::Error>),
    #[error("glassbox has a bug: {0}\n  please report it with the question that you asked")]
    Bug(String),
}

impl From<glassbox_store::Error> for Error {
    fn from(error: glassbox_store::Error) -> Error {
        Error::Store(error.into())
    }
}

impl From<QueueError> for Error {
    fn from(error: QueueError) -> Error {
        match error {
            QueueError::Full => Error::Busy,
            QueueError::Store(error) => error.into(),
        }
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Error {
        Error::Bug(error.to_string())
    }
}
