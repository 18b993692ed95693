//! The entries of `causes`.

use super::{LONGEST_CODE, push, put};
use crate::text;
use glassbox_model::{Item, kind};
use serde_json::{Map, Value};

const NAMES_PER_CAUSE: usize = 3;

pub fn new_cause(id: usize, fingerprint: Option<String>, item: &Item) -> Map<String, Value> {
    let attr = |key| item.attrs.get(key);
    let mut cause = Map::new();
    cause.insert("id".into(), id.into());
    put(&mut cause, "fingerprint", fingerprint);
    put(&mut cause, "type", attr("type").or(attr("outcome").filter(|&outcome| outcome != "failed")));
    put(&mut cause, "failures", (item.kind == kind::TEST || item.count > 1).then_some(item.count));
    put(&mut cause, "tests", item.attrs.has("name").then(|| first_names(item.attrs.all("name"), NAMES_PER_CAUSE, 200)));
    for key in ["project", "phase", "history"] {
        put(&mut cause, key, attr(key).filter(|value| !value.is_empty()));
    }
    put(&mut cause, "at", attr("location").or(attr("file")));
    put(&mut cause, "code", attr("code").map(|code| text::cut(code.trim(), LONGEST_CODE)));
    cause.insert("error".into(), item.text.as_str().into());
    cause
}

/// A test that fails of the same cause, in other words.
pub fn add_to_cause(cause: &mut Map<String, Value>, item: &Item) {
    let failures = cause.get("failures").and_then(Value::as_u64).unwrap_or_default();
    put(cause, "failures", Some(failures + item.count));
    let mut also = Map::new();
    put(&mut also, "tests", item.attrs.has("name").then(|| first_names(item.attrs.all("name"), NAMES_PER_CAUSE, 200)));
    also.insert("error".into(), item.text.as_str().into());
    push(cause, "also", also);
}

pub fn first_names<'a>(names: impl Iterator<Item = &'a str>, most: usize, longest: usize) -> Vec<String> {
    let mut names: Vec<String> = names.take(most + 1).map(|name| text::cut(name, longest).into_owned()).collect();
    if let Some(more) = names.get_mut(most) {
        text::CUT_MARK.clone_into(more);
    }
    names
}
