//! Scripts that stand in for programs on `PATH`, to give a runner the hooks that its script has dropped.
//!
//! Invariant (never saved): there is no shim for scripts that may look a program up, and no program sees one on its
//! own `PATH` if it was started through one. Should its path be saved all the same, it keeps working.

use crate::lasting;
use crate::scripts::Scripts;
use glassbox_sdk::adapter::{Launch, Run};

const SHIM: &str = include_str!("../hooks/shim.sh");
/// What they run cannot be read beforehand, so they start through a shim too, which takes the others off their `PATH`.
const INTERPRETERS: [&str; 6] = ["node", "python", "python3", "perl", "ruby", "php"];

#[must_use]
pub fn install(launch: Launch, run: &Run, scripts: &Scripts, programs: &[&str]) -> Launch {
    if programs.is_empty() || scripts.may_look_up_programs() || scripts.calls_by_path(&INTERPRETERS) {
        return launch;
    }
    let interpreters = INTERPRETERS.into_iter().filter(|name| scripts.calls(name));
    programs.iter().copied().chain(interpreters).fold(launch, |launch, name| {
        let folder = format!("shims/{name}-{}", lasting::version(SHIM));
        let launch = launch.executable(&format!("{}/{folder}/{name}", lasting::FOLDER), SHIM);
        launch.prepend("PATH", &lasting::path(run, &folder), ":")
    })
}
