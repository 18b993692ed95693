//! Which key may go to which endpoint. `docs/configuration.md` has the rules.
//!
//! Invariant (the key stays): a change of the config takes no key to another endpoint.

use crate::accounts::{key_variables, usual_name};
use crate::keys::{ENDPOINTS, StoredKey, endpoints_in, key_in_variables};
use crate::{Config, Endpoint, Error, Home, Key, KeySource, Result};
use serde_json::{Value, json};

/// An entry of `auth.json` that lists the endpoints which no key from the environment goes to.
const SET_OVER_HTTP: &str = "$setOverHttp";

impl Home {
    /// The key to send to an endpoint. If the provider's keys are all for others, that is [`Error::KeyElsewhere`].
    pub fn key_for(&self, provider: &str, endpoint: &Endpoint) -> Result<Option<Key>> {
        // If `auth.json` cannot be written, a key that names no endpoint is held to those of the first config.
        let _ = self.bind_keys();
        let at_start = self.first_config().endpoints_of(provider);
        let mut refusal = None;
        for StoredKey { secret, endpoints, .. } in self.keys_of(provider)? {
            let endpoints = endpoints.unwrap_or_else(|| at_start.clone());
            if endpoints.contains(endpoint) {
                return Ok(Some(Key { secret, source: KeySource::File }));
            }
            let named = Vec::from_iter(endpoints.iter().map(Endpoint::to_string));
            let named = if named.is_empty() { "no endpoint".to_owned() } else { named.join(" and ") };
            refusal.get_or_insert(format!("the key of {provider} was stored for {named}"));
        }
        if let Some(key) = key_in_variables(provider) {
            let set_over_http = self.key_entries()?.get(SET_OVER_HTTP).and_then(endpoints_in).unwrap_or_default();
            let why = match (at_start.contains(endpoint), set_over_http.contains(endpoint)) {
                (true, false) => return Ok(Some(key)),
                (_, true) => "goes to no endpoint that was set over HTTP",
                (false, _) => "goes only where the config sent it when glassbox started",
            };
            refusal.get_or_insert(format!("the key in {} {why}", key_variables(provider).join(" or ")));
        }
        refusal.map_or(Ok(None), |why| Err(Error::KeyElsewhere { why, endpoint: endpoint.clone() }))
    }

    /// Gives each stored key that names no endpoint those of the present config, if there is one.
    pub fn bind_keys(&self) -> Result<()> {
        let config = self.config()?;
        if !self.is_configured() {
            return Ok(());
        }
        self.bind_unbound(|name| Some(config.endpoints_of(name)).filter(|endpoints| !endpoints.is_empty()))
    }

    fn bind_unbound(&self, endpoints_of: impl Fn(&str) -> Option<Vec<Endpoint>>) -> Result<()> {
        let binding = |name: &str, entry: &Value| {
            let key = StoredKey::read(name, entry).filter(|key| key.endpoints.is_none())?;
            Some((key.secret, endpoints_of(name)?))
        };
        if self.key_entries()?.iter().all(|(name, entry)| binding(name, entry).is_none()) {
            return Ok(());
        }
        self.edit_keys(|entries| {
            for (name, entry) in entries {
                let Some((key, endpoints)) = binding(name, entry) else { continue };
                if !entry.is_object() {
                    *entry = json!({ "type": "api_key", "key": key });
                }
                entry[ENDPOINTS] = endpoints.iter().map(Endpoint::to_string).collect();
            }
        })
    }

    /// To be called before a caller of the service makes `new` the config. Whoever set the environment did not choose
    /// its new endpoints, so they get no key from there, even after a restart.
    pub fn keep_keys_from(&self, new: &Config) -> Result<()> {
        let old = self.config()?.key_uses();
        let added = Vec::from_iter(new.key_uses().into_iter().filter(|used| !old.contains(used)));
        if added.is_empty() || !self.is_configured() {
            return Ok(());
        }
        self.bind_keys()?;
        // A key that the old config had no endpoint for would else be bound to the caller's.
        let is_added = |name: &str| added.iter().any(|(provider, _)| usual_name(provider) == usual_name(name));
        self.bind_unbound(|name| is_added(name).then(Vec::new))?;
        let is_at_risk = |(provider, endpoint): &(String, Endpoint)| {
            key_in_variables(provider).is_some()
                && Endpoint::usual_for(provider).as_ref() != Some(endpoint)
                && !self.first_config().endpoints_of(provider).contains(endpoint)
        };
        for (_, endpoint) in added.into_iter().filter(is_at_risk) {
            self.edit_keys(|entries| {
                let mut listed = entries.get(SET_OVER_HTTP).and_then(endpoints_in).unwrap_or_default();
                listed.retain(|other| *other != endpoint);
                let listed = Value::from_iter(listed.iter().chain([&endpoint]).map(Endpoint::to_string));
                entries.insert(SET_OVER_HTTP.to_owned(), json!({ ENDPOINTS: listed }));
            })?;
        }
        Ok(())
    }

    /// Under any of the provider's names; the given one first.
    pub(crate) fn keys_of(&self, provider: &str) -> Result<Vec<StoredKey>> {
        let mut keys = self.all_stored_keys()?;
        keys.retain(|key| usual_name(&key.provider) == usual_name(provider));
        keys.sort_by_key(|key| !key.provider.eq_ignore_ascii_case(provider.trim()));
        Ok(keys)
    }
}
