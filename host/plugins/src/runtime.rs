//! What all plugins share: the engine, the linked capabilities, the cache and the clock.

use crate::cache::Cache;
use crate::capability::{self, State};
use crate::error::excerpt;
use crate::ticker::Ticker;
use crate::{Contents, Fault, Limits, Options, Packed, engine};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use wasmtime::Engine;
use wasmtime::component::{Component, InstancePre, Linker};

pub(crate) struct Runtime {
    pub limits: Limits,
    pub ticker: Ticker,
    linker: Linker<State>,
    cache_dir: Option<PathBuf>,
    /// Opened when something has to be compiled.
    cache: OnceLock<Option<Cache>>,
}

impl Runtime {
    pub fn new(options: &Options) -> Result<Runtime, Fault> {
        let unavailable = |error: wasmtime::Error| Fault::NoRuntime(format!("{error:#}"));
        let engine = Engine::new(&engine::config()).map_err(unavailable)?;
        let linker = capability::linker(&engine).map_err(unavailable)?;
        let (cache_dir, cache) = (options.cache_dir.clone(), OnceLock::new());
        Ok(Runtime { limits: options.limits, ticker: Ticker::new(engine), linker, cache_dir, cache })
    }

    pub fn link(&self, contents: Contents, sha256: &str) -> Result<InstancePre<State>, Fault> {
        let component = self.precompiled(contents).map_or_else(|| self.compile(contents, sha256), Ok);
        let component = component.map_err(|error| Fault::Damaged(excerpt(&error.root_cause().to_string())))?;
        self.linker.instantiate_pre(&component).map_err(mismatch)
    }

    /// None if the binary has no code for it that this processor can run.
    fn precompiled(&self, contents: Contents) -> Option<Component> {
        let Contents::Packed(Packed { code: Some(code), .. }) = contents else { return None };
        let code = code.decompress().ok()?;
        // SAFETY: the code is part of this binary, and wasmtime made it when the binary was built.
        #[allow(unsafe_code)]
        let component = unsafe { Component::deserialize(self.linker.engine(), code) };
        component.inspect_err(|error| tracing::debug!("a bundled plugin is compiled anew: {error:#}")).ok()
    }

    fn compile(&self, contents: Contents, sha256: &str) -> wasmtime::Result<Component> {
        let (engine, wasm) = (self.linker.engine(), contents.wasm()?);
        let open = |dir: &Path| {
            Cache::open(dir, engine)
                .inspect_err(|error| tracing::warn!("cannot keep compiled plugins in {}: {error}", dir.display()))
                .ok()
        };
        match self.cache.get_or_init(|| self.cache_dir.as_deref().and_then(open)) {
            Some(cache) => cache.load_or_compile(&wasm, sha256),
            None => Component::from_binary(engine, &wasm),
        }
    }
}

pub(crate) fn mismatch(error: wasmtime::Error) -> Fault {
    Fault::Mismatch(excerpt(&format!("{error:#}")))
}
