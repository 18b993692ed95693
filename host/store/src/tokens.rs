//! The service's named tokens. Only a hash of each is kept: they are random, so a fast one is enough.

use crate::sql::{hash, params};
use crate::{Result, Store};
use glassbox_model::Caller;
use serde::{Deserialize, Serialize};

/// Times are epoch milliseconds. A stored format: fields are only added.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Token {
    #[serde(flatten)]
    pub caller: Caller,
    pub created_at: i64,
    pub created_by: String,
    /// From then on it is refused.
    pub revoked_at: Option<i64>,
}

impl Store {
    /// False if a token that still holds has its name. One that was revoked gives way.
    pub fn add_token(&self, secret: &str, token: &Token) -> Result<bool> {
        let (db, name) = (self.db()?.transaction()?, params![&token.caller.name]);
        db.lock("tokens")?;
        let same: Vec<Token> = db.json("SELECT token FROM tokens WHERE nocase(name) = nocase(?)", &name)?;
        if same.iter().any(|other| other.revoked_at.is_none()) {
            return Ok(false);
        }
        db.execute("DELETE FROM tokens WHERE nocase(name) = nocase(?)", &name)?;
        db.insert("tokens", [params![hash(secret), &token.caller.name, serde_json::to_string(token)?]], "")?;
        db.commit().map(|()| true)
    }

    /// Also one that was revoked.
    pub fn token(&self, secret: &str) -> Result<Option<Token>> {
        Ok(self.db()?.json("SELECT token FROM tokens WHERE hash = ?", &params![hash(secret)])?.pop())
    }

    pub fn tokens(&self) -> Result<Vec<Token>> {
        self.db()?.json("SELECT token FROM tokens ORDER BY nocase(name)", &[])
    }

    /// None if no token has this name.
    pub fn revoke_token(&self, name: &str) -> Result<Option<Token>> {
        let db = self.db()?.transaction()?;
        db.lock("tokens")?;
        let mut found = db.json::<Token>("SELECT token FROM tokens WHERE nocase(name) = nocase(?)", &params![name])?;
        let Some(mut token) = found.pop() else { return Ok(None) };
        token.revoked_at.get_or_insert_with(glassbox_model::now_ms);
        let sql = "UPDATE tokens SET token = ? WHERE nocase(name) = nocase(?)";
        db.execute(sql, &params![serde_json::to_string(&token)?, name])?;
        db.commit().map(|()| Some(token))
    }
}
