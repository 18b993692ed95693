//! The network of plugins: their bytes from an HTTPS URL or an OCI registry, and an embedder's
//! weights and endpoint. Every call blocks.
//!
//! Invariant (verified): a plugin's bytes leave here only if they have the SHA-256 that the caller or the
//! registry's manifest gave.
//! Invariant (encrypted): nothing is downloaded over plain HTTP, except from this machine.

mod auth;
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
    let bytes = http::get(&url, "*/*", None)?.body(max_bytes)?;
    let source = http::shown(&url);
    verify(&bytes, sha256, &source)?;
    Ok(Fetched { bytes, source })
}

fn sha256_of(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

fn verify(bytes: &[u8], expected: &str, what: &str) -> Result<()> {
    match sha256_of(bytes) {
        actual if actual == expected => Ok(()),
        actual => Err(Error::OtherHash { what: what.to_owned(), actual, expected: expected.to_owned() }),
    }
}
