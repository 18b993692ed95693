//! Adds a command to the `hooks` of Claude Code's settings, and takes it out again.

use super::json::{check_single, top_of};
use super::{Added, Edit, Edited, MAX_BYTES, PRIVATE, edit_file, is_linked, saved_like};
use crate::{Result, document, file};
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

    /// Whether the settings turn every hook off.
    pub fn are_all_disabled(path: &Path) -> bool {
        let bytes = file::read_bytes(path, MAX_BYTES).ok().flatten();
        let tree = bytes.and_then(|bytes| top_of(&saved_text(&bytes), HOOKS).ok());
        tree.is_some_and(|(_root, top)| top.to_serde_value().unwrap_or_default()["disableAllHooks"] == true)
    }

    /// Says whether there was one. What only held it goes too. It refuses a command that `is_only_ours` denies.
    pub fn remove(path: &Path, mark: &str, is_only_ours: impl Fn(&str) -> bool) -> Result<bool> {
        super::remove_from(path, "it has a hook that runs glassbox and something else", |bytes| {
            let (root, top) = top_of(&saved_text(bytes), HOOKS)?;
            let (before, Some(events)) = (root.to_string(), top.object_value(HOOKS)) else { return Ok(Edit::Needless) };
            let lists = Vec::from_iter(events.properties().iter().filter_map(|event| event.array_value()));
            let mut ours = lists.iter().flat_map(objects).flat_map(|group| entries(&group, mark));
            let edit = if ours.all(|entry| is_only_ours(&command_of(&entry))) { Edit::New } else { Edit::Replacing };
            for event in events.properties() {
                if event.array_value().is_some_and(|groups| remove_in(&groups, mark)) {
                    event.remove();
                }
            }
            if root.to_string() == before {
                return Ok(Edit::Needless);
            }
            top.get(HOOKS).filter(|_| events.properties().is_empty()).into_iter().for_each(|field| field.remove());
            let text = root.to_string();
            let is_empty = text.chars().all(|c| c.is_whitespace() || "{}".contains(c));
            Ok(edit(if is_empty && !is_linked(path) { Vec::new() } else { saved_like(bytes, &text) }))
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
    group.array_value(HOOKS).iter().flat_map(objects).filter(|entry| command_of(entry).contains(mark)).collect()
}

fn command_of(entry: &CstObject) -> String {
    entry.to_serde_value().unwrap_or_default()["command"].as_str().unwrap_or_default().to_owned()
}
