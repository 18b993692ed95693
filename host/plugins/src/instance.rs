//! One instance of a plugin, in a store of its own.
//!
//! Invariant (confined): guest code runs only inside [`confined`], under its deadline.

use crate::Fault;
use crate::capability::State;
use crate::error::excerpt;
use crate::runtime::{Runtime, mismatch};
use crate::ticker::ticks_in;
use std::sync::Arc;
use std::time::{Duration, Instant};
use wasmtime::component::{self, InstancePre};
use wasmtime::{Store, UpdateDeadline};

/// wasmtime's error for too large an answer has no public type.
const FLOOD_MESSAGE: &str = "too much data is being copied";

pub(crate) struct Instance {
    runtime: Arc<Runtime>,
    store: Store<State>,
    component: component::Instance,
}

impl Instance {
    pub fn new(runtime: &Arc<Runtime>, linked: &InstancePre<State>, state: State) -> Result<Instance, Fault> {
        let mut store = Store::new(linked.engine(), state);
        store.limiter(|state| &mut state.memory);
        store.epoch_deadline_callback(|mut store| {
            let deadline = &mut store.data_mut().deadline;
            match deadline.extend() {
                Duration::ZERO => Err(wasmtime::Error::new(Fault::Looped(deadline.allowed))),
                more => Ok(UpdateDeadline::Continue(ticks_in(more))),
            }
        });
        store.set_hostcall_fuel(runtime.limits.output_bytes);
        let component = confined(runtime, &mut store, runtime.limits.time, |store| linked.instantiate(store))?;
        Ok(Instance { runtime: runtime.clone(), store, component })
    }

    /// Looks up one exported interface, with the `new` and `load` of its generated `GuestIndices`.
    pub fn interface<Indices, Guest>(
        &mut self,
        find: impl FnOnce(&InstancePre<State>) -> wasmtime::Result<Indices>,
        load: impl FnOnce(&Indices, &mut Store<State>, &component::Instance) -> wasmtime::Result<Guest>,
    ) -> Result<Guest, Fault> {
        let indices = find(&self.component.instance_pre(&self.store)).map_err(mismatch)?;
        load(&indices, &mut self.store, &self.component).map_err(mismatch)
    }

    /// Says how much the next call is given, which earns it time.
    pub fn given(&mut self, bytes: usize) -> &mut Instance {
        self.store.data_mut().deadline.add_input(bytes);
        self
    }

    pub fn call<T>(&mut self, call: impl FnOnce(&mut Store<State>) -> wasmtime::Result<T>) -> Result<T, Fault> {
        confined(&self.runtime, &mut self.store, self.runtime.limits.time, call)
    }

    /// A call with the longer deadline for reading reports.
    pub fn read<T>(&mut self, call: impl FnOnce(&mut Store<State>) -> wasmtime::Result<T>) -> Result<T, Fault> {
        confined(&self.runtime, &mut self.store, self.runtime.limits.reading_time, call)
    }

    /// A call that runs a model, whose time the size of its input does not tell.
    pub fn compute<T>(&mut self, call: impl FnOnce(&mut Store<State>) -> wasmtime::Result<T>) -> Result<T, Fault> {
        self.store.data_mut().deadline.grant_max_time();
        self.read(call)
    }
}

/// The functions of one of the instance's exported interfaces: `exported!(instance, filter)`.
macro_rules! exported {
    ($instance:expr, $interface:ident) => {
        $instance.interface($interface::GuestIndices::new, |indices, store, component| indices.load(store, component))
    };
}
pub(crate) use exported;

fn confined<T>(
    runtime: &Runtime,
    store: &mut Store<State>,
    time: Duration,
    call: impl FnOnce(&mut Store<State>) -> wasmtime::Result<T>,
) -> Result<T, Fault> {
    let _in_flight = runtime.ticker.start_call().map_err(|error| Fault::NoRuntime(error.to_string()))?;
    let (began, allowed) = (Instant::now(), store.data_mut().deadline.start(time));
    store.set_epoch_deadline(ticks_in(allowed));
    let answer = call(store);
    store.data_mut().end_call(began.elapsed());
    answer.map_err(|error| {
        let cause = error.root_cause().to_string();
        if let Some(fault) = error.downcast_ref::<Fault>() {
            fault.clone()
        } else if cause.starts_with(FLOOD_MESSAGE) {
            Fault::Flooded(runtime.limits.output_bytes)
        } else {
            let last_words = store.data_mut().log.last_fatal.take();
            Fault::Trapped(last_words.unwrap_or_else(|| excerpt(cause.trim_start_matches("wasm trap: "))))
        }
    })
}
