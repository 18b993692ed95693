use crate::providers;

/// No message holds the key.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Config(#[from] glassbox_config::Error),
    #[error("no address is known for the provider {0:?}\n  set model.baseUrl to an OpenAI-compatible endpoint, or choose one of: {known}", known = addressed())]
    NoEndpoint(String),
    #[error("model.baseUrl is no http or https URL\n  give one such as \"http://localhost:11434/v1\"")]
    BadUrl,
    #[error("the key of {0} holds a line break or a character outside ASCII\n  copy it again")]
    BadKey(String),
    #[error(
        "cannot set up HTTPS: {0}\n  install the system's CA certificates, or name a file of them in SSL_CERT_FILE"
    )]
    NoTls(String),
    #[error(
        "the conversation is too long for the model: {0}\n  lower agent.contextTokens, or choose a model with a larger context"
    )]
    ContextTooLong(String),
    /// Asking again would not help.
    #[error("{problem}\n  {remedy}")]
    Refused { problem: String, remedy: String },
    /// Asking again later may help.
    #[error("{problem}\n  {remedy}")]
    Unavailable { problem: String, remedy: String },
}

fn addressed() -> String {
    let with_address = providers().iter().filter(|provider| glassbox_config::usual_address(provider.id).is_some());
    with_address.map(|provider| provider.id).collect::<Vec<_>>().join(", ")
}
