//! The command's environment, as the adapters edit it.

use glassbox_model::{Attrs, key};
use glassbox_plugins::{EditMode, EnvEdit};
use serde::Serialize;
use std::collections::BTreeMap;

pub struct Variables {
    /// The user's additions to the environment, then the adapters'.
    pub added: BTreeMap<String, String>,
    /// For the hooks to undo in the processes that run tests.
    pub hidden: Vec<HiddenEdit>,
    /// What the command gets of our own.
    pub inherited: BTreeMap<String, String>,
}

#[derive(Serialize)]
pub struct HiddenEdit {
    name: String,
    value: String,
    mode: &'static str,
    separator: String,
    before: Option<String>,
}

impl Variables {
    pub fn new(added: BTreeMap<String, String>, is_confined: bool) -> Variables {
        let own =
            || std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        // A confined command gets few of our variables, and must not get more by an adapter that adds to one.
        let inherited =
            if is_confined { glassbox_sandbox::inherited_variables().into_iter().collect() } else { own().collect() };
        Variables { added, hidden: Vec::new(), inherited }
    }

    /// `attrs` are those of the edit's launch.
    pub fn edit(&mut self, edit: EnvEdit, attrs: &Attrs) {
        let before = self.added.get(&edit.name).cloned().or_else(|| self.inherited.get(&edit.name).cloned());
        let current = before.as_deref().unwrap_or_default();
        let forbids = |(key, rule): &(String, String)| {
            key == key::UNLESS_HOLDS
                && rule.split_once('=').is_some_and(|(name, text)| name == edit.name && current.contains(text))
        };
        // Adapters that share a library make the same edit.
        let (separator, is_list) = (&edit.separator, matches!(edit.mode, EditMode::Prepend | EditMode::Append));
        let is_repeat = |made: &HiddenEdit| is_list && made.name == edit.name && made.value == edit.value;
        let after = edit.apply(before.as_deref());
        if attrs.0.iter().any(forbids) || self.hidden.iter().any(is_repeat) {
            return;
        }
        if attrs.get(key::HIDDEN_FROM_TESTS).is_some() && before.as_ref() != Some(&after) {
            let mode = match edit.mode {
                EditMode::Set | EditMode::SetIfUnset => "set",
                EditMode::Prepend => "prepend",
                EditMode::Append => "append",
            };
            let (name, value, separator) = (edit.name.clone(), edit.value.clone(), separator.clone());
            self.hidden.push(HiddenEdit { name, value, mode, separator, before });
        }
        self.added.insert(edit.name, after);
    }
}
