//! Makes an entry fit to be stored: masked, checked, and with all that the store finds it by.

use crate::terms::terms;
use crate::{Entry, Status};
use glassbox_model::Masker;
use glassbox_store::kb::Row;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

const MAX_ENTRY_BYTES: usize = 4 << 20;
const LONGEST_NAME: usize = 200;

/// The problem starts with its field.
pub fn clean(entry: &mut Entry, masker: &Masker) -> Result<(), String> {
    entry.repo = entry.repo.trim().to_owned();
    let is_name = |name: &str| (1..=LONGEST_NAME).contains(&name.len()) && !name.contains(char::is_control);
    let size =
        entry.fields().map(|(_, text)| text.len()).chain(entry.other.values().map(|other| other.to_string().len()));
    if !is_name(&entry.repo) {
        return Err(format!("repo: name a repository, on one line of at most {LONGEST_NAME} bytes"));
    } else if !is_name(&entry.id) {
        return Err(format!("id: give one line of at most {LONGEST_NAME} bytes, or leave it out"));
    } else if entry.problem.trim().is_empty() {
        return Err("problem: say what went wrong; it cannot be empty".to_owned());
    } else if size.sum::<usize>() > MAX_ENTRY_BYTES {
        return Err(format!("an entry may hold at most {} MiB of text; shorten it", MAX_ENTRY_BYTES >> 20));
    }
    for list in [&mut entry.tags, &mut entry.evidence] {
        let mut seen = std::collections::HashSet::new();
        *list = list
            .iter()
            .map(|item| item.trim())
            .filter(|item| !item.is_empty() && seen.insert(*item))
            .map(String::from)
            .collect();
    }
    let Entry { problem, root_cause, fix, repro, tags, evidence, causes, proposed_causes, retraction, other, .. } =
        entry;
    retraction.iter_mut().for_each(|retraction| masker.mask_in_place(&mut retraction.reason));
    let of_causes =
        causes.iter_mut().chain(proposed_causes).flat_map(|cause| [&mut cause.command, &mut cause.headline]);
    for text in [problem, root_cause, fix, repro].into_iter().chain(tags).chain(evidence).chain(of_causes) {
        masker.mask_in_place(text);
    }
    other.iter_mut().for_each(|(name, value)| mask_value(name, value, masker));
    Ok(())
}

fn mask_value(name: &str, value: &mut Value, masker: &Masker) {
    match value {
        Value::String(text) => {
            // The field's name may be all that marks the value as a secret.
            let pair = serde_json::json!({ name: text }).to_string();
            let masked = serde_json::from_str::<Value>(&masker.mask(&pair)).ok();
            let masked = masked.as_ref().and_then(|pair| pair[name].as_str()).unwrap_or(text);
            *text = masker.mask(masked).into_owned();
        }
        Value::Array(items) => items.iter_mut().for_each(|item| mask_value(name, item, masker)),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, value)| mask_value(name, value, masker)),
        _ => {}
    }
}

/// Equal for entries that say the same, whatever their spacing and letter case.
pub fn digest(entry: &Entry) -> String {
    let plain = |text: &String| folded(text).split_whitespace().collect::<Vec<_>>().join(" ");
    let said = [&entry.problem, &entry.root_cause, &entry.fix].map(plain).join("\n");
    glassbox_plugins::sha256_of(said.as_bytes())[..32].to_owned()
}

pub fn folded(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.nfkc().flat_map(char::to_lowercase).collect() }
}

pub fn row(entry: &Entry) -> Row {
    let texts = || entry.fields().map(|(_, text)| text);
    let rest: Vec<String> =
        entry.fields().filter(|(name, _)| *name != "problem").flat_map(|(_, text)| terms(text)).collect();
    Row {
        id: entry.id.clone(),
        repo: entry.repo.clone(),
        status: entry.listed_as().to_owned(),
        is_approved: entry.status == Status::Approved,
        is_deleted: entry.deleted_at.is_some(),
        is_awaiting: entry.is_open() && !entry.causes.is_empty() && entry.confirmed_by.is_none(),
        created: entry.created_at,
        digest: digest(entry),
        json: serde_json::to_string(entry).unwrap_or_default(),
        folded: folded(&texts().chain([entry.id.as_str()]).collect::<Vec<_>>().join("\n")),
        tags: entry.tags.clone(),
        clues: entry.causes.iter().flat_map(|cause| cause.keys.clone()).collect(),
        terms: [terms(&entry.problem).join(" "), rest.join(" ")],
    }
}
