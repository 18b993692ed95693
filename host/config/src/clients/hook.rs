//! Adds a command to the `hooks` of Claude Code's settings, and takes it out again.

use super::json::{check_single, top_of};
use super::{Added, Edit, Edited, PRIVATE, edit_file, saved_like};
use crate::{Result, document};
use glassbox_model::saved_text;
use jsonc_parser::cst::{CstArray, CstObject};
use serde_json::json;
use std::path::Path;

const HOOKS: &str = "hooks";

pub struct Hook<'a> {
    pub command: &'a str,
    /// A part of `command`, by which an entry is known to be ours.
    pub mark: &'a str,
    /// Each with its matcher.
    pub events: &'a [(&'a str, Option<&'a str>)],
}

impl Hook<'_> {
    /// With `force`, an entry of ours with another command is changed, and keeps its other fields.
    pub fn add(&self, path: &Path, force: bool) -> Result<Added> {
        let conflict = "it has a hook of glassbox's that is started in another way";
        let conflict = (!force).then_some((conflict, "to replace its command, add --force"));
        edit_file(path, PRIVATE, conflict, |bytes| Ok(self.edit(&saved_text(bytes))?.saved_like(bytes)))
    }

    /// Says whether there was one. What only held it goes too.
    pub fn remove(path: &Path, mark: &str) -> Result<bool> {
        super::remove_from(path, |bytes| {
            let (root, top) = top_of(&saved_text(bytes), HOOKS)?;
            let (before, Some(events)) = (root.to_string(), top.object_value(HOOKS)) else { return Ok(None) };
            for event in events.properties() {
                if event.array_value().is_some_and(|groups| remove_in(&groups, mark)) {
                    event.remove();
                }
            }
            if root.to_string() == before {
                return Ok(None);
            }
            top.get(HOOKS).filter(|_| events.properties().is_empty()).into_iter().for_each(|field| field.remove());
            let text = root.to_string();
            let is_empty = text.chars().all(|c| c.is_whitespace() || "{}".contains(c));
            Ok(Some(if is_empty && !path.is_symlink() { Vec::new() } else { saved_like(bytes, &text) }))
        })
    }

    fn edit(&self, text: &str) -> Edited<Edit> {
        let (root, top) = top_of(text, HOOKS)?;
        let events = top.object_value_or_create(HOOKS).ok_or_else(|| format!("{HOOKS:?} is not an object"))?;
        let mut replaces = false;
        for &(event, matcher) in self.events {
            check_single(&events, event)?;
            let groups = events.array_value_or_create(event).ok_or_else(|| format!("{event:?} is not a list"))?;
            let ours = Vec::from_iter(objects(&groups).iter().flat_map(|group| entries(group, self.mark)));
            if ours.is_empty() {
                let mut group = matcher.map_or(json!({}), |matcher| json!({"matcher": matcher}));
                group[HOOKS] = json!([{"type": "command", "command": self.command}]);
                groups.append(document::input(&group));
            }
            for field in ours.iter().filter_map(|entry| entry.get("command")) {
                if field.to_serde_value().unwrap_or_default() != self.command {
                    field.set_value(self.command.into());
                    replaces = true;
                }
            }
        }
        Ok(match root.to_string() {
            new if new == text => Edit::Needless,
            new if replaces => Edit::Replacing(new),
            new => Edit::New(new),
        })
    }
}

/// Says whether that has emptied the list.
fn remove_in(groups: &CstArray, mark: &str) -> bool {
    let mut has_removed = false;
    for group in objects(groups) {
        let ours = entries(&group, mark);
        if !ours.is_empty() && group.array_value(HOOKS).is_some_and(|all| all.elements().len() == ours.len()) {
            group.remove();
            has_removed = true;
        } else {
            ours.into_iter().for_each(CstObject::remove);
        }
    }
    has_removed && groups.elements().is_empty()
}

fn objects(list: &CstArray) -> Vec<CstObject> {
    list.elements().iter().filter_map(|element| element.as_object()).collect()
}

fn entries(group: &CstObject, mark: &str) -> Vec<CstObject> {
    let is_ours = |entry: &CstObject| {
        entry.to_serde_value().unwrap_or_default()["command"].as_str().is_some_and(|command| command.contains(mark))
    };
    group.array_value(HOOKS).iter().flat_map(objects).filter(is_ours).collect()
}
