use glassbox_sdk::embedding::{Embedder, ModelInfo};
use glassbox_sdk::{Manifest, Plugin, Result, export, manifest};

const DIMENSIONS: usize = 256;

struct MyPlugin;

impl Plugin for MyPlugin {
    fn describe() -> Manifest {
        manifest!()
    }
}

impl Embedder for MyPlugin {
    fn model() -> Result<ModelInfo> {
        Ok(ModelInfo { id: "hashed-words-1".into(), dimensions: DIMENSIONS as u32, max_batch: 64, attrs: Vec::new() })
    }

    fn embed(_purpose: String, texts: Vec<String>) -> Result<Vec<Vec<f32>>> {
        Ok(texts.iter().map(|text| vector(text)).collect())
    }
}

/// Counts each word in the dimension that its hash picks.
fn vector(text: &str) -> Vec<f32> {
    let mut counts = vec![0.0; DIMENSIONS];
    for word in text.to_lowercase().split_whitespace() {
        counts[word.bytes().fold(0, |hash, byte| (hash * 31 + usize::from(byte)) % DIMENSIONS)] += 1.0;
    }
    counts
}

export!(MyPlugin: embedding);

#[test]
fn only_the_words_count() {
    assert_eq!(vector("Payment failed"), vector("failed  payment"));
    assert_ne!(vector("payment failed"), vector("login failed"));
}
