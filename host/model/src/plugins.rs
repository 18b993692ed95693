//! What a run records of its plugins.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    #[default]
    Bundled,
    Installed,
    File,
}

/// What a plugin did in one run. A stored format: fields are only added.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub name: String,
    pub version: String,
    pub origin: Origin,
    pub sha256: String,
    /// Compiling included, if the cache did not have it.
    pub loading: Duration,
    /// Summed over all calls into it.
    pub working: Duration,
    pub was_stopped: bool,
}

/// What a project says about one plugin, or a run about one that it used. A stored format: fields are only added.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Wish {
    pub name: String,
    pub is_left_out: bool,
    /// Without one, the plugin is installed or bundled.
    pub file: Option<PathBuf>,
    pub sha256: Option<String>,
    /// Where to install it from. It is only ever quoted.
    pub source: Option<String>,
    pub order: Option<f64>,
    pub settings: Map<String, Value>,
}
