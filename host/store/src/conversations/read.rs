//! Reading conversations, whoever owns them.

use crate::sql::{Conditions, Db, Row, params};
use crate::{Result, Store};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// They bound what a reader holds at once.
const PAGE_BYTES: u64 = 64 << 10;
const PAGE_EVENTS: u32 = 500;
const OF_CONVERSATION: &str = "conversation = (SELECT seq FROM conversations WHERE id = ?)";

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
    /// Any of these.
    pub repos: Option<&'a [String]>,
    pub status: Option<&'a str>,
    /// In lower case. Each is found in the id or the texts of a [`Head`](super::Head).
    pub words: &'a [&'a str],
}

impl Store {
    pub fn conversation<S: DeserializeOwned>(&self, id: &str) -> Result<Option<S>> {
        Ok(self.db()?.json("SELECT session FROM conversations WHERE id = ?", &params![id])?.pop())
    }

    /// Newest first, and how many there are in all.
    pub fn conversations<S: DeserializeOwned>(
        &self,
        filter: &Filter,
        limit: u32,
        offset: u32,
    ) -> Result<(Vec<S>, u32)> {
        let mut which = Conditions::default();
        which.of_repos("repo", filter.repos);
        which.add_if("status = ?", filter.status);
        which.has_words(filter.words, "substr(folded, length(id) + 1)", "id", None);
        let db = self.db()?.snapshot()?;
        let total = db.scalar(&format!("SELECT count(*) FROM conversations WHERE {which}"), &which.params)?;
        let page = format!("SELECT session FROM conversations WHERE {which} ORDER BY seq DESC LIMIT ? OFFSET ?");
        Ok((db.json(&page, &which.params_and(params![limit, offset]))?, total))
    }

    /// The repositories that have a conversation.
    pub fn conversation_repos(&self) -> Result<Vec<String>> {
        self.db()?.column("SELECT min(repo) FROM conversations GROUP BY nocase(repo) ORDER BY nocase(repo)", &[])
    }

    /// Those that a process works on, newest first.
    pub fn owned_conversations<S: DeserializeOwned>(&self) -> Result<Vec<S>> {
        self.db()?.json("SELECT session FROM conversations WHERE owner IS NOT NULL ORDER BY seq + 0 DESC", &[])
    }

    /// The next events after the one with the id `after`. None if there is no such conversation.
    pub fn conversation_events(&self, id: &str, after: u64) -> Result<Option<Page>> {
        // The owner is read first: one that has let go has written all its events.
        let (db, sql) = (self.db()?, "SELECT seq, owner IS NULL FROM conversations WHERE id = ?");
        let found = db.all(sql, &params![id], |row| Ok((row.get::<i64>(0)?, row.get(1)?)))?.pop();
        let Some((seq, is_at_rest)) = found else { return Ok(None) };
        let sql = "SELECT id, octet_length(data) FROM conversation_events WHERE conversation = ? AND id > ?
                   ORDER BY id LIMIT ?";
        let (mut last, mut bytes, mut count) = (after, 0, 0);
        db.each(sql, &params![seq, after, PAGE_EVENTS], |row| {
            if bytes < PAGE_BYTES {
                (last, bytes, count) = (row.get(0)?, bytes + row.get::<u64>(1)?, count + 1);
            }
            Ok(())
        })?;
        let sql = "SELECT id, name, at, data FROM conversation_events WHERE conversation = ? AND id > ? AND id <= ?
                   ORDER BY id";
        let events = if count == 0 { Vec::new() } else { db.all(sql, &params![seq, after, last], event_in)? };
        Ok(Some(Page { events, is_last: bytes < PAGE_BYTES && count < PAGE_EVENTS, is_at_rest }))
    }

    pub fn conversation_messages<M: DeserializeOwned>(&self, id: &str) -> Result<Vec<M>> {
        let sql = format!("SELECT message FROM conversation_messages WHERE {OF_CONVERSATION} ORDER BY position");
        self.db()?.json(&sql, &params![id])
    }

    pub fn conversation_attachments<A: DeserializeOwned>(&self, id: &str) -> Result<Option<A>> {
        let sql = format!("SELECT attachments FROM conversation_attachments WHERE {OF_CONVERSATION}");
        Ok(self.db()?.json(&sql, &params![id])?.pop())
    }
}

pub(super) fn last_tool_event(db: &Db<'_>, id: &str) -> Result<Option<StoredEvent>> {
    let sql = format!(
        "SELECT id, name, at, data FROM conversation_events
         WHERE {OF_CONVERSATION} AND name IN ('tool_call', 'tool_result') ORDER BY id DESC LIMIT 1"
    );
    Ok(db.all(&sql, &params![id], event_in)?.pop())
}

fn event_in(row: Row<'_>) -> Result<StoredEvent> {
    Ok(StoredEvent { id: row.get(0)?, name: row.get(1)?, at: row.get(2)?, data: row.json(3)? })
}
