//! The settings that plugins are compiled under. The build of the bundled plugins includes this file, as wasmtime
//! refuses code that was compiled under others.

use wasmtime::Config;

pub fn config() -> Config {
    let mut config = Config::new();
    config.epoch_interruption(true).wasm_simd(true);
    // A trap is told by its panic message. What backtraces need only makes the code slower to load.
    config.wasm_backtrace_max_frames(None).generate_address_map(false).native_unwind_info(false);
    config
}
