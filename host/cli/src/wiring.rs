//! Puts the parts together, for the binary and the library alike. Not part of the public API.

use glassbox_config::Home;
use glassbox_plugins::{Bundled, Catalog, Choice, Library, Options};
use glassbox_runs::{Error, Runs, Settings};
use glassbox_store::LazyStore;
use std::path::PathBuf;

/// Makes the process's one config and store, which every other part gets through the answer.
pub fn runs(mut settings: Settings, base_dir: Option<PathBuf>, choice: &Choice) -> Result<Runs, Error> {
    settings.base_dir = base_dir.unwrap_or(settings.base_dir);
    let (home, store) = (Home::new(&settings.base_dir), LazyStore::new(&settings.base_dir));
    Runs::new(settings, home, store, catalog(), choice.clone())
}

pub fn catalog() -> Catalog {
    let bundled: Vec<Bundled> = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));
    Catalog::new(bundled, Options { library: Library::of_user(), ..Options::default() })
}
