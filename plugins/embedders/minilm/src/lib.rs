//! Runs all-MiniLM-L6-v2, or another BERT sentence model with mean pooling, inside the sandbox.
//!
//! The inference crates bring tens of megabytes and minutes of build for what is one page of
//! arithmetic here. A test holds the vectors to those of sentence-transformers.

mod bert;
mod math;
mod tensors;
mod wordpiece;

use bert::Bert;
use glassbox_sdk::embedding::{Embedder, ModelInfo};
use glassbox_sdk::{Manifest, Plugin, Result, export, key, manifest};
use std::sync::LazyLock;
use wordpiece::Vocabulary;

/// As sentence-transformers cuts for this model.
const MOST_TOKENS: usize = 256;

static MODEL: LazyLock<Result<(Vocabulary, Bert)>> = LazyLock::new(|| {
    let vocabulary = Vocabulary::new(&String::from_utf8_lossy(&tensors::whole("vocab.txt")?))?;
    Ok((vocabulary, Bert::load()?))
});

struct MiniLm;

impl Plugin for MiniLm {
    fn describe() -> Manifest {
        let named = manifest!().attr(key::WEIGHTS, "sentence-transformers/all-MiniLM-L6-v2");
        ["config.json", "vocab.txt", tensors::FILE]
            .iter()
            .fold(named, |manifest, file| manifest.attr(key::WEIGHTS_FILE, file))
    }
}

impl Embedder for MiniLm {
    fn model() -> Result<ModelInfo> {
        let (_, bert) = MODEL.as_ref().map_err(Clone::clone)?;
        Ok(ModelInfo { id: bert.id(), dimensions: bert.width() as u32, max_batch: 4, attrs: Vec::new() })
    }

    fn embed(_purpose: String, texts: Vec<String>) -> Result<Vec<Vec<f32>>> {
        let (vocabulary, bert) = MODEL.as_ref().map_err(Clone::clone)?;
        texts.iter().map(|text| bert.embed(&vocabulary.tokens(text, MOST_TOKENS))).collect()
    }
}

export!(MiniLm: embedding);
