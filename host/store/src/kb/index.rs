//! The full-text index.
//!
//! A shelf holds one repository's approved entries, or its others. An entry's place, its rowid in
//! the index, starts with its shelf, and the approved shelves come first. So every scope is a range
//! of rowids, which FTS5 seeks to, and no search pays for entries that it may not see.

use super::Reader;
use crate::{Result, select};
use rusqlite::{Connection, OptionalExtension, params};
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

pub(super) fn shelf_of(connection: &Connection, repo: &str, is_approved: bool) -> Result<i64> {
    let number = match repo_number(connection, repo)? {
        Some(number) => number,
        None => connection.prepare("INSERT INTO kb_repos (name) VALUES (?)")?.insert([repo])?,
    };
    Ok(if is_approved { number } else { number | UNAPPROVED })
}

fn repo_number(connection: &Connection, repo: &str) -> Result<Option<i64>> {
    let mut statement = connection.prepare_cached("SELECT number FROM kb_repos WHERE name = ?")?;
    Ok(statement.query_row([repo], |row| row.get(0)).optional()?)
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
        let sql = "SELECT total(entries), total(terms) FROM kb_shelves WHERE shelf BETWEEN ? AND ?";
        let (entries, all_terms): (f64, f64) =
            self.0.prepare_cached(sql)?.query_row([low, high], |row| row.try_into())?;
        let mut holding =
            self.0.prepare_cached("SELECT total(entries) FROM kb_terms WHERE term = ? AND shelf BETWEEN ? AND ?")?;
        let count = |term| Ok(holding.query_row(params![term, low, high], |row| row.get::<_, f64>(0))? as u64);
        let containing = terms.iter().map(count).collect::<Result<_>>()?;
        Ok(Statistics { entries: entries as u64, terms: all_terms as u64, containing })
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
        let quoted: Vec<String> = known.iter().map(|(_, term)| format!("\"{term}\"")).collect();

        let mut hits = self.matching(scope, &quoted[..rare].join(" OR "), limit)?;
        // One rare word must not hide the entries that hold all the common ones.
        for together in (1..=(quoted.len() - rare).min(3)).rev() {
            if hits.len() >= limit as usize {
                break;
            }
            let common = self.matching(scope, &quoted[rare..rare + together].join(" AND "), limit)?;
            let fresh: Vec<_> = common.into_iter().filter(|(id, _)| hits.iter().all(|hit| hit.0 != *id)).collect();
            hits.extend(fresh.into_iter().take(limit as usize - hits.len()));
        }
        hits.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(hits)
    }

    fn matching(&self, scope: Scope, expression: &str, limit: u32) -> Result<Vec<(String, f64)>> {
        if expression.is_empty() {
            return Ok(Vec::new());
        }
        let mut statement = self.0.prepare_cached(
            "SELECT id, score FROM (
                 SELECT * FROM (SELECT rowid AS hit, -bm25(kb_index, 3, 1) AS score FROM kb_index
                                WHERE kb_index MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT ?)
                 ORDER BY score DESC LIMIT ?
             ) CROSS JOIN kb_entries ON place = hit",
        )?;
        let [low, high] = scope.places();
        let rows =
            statement.query_map(params![expression, low, high, MOST_SCORED as i64, limit], |row| row.try_into())?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    pub fn entry_within<T: DeserializeOwned>(&self, scope: Scope, id: &str) -> Result<Option<T>> {
        let [low, high] = scope.places();
        let sql = "SELECT entry FROM kb_entries WHERE id = ? AND +place BETWEEN ? AND ?";
        Ok(select(self.0, sql, params![id, low, high])?.pop())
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

    pub fn apply(self, connection: &Connection) -> Result<()> {
        let mut old = Vec::new();
        for place in self.removed {
            let mut read = connection.prepare_cached("SELECT problem, rest FROM kb_index WHERE rowid = ?")?;
            old.push((place, read.query_row([place], |row| Ok([row.get::<_, String>(0)?, row.get(1)?]))?));
            connection.prepare_cached("DELETE FROM kb_index WHERE rowid = ?")?.execute([place])?;
        }
        for (place, [problem, rest]) in &self.added {
            let mut insert =
                connection.prepare_cached("INSERT INTO kb_index (rowid, problem, rest) VALUES (?, ?, ?)")?;
            insert.execute(params![place, problem, rest])?;
        }
        let leaving = old.iter().map(|(place, terms)| (*place, terms, -1));
        recount(connection, leaving.chain(self.added.iter().map(|(place, terms)| (*place, terms, 1))))
    }
}

/// FTS5 can count a term's entries only by reading them all.
fn recount<'a>(connection: &Connection, changes: impl Iterator<Item = (i64, &'a [String; 2], i64)>) -> Result<()> {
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
    for (shelf, [entries, length]) in shelves {
        let sql = "INSERT INTO kb_shelves VALUES (?1, ?2, ?3)
                   ON CONFLICT DO UPDATE SET entries = entries + ?2, terms = terms + ?3";
        connection.prepare_cached(sql)?.execute([shelf, entries, length])?;
    }
    let mut terms: Vec<_> = terms.into_iter().filter(|(_, change)| *change != 0).collect();
    terms.sort_unstable();
    let sql = "INSERT INTO kb_terms VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET entries = entries + ?3";
    let mut count = connection.prepare_cached(sql)?;
    for ((term, shelf), change) in terms {
        count.execute(params![term, shelf, change])?;
    }
    Ok(())
}
