//! An embedder's files: a folder of the user's, or a model that is downloaded by name.

use super::{Progress, Watcher};
use crate::{Error, Result};
use glassbox_config::Home;
use glassbox_model::key;
use glassbox_plugins::{Manifest, is_name};
use std::path::PathBuf;

const MAX_FILE_BYTES: u64 = 4 << 30;

/// None for a plugin that needs no weights. Without a watcher, nothing is downloaded.
pub fn folder(
    home: &Home,
    manifest: &Manifest,
    given: Option<&str>,
    mut watcher: Option<Watcher<'_>>,
) -> Result<Option<PathBuf>> {
    let Some(wanted) = given.or(manifest.attrs.get(key::WEIGHTS)) else { return Ok(None) };
    let is_model = wanted.split('/').count() == 2 && wanted.split('/').all(is_name);
    if home.path_of(wanted).is_dir() && given.is_some() {
        return Ok(Some(home.path_of(wanted)));
    } else if !is_model {
        return Err(Error::Embedder(format!("the weights {wanted:?} are no folder, and no name such as OWNER/MODEL")));
    }
    let cache = glassbox_plugins::cache_dir().unwrap_or_else(|| home.base_dir().to_owned());
    let folder = cache.join("models").join(wanted);
    let hub =
        std::env::var("HF_ENDPOINT").ok().filter(|hub| !hub.is_empty()).unwrap_or("https://huggingface.co".to_owned());
    for file in manifest.attrs.all(key::WEIGHTS_FILE).filter(|file| is_name(file) && !folder.join(file).exists()) {
        let Some(watcher) = watcher.as_mut() else {
            return Err(Error::Embedder(format!("{wanted} is not downloaded yet\n  run `glassbox kb embed`")));
        };
        let url = format!("{}/{wanted}/resolve/main/{file}", hub.trim_end_matches('/'));
        let mut report = |done, total| watcher(Progress::Downloading { file, done, total });
        glassbox_registry::save(&url, &folder.join(file), MAX_FILE_BYTES, &mut report).map_err(Error::embedder)?;
    }
    Ok(Some(folder))
}
