//! `knowledge.retrieval.embedder`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A plugin's name, or an object that names the plugin and sets it up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Embedder(pub serde_json::Value);
