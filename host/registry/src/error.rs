/// Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} is not an https:// URL\n  give a file, an https:// URL or an oci:// reference")]
    NotHttps(String),
    #[error("the endpoint is no http:// or https:// URL")]
    NotWeb,
    #[error("cannot write {}: {source}\n  check the free space and the permissions there", path.display())]
    Unwritable { path: std::path::PathBuf, source: std::io::Error },
    #[error("{0} is not a reference\n  write it as oci://HOST/NAME:TAG or oci://HOST/NAME@sha256:DIGEST")]
    BadReference(String),
    #[error("cannot fetch {url}: {reason}\n  check the address, the network and HTTPS_PROXY")]
    Unreachable { url: String, reason: String },
    #[error(
        "the certificate of {url} is not trusted: {reason}\n  for a private authority, name its certificate in SSL_CERT_FILE"
    )]
    Untrusted { url: String, reason: String },
    #[error("{url} answered with the status {status}\n  {}", remedy(*status))]
    Status { url: String, status: u16 },
    #[error("{url} is larger than the limit of {} MiB\n  check that the address is the right one", max_bytes >> 20)]
    TooLarge { url: String, max_bytes: u64 },
    #[error("{what} has the SHA-256 {actual}, not {expected}\n  it changed or was tampered with; ask its author")]
    OtherHash { what: String, actual: String, expected: String },
    #[error("{reference} is no plugin: {reason}\n  push the component as one layer of the type application/wasm")]
    NotAPlugin { reference: String, reason: &'static str },
}

fn remedy(status: u16) -> &'static str {
    match status {
        401 | 403 => "check the name; for a private registry, run `docker login` first",
        404 => "check the name and the version",
        _ => "try again later",
    }
}
