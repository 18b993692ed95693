//! The full-text index.
//!
//! A shelf holds one repository's approved entries, or its others. An entry's place, its rowid in
//! the index, starts with its shelf, and the approved shelves come first. So every scope is a range
//! of rowids, which FTS5 seeks to, and no search pays for entries that it may not see.

use super::{Reader, bm25};
use crate::Result;
use crate::sql::{Db, params};
use serde::de::DeserializeOwned;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

const SEQ_BITS: u32 = 32;
const UNAPPROVED: i64 = 1 << 30;
/// BM25 is worked out for about this many entries at most, which bounds the time of a search.
const MOST_SCORED: u64 = 4_000;
const MOST_TERMS: usize = 64;

/// A range of shelves.
#[derive(Clone, Copy)]
pub struct Scope(i64, i64);

impl Scope {
    pub(super) fn places(self) -> [i64; 2] {
        [place_of(self.0, 0), place_of(self.1, u32::MAX.into())]
    }
}

pub struct Statistics {
    pub entries: u64,
    pub terms: u64,
    /// For each term, the number of entries that hold it.
    pub containing: Vec<u64>,
}

pub(super) fn place_of(shelf: i64, seq: i64) -> i64 {
    shelf << SEQ_BITS | seq
}

pub(crate) fn is_approved(place: i64) -> bool {
    (place >> SEQ_BITS) & UNAPPROVED == 0
}

pub(crate) fn shelf_of(db: &Db<'_>, repo: &str, is_approved: bool) -> Result<i64> {
    let number = match repo_number(db, repo)? {
        Some(number) => number,
        None => db.scalar("INSERT INTO kb_repos (name) VALUES (?) RETURNING number", &params![repo])?,
    };
    Ok(if is_approved { number } else { number | UNAPPROVED })
}

fn repo_number(db: &Db<'_>, repo: &str) -> Result<Option<i64>> {
    db.one("SELECT number FROM kb_repos WHERE nocase(name) = nocase(?)", &params![repo])
}

impl Reader<'_> {
    /// Of one repository or all. None if it is empty.
    pub fn scope(&self, repo: Option<&str>, is_approved: bool) -> Result<Option<Scope>> {
        let first = if is_approved { 0 } else { UNAPPROVED };
        let scope = match repo {
            Some(repo) => repo_number(self.0, repo)?.map(|number| Scope(first + number, first + number)),
            None => Some(Scope(first, first + UNAPPROVED - 1)),
        };
        let Some(scope) = scope else { return Ok(None) };
        Ok((self.statistics(scope, &[])?.entries > 0).then_some(scope))
    }

    pub fn statistics(&self, Scope(low, high): Scope, terms: &[String]) -> Result<Statistics> {
        let sql = "SELECT CAST(coalesce(sum(entries), 0) AS BIGINT), CAST(coalesce(sum(terms), 0) AS BIGINT)
                   FROM kb_shelves WHERE shelf BETWEEN ? AND ?";
        let totals = self.0.all(sql, &params![low, high], |row| Ok((row.get(0)?, row.get(1)?)))?.pop();
        let (entries, all_terms) = totals.unwrap_or_default();
        let sql = self.0.pick(
            "SELECT (SELECT coalesce(sum(entries), 0) FROM kb_terms WHERE term = value AND shelf BETWEEN ?2 AND ?3)
             FROM json_each(?1) ORDER BY key",
            "SELECT (SELECT CAST(coalesce(sum(entries), 0) AS BIGINT) FROM kb_terms WHERE term = value AND shelf BETWEEN ?2 AND ?3)
             FROM json_array_elements_text(CAST(?1 AS JSON)) WITH ORDINALITY AS asked (value, key) ORDER BY key",
        );
        // No term of the index has a NUL, and PostgreSQL's JSON takes none.
        let asked = serde_json::Value::from_iter(terms.iter().map(|term| term.replace('\0', " ")));
        let containing =
            if terms.is_empty() { Vec::new() } else { self.0.column(sql, &params![asked.to_string(), low, high])? };
        Ok(Statistics { entries, terms: all_terms, containing })
    }

    /// Ids with their BM25, best first. In a large scope only the rarer terms count, as they decide
    /// the order anyway. If none is rare, the newest entries that hold the most of them do.
    pub fn search(&self, scope: Scope, terms: &[String], limit: u32) -> Result<Vec<(String, f64)>> {
        let distinct: Vec<String> = terms.iter().cloned().collect::<BTreeSet<_>>().into_iter().collect();
        let counts = self.statistics(scope, &distinct)?.containing;
        // Only terms that the index made itself are left, so none can be read as syntax.
        let mut known: Vec<(u64, String)> = counts.into_iter().zip(distinct).filter(|(count, _)| *count > 0).collect();
        known.sort();
        known.truncate(MOST_TERMS);
        let mut postings = 0;
        let is_affordable = |(count, _): &&(u64, String)| {
            postings += count;
            postings <= MOST_SCORED
        };
        let rare = known.iter().take_while(is_affordable).count();
        let known = Vec::from_iter(known.into_iter().map(|(_, term)| term));

        let mut hits = self.matching(scope, &known[..rare], false, limit)?;
        // One rare word must not hide the entries that hold all the common ones.
        for together in (1..=(known.len() - rare).min(3)).rev() {
            if hits.len() >= limit as usize {
                break;
            }
            let common = self.matching(scope, &known[rare..rare + together], true, limit)?;
            let fresh: Vec<_> = common.into_iter().filter(|(id, _)| hits.iter().all(|hit| hit.0 != *id)).collect();
            hits.extend(fresh.into_iter().take(limit as usize - hits.len()));
        }
        hits.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(hits)
    }

    /// The entries that hold any of the terms, or all.
    fn matching(&self, scope: Scope, terms: &[String], needs_all: bool, limit: u32) -> Result<Vec<(String, f64)>> {
        let [low, high] = scope.places();
        if terms.is_empty() {
            return Ok(Vec::new());
        } else if self.0.is_postgres() {
            return self.matching_without_fts(scope, terms, needs_all, limit);
        }
        let expression = format!("\"{}\"", terms.join(if needs_all { "\" AND \"" } else { "\" OR \"" }));
        let sql = "SELECT id, score FROM (
                       SELECT * FROM (SELECT rowid AS hit, -bm25(kb_index, 3, 1) AS score FROM kb_index
                                      WHERE kb_index MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT ?)
                       ORDER BY score DESC, hit DESC LIMIT ?
                   ) CROSS JOIN kb_entries ON place = hit";
        self.0.all(sql, &params![expression, low, high, MOST_SCORED, limit], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// PostgreSQL's own search has other words and another ranking, so its index only finds the entries.
    fn matching_without_fts(
        &self,
        scope: Scope,
        terms: &[String],
        needs_all: bool,
        limit: u32,
    ) -> Result<Vec<(String, f64)>> {
        let scorer = bm25::Scorer::new(terms, &self.statistics(Scope(0, i64::MAX), terms)?);
        let ([low, high], holds) = (scope.places(), if needs_all { "@>" } else { "&&" });
        let sql = format!(
            "SELECT (SELECT id FROM kb_entries WHERE place = rowid), problem, rest FROM kb_index
             WHERE terms {holds} string_to_array(?, ' ') AND rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT ?"
        );
        let mut hits = self.0.all(&sql, &params![terms.join(" "), low, high, MOST_SCORED], |row| {
            Ok((row.get::<Option<String>>(0)?, scorer.score(row.get(1)?, row.get(2)?)))
        })?;
        hits.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(hits.into_iter().take(limit as usize).filter_map(|(id, score)| Some((id?, score))).collect())
    }

    pub fn entry_within<T: DeserializeOwned>(&self, scope: Scope, id: &str) -> Result<Option<T>> {
        let [low, high] = scope.places();
        let sql = "SELECT entry FROM kb_entries WHERE id = ? AND +place BETWEEN ? AND ?";
        Ok(self.0.json(sql, &params![id, low, high])?.pop())
    }
}

/// Gathered, because FTS5 writes a segment whenever a rowid is below the last.
#[derive(Default)]
pub(super) struct Changes {
    removed: BTreeSet<i64>,
    added: BTreeMap<i64, [String; 2]>,
}

impl Changes {
    pub fn remove(&mut self, place: i64) {
        if self.added.remove(&place).is_none() {
            self.removed.insert(place);
        }
    }

    pub fn add(&mut self, place: i64, terms: [String; 2]) {
        self.added.insert(place, terms);
    }

    pub fn apply(self, db: &Db<'_>) -> Result<()> {
        let mut old = Vec::new();
        for place in self.removed {
            let sql = "SELECT problem, rest FROM kb_index WHERE rowid = ?";
            old.extend(db.all(sql, &params![place], |row| Ok((place, [row.get(0)?, row.get(1)?])))?);
            db.execute("DELETE FROM kb_index WHERE rowid = ?", &params![place])?;
        }
        let rows = self.added.iter().map(|(place, [problem, rest])| params![*place, problem, rest]);
        db.insert("kb_index (rowid, problem, rest)", rows, "")?;
        let leaving = old.iter().map(|(place, terms)| (*place, terms, -1));
        recount(db, leaving.chain(self.added.iter().map(|(place, terms)| (*place, terms, 1))))
    }
}

/// FTS5 can count a term's entries only by reading them all.
fn recount<'a>(db: &Db<'_>, changes: impl Iterator<Item = (i64, &'a [String; 2], i64)>) -> Result<()> {
    let (mut shelves, mut terms) = (HashMap::<i64, [i64; 2]>::new(), HashMap::<(&str, i64), i64>::new());
    for (place, texts, sign) in changes {
        let shelf = place >> SEQ_BITS;
        let all: Vec<&str> = texts.iter().flat_map(|text| text.split_ascii_whitespace()).collect();
        let [entries, length] = shelves.entry(shelf).or_default();
        *entries += sign;
        *length += sign * all.len() as i64;
        for term in all.into_iter().collect::<HashSet<_>>() {
            *terms.entry((term, shelf)).or_default() += sign;
        }
    }
    db.insert(
        "kb_shelves",
        shelves.into_iter().map(|(shelf, [entries, length])| params![shelf, entries, length]),
        "ON CONFLICT (shelf) DO UPDATE
         SET entries = kb_shelves.entries + excluded.entries, terms = kb_shelves.terms + excluded.terms",
    )?;
    let mut terms: Vec<_> = terms.into_iter().filter(|(_, change)| *change != 0).collect();
    terms.sort_unstable();
    db.insert(
        "kb_terms",
        terms.into_iter().map(|((term, shelf), change)| params![term, shelf, change]),
        "ON CONFLICT (term, shelf) DO UPDATE SET entries = kb_terms.entries + excluded.entries",
    )
}
