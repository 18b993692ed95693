//! What differs between two configs.

use crate::app::App;
use crate::routes::secrets;
use glassbox_config::Config;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Setting {
    /// The repository that it belongs to, if any.
    pub repo: Option<String>,
    /// Its path from the config's root, or from the repository's. Empty for a repository as a whole.
    pub field: String,
}

impl Setting {
    pub fn of_repo(name: Option<String>) -> Setting {
        Setting { repo: name, field: String::new() }
    }

    pub fn within(&self, name: &str) -> Setting {
        let field = if self.field.is_empty() { name.to_owned() } else { format!("{}.{name}", self.field) };
        Setting { repo: self.repo.clone(), field }
    }
}

/// A value is null where the setting is absent, and ******** where it is secret. A whole repository's is its address.
#[derive(Serialize, JsonSchema)]
pub struct SettingChange {
    #[serde(flatten)]
    setting: Setting,
    from: Option<String>,
    to: Option<String>,
}

pub fn changes(old: &Config, new: &Config) -> Vec<SettingChange> {
    let [(before, shown_before), (after, shown_after)] = [(old, new), (new, old)].map(|(config, other)| {
        let mut hidden = json!(config);
        secrets::hide(&mut hidden);
        (settings(json!(config), other), settings(hidden, other))
    });
    let all = BTreeSet::from_iter(before.keys().chain(after.keys()));
    let changed = all.into_iter().filter(|setting| before.get(setting) != after.get(setting));
    let change = |setting: &Setting| SettingChange {
        setting: setting.clone(),
        from: shown_before.get(setting).cloned(),
        to: shown_after.get(setting).cloned(),
    };
    changed.map(change).collect()
}

/// Records which settings the caller has changed. Their values stay out of it, as some are secrets.
pub fn audit(app: &App, old: &Config, new: &Config) {
    let named = |SettingChange { setting: Setting { repo, field }, to, .. }| match repo {
        Some(repo) if field.is_empty() => {
            format!("{} the repository {repo}", if to.is_some() { "added" } else { "removed" })
        }
        Some(repo) => format!("changed {field} of {repo}"),
        None => format!("changed {field}"),
    };
    let all = Vec::from_iter(changes(old, new).into_iter().map(named));
    if !all.is_empty() {
        app.audit(&all.join(", "));
    }
}

/// A repository that `other` lacks counts as one setting.
fn settings(mut config: Value, other: &Config) -> BTreeMap<Setting, String> {
    let mut all = BTreeMap::new();
    for repo in config["repos"].take().as_array().into_iter().flatten() {
        let name = repo["name"].as_str().unwrap_or_default();
        let is_shared = other.repos.iter().any(|other| other.name == name);
        let value = if is_shared { repo } else { repo.get("url").unwrap_or(&repo["workdir"]) };
        add(Setting::of_repo(Some(name.to_owned())), value, &mut all);
    }
    add(Setting::default(), &config, &mut all);
    all
}

fn add(place: Setting, value: &Value, all: &mut BTreeMap<Setting, String>) {
    match value {
        Value::Null => {}
        Value::Object(fields) => fields.iter().for_each(|(name, field)| add(place.within(name), field, all)),
        _ => drop(all.insert(place, value.as_str().map_or_else(|| value.to_string(), str::to_owned))),
    }
}
