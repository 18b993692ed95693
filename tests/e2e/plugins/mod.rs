//! Using other people's plugins: installing, granting, choosing in `glassbox.toml`, and surviving them.

mod bundled;
mod fetching;
mod installing;
mod misbehaving;
mod project_file;
mod servers;
mod swapping;

use crate::support::{Project, repository};
use sha2::{Digest, Sha256};
use std::fs;

/// Prints a log in which `frozen-filter` drops one of two errors, and fails.
const TWO_ERRORS: &str =
    "echo 'ERROR probe of /healthz timed out' >> app.log; echo 'ERROR card declined' >> app.log; false";
/// A runner that only `frozen-adapter` knows.
const CHECKS: &str = r#"echo 'refund is booked' > "${CHECKS_FILE:-/dev/null}"; exit 1"#;

/// The path of a plugin in `tests/fixtures/frozen`.
fn frozen(kind: &str) -> String {
    repository(&format!("tests/fixtures/frozen/frozen-{kind}.wasm")).display().to_string()
}

/// The misbehaving fixture, with each `from` replaced by a `to` of the same length.
fn unruly(replacements: &[(&str, &str)]) -> Vec<u8> {
    let mut wasm = fs::read(repository("tests/fixtures/plugins/unruly.wasm")).unwrap();
    for (from, to) in replacements {
        let places: Vec<usize> = (0..wasm.len()).filter(|&at| wasm[at..].starts_with(from.as_bytes())).collect();
        assert!(!places.is_empty(), "no {from} in the fixture");
        places.into_iter().for_each(|at| wasm[at..at + from.len()].copy_from_slice(to.as_bytes()));
    }
    wasm
}

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

impl Project {
    fn installed(&self) -> Vec<String> {
        let all = self.json(&["plugin", "list", "--json"]);
        let installed = all.as_array().unwrap().iter().filter(|plugin| plugin["origin"] == "installed");
        installed.map(|plugin| plugin["name"].as_str().unwrap().to_owned()).collect()
    }

    /// The entries of the last run's `plugins` query with this name.
    fn usage_of(&self, name: &str) -> Vec<serde_json::Value> {
        self.query(&["plugins"])["plugins"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|plugin| plugin["name"] == name)
            .cloned()
            .collect()
    }
}
