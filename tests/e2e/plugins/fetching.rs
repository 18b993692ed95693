//! `glassbox plugin install` from a URL and from a registry.

use super::servers::{Registry, https, make_certificate, manifest, response};
use super::*;
use crate::support::HttpServer;
use serde_json::json;
use std::os::unix::fs::PermissionsExt;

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
        "/acme/tool" => response("307 Elsewhere\r\nlocation: /stored", b""),
        "/stored" => response("200 OK", &wasm),
        "/acme/huge" => response("200 OK\r\ncontent-length: 300000000", b""),
        _ => response("200 OK", b"something else"),
    });
    let registry = https(&project, move |own, head| match path_of(head) {
        path if path.starts_with("/token?scope=repository%3Aacme") && head.contains("Basic bWU6cHc=") => {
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
    project.refuses(&["plugin", "install", &reference("huge:1")], &["256 MiB"]);
    project
        .refuses(&["plugin", "install", &reference(&format!("tool@sha256:{}", "0".repeat(64)))], &["the manifest of"]);
    project.succeeds(&["plugin", "install", &reference("tool:1")]);
    assert_eq!(project.installed(), ["frozen-filter"]);
}

#[test]
fn dockers_credential_helpers_are_asked_and_a_broken_one_is_named() {
    let wasm = fs::read(frozen("filter")).unwrap();
    let manifest = manifest("application/wasm", &wasm);
    let registry = HttpServer::start(move |request, _, reply| {
        let is_known = request.headers.get("authorization").is_some_and(|login| login == "Basic bWU6cHc=");
        if !is_known && !request.path.starts_with("/v2/public/") {
            reply.head(401, &[("www-authenticate", "Basic realm=\"shop\"")]);
        } else {
            reply.head(200, &[]).write_bytes(if request.path.contains("/blobs/") {
                &wasm
            } else {
                manifest.as_bytes()
            });
        }
    });
    let proxy = HttpServer::start(|_, _, reply| drop(reply.head(502, &[])));
    let (project, host) = (Project::new(), registry.url.trim_start_matches("http://"));
    let folder = project.dir().display().to_string();
    let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
    let project = project.with_env("DOCKER_CONFIG", &folder).with_env("PATH", &path);
    let project = project.with_env("HTTP_PROXY", &proxy.url).with_env("NO_PROXY", "").with_env("no_proxy", "");
    for (name, script) in [
        ("vault", format!(r#"[ "$1 $(cat)" = "get {host}" ] && echo '{{"Username": "me", "Secret": "pw"}}'"#)),
        ("empty", "read -r _; echo credentials not found in native keychain; exit 1".to_owned()),
        ("broken", "read -r _; echo made-up-output; exit 1".to_owned()),
    ] {
        let file = format!("docker-credential-{name}");
        project.write(&file, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(project.path(&file), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let check = |config: serde_json::Value, name: &str, is_installed: bool, mention: &str| {
        project.write("config.json", config.to_string());
        let output = project.glassbox(&["plugin", "install", &format!("oci://{host}/{name}")]);
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.success(), is_installed, "{config}: {said}");
        assert!(said.contains(mention) && said.is_empty() == mention.is_empty(), "{config}: {said}");
        assert!(!said.contains("made-up-output"), "{said}");
    };
    check(json!({"credsStore": "vault", "auths": {host: {}}}), "acme/tool", true, "");
    check(json!({"credsStore": "broken", "credHelpers": {host: "vault"}}), "acme/tool", true, "");
    check(json!({"credHelpers": {"other.example": "vault"}}), "acme/tool", false, "docker login");
    check(json!({"credsStore": "broken"}), "acme/tool", false, "docker-credential-broken failed");
    check(json!({"credsStore": "empty"}), "public/tool", true, "");
    check(json!({"credsStore": "absent"}), "public/tool", true, "warning: pulling without Docker's login");
    assert!(proxy.requests().is_empty(), "a registry on this machine is reached directly");
}
