//! Calls to a retriever and to an embedder.

use super::ensure;
use crate::bindings::{embedding, retrieval};
use crate::error::excerpt;
use crate::instance::{Instance, exported};
use crate::{Error, Fault, Plugin};
use glassbox_model::Attrs;
use std::collections::HashSet;

#[derive(Clone, Debug)]
pub struct Query {
    pub text: String,
    pub vector: Option<Vec<f32>>,
    pub limit: u32,
}

#[derive(Clone, Debug)]
pub struct Ranked {
    pub id: String,
    /// In 0..1.
    pub score: f32,
    pub attrs: Attrs,
}

#[derive(Clone, Debug)]
pub struct Model {
    pub id: String,
    pub dimensions: u32,
    /// At least 1.
    pub max_batch: u32,
}

impl Plugin {
    /// Entries of the knowledge base, each once and the best first.
    pub fn retrieve(&self, query: &Query) -> Result<Vec<Ranked>, Error> {
        self.with_instance(None, |mut instance| {
            let guest = exported!(instance, retrieval)?;
            let Query { text, vector, limit } = query.clone();
            let query = retrieval::Query { text, vector, limit, attrs: Vec::new() };
            let ranking = instance.call(|store| guest.call_retrieve(store, &query))??;
            ensure!(ranking.len() <= limit as usize, "it found {} entries, with a limit of {limit}", ranking.len());
            ensure!(ranking.is_sorted_by(|a, b| a.score >= b.score), "its best entry does not come first");
            let mut unused: HashSet<_> =
                self.identity().stand_ins.entries.iter().flatten().map(|entry| &entry.id).collect();
            for retrieval::Ranked { id, score, .. } in &ranking {
                ensure!((0.0..=1.0).contains(score), "the score {score} of \"{}\" lies outside 0..1", excerpt(id));
                ensure!(unused.remove(id), "\"{}\" is no entry, or comes twice", excerpt(id));
            }
            let lift = |retrieval::Ranked { id, score, attrs }| Ranked { id, score, attrs: Attrs(attrs) };
            Ok(ranking.into_iter().map(lift).collect())
        })
    }

    pub fn model(&self) -> Result<Model, Error> {
        self.with_instance(None, |mut instance| checked_model(&mut instance))
    }

    /// One vector of the model's dimensions per text.
    pub fn embed(&self, purpose: &str, texts: &[String]) -> Result<Vec<Vec<f32>>, Error> {
        self.with_instance(None, |mut instance| {
            let dimensions = checked_model(&mut instance)?.dimensions as usize;
            let guest = exported!(instance, embedding)?;
            let instance = instance.given(texts.iter().map(String::len).sum());
            let vectors = instance.call(|store| guest.call_embed(store, purpose, texts))??;
            ensure!(vectors.len() == texts.len(), "it embedded {} texts as {} vectors", texts.len(), vectors.len());
            for vector in &vectors {
                ensure!(vector.len() == dimensions, "a vector has {} dimensions, not {dimensions}", vector.len());
                ensure!(vector.iter().all(|number| number.is_finite()), "a vector holds a number that is not finite");
            }
            Ok(vectors)
        })
    }
}

fn checked_model(instance: &mut Instance) -> Result<Model, Fault> {
    let guest = exported!(instance, embedding)?;
    let embedding::ModelInfo { id, dimensions, max_batch, .. } = instance.call(|store| guest.call_model(store))??;
    ensure!(!id.is_empty() && dimensions > 0 && max_batch > 0, "its model lacks an id, dimensions or a batch size");
    Ok(Model { id, dimensions, max_batch })
}
