//! Reading conversations, whoever owns them.

use crate::{Result, Store, has_word, json_list, select};
use rusqlite::{Connection, OptionalExtension, params};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Bounds what a reader holds at once.
const PAGE_BYTES: usize = 64 << 10;

pub struct StoredEvent {
    pub id: u64,
    pub name: String,
    pub at: i64,
    pub data: Value,
}

pub struct Page {
    pub events: Vec<StoredEvent>,
    /// Whether these are the newest.
    pub is_last: bool,
    /// Whether nobody works on the conversation.
    pub is_at_rest: bool,
}

#[derive(Default)]
pub struct Filter<'a> {
    pub repo: Option<&'a str>,
    pub status: Option<&'a str>,
    /// In lower case. Each is found in the id or the texts of a [`Head`](super::Head).
    pub words: &'a [&'a str],
}

impl Store {
    pub fn conversation<S: DeserializeOwned>(&self, id: &str) -> Result<Option<S>> {
        Ok(select(&self.connection(), "SELECT session FROM conversations WHERE id = ?", [id])?.pop())
    }

    /// Newest first, and how many there are in all.
    pub fn conversations<S: DeserializeOwned>(
        &self,
        filter: &Filter,
        limit: u32,
        offset: u32,
    ) -> Result<(Vec<S>, u32)> {
        let has_word = has_word("conversations", "substr(folded, length(conversations.id) + 1)");
        let has_all = format!("NOT EXISTS (SELECT 1 FROM json_each(?3) word WHERE NOT {has_word})");
        let Filter { repo, status, words } = filter;
        let words = json_list(words)?;
        // Only the conditions that apply are spelled out, so that their indexes are used.
        let matching = format!(
            "FROM conversations WHERE {} AND {} AND {}",
            if repo.is_some() { "repo = ?1" } else { "?1 IS NULL" },
            if status.is_some() { "status = ?2" } else { "?2 IS NULL" },
            if words.is_some() { &has_all } else { "?3 IS NULL" },
        );
        let mut connection = self.connection();
        let transaction = connection.transaction()?;
        let total =
            transaction
                .query_row(&format!("SELECT count(*) {matching}"), params![repo, status, words], |row| row.get(0))?;
        let page = format!("SELECT session {matching} ORDER BY seq DESC LIMIT ?4 OFFSET ?5");
        Ok((select(&transaction, &page, params![repo, status, words, limit, offset])?, total))
    }

    /// The repositories that have a conversation.
    pub fn conversation_repos(&self) -> Result<Vec<String>> {
        select(&self.connection(), "SELECT json_quote(repo) FROM conversations GROUP BY repo", [])
    }

    /// Those that a process works on, newest first.
    pub fn owned_conversations<S: DeserializeOwned>(&self) -> Result<Vec<S>> {
        select(&self.connection(), "SELECT session FROM conversations WHERE owner IS NOT NULL ORDER BY +seq DESC", [])
    }

    /// The next events after the one with the id `after`. None if there is no such conversation.
    pub fn conversation_events(&self, id: &str, after: u64) -> Result<Option<Page>> {
        let mut connection = self.connection();
        let transaction = connection.transaction()?;
        let mut find = transaction.prepare_cached("SELECT seq, owner IS NULL FROM conversations WHERE id = ?")?;
        let found = find.query_row([id], |row| Ok((row.get::<_, i64>(0)?, row.get(1)?))).optional()?;
        let Some((seq, is_at_rest)) = found else { return Ok(None) };
        let mut statement = transaction.prepare_cached(
            "SELECT id, name, at, data FROM conversation_events WHERE conversation = ? AND id > ? ORDER BY id",
        )?;
        let mut rows = statement.query([seq, i64::try_from(after).unwrap_or(i64::MAX)])?;
        let (mut events, mut bytes) = (Vec::new(), 0);
        while bytes < PAGE_BYTES
            && let Some(row) = rows.next()?
        {
            let (event, length) = event_in(row)?;
            bytes += length + size_of::<StoredEvent>();
            events.push(event);
        }
        Ok(Some(Page { events, is_last: bytes < PAGE_BYTES, is_at_rest }))
    }

    pub fn conversation_messages<M: DeserializeOwned>(&self, id: &str) -> Result<Vec<M>> {
        let sql = "SELECT message FROM conversation_messages
                   WHERE conversation = (SELECT seq FROM conversations WHERE id = ?) ORDER BY position";
        select(&self.connection(), sql, [id])
    }

    pub fn conversation_attachments<A: DeserializeOwned>(&self, id: &str) -> Result<Option<A>> {
        let sql = "SELECT attachments FROM conversation_attachments
                   WHERE conversation = (SELECT seq FROM conversations WHERE id = ?)";
        Ok(select(&self.connection(), sql, [id])?.pop())
    }
}

pub(super) fn last_tool_event(connection: &Connection, id: &str) -> Result<Option<StoredEvent>> {
    let mut statement = connection.prepare_cached(
        "SELECT id, name, at, data FROM conversation_events
         WHERE conversation = (SELECT seq FROM conversations WHERE id = ?) AND name IN ('tool_call', 'tool_result')
         ORDER BY id DESC LIMIT 1",
    )?;
    let mut rows = statement.query([id])?;
    Ok(rows.next()?.map(event_in).transpose()?.map(|(event, _)| event))
}

/// With the length of its data.
fn event_in(row: &rusqlite::Row<'_>) -> Result<(StoredEvent, usize)> {
    let (id, data): (i64, String) = (row.get(0)?, row.get(3)?);
    Ok((
        StoredEvent { id: id as u64, name: row.get(1)?, at: row.get(2)?, data: serde_json::from_str(&data)? },
        data.len(),
    ))
}
