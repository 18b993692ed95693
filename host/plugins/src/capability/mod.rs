//! What a plugin can ask of the host. Each module links one interface and checks its own grant.
//!
//! Invariant (no trap): a refused request is an error that the plugin can handle.

mod endpoint;
pub mod files;
mod host;
mod kb;
mod secret_files;
mod wasi;

use crate::bindings::types;
use crate::grant::{Grant, Grants};
use crate::limits::MemoryMeter;
use crate::{Limits, Roots};
use wasmtime::Engine;
use wasmtime::component::Linker;

type Answer<T> = Result<T, types::Error>;

/// The host's side of one instance.
pub(crate) struct State {
    pub memory: MemoryMeter,
    pub log: host::Log,
    grants: Grants,
    roots: Option<Roots>,
    wasi: wasi::Context,
}

impl State {
    pub fn new(plugin: &str, grants: Grants, roots: Option<Roots>, limits: &Limits) -> State {
        let memory = MemoryMeter::new(limits.memory_bytes);
        State { memory, log: host::Log::new(plugin), grants, roots, wasi: wasi::Context::empty() }
    }

    fn require(&self, grant: Grant) -> Answer<()> {
        if self.grants.holds(grant) {
            return Ok(());
        }
        Err(refusal("denied", format!("the plugin does not hold the \"{}\" grant", grant.name())))
    }
}

pub(crate) fn linker(engine: &Engine) -> wasmtime::Result<Linker<State>> {
    let mut linker = Linker::new(engine);
    for link in [host::link, files::link, endpoint::link, kb::link, wasi::link] {
        link(&mut linker)?;
    }
    Ok(linker)
}

fn refusal(kind: &str, message: impl Into<String>) -> types::Error {
    types::Error { kind: kind.to_owned(), message: message.into() }
}
