//! Downloads plugins from an HTTPS URL or an OCI registry, and an embedder's weights; posts to an embedder's
//! endpoint. Every call blocks.
//!
//! Invariant (verified): a plugin's bytes leave here only if they have the SHA-256 that the caller or the
//! registry's manifest gave.
//! Invariant (encrypted): no download starts over plain HTTP, except from this machine. Only a registry may
//! redirect to it.

mod credentials;
mod error;
mod http;
mod oci;
mod reference;
mod transfer;

pub use error::Error;
pub use oci::pull;
pub use transfer::{post, save};

use sha2::{Digest, Sha256};
use url::Url;

type Result<T> = std::result::Result<T, Error>;

pub struct Fetched {
    pub bytes: Vec<u8>,
    /// Where they came from, without credentials; for a registry, with the digest.
    pub source: String,
}

/// `sha256` is in lower-case hex.
pub fn download(url: &str, sha256: &str, max_bytes: u64) -> Result<Fetched> {
    let parsed = Url::parse(url).ok().filter(|url| url.scheme() == "https");
    let url = parsed.ok_or_else(|| Error::NotHttps(url.to_owned()))?;
    let bytes = http::block_on(async { http::read_body(http::get(&url).await?, max_bytes).await })?;
    let source = http::shown(&url);
    match sha256_of(&bytes) {
        actual if actual == sha256 => Ok(Fetched { bytes, source }),
        actual => Err(Error::OtherHash { what: source, actual, expected: sha256.to_owned() }),
    }
}

fn sha256_of(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
