//! The webhooks that are still owed. Each has one owner, who sends it.

use crate::sql::params;
use crate::{Owner, Result, Store};

#[derive(Clone, Debug)]
pub struct Webhook {
    pub id: String,
    pub conversation: String,
    pub url: String,
    /// Those that have failed.
    pub attempts: u32,
    /// When to try next, in epoch milliseconds.
    pub due: i64,
}

impl Store {
    pub fn add_webhook(&self, owner: &Owner, Webhook { id, conversation, url, attempts, due }: &Webhook) -> Result<()> {
        let row = params![id, conversation, url, *attempts, *due, &owner.name];
        self.db()?.insert("webhooks", [row], "ON CONFLICT (id) DO NOTHING")
    }

    /// Stores its attempts and when it is due. False if it is gone, or another has taken it over.
    pub fn update_webhook(&self, owner: &Owner, Webhook { id, attempts, due, .. }: &Webhook) -> Result<bool> {
        let sql = "UPDATE webhooks SET attempts = ?, due = ? WHERE id = ? AND owner = ?";
        Ok(self.db()?.execute(sql, &params![*attempts, *due, id, &owner.name])? > 0)
    }

    pub fn remove_webhook(&self, id: &str) -> Result<()> {
        self.db()?.execute("DELETE FROM webhooks WHERE id = ?", &params![id]).map(drop)
    }

    pub fn has_webhooks(&self) -> Result<bool> {
        self.db()?.scalar("SELECT EXISTS (SELECT 1 FROM webhooks)", &[])
    }

    /// Takes over those whose owner has died, and answers all that this one has.
    pub fn adopt_webhooks(&self, owner: &Owner) -> Result<Vec<Webhook>> {
        let db = self.db()?;
        for other in db.column::<String>("SELECT DISTINCT coalesce(owner, '') FROM webhooks", &[])? {
            if other != owner.name && !self.is_alive(&db, &other)? {
                db.execute(
                    "UPDATE webhooks SET owner = ? WHERE coalesce(owner, '') = ?",
                    &params![&owner.name, other],
                )?;
            }
        }
        db.all(
            "SELECT id, conversation, url, attempts, due FROM webhooks WHERE owner = ?",
            &params![&owner.name],
            |row| {
                let (attempts, due) = (row.get(3)?, row.get(4)?);
                Ok(Webhook { id: row.get(0)?, conversation: row.get(1)?, url: row.get(2)?, attempts, due })
            },
        )
    }
}
