//! One request; a GET with its redirects.
//!
//! Invariant (credentials stay home): they are sent only to the origin that was asked.

use crate::{Error, Result};
use std::io::Read;
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use url::{Host, Url};

const MAX_REDIRECTS: usize = 10;
/// To connect, and then for the answer to begin.
const PATIENCE: Duration = Duration::from_secs(30);
const BODY_TIME: Duration = Duration::from_secs(600);

/// The platform's, or those in `SSL_CERT_FILE` and `SSL_CERT_DIR`.
static ROOTS: LazyLock<RootCerts> = LazyLock::new(|| {
    let found = rustls_native_certs::load_native_certs().certs;
    RootCerts::new_with_certs(&found.iter().map(|der| Certificate::from_der(der).to_owned()).collect::<Vec<_>>())
});

pub struct Response {
    url: Url,
    inner: ureq::http::Response<ureq::Body>,
}

impl Response {
    pub fn status(&self) -> u16 {
        self.inner.status().as_u16()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.inner.headers().get(name)?.to_str().ok()
    }

    pub fn is_from(&self, url: &Url) -> bool {
        self.url.origin() == url.origin()
    }

    /// Fails unless the status is 200.
    pub fn body(self, max_bytes: u64) -> Result<Vec<u8>> {
        self.check(max_bytes)?;
        self.any_body(max_bytes)
    }

    pub fn any_body(self, max_bytes: u64) -> Result<Vec<u8>> {
        let (url, mut bytes) = (shown(&self.url), Vec::new());
        match self.inner.into_body().into_reader().take(max_bytes + 1).read_to_end(&mut bytes) {
            Err(error) => Err(Error::Unreachable { url, reason: error.to_string() }),
            Ok(length) if length as u64 > max_bytes => Err(Error::TooLarge { url, max_bytes }),
            Ok(_) => Ok(bytes),
        }
    }

    /// With the body's length, if that is known. Fails unless the status is 200.
    pub fn into_reader(self, max_bytes: u64) -> Result<(Option<u64>, impl Read)> {
        self.check(max_bytes)?;
        Ok((self.inner.body().content_length(), self.inner.into_body().into_reader()))
    }

    fn check(&self, max_bytes: u64) -> Result<()> {
        let url = shown(&self.url);
        match self.status() {
            200 if self.inner.body().content_length().is_some_and(|length| length > max_bytes) => {
                Err(Error::TooLarge { url, max_bytes })
            }
            200 => Ok(()),
            status => Err(Error::Status { url, status }),
        }
    }
}

pub fn post(url: &Url, bearer: Option<&str>, content_type: &str, body: &[u8]) -> Result<Response> {
    let mut request = agent(url).post(url.as_str()).header("content-type", content_type);
    if let Some(bearer) = bearer {
        request = request.header("authorization", format!("Bearer {bearer}"));
    }
    Ok(Response { inner: request.send(body).map_err(|error| failure(url, &error))?, url: url.clone() })
}

pub fn get(start: &Url, accept: &str, authorization: Option<&str>) -> Result<Response> {
    let mut url = start.clone();
    for _ in 0..=MAX_REDIRECTS {
        let mut request = agent(&url).get(url.as_str()).header("accept", accept);
        if let Some(authorization) = authorization.filter(|_| url.origin() == start.origin()) {
            request = request.header("authorization", authorization);
        }
        let response = Response { inner: request.call().map_err(|error| failure(&url, &error))?, url };
        match response.header("location").filter(|_| (300..400).contains(&response.status())) {
            Some(location) => url = follow(&response.url, location)?,
            None => return Ok(response),
        }
    }
    Err(Error::Unreachable { url: shown(start), reason: format!("it redirects more than {MAX_REDIRECTS} times") })
}

/// Where a server sends us, if that is no step down from how we reached it.
pub fn follow(from: &Url, location: &str) -> Result<Url> {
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

/// Without the parts that may hold a password or a token.
pub fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

fn agent(url: &Url) -> ureq::Agent {
    #[allow(deprecated, reason = "only aws-lc is post-quantum, and takes minutes to build; what is fetched is hashed")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().root_certs(ROOTS.clone()).unversioned_rustls_crypto_provider(provider);
    ureq::Agent::config_builder()
        .tls_config(tls.build())
        .proxy(ureq::Proxy::try_from_env().filter(|_| !is_loopback(url)))
        .user_agent(concat!("glassbox/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_connect(Some(PATIENCE))
        .timeout_recv_response(Some(PATIENCE))
        .timeout_recv_body(Some(BODY_TIME))
        .build()
        .new_agent()
}

fn failure(url: &Url, error: &ureq::Error) -> Error {
    let (url, reason) = (shown(url), error.to_string());
    let reason = reason.strip_prefix("io: ").unwrap_or(&reason).to_owned();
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
