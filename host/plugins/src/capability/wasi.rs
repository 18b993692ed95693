//! WASI 0.2, linked so that components from other toolchains load, with nothing behind it.
//!
//! Invariant (empty): no files, variables or sockets; what a plugin prints is dropped, as the
//! host's own stdout may carry MCP.

use super::State;
use wasmtime::component::{Linker, ResourceTable};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

pub(super) struct Context {
    ctx: WasiCtx,
    table: ResourceTable,
}

impl Context {
    pub fn empty() -> Context {
        let ctx = WasiCtx::builder().allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false).build();
        Context { ctx, table: ResourceTable::new() }
    }
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi.ctx, table: &mut self.wasi.table }
    }
}

pub(super) fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_sync(linker)
}
