//! What a plugin can ask of the host. Each module links one interface and checks its own grant.
//!
//! Invariant (no trap): a refused request is an error that the plugin can handle.

pub mod endpoint;
pub mod files;
mod host;
pub mod kb;
pub mod secret_files;
mod wasi;

use crate::bindings::types;
use crate::grant::{Grant, Grants};
use crate::limits::{Deadline, MemoryMeter};
use crate::usage::UsageCounters;
use crate::{Endpoint, Fault, KbIndex, Limits, Origin, Roots};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use wasmtime::Engine;
use wasmtime::component::Linker;

type Answer<T> = Result<T, types::Error>;

/// Who a plugin is in one run. All its instances share this.
pub(crate) struct Identity {
    pub name: String,
    pub origin: Origin,
    /// What the user calls it in a command: its name, or its file.
    pub handle: String,
    pub grants: Grants,
    pub assets: Option<PathBuf>,
    pub endpoint: Option<Arc<dyn Endpoint>>,
    pub tally: UsageCounters,
}

impl Identity {
    pub fn new(name: &str, origin: Origin) -> Identity {
        let (name, handle) = (name.to_owned(), name.to_owned());
        Identity {
            name,
            origin,
            handle,
            grants: Grants::default(),
            assets: None,
            endpoint: None,
            tally: UsageCounters::default(),
        }
    }

    pub fn denial(&self, grant: Grant) -> Fault {
        let handle = shlex::try_quote(&self.handle).unwrap_or_default();
        Fault::Denied { grant, command: format!("glassbox plugin grant {handle} {}", grant.name()) }
    }

    /// The user hears of it even if the plugin keeps quiet. Bundled plugins probe for files as a matter of course.
    fn note(&self, slot: &OnceLock<String>, fault: impl FnOnce() -> Fault) {
        if self.origin != Origin::Bundled {
            slot.get_or_init(|| fault().of(&self.name).to_string());
        }
    }
}

/// The host's side of one instance.
pub(crate) struct State {
    pub memory: MemoryMeter,
    pub deadline: Deadline,
    pub log: host::Log,
    /// Only while a query is answered.
    pub kb: Option<Arc<dyn KbIndex>>,
    pub open_file: Option<Arc<files::OpenFile>>,
    identity: Arc<Identity>,
    roots: Option<Roots>,
    wasi: wasi::Context,
}

impl State {
    pub fn new(identity: Arc<Identity>, roots: Option<Roots>, limits: &Limits) -> State {
        let memory = MemoryMeter::new(limits.memory_bytes);
        let deadline = Deadline::new((identity.origin != Origin::Bundled).then_some(limits.patience));
        State {
            memory,
            deadline,
            log: host::Log::new(&identity.name),
            kb: None,
            open_file: None,
            identity,
            roots,
            wasi: wasi::Context::empty(),
        }
    }

    pub fn end_call(&mut self, took: Duration) {
        self.deadline.end();
        let tally = &self.identity.tally;
        tally.add(took);
        if tally.printed.get().is_none() && self.wasi.has_printed() {
            self.identity.note(&tally.printed, || Fault::Printed);
        }
    }

    fn require(&self, grant: Grant) -> Answer<()> {
        if self.identity.grants.holds(grant) {
            return Ok(());
        }
        self.identity.note(&self.identity.tally.refused, || self.identity.denial(grant));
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
