//! Requests with time limits, bodies with size limits, and a way to wait for both from synchronous code.

use crate::{Error, Result};
use glassbox_http::{client_builder, root_cause};
use reqwest::header::LOCATION;
use reqwest::{Client, Response, StatusCode};
use std::sync::LazyLock;
use std::time::Duration;
use tokio::runtime::{Builder, Runtime};
use url::{Host, Url};

const MAX_REDIRECTS: usize = 10;
/// To connect, and for each read after that.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
/// For a whole transfer.
pub const TOTAL_TIMEOUT: Duration = Duration::from_secs(600);

/// Drives the sockets and timers. The caller's runtime cannot: there may be none, or its only thread may be waiting here.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime = Builder::new_multi_thread().worker_threads(1).thread_name("download").enable_all().build();
    runtime.expect("a thread can be started")
});

/// Unlike [`Runtime::block_on`], this also works on a thread of another runtime.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let _context = RUNTIME.enter();
    // The caller's task never yields meanwhile, so tokio would never renew its budget of polls.
    futures::executor::block_on(tokio::task::unconstrained(future))
}

/// Uses the proxy that the environment names, unless `url` is on this machine.
pub fn client(url: &Url) -> Result<Client> {
    let mut builder = client_builder().no_gzip().connect_timeout(IDLE_TIMEOUT).read_timeout(IDLE_TIMEOUT);
    if is_loopback(url) {
        // Plain HTTP need not wait for the system's certificates to be read.
        builder = if url.scheme() == "http" { builder.no_proxy().tls_certs_only([]) } else { builder.no_proxy() };
    }
    builder.timeout(TOTAL_TIMEOUT).build().map_err(|error| failure(&shown(url), &error))
}

/// Follows redirects, and fails unless the last status is 200.
pub async fn get(start: &Url) -> Result<Response> {
    let mut url = start.clone();
    for _ in 0..=MAX_REDIRECTS {
        let response = client(&url)?.get(url.clone()).send().await.map_err(|error| failure(&shown(&url), &error))?;
        let location = response.headers().get(LOCATION).and_then(|location| location.to_str().ok());
        match (response.status(), location) {
            (StatusCode::OK, _) => return Ok(response),
            (status, Some(location)) if status.is_redirection() => url = follow(&url, location)?,
            (status, _) => return Err(Error::Status { url: shown(&url), status: status.as_u16() }),
        }
    }
    Err(Error::Unreachable { url: shown(start), reason: format!("it redirects more than {MAX_REDIRECTS} times") })
}

/// Hands the body to `take` chunk by chunk, and fails as soon as it is known to exceed `max_bytes`.
pub async fn read_chunks(
    mut response: Response,
    max_bytes: u64,
    mut take: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let (url, mut length) = (shown(response.url()), 0);
    if response.content_length().is_some_and(|announced| announced > max_bytes) {
        return Err(Error::TooLarge { url, max_bytes });
    }
    while let Some(chunk) = response.chunk().await.map_err(|error| failure(&url, &error))? {
        length += chunk.len() as u64;
        if length > max_bytes {
            return Err(Error::TooLarge { url, max_bytes });
        }
        take(&chunk)?;
    }
    Ok(())
}

pub async fn read_body(response: Response, max_bytes: u64) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    let append = |chunk: &[u8]| {
        body.extend_from_slice(chunk);
        Ok(())
    };
    read_chunks(response, max_bytes, append).await?;
    Ok(body)
}

/// The target of a redirect. Plain HTTP is refused, except from plain HTTP to this machine.
fn follow(from: &Url, location: &str) -> Result<Url> {
    let is_safe =
        |to: &Url| to.scheme() == "https" || (to.scheme() == "http" && from.scheme() == "http" && is_loopback(to));
    let unsafe_step =
        || Error::Unreachable { url: shown(from), reason: "it leads to an address without HTTPS".to_owned() };
    from.join(location).ok().filter(is_safe).ok_or_else(unsafe_step)
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// The URL for a message: without the parts that may hold a password or a token.
pub fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

pub fn failure(url: &str, error: &dyn std::error::Error) -> Error {
    let (url, reason) = (url.to_owned(), root_cause(error));
    if reason.contains("certificate") { Error::Untrusted { url, reason } } else { Error::Unreachable { url, reason } }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirect_never_gives_up_encryption() {
        let is_followed = |from, to| follow(&Url::parse(from).unwrap(), to).is_ok();
        assert!(is_followed("https://a.example/x", "https://b.example/y") && is_followed("http://localhost/x", "/y"));
        assert!(!is_followed("https://a.example/x", "http://a.example/y"));
        assert!(!is_followed("https://a.example/x", "http://localhost/y"));
        assert!(!is_followed("http://localhost/x", "http://a.example/y"));
    }
}
