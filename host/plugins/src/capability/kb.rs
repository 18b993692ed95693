//! The `kb` interface (grant "kb"), which leads to the index that was handed over with the query.

use super::{Answer, State, refusal};
use crate::bindings::kb;
use crate::grant::Grant;
use glassbox_model::{Attrs, Timestamp};
use wasmtime::component::{HasSelf, Linker};

/// The plugin is told the message, as "unavailable".
pub type KbAnswer<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The entries that one query may see. The arguments are a plugin's, so any size may be asked for.
pub trait KbIndex: Send + Sync {
    /// The index's own terms for a text.
    fn tokenize(&self, text: &str) -> KbAnswer<Vec<String>>;
    /// The entries that hold any of the terms, best first by BM25.
    fn search(&self, terms: &[String], limit: u32) -> KbAnswer<Vec<Hit>>;
    fn term_statistics(&self, terms: &[String]) -> KbAnswer<Statistics>;
    /// Best first, by cosine similarity to the vectors of the active embedder.
    fn nearest(&self, vector: &[f32], limit: u32) -> KbAnswer<Vec<Hit>>;
    /// In the order asked for, less the ids that are unknown or out of scope.
    fn fetch(&self, ids: &[String]) -> KbAnswer<Vec<KbEntry>>;
}

/// Higher is better.
#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    pub id: String,
    pub score: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Statistics {
    pub entries: u64,
    pub mean_terms: f64,
    /// For each term, the number of entries that hold it.
    pub containing: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct KbEntry {
    pub id: String,
    pub created: Timestamp,
    /// "problem", "root-cause", "fix", "repro", "tag" and "evidence"; the last two repeat.
    pub fields: Attrs,
}

pub(super) fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    kb::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
}

impl State {
    fn ask_index<T>(&self, ask: impl FnOnce(&dyn KbIndex) -> KbAnswer<T>) -> Answer<T> {
        self.require(Grant::Kb)?;
        let index = self.kb.as_deref().ok_or_else(|| refusal("unavailable", "there is no knowledge base"))?;
        ask(index).map_err(|error| refusal("unavailable", error.to_string()))
    }
}

fn lower(hits: Vec<Hit>) -> Vec<kb::Hit> {
    hits.into_iter().map(|Hit { id, score }| kb::Hit { id, score }).collect()
}

impl kb::Host for State {
    fn tokenize(&mut self, text: String) -> Answer<Vec<String>> {
        self.ask_index(|index| index.tokenize(&text))
    }

    fn search(&mut self, terms: Vec<String>, limit: u32) -> Answer<Vec<kb::Hit>> {
        self.ask_index(|index| index.search(&terms, limit)).map(lower)
    }

    fn term_statistics(&mut self, terms: Vec<String>) -> Answer<kb::Statistics> {
        let Statistics { entries, mean_terms, containing } = self.ask_index(|index| index.term_statistics(&terms))?;
        Ok(kb::Statistics { entries, mean_terms, containing })
    }

    fn nearest(&mut self, vector: Vec<f32>, limit: u32) -> Answer<Vec<kb::Hit>> {
        self.ask_index(|index| index.nearest(&vector, limit)).map(lower)
    }

    fn fetch(&mut self, ids: Vec<String>) -> Answer<Vec<kb::Entry>> {
        let lower = |KbEntry { id, created, fields }| kb::Entry { id, created, fields: fields.0 };
        Ok(self.ask_index(|index| index.fetch(&ids))?.into_iter().map(lower).collect())
    }
}
