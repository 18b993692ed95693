//! Puts the parts together, for the binary and the library alike. Not part of the public API.

use glassbox_plugins::{Bundled, Choice, Error, Plugins};
use glassbox_runs::{Runs, Settings};
use std::path::PathBuf;

pub fn runs(mut settings: Settings, base_dir: Option<PathBuf>, choice: &Choice) -> Result<Runs, Error> {
    settings.base_dir = base_dir.unwrap_or(settings.base_dir);
    let bundled: Vec<Bundled> = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));
    Ok(Runs::new(settings, Plugins::new(bundled, choice)?))
}
