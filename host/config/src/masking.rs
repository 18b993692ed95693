//! The one list of secrets to mask in what the service stores, shows or sends to a model.

use crate::{Home, Result, Secret};
use glassbox_model::{Masker, Secrets};
use std::sync::PoisonError;

/// A shorter key is a stand-in for a local server, such as "ollama", and an ordinary word.
const SHORTEST_KEY: usize = 8;

impl Home {
    /// Those of the config, and the stored keys.
    pub fn secrets(&self) -> Result<Vec<Secret>> {
        Ok(self.config()?.secrets().into_iter().chain(self.stored_keys()?.into_values()).collect())
    }

    /// Knows [`Home::secrets`] and those of the environment. It is made anew only when they change.
    pub fn masker(&self) -> Result<Masker> {
        let known = self.secrets()?;
        let mut cached = self.0.masker.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, masker)) = cached.as_ref().filter(|(before, _)| *before == known) {
            return Ok(masker.clone());
        }
        Ok(cached.insert((known, self.known_secrets()?.masker())).1.clone())
    }

    /// What [`Home::masker`] knows, for a caller that has more to add.
    pub fn known_secrets(&self) -> Result<Secrets> {
        let mut secrets = Secrets::of_environment();
        self.secrets()?.into_iter().chain(keys_in_variables()).for_each(|secret| secrets.add(secret.expose()));
        Ok(secrets)
    }
}

/// A provider's key is masked even if it reads like a path or a message, which the masker's own rules let pass.
fn keys_in_variables() -> impl Iterator<Item = Secret> {
    let keys = std::env::vars_os().filter(|(name, _)| name.to_string_lossy().ends_with("_API_KEY"));
    keys.map(|(_, key)| Secret::new(&key.to_string_lossy())).filter(|key| key.expose().len() >= SHORTEST_KEY)
}
