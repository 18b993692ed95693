//! Reads entries as this program, debug-agent and people write them.

use crate::{Draft, Entry, Status};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use std::collections::{BTreeMap, HashSet};

type Result<T> = std::result::Result<T, String>;

const FIELDS: [&str; 27] = [
    "id",
    "repo",
    "status",
    "tags",
    "problem",
    "rootCause",
    "fix",
    "evidence",
    "repro",
    "createdAt",
    "sourceRecordId",
    "sourceRunId",
    "source",
    "updatedAt",
    "timesShown",
    "timesRecorded",
    "causes",
    "proposedCauses",
    "untiedFrom",
    "concludedBy",
    "retraction",
    "vouchedAt",
    "rewordedAt",
    "confirmedBy",
    "confirmedAt",
    "duplicateOf",
    "deletedAt",
];
/// Under which an export may hold its array.
const WRAPPERS: [&str; 5] = ["entries", "items", "data", "kb", "knowledge"];

pub struct Defaults<'a> {
    pub repo: Option<&'a str>,
    pub status: Status,
    pub now: i64,
}

pub struct Incoming {
    pub entry: Entry,
    pub has_id: bool,
    pub has_age: bool,
    /// It comes from our own export.
    pub is_ours: bool,
}

/// A problem, also one that `take` finds, is told with the entry's position.
pub fn each(text: &str, defaults: &Defaults<'_>, mut take: impl FnMut(Incoming) -> Result<()>) -> Result<()> {
    let mut ids = HashSet::new();
    for (number, raw) in (1..).zip(split(text)?) {
        let mut read = || {
            let incoming = incoming(serde_json::from_str(raw.get()).map_err(|error| error.to_string())?, defaults)?;
            if !ids.insert(incoming.entry.id.clone()) {
                return Err("id: an earlier entry of the file has it; give each its own".to_owned());
            }
            take(incoming)
        };
        read().map_err(|problem| {
            let offset = raw.get().as_ptr().addr() - text.as_ptr().addr();
            format!("entry {number}, on line {}: {problem}", text[..offset].matches('\n').count() + 1)
        })?;
    }
    Ok(())
}

fn split(text: &str) -> Result<Vec<&RawValue>> {
    let mut entries = Vec::new();
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        let value = value.map_err(|error| format!("the file is no JSON array and no JSON Lines: {error}"))?;
        let fields: BTreeMap<String, &RawValue> = serde_json::from_str(value.get()).unwrap_or_default();
        let field = |names: &[&str]| {
            fields.iter().find(|(name, _)| names.contains(&plain(name).as_str())).map(|field| *field.1)
        };
        let list = field(&WRAPPERS).filter(|_| field(&["problem"]).is_none()).unwrap_or(value);
        entries.extend(serde_json::from_str(list.get()).unwrap_or_else(|_| vec![value]));
    }
    Ok(entries)
}

fn plain(name: &str) -> String {
    name.replace(['_', '-', ' '], "").to_ascii_lowercase()
}

fn incoming(value: Value, defaults: &Defaults<'_>) -> Result<Incoming> {
    let Value::Object(fields) = value else {
        return Err("it must be an object, such as {\"repo\": \"shop\", \"problem\": \"…\"}".to_owned());
    };
    let mut given = Map::new();
    for (name, value) in fields {
        let wanted = plain(&name);
        match FIELDS.iter().find(|known| known.eq_ignore_ascii_case(&wanted)) {
            Some(_) if value.is_null() => {}
            Some(&known) => {
                let value = usual(known, value).map_err(|problem| format!("{known}: {problem}"))?;
                let Some(value) = value else { continue };
                if given.get(known).is_some_and(|old| *old != value) {
                    return Err(format!("{known}: it is given twice, once as \"{name}\"; keep one"));
                }
                given.insert(known.to_owned(), value);
            }
            // A search's result may be fed back in.
            None if wanted == "score" => {}
            None => drop(given.insert(name, value)),
        }
    }
    let (has_id, has_age) = (given.contains_key("id"), given.contains_key("createdAt"));
    let is_ours = given.contains_key("timesRecorded");
    if !given.contains_key("problem") {
        return Err("problem: it has none, so this is no entry; give an export of the knowledge base".to_owned());
    } else if defaults.repo.is_none() && !given.contains_key("repo") {
        return Err("repo: it names none; add one, or give --repo".to_owned());
    }
    let draft = Draft { repo: defaults.repo.unwrap_or_default().to_owned(), source: "import", ..Draft::default() };
    let created = given.get("createdAt").and_then(Value::as_i64).unwrap_or(defaults.now);
    let mut whole = json!(draft.into_entry(defaults.status, created));
    given.into_iter().for_each(|(name, value)| whole[name] = value);
    let entry = serde_path_to_error::deserialize(whole).map_err(|error| error.to_string())?;
    Ok(Incoming { entry, has_id, has_age, is_ours })
}

/// A known field's value in the form that we write; None if it is as good as absent.
fn usual(field: &str, value: Value) -> Result<Option<Value>> {
    Ok(Some(match (field, value) {
        (_, Value::String(text)) if text.is_empty() => return Ok(None),
        ("status", Value::String(name)) => json!(name.parse::<Status>()?),
        ("id" | "repo", Value::String(name)) => json!(name.trim()),
        ("id", Value::Number(number)) => json!(number.to_string()),
        // A row of a database has its lists as text.
        ("tags" | "evidence", Value::String(text)) => {
            let separators: &[char] = if field == "tags" { &[',', '，', '\n'] } else { &['\n'] };
            serde_json::from_str::<Vec<String>>(&text).map_or_else(|_| text.split(separators).collect(), Value::from)
        }
        (time, value) if time.ends_with("At") => return Ok(super::times::milliseconds(&value)?.map(Value::from)),
        (_, value) => value,
    }))
}
