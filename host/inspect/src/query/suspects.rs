//! What the second pass found, uncut.

use super::{Asked, Reply};
use glassbox_sealed::{Change, Suspect};
use serde_json::json;

const LONGEST_CALL: usize = 1_500;

pub fn all(asked: &Asked<'_>) -> Reply {
    let (found, name) =
        (&asked.sealed.seal.examination, |test: u32| asked.sealed.tests.get(test as usize).map(|test| &test.name));
    let suspects = found.suspects.iter().map(|suspect @ Suspect { test, function, file, line, why, source, .. }| {
        let code = source.iter().find(|own| own.number == *line).map(|own| own.text.trim());
        let values = suspect.call(LONGEST_CALL);
        json!({"test": name(*test), "function": function, "file": file, "line": line, "why": why, "code": code, "values": values})
    });
    let changes = found.changes.iter().map(|Change { test, file, line, lines }| {
        json!({"test": name(*test), "file": file, "line": line, "diff": lines.join("\n")})
    });
    asked.page(json!({}), vec![asked.list("suspects").of(suspects), asked.list("changes").of(changes)])
}
