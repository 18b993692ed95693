//! The `kb` interface (grant "kb"). The only knowledge base is that of a plugin's test fixture.

use super::{Answer, State, memory_kb, refusal};
use crate::KbEntry;
use crate::bindings::kb::{self, Entry, Hit, Statistics};
use crate::grant::Grant;
use wasmtime::component::{HasSelf, Linker};

pub(super) fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    kb::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
}

fn entries(state: &State) -> Answer<&[KbEntry]> {
    state.require(Grant::Kb)?;
    state.identity.stand_ins.entries.as_deref().ok_or_else(|| refusal("unavailable", "there is no knowledge base"))
}

impl kb::Host for State {
    fn tokenize(&mut self, text: String) -> Answer<Vec<String>> {
        entries(self).map(|_| memory_kb::tokenize(&text))
    }

    fn search(&mut self, terms: Vec<String>, limit: u32) -> Answer<Vec<Hit>> {
        Ok(memory_kb::search(entries(self)?, &terms, limit))
    }

    fn term_statistics(&mut self, terms: Vec<String>) -> Answer<Statistics> {
        Ok(memory_kb::statistics(entries(self)?, &terms))
    }

    fn nearest(&mut self, vector: Vec<f32>, limit: u32) -> Answer<Vec<Hit>> {
        Ok(memory_kb::nearest(entries(self)?, &vector, limit))
    }

    fn fetch(&mut self, ids: Vec<String>) -> Answer<Vec<Entry>> {
        let entries = entries(self)?;
        let found = ids.iter().filter_map(|id| entries.iter().find(|entry| entry.id == *id)).cloned();
        Ok(found.map(|KbEntry { id, created, fields, .. }| Entry { id, created, fields: fields.0 }).collect())
    }
}
