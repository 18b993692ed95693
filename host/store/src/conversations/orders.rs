//! What a process asks of a conversation that another owns.

use crate::sql::params;
use crate::{Owner, Result, Store};

const REFUSED: i64 = -1;

pub struct Order {
    pub number: i64,
    pub conversation: String,
    /// None asks it to stop.
    pub message: Option<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum OrderState {
    Waiting,
    /// The message is stored, after the event with this id.
    Taken(u64),
    Refused,
    /// The owner has let the conversation go.
    Void,
}

impl Store {
    /// Answers the order's number. None if nobody owns the conversation.
    pub fn give_order(&self, id: &str, message: Option<&str>) -> Result<Option<i64>> {
        let sql = "INSERT INTO conversation_orders (conversation, owner, message)
                   SELECT seq, owner, CAST(? AS TEXT) FROM conversations WHERE id = ? AND owner IS NOT NULL RETURNING seq";
        self.db()?.one(sql, &params![message, id])
    }

    /// Any state but the first is told once.
    pub fn order_state(&self, number: i64) -> Result<OrderState> {
        let sql = "DELETE FROM conversation_orders WHERE seq = ? AND (answer IS NOT NULL OR NOT EXISTS (
                       SELECT 1 FROM conversations
                       WHERE conversations.seq = conversation AND conversations.owner = conversation_orders.owner))
                   RETURNING answer";
        let (db, number) = (self.db()?.transaction()?, params![number]);
        let state = match db.one::<Option<i64>>(sql, &number)? {
            Some(Some(REFUSED)) => OrderState::Refused,
            Some(Some(before)) => OrderState::Taken(before as u64),
            None if db.one::<i64>("SELECT seq FROM conversation_orders WHERE seq = ?", &number)?.is_some() => {
                OrderState::Waiting
            }
            _ => OrderState::Void,
        };
        db.commit().map(|()| state)
    }

    /// Those that wait for this owner, oldest first. A [`Change`](super::Change) answers one.
    pub fn orders(&self, owner: &Owner) -> Result<Vec<Order>> {
        let sql = "SELECT orders.seq, id, message FROM conversation_orders orders
                   JOIN conversations ON conversations.seq = conversation
                   WHERE orders.owner = ?1 AND conversations.owner = ?1 AND answer IS NULL ORDER BY orders.seq";
        self.db()?.all(sql, &params![&owner.name], |row| {
            Ok(Order { number: row.get(0)?, conversation: row.get(1)?, message: row.get(2)? })
        })
    }

    pub fn refuse_order(&self, number: i64) -> Result<()> {
        self.db()?
            .execute("UPDATE conversation_orders SET answer = ? WHERE seq = ?", &params![REFUSED, number])
            .map(drop)
    }
}
