//! Finds the engine as the `docker` command does: `DOCKER_HOST`, then the current context, then the usual socket.

use serde_json::Value;
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};

const DEFAULT: &str = "unix:///var/run/docker.sock";

pub fn find() -> String {
    variable("DOCKER_HOST").or_else(of_current_context).unwrap_or_else(|| DEFAULT.to_owned())
}

pub fn unsupported(host: &str) -> Option<&'static str> {
    match host.split_once("://").map(|(scheme, _)| scheme) {
        Some("unix") => None,
        Some("tcp" | "http") if variable("DOCKER_TLS_VERIFY").is_none() => None,
        Some("tcp" | "http" | "https" | "ssh") => Some("glassbox speaks neither TLS nor SSH to an engine"),
        _ => Some("that is not an engine's address"),
    }
}

pub fn is_local(host: &str) -> bool {
    ["unix://", "tcp://localhost:", "tcp://127.0.0.1:", "tcp://[::1]:"].iter().any(|start| host.starts_with(start))
}

fn of_current_context() -> Option<String> {
    let folder =
        variable("DOCKER_CONFIG").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".docker")))?;
    let name = variable("DOCKER_CONTEXT").or_else(|| text_at(&folder.join("config.json"), "/currentContext"))?;
    text_at(&folder.join(format!("contexts/meta/{:x}/meta.json", Sha256::digest(name))), "/Endpoints/docker/Host")
}

fn text_at(file: &Path, pointer: &str) -> Option<String> {
    let json: Value = serde_json::from_slice(&std::fs::read(file).ok()?).ok()?;
    Some(json.pointer(pointer)?.as_str()?.to_owned())
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
