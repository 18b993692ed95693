//! The `kb` interface (grant "kb"). The host has no knowledge base, and says so.

use super::{Answer, State, refusal};
use crate::bindings::kb::{self, Entry, Hit, Statistics};
use crate::grant::Grant;
use wasmtime::component::{HasSelf, Linker};

pub(super) fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    kb::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
}

fn unavailable<T>(state: &State) -> Answer<T> {
    state.require(Grant::Kb)?;
    Err(refusal("unavailable", "there is no knowledge base"))
}

impl kb::Host for State {
    fn tokenize(&mut self, _text: String) -> Answer<Vec<String>> {
        unavailable(self)
    }

    fn search(&mut self, _terms: Vec<String>, _limit: u32) -> Answer<Vec<Hit>> {
        unavailable(self)
    }

    fn term_statistics(&mut self, _terms: Vec<String>) -> Answer<Statistics> {
        unavailable(self)
    }

    fn nearest(&mut self, _vector: Vec<f32>, _limit: u32) -> Answer<Vec<Hit>> {
        unavailable(self)
    }

    fn fetch(&mut self, _ids: Vec<String>) -> Answer<Vec<Entry>> {
        unavailable(self)
    }
}
