//! Calls to a retriever and to an embedder.

use super::ensure;
use crate::bindings::{embedding, retrieval};
use crate::error::excerpt;
use crate::instance::{Instance, exported};
use crate::{Error, Fault, KbIndex, Kind, Plugin, Plugins};
use glassbox_model::Attrs;
use std::collections::HashSet;
use std::sync::Arc;

const MAX_DIMENSIONS: u32 = 16_384;

#[derive(Clone, Debug, Default)]
pub struct Query {
    pub text: String,
    pub vector: Option<Vec<f32>>,
    pub limit: u32,
    pub attrs: Attrs,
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

impl Plugins {
    /// Asks the chosen retrievers and then the bundled one, until one answers. A failure becomes a warning.
    pub fn retrieve(&self, query: &Query, index: Arc<dyn KbIndex>, warnings: &mut Vec<String>) -> Option<Vec<Ranked>> {
        let ask = |retriever: &Plugin| retriever.retrieve(query, index.clone());
        let retrievers = self.of_kind(Kind::KbRetriever, warnings);
        let answer = retrievers.iter().find_map(|first| first.ask_or_fall_back(Kind::KbRetriever, warnings, ask));
        answer.map(|(_, ranking)| ranking)
    }
}

impl Plugin {
    /// Each id once, and the best first. The caller drops those that lie outside the query's scope.
    pub fn retrieve(&self, query: &Query, index: Arc<dyn KbIndex>) -> Result<Vec<Ranked>, Error> {
        self.with_instance(None, |mut instance| {
            let guest = exported!(instance, retrieval)?;
            let Query { text, vector, limit, attrs } = query.clone();
            let query = retrieval::Query { text, vector, limit, attrs: attrs.0 };
            let ranking = instance.call(|store| {
                store.data_mut().kb = Some(index);
                guest.call_retrieve(store, &query)
            });
            let ranking = ranking?.map_err(|error| self.explain_denial(error.into()))?;
            ensure!(ranking.len() <= limit as usize, "it found {} entries, with a limit of {limit}", ranking.len());
            ensure!(ranking.is_sorted_by(|a, b| a.score >= b.score), "its best entry does not come first");
            let mut seen = HashSet::new();
            for retrieval::Ranked { id, score, .. } in &ranking {
                ensure!((0.0..=1.0).contains(score), "the score {score} of \"{}\" lies outside 0..1", excerpt(id));
                ensure!(seen.insert(id), "\"{}\" comes twice", excerpt(id));
            }
            let lift = |retrieval::Ranked { id, score, attrs }| Ranked { id, score, attrs: Attrs(attrs) };
            Ok(ranking.into_iter().map(lift).collect())
        })
    }

    pub fn start_embedder(&self) -> Result<Embedder, Error> {
        self.with_instance(None, |mut instance| {
            let guest = exported!(instance, embedding)?;
            let model = instance.call(|store| guest.call_model(store))?;
            let embedding::ModelInfo { id, dimensions, max_batch, .. } =
                model.map_err(|error| self.explain_denial(error.into()))?;
            ensure!(
                !id.is_empty() && dimensions > 0 && max_batch > 0,
                "its model lacks an id, dimensions or a batch size"
            );
            ensure!(dimensions <= MAX_DIMENSIONS, "its model has more than {MAX_DIMENSIONS} dimensions");
            let model = Model { id: excerpt(&id), dimensions, max_batch };
            Ok(Embedder { plugin: self.clone(), instance, guest, model })
        })
    }

    /// A plugin that passes a denial on cannot know the command that lifts it.
    fn explain_denial(&self, fault: Fault) -> Fault {
        let is_denial = matches!(&fault, Fault::Reported { kind, .. } if kind == "denied");
        let lacking = self.manifest().wanted().find(|&grant| is_denial && !self.identity().grants.holds(grant));
        lacking.map_or(fault, |grant| self.identity().denial(grant))
    }
}

/// One instance, which keeps what it has loaded from call to call.
pub struct Embedder {
    plugin: Plugin,
    instance: Instance,
    guest: embedding::Guest,
    model: Model,
}

impl Embedder {
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// One vector of the model's dimensions per text. After an error other than [`Fault::Reported`],
    /// the instance is of no more use.
    pub fn embed(&mut self, purpose: &str, texts: &[String]) -> Result<Vec<Vec<f32>>, Error> {
        self.checked(purpose, texts).map_err(|fault| self.plugin.blame(fault))
    }

    fn checked(&mut self, purpose: &str, texts: &[String]) -> Result<Vec<Vec<f32>>, Fault> {
        let vectors = self.instance.compute(|store| self.guest.call_embed(store, purpose, texts))?;
        let vectors = vectors.map_err(|error| self.plugin.explain_denial(error.into()))?;
        let dimensions = self.model.dimensions as usize;
        ensure!(vectors.len() == texts.len(), "it embedded {} texts as {} vectors", texts.len(), vectors.len());
        for vector in &vectors {
            ensure!(vector.len() == dimensions, "a vector has {} dimensions, not {dimensions}", vector.len());
            ensure!(vector.iter().all(|number| number.is_finite()), "a vector holds a number that is not finite");
        }
        Ok(vectors)
    }
}
