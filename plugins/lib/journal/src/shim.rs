//! Scripts that stand in for programs on `PATH`, to give a runner the hooks that its script has dropped.
//!
//! Invariant (never saved): there is no shim for scripts that may look a program up, and no program sees one on its
//! own `PATH` if it was started through one. Should its path be saved all the same, it keeps working.

use crate::lasting;
use crate::scripts::Scripts;
use glassbox_sdk::adapter::{Launch, Run};

const SHIM: &str = include_str!("../hooks/shim.sh");

#[must_use]
pub fn install(launch: Launch, run: &Run, scripts: &Scripts, programs: &[&str]) -> Launch {
    if scripts.may_look_up_programs() {
        return launch;
    }
    programs.iter().fold(launch, |launch, name| {
        let folder = format!("shims/{name}-{}", lasting::version(SHIM));
        let launch = launch.executable(&format!("{}/{folder}/{name}", lasting::FOLDER), SHIM);
        launch.prepend("PATH", &lasting::path(run, &folder), ":")
    })
}
