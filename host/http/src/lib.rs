//! What all outgoing HTTP requests share: one client library, one TLS provider and one user agent.

use std::error::Error;

pub const USER_AGENT: &str = concat!("glassbox/", env!("CARGO_PKG_VERSION"));

/// Its client follows no redirect, which could carry a key or a signature to another host.
pub fn client_builder() -> reqwest::ClientBuilder {
    install_tls_provider();
    reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).user_agent(USER_AGENT)
}

/// Call this before a library builds a reqwest client of its own, which would otherwise panic.
pub fn install_tls_provider() {
    let _ = tls_provider().install_default();
}

pub fn tls_provider() -> rustls::crypto::CryptoProvider {
    #[allow(deprecated, reason = "only aws-lc is post-quantum, and takes minutes to build")]
    rustls::crypto::ring::default_provider()
}

/// The message of the innermost error. reqwest's outer errors say less, and quote the URL, which may hold a token.
pub fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
