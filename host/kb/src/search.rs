//! A search: the host narrows the index to what the query may see, and a retriever ranks.

use crate::terms::{INDEXED_BYTES, terms};
use crate::{Entry, Error, Knowledge, Result};
use glassbox_model::{Attrs, MILLISECOND, key};
use glassbox_plugins::{KbAnswer, KbEntry, KbIndex, Plugins, Query, Statistics};
use glassbox_store::LazyStore;
use glassbox_store::kb::{Reader, Scope, StoredModel};
use serde::Serialize;
use std::sync::Arc;

const MAX_TOP: u32 = 1_000;
/// Of what a retriever may ask for in one call.
const MAX_ASKED: usize = 5_000;
const MAX_TERMS_ASKED: usize = 500_000;

/// What is left unset comes from `knowledge.retrieval`.
#[derive(Clone, Debug, Default)]
pub struct Search {
    /// Its first line counts most.
    pub text: String,
    /// None searches all.
    pub repo: Option<String>,
    pub top: Option<u32>,
    pub min_score: Option<f64>,
}

#[derive(Default)]
pub struct Found {
    /// Best first.
    pub hits: Vec<Hit>,
    pub warnings: Vec<String>,
}

impl Found {
    /// Keeps the best `top` of both.
    pub fn merge(&mut self, Found { mut hits, mut warnings }: Found, top: u32) {
        if !self.hits.is_empty() && !hits.is_empty() {
            hits.retain(|hit| self.hits.iter().all(|own| own.entry.id != hit.entry.id));
            hits.append(&mut self.hits);
            hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        }
        self.hits.append(&mut hits);
        self.hits.truncate(top as usize);
        warnings.retain(|warning| !self.warnings.contains(warning));
        self.warnings.append(&mut warnings);
    }
}

#[derive(Clone, Debug, Serialize, serde::Deserialize, schemars::JsonSchema)]
#[schemars(rename = "EntryHit")]
pub struct Hit {
    #[serde(flatten)]
    pub entry: Entry,
    /// From 0 to 1.
    pub score: f64,
}

impl Knowledge {
    pub fn search(&self, plugins: &Plugins, search: &Search) -> Result<Found> {
        let Some(repos) = self.repos_within(search.repo.as_deref())? else {
            return self.search_in(plugins, search, None);
        };
        let mut found = Found::default();
        for repo in &repos {
            found.merge(self.search_in(plugins, search, Some(repo))?, self.top(search)?);
        }
        Ok(found)
    }

    /// How many entries a search gives at most.
    pub fn top(&self, search: &Search) -> Result<u32> {
        Ok(search.top.unwrap_or(self.home.config()?.knowledge.retrieval.top_k))
    }

    fn search_in(&self, plugins: &Plugins, search: &Search, repo: Option<&str>) -> Result<Found> {
        let retrieval = &self.home.config()?.knowledge.retrieval;
        let (top, min_score) = (self.top(search)?, search.min_score.unwrap_or(retrieval.min_score));
        if !(1..=MAX_TOP).contains(&top) {
            return Err(Error::Invalid(format!("ask for 1 to {MAX_TOP} entries, not {top}")));
        } else if !(0.0..=1.0).contains(&min_score) {
            return Err(Error::Invalid(format!("scores lie from 0 to 1; a minimum of {min_score} does not")));
        }
        let text = search.text.trim();
        let Some(scope) = self.scope(repo)?.filter(|_| !text.is_empty()) else {
            return Ok(Found::default());
        };
        // The query may go to an embedder's endpoint.
        let text = self.home.masker()?.mask(&text[..text.floor_char_boundary(INDEXED_BYTES)]).into_owned();
        let (mut query, mut warnings) = (Query { text, limit: top, ..Query::default() }, Vec::new());
        let mut model = None;
        match self.embed_query(&query.text, scope, &mut warnings) {
            Ok(None) => {}
            Ok(Some((vector, stored))) => {
                query.attrs.push(key::UNRELATED_COSINE, stored.unrelated);
                (query.vector, model) = (Some(vector), Some(stored));
            }
            Err(error) => warnings.push(format!("searched by words alone, as the embedder failed: {error}")),
        }
        let mut hits = self.retrieve(plugins, &query, scope, model, &mut warnings)?;
        hits.retain(|hit| hit.score >= min_score);
        Ok(Found { hits, warnings })
    }

    /// The approved entries of a repository or of all; None if there are none.
    pub(crate) fn scope(&self, repo: Option<&str>) -> Result<Option<Scope>> {
        self.read(|kb| kb.scope(repo.map(str::trim), true))
    }

    pub(crate) fn retrieve(
        &self,
        plugins: &Plugins,
        query: &Query,
        scope: Scope,
        model: Option<StoredModel>,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Hit>> {
        let index = Arc::new(Index { store: self.store.clone(), scope, model });
        let Some(ranking) = plugins.retrieve(query, index, warnings) else {
            return Err(Error::NoRetriever(warnings.iter().map(|warning| format!("; {warning}")).collect()));
        };
        self.read(|kb| {
            let hit = |ranked: &glassbox_plugins::Ranked| {
                let score = (f64::from(ranked.score) * 1e4).round() / 1e4;
                kb.entry_within(scope, &ranked.id).map(|entry| entry.map(|entry| Hit { entry, score })).transpose()
            };
            ranking.iter().filter_map(hit).collect()
        })
    }
}

struct Index {
    store: LazyStore,
    scope: Scope,
    model: Option<StoredModel>,
}

impl Index {
    fn read<T>(&self, work: impl FnOnce(&Reader<'_>) -> std::result::Result<T, glassbox_store::Error>) -> KbAnswer<T> {
        Ok(self.store.open()?.read_kb(work)?)
    }
}

fn at_most(most: usize, asked: usize) -> KbAnswer<()> {
    if asked > most { Err(format!("ask for at most {most} at once").into()) } else { Ok(()) }
}

fn hits(found: Vec<(String, f64)>) -> Vec<glassbox_plugins::Hit> {
    found.into_iter().map(|(id, score)| glassbox_plugins::Hit { id, score }).collect()
}

impl KbIndex for Index {
    fn tokenize(&self, text: &str) -> KbAnswer<Vec<String>> {
        Ok(terms(text))
    }

    fn search(&self, terms: &[String], limit: u32) -> KbAnswer<Vec<glassbox_plugins::Hit>> {
        at_most(MAX_TERMS_ASKED, terms.len())?;
        self.read(|kb| kb.search(self.scope, terms, limit.min(MAX_ASKED as u32))).map(hits)
    }

    fn term_statistics(&self, terms: &[String]) -> KbAnswer<Statistics> {
        at_most(MAX_TERMS_ASKED, terms.len())?;
        let counted = self.read(|kb| kb.statistics(self.scope, terms))?;
        let mean_terms = counted.terms as f64 / counted.entries.max(1) as f64;
        Ok(Statistics { entries: counted.entries, mean_terms, containing: counted.containing })
    }

    fn nearest(&self, vector: &[f32], limit: u32) -> KbAnswer<Vec<glassbox_plugins::Hit>> {
        let model = self.model.ok_or("no embedder is in use")?;
        self.read(|kb| kb.nearest(self.scope, model, vector, limit.min(MAX_ASKED as u32))).map(hits)
    }

    fn fetch(&self, ids: &[String]) -> KbAnswer<Vec<KbEntry>> {
        at_most(MAX_ASKED, ids.len())?;
        let lower = |entry: Entry| KbEntry {
            fields: Attrs(entry.fields().map(|(name, text)| (name.to_owned(), text.to_owned())).collect()),
            created: u64::try_from(entry.created_at).unwrap_or_default().saturating_mul(MILLISECOND),
            id: entry.id,
        };
        let found: Vec<Entry> =
            self.read(|kb| ids.iter().filter_map(|id| kb.entry_within(self.scope, id).transpose()).collect())?;
        Ok(found.into_iter().map(lower).collect())
    }
}
