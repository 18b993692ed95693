//! Embeds through an endpoint that speaks OpenAI's `/embeddings`, as Ollama, llama.cpp and vLLM do.

use glassbox_sdk::embedding::{Embedder, ModelInfo};
use glassbox_sdk::{Error, Manifest, Plugin, Result, endpoint, export, key, manifest};
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::OnceLock;

const SCHEMA: &str = r#"{"type": "object", "additionalProperties": false, "properties": {
    "model": {"type": "string", "minLength": 1, "default": "text-embedding-3-small"},
    "dimensions": {"type": "integer", "minimum": 1, "description": "For models that can shorten their vectors"},
    "batch": {"type": "integer", "minimum": 1, "maximum": 2048, "default": 32},
    "queryPrefix": {"type": "string", "description": "Such as \"search_query: \""},
    "documentPrefix": {"type": "string"}
}}"#;
const LONGEST_QUOTE: usize = 300;

#[derive(Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    model: String,
    dimensions: Option<u32>,
    batch: u32,
    query_prefix: String,
    document_prefix: String,
}

impl Default for Settings {
    fn default() -> Settings {
        let model = "text-embedding-3-small".to_owned();
        Settings { model, dimensions: None, batch: 32, query_prefix: String::new(), document_prefix: String::new() }
    }
}

static SETTINGS: OnceLock<Settings> = OnceLock::new();

fn settings() -> &'static Settings {
    SETTINGS.get_or_init(Settings::default)
}

#[derive(Deserialize)]
struct Answer {
    data: Vec<Embedded>,
}

#[derive(Deserialize)]
struct Embedded {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

struct OpenAi;

impl Plugin for OpenAi {
    fn describe() -> Manifest {
        Manifest { config_schema: SCHEMA.to_owned(), ..manifest!() }
            .wants(&["http"])
            .attr(key::ENDPOINT_PATH, "/embeddings")
    }

    fn configure(config_json: &str) -> Result<()> {
        let given = serde_json::from_str(config_json).map_err(Error::invalid)?;
        SETTINGS.get_or_init(|| given);
        Ok(())
    }
}

impl Embedder for OpenAi {
    fn model() -> Result<ModelInfo> {
        let Settings { model, batch, document_prefix, .. } = settings();
        // The format has no other way to ask for a model's dimensions.
        let dimensions = ask(&["dimensions".to_owned()])?.first().map_or(0, Vec::len) as u32;
        Ok(ModelInfo { id: format!("{model} {document_prefix}"), dimensions, max_batch: *batch, attrs: Vec::new() })
    }

    fn embed(purpose: String, texts: Vec<String>) -> Result<Vec<Vec<f32>>> {
        let prefix = if purpose == "query" { &settings().query_prefix } else { &settings().document_prefix };
        ask(&texts.iter().map(|text| format!("{prefix}{text}")).collect::<Vec<_>>())
    }
}

fn ask(texts: &[String]) -> Result<Vec<Vec<f32>>> {
    let mut request = json!({"model": settings().model, "input": texts, "encoding_format": "float"});
    if let Some(dimensions) = settings().dimensions {
        request["dimensions"] = dimensions.into();
    }
    let response = endpoint::post("application/json", request.to_string().as_bytes())?;
    read(response.status, &response.body)
}

fn read(status: u16, body: &[u8]) -> Result<Vec<Vec<f32>>> {
    if status != 200 {
        let json: Value = serde_json::from_slice(body).unwrap_or_default();
        let text = String::from_utf8_lossy(body);
        let said = json["error"]["message"].as_str().or(json["error"].as_str()).unwrap_or(&text);
        let said = &said[..said.floor_char_boundary(LONGEST_QUOTE)];
        return Err(Error::new("unavailable", format!("the endpoint answered {status}: {said}")));
    }
    let unread = |error| {
        Error::invalid(format!(
            "the endpoint's answer is not in OpenAI's format ({error}); its URL usually ends in /v1"
        ))
    };
    let mut data = serde_json::from_slice::<Answer>(body).map_err(unread)?.data;
    data.sort_by_key(|embedded| embedded.index);
    Ok(data.into_iter().map(|embedded| embedded.embedding).collect())
}

export!(OpenAi: embedding);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vectors_come_in_the_order_of_their_texts() {
        let body = br#"{"data": [{"index": 1, "embedding": [2]}, {"index": 0, "embedding": [1]}]}"#;
        assert_eq!(read(200, body).unwrap(), [[1.0], [2.0]]);
    }

    #[test]
    fn a_refusal_is_quoted_in_each_servers_form() {
        for body in [r#"{"error": {"message": "no such model"}}"#, r#"{"error": "no such model"}"#, "no such model"] {
            assert_eq!(read(404, body.as_bytes()).unwrap_err().message, "the endpoint answered 404: no such model");
        }
    }
}
