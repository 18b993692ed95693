//! Changing conversations: many in one transaction, as a commit costs more than a row.

use super::StoredEvent;
use crate::sql::{Db, Row, params};
use crate::{Owner, Result, Store};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::collections::hash_map::{Entry, HashMap};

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
    /// The number of the [`Order`](super::Order) that it answers.
    pub order: Option<i64>,
}

impl Store {
    /// Stores all of the changes or none. Answers, for each, the id of the last event before its own; or None, if its
    /// conversation is no longer this owner's, and it was left out.
    pub fn change_conversations(&self, owner: &Owner, changes: &[Change]) -> Result<Vec<Option<u64>>> {
        let db = self.db()?.transaction()?;
        let before = changes.iter().map(|change| apply(&db, &owner.name, change)).collect::<Result<_>>()?;
        db.commit().map(|()| before)
    }

    /// Takes a conversation that is at rest, and answers its session and its inbox.
    pub fn claim_conversation<S: DeserializeOwned, I: DeserializeOwned>(
        &self,
        owner: &Owner,
        id: &str,
    ) -> Result<Option<(S, I)>> {
        let sql = "UPDATE conversations SET owner = ? WHERE id = ? AND owner IS NULL RETURNING session, inbox";
        let db = self.db()?.transaction()?;
        let claimed = db.all(sql, &params![&owner.name, id], parse)?.pop();
        if claimed.is_some() {
            // They were meant for an earlier round.
            let sql = "DELETE FROM conversation_orders
                       WHERE answer IS NULL AND conversation = (SELECT seq FROM conversations WHERE id = ?)";
            db.execute(sql, &params![id])?;
        }
        db.commit().map(|()| claimed)
    }

    /// With its events, its messages and its webhooks. False if there is none, or a process works on it.
    pub fn delete_conversation(&self, id: &str) -> Result<bool> {
        let db = self.db()?.transaction()?;
        let is_deleted = db.execute("DELETE FROM conversations WHERE id = ? AND owner IS NULL", &params![id])? > 0;
        if is_deleted {
            db.execute("DELETE FROM webhooks WHERE conversation = ?", &params![id])?;
        }
        db.commit().map(|()| is_deleted)
    }

    /// Closes the conversations whose process has died, and those of `owner` that it `has_dropped`.
    /// `close` gets the session, the inbox and the newest tool event. Answers each change with the id of the last event
    /// before its own.
    pub fn close_orphans<S: DeserializeOwned, I: DeserializeOwned>(
        &self,
        owner: Option<&Owner>,
        has_dropped: impl Fn(&str) -> bool,
        close: impl Fn(S, I, Option<StoredEvent>) -> Change,
    ) -> Result<Vec<(Change, u64)>> {
        let (mut orphans, mut alive, db) = (Vec::new(), HashMap::new(), self.db()?);
        let sql = "SELECT id, owner FROM conversations WHERE owner IS NOT NULL";
        for (id, theirs) in db.all(sql, &[], |row| Ok((row.get::<String>(0)?, row.get::<String>(1)?)))? {
            let is_orphan = match alive.entry(theirs.clone()) {
                _ if owner.is_some_and(|owner| owner.name == theirs) => has_dropped(&id),
                Entry::Occupied(known) => !known.get(),
                Entry::Vacant(unknown) => !*unknown.insert(self.is_alive(&db, &theirs)?),
            };
            orphans.extend(is_orphan.then_some((id, theirs)));
        }
        if orphans.is_empty() {
            return Ok(Vec::new());
        }
        let (db, mut closed) = (db.transaction()?, Vec::new());
        db.lock("orphans")?;
        for (id, theirs) in orphans {
            let sql = format!("SELECT session, inbox FROM conversations WHERE id = ? AND owner = ? {}", locking(&db));
            let Some((session, inbox)) = db.all(&sql, &params![&id, &theirs], parse)?.pop() else { continue };
            let change = close(session, inbox, super::read::last_tool_event(&db, &id)?);
            closed.extend(apply(&db, &theirs, &change)?.map(|before| (change, before)));
        }
        db.commit().map(|()| closed)
    }
}

fn parse<S: DeserializeOwned, I: DeserializeOwned>(row: Row<'_>) -> Result<(S, I)> {
    Ok((row.json(0)?, row.json(1)?))
}

/// Keeps the rows that were read as they are, until the transaction ends.
fn locking(db: &Db<'_>) -> &'static str {
    db.pick("", "FOR NO KEY UPDATE")
}

/// None if the conversation is not this owner's.
fn apply(db: &Db<'_>, owner: &str, change: &Change) -> Result<Option<u64>> {
    // Its texts may be long, and most changes have no head.
    let texts = if change.head.is_some() { "folded" } else { "''" };
    let sql = format!("SELECT seq, owner, {texts} FROM conversations WHERE id = ? {}", locking(db));
    let mut found = db.all(&sql, &params![&change.id], |row| {
        Ok((row.get::<i64>(0)?, row.get::<Option<&str>>(1)? == Some(owner), row.get::<String>(2)?))
    })?;
    let seq = match (found.pop(), &change.head) {
        (Some((_, false, _)), _) | (None, None) => return Ok(None),
        (Some((seq, ..)), None) => seq,
        (found, Some(Head { repo, status, is_at_rest, texts, session, inbox })) => {
            let mut folded = found.map_or_else(|| change.id.to_lowercase(), |(.., folded)| folded);
            // SQLite takes a text to end at a NUL.
            for text in texts.iter().map(|text| text.replace('\0', " ")) {
                if !folded.contains(&text) {
                    folded.extend(["\n", &text]);
                }
            }
            db.scalar(
                "INSERT INTO conversations (id, repo, status, owner, folded, session, inbox)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
                 ON CONFLICT (id) DO UPDATE SET status = ?3, owner = ?4, folded = ?5, session = ?6, inbox = ?7
                 RETURNING seq",
                &params![&change.id, repo, *status, Some(owner).filter(|_| !is_at_rest), folded, session, inbox],
            )?
        }
    };
    let sql = "SELECT coalesce(max(id), 0) FROM conversation_events WHERE conversation = ?";
    let before: u64 = db.scalar(sql, &params![seq])?;
    let events = (before + 1..).zip(&change.events);
    let rows = events.map(|(id, NewEvent { name, at, data })| params![seq, id, *name, *at, data.to_string()]);
    db.insert("conversation_events", rows, "")?;
    if let Some((from, messages)) = &change.messages {
        let from = *from as i64;
        db.execute("DELETE FROM conversation_messages WHERE conversation = ? AND position >= ?", &params![seq, from])?;
        db.insert("conversation_messages", (from..).zip(messages).map(|(at, message)| params![seq, at, message]), "")?;
    }
    if let Some(attachments) = &change.attachments {
        db.execute("DELETE FROM conversation_attachments WHERE conversation = ?", &params![seq])?;
        db.insert("conversation_attachments", attachments.iter().map(|json| params![seq, json]), "")?;
    }
    if let Some(order) = change.order {
        db.execute("UPDATE conversation_orders SET answer = ? WHERE seq = ?", &params![before, order])?;
    }
    Ok(Some(before))
}
