//! Provider keys: in `auth.json`, else in the environment.

use crate::accounts::key_variables;
use crate::shared::Part;
use crate::{Endpoint, Error, Home, Result, Secret, document, file};
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;

pub(crate) const ENDPOINTS: &str = "endpoints";

#[derive(Clone, Debug)]
pub struct Key {
    pub secret: Secret,
    pub source: KeySource,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KeySource {
    File,
    Variable(String),
}

pub(crate) struct StoredKey {
    /// In lower case.
    pub provider: String,
    pub secret: Secret,
    /// None until it is bound.
    pub endpoints: Option<Vec<Endpoint>>,
}

impl StoredKey {
    /// An entry of another kind, such as an OAuth login, is no key.
    pub fn read(provider: &str, entry: &Value) -> Option<StoredKey> {
        let key = entry.as_str().or_else(|| field(entry, "key")?.as_str()).filter(|key| !key.trim().is_empty())?;
        Some(StoredKey { provider: plain(provider), secret: Secret::new(key), endpoints: endpoints_in(entry) })
    }
}

impl Home {
    /// The stored key, else that in the environment, whatever endpoint it is for. To send one, use [`Home::key_for`].
    pub fn key(&self, provider: &str) -> Result<Option<Key>> {
        let stored = self.keys_of(provider)?.into_iter().next();
        Ok(stored.map(|key| Key { secret: key.secret, source: KeySource::File }).or_else(|| key_in_variables(provider)))
    }

    /// By provider, in lower case.
    pub fn stored_keys(&self) -> Result<BTreeMap<String, Secret>> {
        Ok(self.all_stored_keys()?.into_iter().map(|key| (key.provider, key.secret)).collect())
    }

    pub(crate) fn all_stored_keys(&self) -> Result<Vec<StoredKey>> {
        Ok(self.key_entries()?.iter().filter_map(|(provider, entry)| StoredKey::read(provider, entry)).collect())
    }

    pub(crate) fn key_entries(&self) -> Result<Map<String, Value>> {
        self.entries(&self.read_part(Part::Keys)?.unwrap_or_default())
    }

    /// Without `endpoints`, it is bound to the first that a config names for the provider.
    pub fn set_key(&self, provider: &str, key: &Secret, endpoints: &[Endpoint]) -> Result<()> {
        self.check_key(provider, key)?;
        let provider = plain(provider);
        self.edit_keys(|entries| {
            entries.retain(|name, _| plain(name) != provider || *name == provider);
            let mut entry = json!({ "type": "api_key", "key": key });
            if !endpoints.is_empty() {
                entry[ENDPOINTS] = endpoints.iter().map(Endpoint::to_string).collect();
            }
            entries.insert(provider.clone(), entry);
        })
    }

    /// Fails as [`Home::set_key`] would before it writes.
    pub fn check_key(&self, provider: &str, key: &Secret) -> Result<()> {
        let (provider, is_name) = (plain(provider), |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c));
        if !(1..=64).contains(&provider.len()) || !provider.chars().all(is_name) {
            return Err(Error::Invalid("give a provider's name, such as \"anthropic\" or \"openai\"".to_owned()));
        }
        if key.expose().is_empty() || !key.fits_a_header() {
            return Err(Error::Invalid("key: it must be one line of ASCII characters; copy it again".to_owned()));
        }
        self.key_entries().map(drop)
    }

    /// Whether there was one.
    pub fn remove_key(&self, provider: &str) -> Result<bool> {
        let is_stored = self.stored_keys()?.contains_key(&plain(provider));
        if is_stored {
            self.edit_keys(|entries| entries.retain(|name, _| plain(name) != plain(provider)))?;
        }
        Ok(is_stored)
    }

    pub(crate) fn edit_keys(&self, edit: impl FnOnce(&mut Map<String, Value>)) -> Result<()> {
        let path = self.auth_path();
        self.change_part(Part::Keys, |text| {
            if !self.is_shared() {
                file::ignore_in_git(&path)
                    .map_err(|source| Error::Write { path: path.with_file_name(".gitignore"), source })?;
            }
            let text = text.unwrap_or_default();
            let mut entries = self.entries(&text)?;
            let before = json!(entries);
            edit(&mut entries);
            document::edit(&text, &before, &json!(entries)).map_err(Error::Invalid)
        })
    }

    pub(crate) fn entries(&self, text: &str) -> Result<Map<String, Value>> {
        let bad = |problem| file::bad(&self.auth_path(), problem);
        match document::parse(text).map_err(bad)? {
            Value::Object(entries) => Ok(entries),
            Value::Null => Ok(Map::new()),
            _ => Err(bad("it must map providers to keys, as in {\"openai\": \"KEY\"}".to_owned())),
        }
    }
}

pub(crate) fn key_in_variables(provider: &str) -> Option<Key> {
    key_variables(provider).into_iter().find_map(|name| {
        let secret = Secret::new(&std::env::var(&name).ok()?);
        (!secret.expose().is_empty()).then_some(Key { secret, source: KeySource::Variable(name) })
    })
}

/// A list, or one address. What is no address allows nothing.
pub(crate) fn endpoints_in(entry: &Value) -> Option<Vec<Endpoint>> {
    let given = field(entry, ENDPOINTS).filter(|given| !given.is_null())?;
    let addresses = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice);
    Some(addresses.iter().filter_map(|address| Endpoint::parse(address.as_str()?)).collect())
}

fn field<'a>(entry: &'a Value, wanted: &str) -> Option<&'a Value> {
    Some(entry.as_object()?.iter().find(|(name, _)| plain(name) == wanted)?.1)
}

fn plain(name: &str) -> String {
    name.trim().to_lowercase()
}
