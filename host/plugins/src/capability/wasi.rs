//! WASI 0.2, linked so that components from other toolchains load, with nothing behind it.
//!
//! Invariant (empty): no files, variables or sockets; what a plugin prints is dropped, as the
//! host's own stdout may carry MCP.
//! Invariant (no sleep): every timer is due at once, as a deadline can only interrupt running code.

use super::State;
use wasmtime::StoreContextMut;
use wasmtime::component::{Linker, ResourceTable};
use wasmtime_wasi::clocks::WasiClocksView;
use wasmtime_wasi::p2::bindings::clocks::monotonic_clock::Host as _;
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

/// Exactly as wasmtime-wasi defines it.
const CLOCK: &str = "wasi:clocks/monotonic-clock@0.2.12";
/// After this much, standard output is closed.
const MAX_PRINTED_BYTES: usize = 1 << 20;

pub(super) struct Context {
    stdout: MemoryOutputPipe,
    ctx: WasiCtx,
    table: ResourceTable,
}

impl Context {
    pub fn empty() -> Context {
        let stdout = MemoryOutputPipe::new(MAX_PRINTED_BYTES);
        let mut builder = WasiCtx::builder();
        builder.stdout(stdout.clone()).allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        Context { stdout, ctx: builder.build(), table: ResourceTable::new() }
    }

    pub fn has_printed(&self) -> bool {
        !self.stdout.contents().is_empty()
    }
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi.ctx, table: &mut self.wasi.table }
    }
}

pub(super) fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_sync(linker)?;
    let mut clock = linker.allow_shadowing(true).instance(CLOCK)?;
    for timer in ["subscribe-duration", "subscribe-instant"] {
        clock.func_wrap(timer, |mut store: StoreContextMut<'_, State>, (_when,): (u64,)| {
            Ok((store.data_mut().clocks().subscribe_duration(0)?,))
        })?;
    }
    Ok(())
}
