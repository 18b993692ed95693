//! Who changed the service's settings and tokens, and when.

use crate::sql::params;
use crate::{Result, Store};

#[derive(Clone, Debug, PartialEq, serde::Serialize, schemars::JsonSchema)]
pub struct Audited {
    /// Epoch milliseconds.
    pub at: i64,
    /// The name of a token, `administrator`, or a user of the service's machine.
    pub who: String,
    /// It holds no secret.
    pub what: String,
}

impl Store {
    pub fn audit(&self, who: &str, what: &str) -> Result<()> {
        self.db()?.insert("audit (at, who, what)", [params![glassbox_model::now_ms(), who, what]], "")
    }

    /// Newest first, and how many there are in all.
    pub fn audited(&self, limit: u32, offset: u32) -> Result<(Vec<Audited>, u32)> {
        let (db, sql) = (self.db()?, "SELECT at, who, what FROM audit ORDER BY seq DESC LIMIT ? OFFSET ?");
        let page = db.all(sql, &params![limit, offset], |row| {
            Ok(Audited { at: row.get(0)?, who: row.get(1)?, what: row.get(2)? })
        })?;
        Ok((page, db.scalar("SELECT count(*) FROM audit", &[])?))
    }
}
