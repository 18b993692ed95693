//! Pulls a Wasm artifact as `wkg oci push` and `oras push` lay it out: a manifest with one
//! `application/wasm` layer.

use crate::reference::{Reference, hex_of};
use crate::{Error, Fetched, Result, auth, http, sha256_of, verify};
use serde::Deserialize;

const MAX_MANIFEST_BYTES: u64 = 4 << 20;
/// A registry that is not told of a type answers "not found", which would hide what is wrong.
const MANIFEST_TYPES: &str = "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json";
const WASM_TYPES: [&str; 2] = ["application/wasm", "application/vnd.wasm.content.layer.v1+wasm"];

#[derive(Deserialize)]
struct Manifest {
    layers: Vec<Layer>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layer {
    media_type: String,
    digest: String,
}

/// A tag is resolved once: the source that is returned names the manifest by its digest.
pub fn pull(text: &str, max_bytes: u64) -> Result<Fetched> {
    let reference = Reference::parse(text)?;
    let mut session = Session { scheme: scheme_of(&reference)?, reference: &reference, authorization: None };
    let version = reference.digest.as_ref().map_or(reference.tag.clone(), |digest| format!("sha256:{digest}"));
    let manifest = session.get(&format!("manifests/{version}"), MANIFEST_TYPES)?.body(MAX_MANIFEST_BYTES)?;
    if let Some(digest) = &reference.digest {
        verify(&manifest, digest, &format!("the manifest of {text}"))?;
    }
    let layer = wasm_layer(&manifest).map_err(|reason| Error::NotAPlugin { reference: text.to_owned(), reason })?;
    let bytes = session.get(&format!("blobs/sha256:{layer}"), "*/*")?.body(max_bytes)?;
    verify(&bytes, &layer, &format!("the layer of {text}"))?;
    let source = format!("oci://{}/{}@sha256:{}", reference.registry, reference.repository, sha256_of(&manifest));
    Ok(Fetched { bytes, source })
}

fn wasm_layer(manifest: &[u8]) -> std::result::Result<String, &'static str> {
    let Manifest { layers } = serde_json::from_slice(manifest).map_err(|_| "its manifest lists no layers")?;
    match layers.iter().filter(|layer| WASM_TYPES.contains(&layer.media_type.as_str())).collect::<Vec<_>>()[..] {
        [layer] => hex_of(&layer.digest).ok_or("its layer has no SHA-256"),
        [] => Err("it has no WebAssembly layer"),
        _ => Err("it has several WebAssembly layers"),
    }
}

/// A registry on this machine may do without TLS. One that has it refuses plain HTTP, or answers 400.
fn scheme_of(reference: &Reference) -> Result<&'static str> {
    let plain = reference.url("http", "")?;
    let is_plain =
        http::is_loopback(&plain) && http::get(&plain, "*/*", None).is_ok_and(|answer| answer.status() != 400);
    Ok(if is_plain { "http" } else { "https" })
}

struct Session<'a> {
    reference: &'a Reference,
    scheme: &'static str,
    authorization: Option<String>,
}

impl Session<'_> {
    fn get(&mut self, path: &str, accept: &str) -> Result<http::Response> {
        let url = self.reference.url(self.scheme, &format!("{}/{path}", self.reference.repository))?;
        let response = http::get(&url, accept, self.authorization.as_deref())?;
        // A host that the registry redirected to has no claim to its credentials.
        let is_challenge = response.status() == 401 && response.is_from(&url);
        let Some(challenge) = response.header("www-authenticate").filter(|_| is_challenge) else { return Ok(response) };
        self.authorization = auth::answer(challenge, self.reference, &url)?;
        http::get(&url, accept, self.authorization.as_deref())
    }
}
