/// Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Something that the caller gave.
    #[error("{0}")]
    Invalid(String),
    #[error("there is no entry {0:?}; nothing was changed\n  `glassbox kb list` shows the ids")]
    NotFound(String),
    #[error("the entry has no tie {tie:?}; nothing was changed\n  its ties: {has}")]
    NoTie { tie: String, has: String },
    #[error("the entry was changed meanwhile; nothing was saved\n  look at it again, and repeat the change")]
    Changed,
    #[error("{0}")]
    Embedder(String),
    #[error("no retriever answered{0}\n  the bundled one is \"lexical\"; check --without and glassbox.toml")]
    NoRetriever(String),
    #[error(transparent)]
    Forbidden(#[from] glassbox_model::Forbidden),
    #[error(transparent)]
    Config(#[from] glassbox_config::Error),
    #[error(transparent)]
    Store(#[from] glassbox_store::Error),
}

impl Error {
    pub(crate) fn embedder(error: impl ToString) -> Error {
        Error::Embedder(error.to_string())
    }

    pub(crate) fn not_found(id: &str) -> Error {
        Error::NotFound(id.chars().take(100).collect())
    }
}
