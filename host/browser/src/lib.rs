//! Records the test's own Chromium as a second DevTools client, and resolves source maps.
//!
//! A [`Recorder`] listens on a socket for the hooks inside the test's processes, which tell it of browsers and test
//! attempts, and hold the test back at the few moments when evidence would be lost. `README.md` has the protocol.
//!
//! Invariant (no runner): nothing here knows Playwright, Puppeteer or Selenium.
//! Invariant (no port): it listens only on a socket in a private folder, and has no browser open a port.
//! Invariant (only watching): the recorder never pauses a target, so a test passes with the recorder stalled or dead.
//! The exceptions are a scenario's trace header, which needs each request to pass through the recorder, and a probe.

mod browser;
mod cdp;
mod console;
mod hooks;
mod http;
mod launches;
mod machine;
mod network;
mod page;
mod probe;
mod processes;
mod recorder;
mod scripts;
mod source_maps;
mod text;
mod timeline;
mod transport;

pub use machine::Enclosure;
pub use probe::PageProbe;
pub use recorder::{Recorder, RecorderOptions};
pub use source_maps::SourceMaps;
pub use timeline::{Recording, Screenshot};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Evidence stays usable after a task has panicked.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
