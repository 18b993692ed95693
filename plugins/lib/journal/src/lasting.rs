//! Files without which a program cannot start: they outlast the run, and any user can read them.

use glassbox_sdk::adapter::Run;
use glassbox_sdk::{AttrsExt, key};
use std::hash::{DefaultHasher, Hash, Hasher};

/// The host writes the files under this folder of a launch to the run's `lasting-dir`.
pub const FOLDER: &str = "lasting";

/// Where the test process finds a path under [`FOLDER`].
pub fn path(run: &Run, path: &str) -> String {
    let folder = run.attrs.value(key::LASTING_DIR).map_or_else(|| run.scratch_path(FOLDER), str::to_owned);
    format!("{folder}/{path}")
}

/// Goes into a file's path, as other versions of glassbox use the same folder.
pub fn version(contents: &str) -> String {
    let mut hasher = DefaultHasher::new();
    contents.hash(&mut hasher);
    format!("{:08x}", hasher.finish() as u32)
}
