//! The clock that interrupts a plugin which runs too long.
//!
//! Invariant (idle is free): its thread ends at the first tick that finds no call in flight.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, thread};
use wasmtime::Engine;

const TICK: Duration = Duration::from_millis(100);

pub(crate) struct Ticker {
    engine: Engine,
    activity: Arc<Mutex<Activity>>,
}

#[derive(Default)]
struct Activity {
    calls: usize,
    is_ticking: bool,
}

/// Keeps the clock running until it is dropped.
pub(crate) struct InFlight<'a>(&'a Mutex<Activity>);

/// Counting ticks rather than reading the time is lenient when the machine is overloaded or asleep.
pub(crate) fn ticks_in(time: Duration) -> u64 {
    // The first tick may come at once.
    u64::from(time.div_duration_f64(TICK).ceil() as u32) + 1
}

impl Ticker {
    pub fn new(engine: Engine) -> Ticker {
        Ticker { engine, activity: Arc::default() }
    }

    pub fn start_call(&self) -> io::Result<InFlight<'_>> {
        let mut activity = lock(&self.activity);
        if !activity.is_ticking {
            let (engine, shared) = (self.engine.clone(), self.activity.clone());
            thread::Builder::new().name("plugin-ticker".to_owned()).spawn(move || tick(&engine, &shared))?;
            activity.is_ticking = true;
        }
        activity.calls += 1;
        Ok(InFlight(&self.activity))
    }
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        lock(self.0).calls -= 1;
    }
}

fn tick(engine: &Engine, activity: &Mutex<Activity>) {
    loop {
        thread::sleep(TICK);
        let mut activity = lock(activity);
        if activity.calls == 0 {
            activity.is_ticking = false;
            return;
        }
        engine.increment_epoch();
    }
}

fn lock(activity: &Mutex<Activity>) -> MutexGuard<'_, Activity> {
    activity.lock().unwrap_or_else(PoisonError::into_inner)
}
