//! What `knowledge.retrieval.embedder` asks for.

use crate::{Error, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Choice {
    /// A name or a file.
    pub plugin: String,
    #[serde(alias = "baseUrl")]
    pub url: Option<String>,
    /// Whose key is sent to the URL.
    pub provider: Option<String>,
    /// A folder, or the name of a model on the hub.
    pub weights: Option<String>,
    #[serde(flatten)]
    pub settings: Map<String, Value>,
}

impl Choice {
    pub fn read(value: &Value) -> Result<Choice> {
        let value = if value.is_string() { json!({ "plugin": value }) } else { value.clone() };
        serde_path_to_error::deserialize(value).map_err(|error| {
            Error::Embedder(format!(
                "knowledge.retrieval.embedder: {error}\n  give \"minilm\", or an object such as \
                 {{\"plugin\": \"openai-embeddings\", \"url\": \"http://localhost:11434/v1\", \"model\": \"nomic-embed-text\"}}"
            ))
        })
    }
}
