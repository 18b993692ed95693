//! Pulls a Wasm artifact as `wkg oci push` and `oras push` lay it out: a manifest with one
//! `application/wasm` layer. oci-client speaks the protocol and verifies the digests.

use crate::{Error, Fetched, Result, credentials, http, reference, sha256_of};
use futures::TryStreamExt;
use oci_client::client::{ClientConfig, ClientProtocol};
use oci_client::errors::{DigestError, OciDistributionError as OciError, OciErrorCode};
use oci_client::manifest::{IMAGE_MANIFEST_MEDIA_TYPE, OCI_IMAGE_INDEX_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference, RegistryOperation};
use serde_json::Value;
use url::Url;

const MAX_MANIFEST_BYTES: u64 = 4 << 20;
/// An index is no plugin, but a registry that is not offered its type answers "not found", which would hide that.
const MANIFEST_TYPES: [&str; 3] = [OCI_IMAGE_MEDIA_TYPE, OCI_IMAGE_INDEX_MEDIA_TYPE, IMAGE_MANIFEST_MEDIA_TYPE];
const WASM_TYPES: [&str; 2] = ["application/wasm", "application/vnd.wasm.content.layer.v1+wasm"];

/// A tag is resolved once: the source that is returned names the manifest by its digest.
pub fn pull(text: &str, max_bytes: u64) -> Result<Fetched> {
    let reference = reference::parse(text).ok_or_else(|| Error::BadReference(text.to_owned()))?;
    let login = credentials::for_registry(reference.registry());
    let pulled = http::block_on(async {
        tokio::time::timeout(http::TOTAL_TIMEOUT, pull_artifact(text, &reference, &login, max_bytes)).await
    });
    pulled.map_err(|elapsed| http::failure(text, &elapsed))?
}

async fn pull_artifact(text: &str, reference: &Reference, login: &RegistryAuth, max_bytes: u64) -> Result<Fetched> {
    let client = client(text, reference).await?;
    let failed = |part: &'static str| move |error| explain(error, part, text);
    // Pulling would authenticate too, but would hide why that failed.
    client.auth(reference, login, RegistryOperation::Pull).await.map_err(failed("token"))?;

    let (manifest, _) =
        client.pull_manifest_raw(reference, login, &MANIFEST_TYPES).await.map_err(failed("manifest"))?;
    if manifest.len() as u64 > MAX_MANIFEST_BYTES {
        return Err(Error::TooLarge { url: format!("the manifest of {text}"), max_bytes: MAX_MANIFEST_BYTES });
    }
    let digest = wasm_layer(&manifest).map_err(|reason| Error::NotAPlugin { reference: text.to_owned(), reason })?;

    let mut layer = client.pull_blob_stream(reference, digest.as_str()).await.map_err(failed("layer"))?;
    let (announced, mut bytes) = (layer.content_length.unwrap_or(0), Vec::new());
    while announced.max(bytes.len() as u64) <= max_bytes {
        let read = layer.try_next().await.map_err(|error| match error.downcast::<DigestError>() {
            Ok(mismatch) => OciError::from(mismatch),
            Err(error) => OciError::from(error),
        });
        let Some(chunk) = read.map_err(failed("layer"))? else {
            let (registry, name) = (reference.registry(), reference.repository());
            return Ok(Fetched { bytes, source: format!("oci://{registry}/{name}@sha256:{}", sha256_of(&manifest)) });
        };
        bytes.extend_from_slice(&chunk);
    }
    Err(Error::TooLarge { url: text.to_owned(), max_bytes })
}

async fn client(text: &str, reference: &Reference) -> Result<Client> {
    let mut config = ClientConfig {
        connect_timeout: Some(http::IDLE_TIMEOUT),
        read_timeout: Some(http::IDLE_TIMEOUT),
        user_agent: glassbox_http::USER_AGENT,
        ..ClientConfig::default()
    };
    let plain = Url::parse(&format!("http://{}/v2/", reference.registry()));
    let plain = plain.map_err(|_| Error::BadReference(text.to_owned()))?;
    if http::is_loopback(&plain) {
        // oci-client ignores the environment's proxy only if it is given another, so it gets one that no host uses.
        config.http_proxy = Some(plain.to_string());
        config.no_proxy = Some("*,0.0.0.0/0,::/0".to_owned());
        // A registry on this machine may do without TLS. One that has it refuses plain HTTP, or answers 400.
        if http::client(&plain)?.get(plain).send().await.is_ok_and(|answer| answer.status() != 400) {
            config.protocol = ClientProtocol::Http;
        }
    }
    glassbox_http::install_tls_provider();
    Client::try_from(config).map_err(|error| http::failure(text, &error))
}

/// The digest of the manifest's one WebAssembly layer.
fn wasm_layer(manifest: &[u8]) -> std::result::Result<String, &'static str> {
    let manifest: Value = serde_json::from_slice(manifest).unwrap_or_default();
    let layers = manifest["layers"].as_array().ok_or("its manifest lists no layers")?;
    let is_wasm = |layer: &&Value| WASM_TYPES.iter().any(|wanted| layer["mediaType"] == *wanted);
    // It becomes part of a URL.
    let is_sha256 = |digest: &&str| {
        digest.strip_prefix("sha256:").is_some_and(|hex| hex.len() == 64 && hex.bytes().all(|c| c.is_ascii_hexdigit()))
    };
    match Vec::from_iter(layers.iter().filter(is_wasm))[..] {
        [layer] => layer["digest"].as_str().filter(is_sha256).map(str::to_owned).ok_or("its layer has no SHA-256"),
        [] => Err("it has no WebAssembly layer"),
        _ => Err("it has several WebAssembly layers"),
    }
}

/// oci-client's own messages have no remedy, and quote signed URLs and whatever the server answered.
fn explain(error: OciError, part: &str, reference: &str) -> Error {
    let status = match error {
        OciError::DigestError(DigestError::VerificationError { expected, actual }) => {
            let [expected, actual] = [expected, actual].map(|digest| digest.replace("sha256:", ""));
            return Error::OtherHash { what: format!("the {part} of {reference}"), actual, expected };
        }
        OciError::AuthenticationFailure(_) | OciError::UnauthorizedError { .. } => 401,
        OciError::ServerError { code, .. } => code,
        // The status is not kept; these are the ones that the distribution specification pairs with the codes.
        OciError::RegistryError { envelope, .. } => match envelope.errors.first().map(|error| &error.code) {
            Some(OciErrorCode::Denied | OciErrorCode::Unauthorized) => 403,
            Some(OciErrorCode::Toomanyrequests) => 429,
            _ => 404,
        },
        OciError::RegistryTokenDecodeError(_) => {
            return Error::Unreachable { url: reference.to_owned(), reason: "its answer holds no token".to_owned() };
        }
        other => return http::failure(reference, &other),
    };
    Error::Status { url: reference.to_owned(), status }
}
