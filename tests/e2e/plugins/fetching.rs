//! `glassbox plugin install` from a URL and from a registry.

use super::servers::{Registry, https, make_certificate, manifest, response};
use super::*;

fn trusting_its_own_certificate() -> Project {
    let project = Project::new();
    make_certificate(&project);
    let certificate = project.path("cert.pem");
    project.with_env("SSL_CERT_FILE", certificate.to_str().unwrap())
}

fn path_of(head: &str) -> &str {
    head.split(' ').nth(1).unwrap_or_default()
}

#[test]
#[ignore = "needs openssl"]
fn a_url_is_installed_only_over_trusted_https_and_with_its_hash() {
    let (project, wasm) = (trusting_its_own_certificate(), fs::read(frozen("filter")).unwrap());
    let hash = sha256(&wasm);
    let address = https(&project, move |own, head| match path_of(head) {
        "/latest" => response("302 Found\r\nlocation: /v1.wasm", b""),
        "/v1.wasm" => response("200 OK", &wasm),
        "/plain" => response(&format!("302 Found\r\nlocation: http://{own}/v1.wasm"), b""),
        "/circle" => response("302 Found\r\nlocation: /circle", b""),
        "/huge" => response("200 OK\r\ncontent-length: 300000000", b""),
        _ => response("404 Not Found", b""),
    });
    let url = |path: &str| format!("https://{address}/{path}");
    for (url, hash, mention) in [
        (url("v1.wasm"), &"0".repeat(64), &*format!("has the SHA-256 {hash}")),
        (url("gone"), &hash, "404"),
        (url("plain"), &hash, "without HTTPS"),
        (url("circle"), &hash, "redirects more than 10 times"),
        (url("huge"), &hash, "256 MiB"),
        (format!("http://{address}/v1.wasm"), &hash, "not an https:// URL"),
    ] {
        project.refuses(&["plugin", "install", &url, "--sha256", hash], &[mention, "nothing was installed"]);
    }
    project.refuses(&["plugin", "install", &url("latest")], &["--sha256"]);
    Project::new()
        .refuses(&["plugin", "install", &url("latest"), "--sha256", &hash], &["not trusted", "SSL_CERT_FILE"]);
    assert!(!project.home().exists());

    project.succeeds(&["plugin", "install", &url("latest"), "--sha256", &hash.to_uppercase()]);
    assert_eq!(project.installed(), ["frozen-filter"]);
}

#[test]
#[ignore = "needs docker-registry"]
fn a_tag_is_pinned_to_its_digest_which_outlasts_the_tag() {
    let project = Project::new();
    let registry = Registry::start(&project);
    let reference = |version: &str| format!("oci://{}/acme/tool{version}", registry.address);
    let digest = registry.push("1", "application/wasm", &fs::read(frozen("filter")).unwrap());
    project.succeeds(&["plugin", "install", &reference(":1")]);
    let pinned = reference(&format!("@sha256:{digest}"));
    assert_eq!(project.json(&["plugin", "inspect", "--json", "frozen-filter"])["source"], pinned);
    project.succeeds(&["plugin", "remove", "frozen-filter"]);

    registry.push("1", "application/wasm", &fs::read(frozen("parser")).unwrap());
    registry.push("image", "application/vnd.oci.image.layer.v1.tar", b"files");
    project.refuses(&["plugin", "install", &reference(":2")], &["404"]);
    project.refuses(&["plugin", "install", &reference(":image")], &["no WebAssembly layer"]);
    project.refuses(&["plugin", "install", &reference(":1"), "--sha256", &digest], &["has the SHA-256"]);
    project.succeeds(&["plugin", "install", &pinned]);
    assert_eq!(project.installed(), ["frozen-filter"]);
}

#[test]
#[ignore = "needs openssl"]
fn a_registry_gets_the_login_but_its_storage_does_not_and_neither_is_believed() {
    let (project, wasm) = (trusting_its_own_certificate(), fs::read(frozen("filter")).unwrap());
    let manifest = manifest("application/wasm", &wasm);
    let storage = https(&project, move |_, head| match path_of(head) {
        _ if head.contains("authorization") => response("400 Bad Request", b""),
        "/acme/tool" => response("200 OK", &wasm),
        _ => response("200 OK", b"something else"),
    });
    let registry = https(&project, move |own, head| match path_of(head) {
        path if path.starts_with("/token?service=shop&scope=repository%3Aacme") && head.contains("Basic bWU6cHc=") => {
            response("200 OK", br#"{"token": "ticket"}"#)
        }
        _ if !head.contains("Bearer ticket") => {
            response(&format!("401 No\r\nwww-authenticate: Bearer realm=\"https://{own}/token\",service=\"shop\""), b"")
        }
        path => match path["/v2".len()..].split_once("/blobs/") {
            Some((name, _)) => response(&format!("307 Elsewhere\r\nlocation: https://{storage}{name}"), b""),
            None => response("200 OK", manifest.as_bytes()),
        },
    });
    let docker_config = project.dir();
    let project = project.with_env("DOCKER_CONFIG", docker_config.to_str().unwrap());
    let reference = |rest: &str| format!("oci://{registry}/acme/{rest}");
    project.refuses(&["plugin", "install", &reference("tool:1")], &["401", "docker login"]);
    project.write("config.json", format!(r#"{{"auths": {{"{registry}": {{"auth": "bWU6cHc="}}}}}}"#));
    project.refuses(&["plugin", "install", &reference("forged:1")], &["the layer of", "has the SHA-256"]);
    project
        .refuses(&["plugin", "install", &reference(&format!("tool@sha256:{}", "0".repeat(64)))], &["the manifest of"]);
    project.succeeds(&["plugin", "install", &reference("tool:1")]);
    assert_eq!(project.installed(), ["frozen-filter"]);
}
