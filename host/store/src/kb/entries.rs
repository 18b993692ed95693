//! Writing entries, and finding them by anything but their words.

use super::{Reader, Writer, index};
use crate::{Result, Store, has_word, json_list, select};
use rusqlite::{OptionalExtension, named_params, params};
use serde::de::DeserializeOwned;

pub struct Row {
    pub id: String,
    pub repo: String,
    pub status: &'static str,
    pub is_approved: bool,
    pub is_deleted: bool,
    pub is_awaiting: bool,
    pub created: i64,
    pub digest: String,
    pub json: String,
    /// Its texts in lower case, and last its id.
    pub folded: String,
    /// Keys by which a run finds it.
    pub clues: Vec<String>,
    /// The terms of its problem, and of the rest, with spaces between them.
    pub terms: [String; 2],
}

#[derive(Default)]
pub struct Filter<'a> {
    pub repo: Option<&'a str>,
    /// Any of these, as [`Row::status`].
    pub statuses: Option<&'a [&'a str]>,
    /// Each is found in [`Row::folded`]. One that starts with `#` may instead be a tag's first word.
    pub words: &'a [&'a str],
    pub is_deleted: bool,
}

impl Reader<'_> {
    pub fn entry<T: DeserializeOwned>(&self, id: &str) -> Result<Option<T>> {
        Ok(select(self.0, "SELECT entry FROM kb_entries WHERE id = ?", [id])?.pop())
    }

    /// Oldest first, less the deleted.
    pub fn with_digest<T: DeserializeOwned>(&self, repo: &str, digest: &str, limit: u32) -> Result<Vec<T>> {
        let sql = "SELECT entry FROM kb_entries INDEXED BY kb_entries_by_digest
                   WHERE repo = ? AND digest = ? AND NOT is_deleted ORDER BY seq LIMIT ?";
        select(self.0, sql, params![repo, digest, limit])
    }

    /// Newest first, less the deleted.
    pub fn with_clue<T: DeserializeOwned>(&self, repo: &str, clue: &str, limit: u32) -> Result<Vec<T>> {
        let sql = "SELECT kb_entries.entry FROM kb_clues CROSS JOIN kb_entries ON seq = kb_clues.entry
                   WHERE clue = ? AND repo = ? AND NOT is_deleted ORDER BY kb_clues.entry DESC LIMIT ?";
        select(self.0, sql, params![clue, repo, limit])
    }

    /// Newest first.
    pub fn awaiting<T: DeserializeOwned>(&self, repo: &str, limit: u32) -> Result<Vec<T>> {
        let sql = "SELECT entry FROM kb_entries WHERE is_awaiting AND repo = ? ORDER BY seq DESC LIMIT ?";
        select(self.0, sql, params![repo, limit])
    }

    /// A page, newest first, and how many there are in all.
    pub fn page<T: DeserializeOwned>(&self, filter: &Filter<'_>, limit: u32, offset: u32) -> Result<(Vec<T>, u32)> {
        let has_word = has_word("kb_entries", "substr(folded, 1, length(folded) - length(kb_entries.id))");
        let from = format!(
            "FROM kb_entries WHERE is_deleted = :deleted AND (:repo IS NULL OR repo = :repo)
             AND (:status IS NULL OR status IN (SELECT value FROM json_each(:status)))
             AND (:words IS NULL OR NOT EXISTS (
                 SELECT 1 FROM json_each(:words) word WHERE NOT {has_word} AND NOT (word.value LIKE '#%' AND EXISTS (
                     SELECT 1 FROM json_each(entry, '$.tags') tag
                     WHERE instr('#' || fold(tag.value) || ' ', word.value || ' ') = 1))))"
        );
        let Filter { repo, statuses, words, is_deleted } = filter;
        let words = json_list(words)?;
        let status = statuses.map(serde_json::to_string).transpose()?;
        let matching = named_params! {":deleted": is_deleted, ":repo": repo, ":status": status, ":words": words};
        let total = self.0.query_row(&format!("SELECT count(*) {from}"), matching, |row| row.get(0))?;
        let sql = format!("SELECT entry {from} ORDER BY created DESC, seq DESC LIMIT :limit OFFSET :offset");
        let page = [matching, named_params! {":limit": limit, ":offset": offset}].concat();
        Ok((select(self.0, &sql, page.as_slice())?, total))
    }

    /// Every entry's JSON, the deleted too, in the order in which they came.
    pub fn all(&self, repo: Option<&str>) -> Result<Vec<String>> {
        let mut statement =
            self.0.prepare("SELECT entry FROM kb_entries WHERE ?1 IS NULL OR repo = ?1 ORDER BY seq")?;
        Ok(statement.query_map([repo], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
    }

    /// The repositories that [`Reader::page`] can find something in.
    pub fn listed_repos(&self) -> Result<Vec<String>> {
        select(self.0, "SELECT json_quote(repo) FROM kb_entries GROUP BY repo", [])
    }

    /// The repositories that ever had an entry.
    pub fn repos(&self) -> Result<Vec<String>> {
        let mut statement = self.0.prepare("SELECT name FROM kb_repos ORDER BY name")?;
        Ok(statement.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
    }
}

impl Writer<'_> {
    /// Adds the entry, or replaces the one with its id.
    pub fn put(&mut self, row: Row) -> Result<()> {
        let connection = self.reader.0;
        let old: Option<(i64, Option<i64>, String)> = connection
            .prepare_cached("SELECT seq, place, digest FROM kb_entries WHERE id = ?")?
            .query_row([&row.id], |old| old.try_into())
            .optional()?;
        let seq = match &old {
            Some((seq, ..)) => *seq,
            None => connection
                .prepare_cached("SELECT coalesce(max(seq), 0) + 1 FROM kb_entries")?
                .query_row([], |next| next.get(0))?,
        };
        let shelf = index::shelf_of(connection, &row.repo, row.is_approved)?;
        let place = (!row.is_deleted).then(|| index::place_of(shelf, seq));
        let Row { id, repo, status, is_deleted, is_awaiting, created, digest, json, folded, .. } = &row;
        connection
            .prepare_cached("INSERT OR REPLACE INTO kb_entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
            .execute(params![seq, id, repo, status, is_deleted, is_awaiting, created, digest, place, json, folded])?;

        if let Some((_, old_place, old_digest)) = &old {
            connection.prepare_cached("DELETE FROM kb_clues WHERE entry = ?")?.execute([seq])?;
            if old_digest != digest {
                connection.prepare_cached("DELETE FROM kb_vectors WHERE entry = ?")?.execute([seq])?;
            }
            old_place.iter().for_each(|&old_place| self.index.remove(old_place));
        }
        for clue in &row.clues {
            connection.prepare_cached("INSERT OR IGNORE INTO kb_clues VALUES (?, ?)")?.execute(params![clue, seq])?;
        }
        if let Some(place) = place {
            self.index.add(place, row.terms);
        }
        Ok(())
    }
}

impl Store {
    pub fn count_showing(&self, ids: &[&str]) -> Result<()> {
        let sql = "UPDATE kb_entries SET entry = json_set(entry, '$.timesShown', min((entry ->> 'timesShown') + 1, ?))
                   WHERE id IN (SELECT value FROM json_each(?))";
        self.connection().prepare_cached(sql)?.execute(params![u32::MAX, serde_json::to_string(ids)?])?;
        Ok(())
    }
}
