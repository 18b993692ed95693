//! The values of the fields that are plain strings in Rust, so that generated clients get them as enums.

use glassbox_plugins::{Grant, Kind};
use serde_json::{Map, Value, json};

const OUTCOMES: &[&str] = &["passed", "failed", "skipped", "flaky", "timed-out", "interrupted", "errored"];
const LEVELS: &[&str] = &["TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"];

pub fn add_to(schemas: &mut Map<String, Value>) {
    for (schema, field, values) in [
        ("EarlierResult", "outcome", OUTCOMES),
        ("EntryDetail", "tie", &["id", "path", "time"]),
        ("LogLine", "level", LEVELS),
        ("LogSource", "worstLevel", LEVELS),
        ("PluginGrant", "name", &Grant::ALL.map(Grant::name)),
        ("PluginReport", "kinds/items", &Kind::ALL.map(Kind::name)),
        ("PluginReport", "origin", &["bundled", "installed", "file"]),
        ("TestRow", "mark", &["newly failing", "newly fixed", "flaky"]),
        ("TestRow", "outcome", OUTCOMES),
        ("TimelineEntry", "level", LEVELS),
    ] {
        let found = schemas.get_mut(schema).and_then(|schema| schema.pointer_mut(&format!("/properties/{field}")));
        debug_assert!(found.is_some(), "{schema} has no field {field}");
        if let Some(found) = found {
            // In OpenAPI 3.0, `nullable` does not add null to an enum.
            let null = (found["nullable"] == true).then_some(Value::Null);
            found["enum"] = values.iter().map(|value| json!(value)).chain(null).collect();
        }
    }
}
