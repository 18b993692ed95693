//! Changing conversations: many in one transaction, as a commit costs more than a row.

use super::{Owner, StoredEvent};
use crate::{Result, Store};
use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// What is listed, and filtered by.
pub struct Head {
    pub repo: String,
    pub status: &'static str,
    /// Gives the conversation up.
    pub is_at_rest: bool,
    /// In lower case. They join those of its earlier heads.
    pub texts: Vec<String>,
    pub session: String,
    pub inbox: String,
}

pub struct NewEvent {
    pub name: &'static str,
    pub at: i64,
    pub data: Value,
}

#[derive(Default)]
pub struct Change {
    pub id: String,
    /// The first change has one.
    pub head: Option<Head>,
    pub events: Vec<NewEvent>,
    /// A position, and the messages that replace all from there on.
    pub messages: Option<(usize, Vec<String>)>,
    /// `Some(None)` removes them.
    pub attachments: Option<Option<String>>,
}

impl Store {
    /// Stores all of the changes or none. Answers, for each, the id of the last event before its own.
    pub fn change_conversations(&self, owner: &Owner, changes: &[Change]) -> Result<Vec<u64>> {
        let mut connection = self.connection();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let before = changes.iter().map(|change| apply(&transaction, Some(&owner.name), change));
        let before = before.collect::<Result<_>>()?;
        transaction.commit()?;
        Ok(before)
    }

    /// Takes a conversation that is at rest, and answers its session and its inbox.
    pub fn claim_conversation<S: DeserializeOwned, I: DeserializeOwned>(
        &self,
        owner: &Owner,
        id: &str,
    ) -> Result<Option<(S, I)>> {
        let sql = "UPDATE conversations SET owner = ? WHERE id = ? AND owner IS NULL RETURNING session, inbox";
        let mut connection = self.connection();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let claimed = transaction.query_row(sql, [&owner.name, id], texts).optional()?.map(parse).transpose()?;
        transaction.commit()?;
        Ok(claimed)
    }

    /// With its events, its messages and its webhooks. False if there is none, or a process works on it.
    pub fn delete_conversation(&self, id: &str) -> Result<bool> {
        let mut connection = self.connection();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let is_deleted = transaction.execute("DELETE FROM conversations WHERE id = ? AND owner IS NULL", [id])? > 0;
        if is_deleted {
            transaction.execute("DELETE FROM webhooks WHERE conversation = ?", [id])?;
        }
        transaction.commit()?;
        Ok(is_deleted)
    }

    /// Closes the conversations whose process has died, and those of `owner` that it `has_dropped`.
    /// `close` gets the session, the inbox and the newest tool event. Answers as [`Store::change_conversations`].
    pub fn close_orphans<S: DeserializeOwned, I: DeserializeOwned>(
        &self,
        owner: Option<&Owner>,
        has_dropped: impl Fn(&str) -> bool,
        close: impl Fn(S, I, Option<StoredEvent>) -> Change,
    ) -> Result<Vec<(Change, u64)>> {
        let orphans = |connection: &Connection| -> Result<Vec<String>> {
            let mut owned = connection.prepare_cached("SELECT id, owner FROM conversations WHERE owner IS NOT NULL")?;
            let owned = owned.query_map([], texts)?.collect::<rusqlite::Result<Vec<_>>>()?;
            let is_orphan = |(id, theirs): &(String, String)| match owner {
                Some(owner) if owner.name == *theirs => has_dropped(id),
                _ => !self.is_alive(theirs),
            };
            Ok(owned.into_iter().filter(is_orphan).map(|(id, _)| id).collect())
        };
        let mut connection = self.connection();
        if orphans(&connection)?.is_empty() {
            return Ok(Vec::new());
        }
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let mut closed = Vec::new();
        for id in orphans(&transaction)? {
            let sql = "SELECT session, inbox FROM conversations WHERE id = ?";
            let (session, inbox) = parse(transaction.query_row(sql, [&id], texts)?)?;
            let change = close(session, inbox, super::read::last_tool_event(&transaction, &id)?);
            let before = apply(&transaction, None, &change)?;
            closed.push((change, before));
        }
        transaction.commit()?;
        Ok(closed)
    }
}

fn texts(row: &rusqlite::Row<'_>) -> rusqlite::Result<(String, String)> {
    Ok((row.get(0)?, row.get(1)?))
}

fn parse<S: DeserializeOwned, I: DeserializeOwned>((session, inbox): (String, String)) -> Result<(S, I)> {
    Ok((serde_json::from_str(&session)?, serde_json::from_str(&inbox)?))
}

fn apply(connection: &Connection, owner: Option<&str>, change: &Change) -> Result<u64> {
    let execute = |sql: &str, values: &[&dyn rusqlite::ToSql]| connection.prepare_cached(sql)?.execute(values);
    if let Some(Head { repo, status, is_at_rest, texts, session, inbox }) = &change.head {
        let mut earlier = connection.prepare_cached("SELECT folded FROM conversations WHERE id = ?")?;
        let earlier = earlier.query_row([&change.id], |row| row.get(0)).optional()?;
        let mut folded = earlier.unwrap_or_else(|| change.id.to_lowercase());
        for text in texts {
            if !folded.contains(text) {
                folded.extend(["\n", text]);
            }
        }
        execute(
            "INSERT INTO conversations (id, repo, status, owner, folded, session, inbox)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
             ON CONFLICT (id) DO UPDATE SET status = ?3, owner = ?4, folded = ?5, session = ?6, inbox = ?7",
            params![change.id, repo, status, owner.filter(|_| !is_at_rest), folded, session, inbox],
        )?;
    }
    let (seq, before): (i64, i64) = connection
        .prepare_cached(
            "SELECT seq, coalesce((SELECT max(e.id) FROM conversation_events e WHERE conversation = seq), 0)
             FROM conversations WHERE id = ?",
        )?
        .query_row([&change.id], |row| Ok((row.get(0)?, row.get(1)?)))?;
    for (id, NewEvent { name, at, data }) in (before + 1..).zip(&change.events) {
        execute(
            "INSERT INTO conversation_events VALUES (?, ?, ?, ?, ?)",
            params![seq, id, name, at, data.to_string()],
        )?;
    }
    if let Some((from, messages)) = &change.messages {
        let from = *from as i64;
        execute("DELETE FROM conversation_messages WHERE conversation = ? AND position >= ?", params![seq, from])?;
        for (position, message) in (from..).zip(messages) {
            execute("INSERT INTO conversation_messages VALUES (?, ?, ?)", params![seq, position, message])?;
        }
    }
    match &change.attachments {
        Some(Some(json)) => execute("REPLACE INTO conversation_attachments VALUES (?, ?)", params![seq, json])?,
        Some(None) => execute("DELETE FROM conversation_attachments WHERE conversation = ?", params![seq])?,
        None => 0,
    };
    Ok(before as u64)
}
