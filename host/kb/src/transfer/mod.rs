//! Import and export.

mod read;
mod times;

use crate::conclusions::AGENT;
use crate::entries::{can_take_in, merge, twins};
use crate::row::{clean, digest, row};
use crate::{Entry, Error, Knowledge, Result, Status};
use glassbox_model::now_ms;
use glassbox_store::kb::Reader;
use read::{Defaults, Incoming};
use serde::Serialize;

pub const MAX_IMPORT_BYTES: u64 = 1 << 30;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Imported {
    pub added: u32,
    /// Of the added, those that say what another entry says.
    pub flagged: u32,
    pub updated: u32,
    /// Here already, as they came or edited since.
    pub kept: u32,
    /// The ids of those kept that are deleted here, and not in the file. They can be restored.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deleted_here: Vec<String>,
}

impl Knowledge {
    /// Takes all the entries of a file, or none. `repo` is for those that name none.
    pub fn import(&self, file: &[u8], repo: Option<&str>) -> Result<Imported> {
        let refused = |problem: String| Error::Invalid(format!("{problem}\n  nothing was imported"));
        let (masker, defaults) = (self.home.masker()?, Defaults { repo, status: self.first_status()?, now: now_ms() });
        // All the slow work comes first, as other writers wait for the transaction.
        let mut prepared = Vec::new();
        let take = |mut incoming: Incoming| {
            clean(&mut incoming.entry, &masker)?;
            if !incoming.has_id {
                incoming.entry.id =
                    id_from(&format!("{}\n{}", incoming.entry.repo.to_lowercase(), digest(&incoming.entry)));
            }
            prepared.push((row(&incoming.entry), incoming));
            Ok(())
        };
        read::each(&glassbox_model::saved_text(file), &defaults, take).map_err(refused)?;

        self.store.open()?.write_kb(|kb| {
            let mut imported = Imported::default();
            for (ready, Incoming { mut entry, has_id, has_age, is_ours }) in prepared {
                let mut old =
                    if has_id { kb.entry::<Entry>(&entry.id)? } else { imported_before(kb, &mut entry, has_age)? };
                // What our own export says of repeats may be a reviewer's word.
                let is_compared = old.is_none() && !(is_ours && has_id);
                let twins = if is_compared { twins(kb, &ready.repo, &ready.digest)? } else { Vec::new() };
                if !has_id {
                    old = old.or_else(|| twins.iter().find(|twin| can_take_in(twin, &entry)).cloned());
                }
                let Some(old) = old else {
                    imported.added += 1;
                    if let Some(twin) = twins.first() {
                        imported.flagged += 1;
                        entry.duplicate_of = Some(twin.id.clone());
                    }
                    kb.put(if twins.is_empty() && entry.id == ready.id { ready } else { row(&entry) })?;
                    continue;
                };
                let is_deleted_here = old.deleted_at.is_some() && entry.deleted_at.is_none();
                if !has_id {
                    let repeat = std::mem::replace(&mut entry, old.clone());
                    if old.id != repeat.id || old.updated_at == old.created_at {
                        merge(&mut entry, &repeat);
                    }
                } else if !has_age {
                    (entry.created_at, entry.updated_at) = (old.created_at, old.created_at);
                }
                if has_id && !is_ours && digest(&entry) == digest(&old) {
                    entry.duplicate_of.clone_from(&old.duplicate_of);
                }
                // Only our own export can say that an entry has no ties.
                if !is_ours && entry.causes.is_empty() {
                    entry.causes.clone_from(&old.causes);
                    entry.proposed_causes.clone_from(&old.proposed_causes);
                    entry.untied_from.clone_from(&old.untied_from);
                    entry.source_run_id = entry.source_run_id.or(old.source_run_id.clone());
                }
                entry.vouched_at = entry.vouched_at.or(old.vouched_at);
                let is_approval = entry.status == Status::Approved && old.status != Status::Approved;
                if old.source == AGENT && (is_approval || digest(&entry) != digest(&old)) {
                    entry.vouched_at.get_or_insert(defaults.now);
                }
                if entry.confirmed_by.is_none() {
                    (entry.confirmed_by, entry.confirmed_at) = (old.confirmed_by.clone(), old.confirmed_at);
                }
                entry.times_shown = entry.times_shown.max(old.times_shown);
                if entry == old || entry.updated_at < old.updated_at {
                    imported.kept += 1;
                    imported.deleted_here.extend(is_deleted_here.then_some(old.id));
                } else {
                    imported.updated += 1;
                    kb.put(row(&entry))?;
                }
            }
            Ok(imported)
        })
    }

    /// Each entry as compact JSON, the deleted ones too.
    pub fn export(&self, repo: Option<&str>) -> Result<Vec<String>> {
        let repos = self.repos_within(repo)?;
        self.read(|kb| kb.all(repos.as_deref()))
    }
}

/// The entry that an earlier import made of this one, which has no id of its own.
///
/// A rejected or deleted twin holds the id that is made from the text. If that twin was another entry, as its time
/// shows or its having come in so, this one moves on to the next id.
fn imported_before(kb: &Reader<'_>, entry: &mut Entry, has_age: bool) -> Result<Option<Entry>> {
    while let Some(old) = kb.entry::<Entry>(&entry.id)? {
        let is_another = match (old.is_open(), entry.is_open()) {
            (true, true) => false,
            _ if has_age && entry.created_at != old.created_at => true,
            (was_open, is_open) => was_open != is_open && old.updated_at == old.created_at,
        };
        if !is_another {
            return Ok(Some(old));
        }
        entry.id = id_from(&old.id);
    }
    Ok(None)
}

/// The same for each import of a file, so that the next one finds the entry after an edit too.
fn id_from(text: &str) -> String {
    let hash = glassbox_plugins::sha256_of(text.as_bytes());
    format!("kb_{}", ulid::Ulid(u128::from_str_radix(&hash[..32], 16).unwrap_or_default()))
}
