//! Writing entries, and finding them by anything but their words.

use super::{Reader, Writer, index};
use crate::sql::{Conditions, params};
use crate::{Error, Result, Store};
use serde::de::DeserializeOwned;

pub struct Row {
    pub id: String,
    pub repo: String,
    pub status: String,
    pub is_approved: bool,
    pub is_deleted: bool,
    pub is_awaiting: bool,
    pub created: i64,
    pub digest: String,
    pub json: String,
    /// Its texts in lower case, and last its id.
    pub folded: String,
    pub tags: Vec<String>,
    /// Keys by which a run finds it.
    pub clues: Vec<String>,
    /// The terms of its problem, and of the rest, with spaces between them.
    pub terms: [String; 2],
}

#[derive(Default)]
pub struct Filter<'a> {
    /// Any of these.
    pub repos: Option<&'a [String]>,
    /// Any of these, as [`Row::status`].
    pub statuses: Option<&'a [&'a str]>,
    /// Each is found in [`Row::folded`]. One that starts with `#` may instead be a tag's first word.
    pub words: &'a [&'a str],
    pub is_deleted: bool,
}

impl Reader<'_> {
    pub fn entry<T: DeserializeOwned>(&self, id: &str) -> Result<Option<T>> {
        Ok(self.0.json("SELECT entry FROM kb_entries WHERE id = ?", &params![id])?.pop())
    }

    /// Oldest first, less the deleted.
    pub fn with_digest<T: DeserializeOwned>(&self, repo: &str, digest: &str, limit: u32) -> Result<Vec<T>> {
        let sql = format!(
            "SELECT entry FROM kb_entries {}
             WHERE nocase(repo) = nocase(?) AND digest = ? AND NOT is_deleted ORDER BY seq LIMIT ?",
            self.0.pick("INDEXED BY kb_entries_by_digest", "")
        );
        self.0.json(&sql, &params![repo, digest, limit])
    }

    /// Newest first, less the deleted.
    pub fn with_clue<T: DeserializeOwned>(&self, repo: &str, clue: &str, limit: u32) -> Result<Vec<T>> {
        let sql = "SELECT kb_entries.entry FROM kb_clues CROSS JOIN kb_entries
                   WHERE seq = kb_clues.entry AND clue = ? AND nocase(repo) = nocase(?) AND NOT is_deleted
                   ORDER BY kb_clues.entry DESC LIMIT ?";
        self.0.json(sql, &params![self.0.key(clue), repo, limit])
    }

    /// Newest first.
    pub fn awaiting<T: DeserializeOwned>(&self, repo: &str, limit: u32) -> Result<Vec<T>> {
        let sql =
            "SELECT entry FROM kb_entries WHERE is_awaiting AND nocase(repo) = nocase(?) ORDER BY seq DESC LIMIT ?";
        self.0.json(sql, &params![repo, limit])
    }

    /// A page, newest first, and how many there are in all.
    pub fn page<T: DeserializeOwned>(&self, filter: &Filter<'_>, limit: u32, offset: u32) -> Result<(Vec<T>, u32)> {
        let (&Filter { repos, statuses, words, is_deleted }, mut which) = (filter, Conditions::default());
        which.add("is_deleted = ?", params![is_deleted]);
        which.of_repos("repo", repos);
        statuses.into_iter().for_each(|statuses| which.one_of("status", statuses.iter().copied()));
        which.has_words(words, "substr(folded, 1, abs(length(folded) - length(id)))", "id", Some("tags"));
        let total = self.0.scalar(&format!("SELECT count(*) FROM kb_entries WHERE {which}"), &which.params)?;
        let sql =
            format!("SELECT entry FROM kb_entries WHERE {which} ORDER BY created DESC, seq DESC LIMIT ? OFFSET ?");
        Ok((self.0.json(&sql, &which.params_and(params![limit, offset]))?, total))
    }

    /// Every entry's JSON, the deleted too, in the order in which they came.
    pub fn all(&self, repos: Option<&[String]>) -> Result<Vec<String>> {
        let mut which = Conditions::default();
        which.of_repos("repo", repos);
        self.0.column(&format!("SELECT entry FROM kb_entries WHERE {which} ORDER BY seq"), &which.params)
    }

    /// The repositories that [`Reader::page`] can find something in.
    pub fn listed_repos(&self) -> Result<Vec<String>> {
        self.0.column("SELECT min(repo) FROM kb_entries GROUP BY nocase(repo) ORDER BY nocase(repo)", &[])
    }

    /// The repositories that ever had an entry.
    pub fn repos(&self) -> Result<Vec<String>> {
        self.0.column("SELECT name FROM kb_repos ORDER BY nocase(name)", &[])
    }
}

impl Writer<'_> {
    /// Adds the entry, or replaces the one with its id.
    pub fn put(&mut self, row: Row) -> Result<()> {
        let tags = String::from_iter(row.tags.iter().map(|tag| format!("\n#{} ", tag.to_lowercase())));
        self.put_with_tags(row, &tags)
    }

    /// `tags` are as their column has them.
    pub(crate) fn put_with_tags(&mut self, row: Row, tags: &str) -> Result<()> {
        let (db, sql) = (self.reader.0, "SELECT seq, place, digest FROM kb_entries WHERE id = ?");
        let old: Option<(i64, Option<i64>, String)> =
            db.all(sql, &params![&row.id], |old| Ok((old.get(0)?, old.get(1)?, old.get(2)?)))?.pop();
        let seq = match &old {
            Some((seq, old_place, old_digest)) => {
                db.execute("DELETE FROM kb_entries WHERE seq = ?", &params![*seq])?;
                db.execute("DELETE FROM kb_clues WHERE entry = ?", &params![*seq])?;
                if *old_digest != row.digest {
                    db.execute("DELETE FROM kb_vectors WHERE entry = ?", &params![*seq])?;
                }
                old_place.iter().for_each(|&old_place| self.index.remove(old_place));
                *seq
            }
            None => db.scalar("SELECT coalesce(max(seq), 0) + 1 FROM kb_entries", &[])?,
        };
        let shelf = index::shelf_of(db, &row.repo, row.is_approved)?;
        let place = (!row.is_deleted).then(|| index::place_of(shelf, seq));
        let Row { id, repo, status, is_deleted, is_awaiting, created, digest, json, folded, .. } = &row;
        let values =
            params![seq, id, repo, status, *is_deleted, *is_awaiting, *created, digest, place, json, folded, tags];
        db.insert("kb_entries", [values], "")?;
        db.insert("kb_clues", row.clues.iter().map(|clue| params![db.key(clue), seq]), "ON CONFLICT DO NOTHING")?;
        if let Some(place) = place {
            self.index.add(place, row.terms);
        }
        Ok(())
    }
}

impl Store {
    pub fn count_showing(&self, ids: &[&str]) -> Result<()> {
        self.write_kb(|kb| {
            for &id in std::collections::BTreeSet::from_iter(ids) {
                let Some(mut entry) = kb.entry::<serde_json::Map<_, _>>(id)? else { continue };
                let shown = entry.get("timesShown").and_then(serde_json::Value::as_u64).unwrap_or_default();
                entry.insert("timesShown".to_owned(), (shown + 1).min(u32::MAX.into()).into());
                kb.0.execute(
                    "UPDATE kb_entries SET entry = ? WHERE id = ?",
                    &params![serde_json::to_string(&entry)?, id],
                )?;
            }
            Ok::<_, Error>(())
        })
    }
}
