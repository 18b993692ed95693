//! What all plugins share: the engine, the linked capabilities, the cache and the clock.

use crate::cache::Cache;
use crate::capability::{self, State};
use crate::error::excerpt;
use crate::ticker::Ticker;
use crate::{Fault, Limits, Options};
use wasmtime::component::{Component, InstancePre, Linker};
use wasmtime::{Config, Engine};

pub(crate) struct Runtime {
    pub limits: Limits,
    pub ticker: Ticker,
    linker: Linker<State>,
    cache: Option<Cache>,
}

impl Runtime {
    pub fn new(options: &Options) -> Result<Runtime, Fault> {
        let unavailable = |error: wasmtime::Error| Fault::NoRuntime(format!("{error:#}"));
        let mut config = Config::new();
        config.epoch_interruption(true).wasm_simd(true);
        // A trap is told by its panic message. What backtraces need only makes the code slower to load.
        config.wasm_backtrace_max_frames(None).generate_address_map(false).native_unwind_info(false);
        let engine = Engine::new(&config).map_err(unavailable)?;
        let cache = options.cache_dir.as_deref().and_then(|dir| {
            Cache::open(dir, &engine)
                .inspect_err(|error| tracing::warn!("cannot keep compiled plugins in {}: {error}", dir.display()))
                .ok()
        });
        let linker = capability::linker(&engine).map_err(unavailable)?;
        Ok(Runtime { limits: options.limits, ticker: Ticker::new(engine), linker, cache })
    }

    pub fn link(&self, wasm: &[u8], sha256: &str) -> Result<InstancePre<State>, Fault> {
        let component = match &self.cache {
            Some(cache) => cache.load_or_compile(wasm, sha256),
            None => Component::from_binary(self.linker.engine(), wasm),
        };
        let component = component.map_err(|error| Fault::Damaged(excerpt(&error.root_cause().to_string())))?;
        self.linker.instantiate_pre(&component).map_err(mismatch)
    }
}

pub(crate) fn mismatch(error: wasmtime::Error) -> Fault {
    Fault::Mismatch(excerpt(&format!("{error:#}")))
}
