//! Small named texts that all replicas of a fleet share, in place of the files of a base directory.

use crate::sql::{Conditions, params};
use crate::{Error, LazyStore, Result, Store};
use std::collections::HashMap;

const PUT: &str = "INSERT INTO settings VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET text = ?2";
const SYNC: &str = "sync/wanted/";

impl Store {
    /// Asks every replica to sync its working copy of a repository. Answers the request's mark.
    pub fn request_sync(&self, repo: &str) -> Result<String> {
        let mark = ulid::Ulid::generate().to_string();
        self.set_setting(&format!("{SYNC}{}", repo.to_lowercase()), &mark).map(|()| mark)
    }

    /// The mark of each repository's last request, by its name in lower case.
    pub fn sync_requests(&self) -> Result<HashMap<String, String>> {
        Ok(self.settings(SYNC)?.into_iter().map(|(name, mark)| (name[SYNC.len()..].to_owned(), mark)).collect())
    }

    pub fn setting(&self, name: &str) -> Result<Option<String>> {
        self.db()?.one("SELECT text FROM settings WHERE name = ?", &params![name])
    }

    /// Those whose names start so, in the order of their names.
    pub fn settings(&self, start: &str) -> Result<Vec<(String, String)>> {
        let sql = "SELECT name, text FROM settings WHERE starts_with(name, ?) ORDER BY name";
        self.db()?.all(sql, &params![start], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn set_setting(&self, name: &str, text: &str) -> Result<()> {
        self.db()?.execute(PUT, &params![name, text]).map(drop)
    }

    pub fn remove_setting(&self, name: &str) -> Result<()> {
        self.db()?.execute("DELETE FROM settings WHERE name = ?", &params![name]).map(drop)
    }

    /// Replaces the text with what `change` makes of it, and answers that. Other replicas' changes wait meanwhile.
    pub fn change_setting<E: From<Error>>(
        &self,
        name: &str,
        change: impl FnOnce(Option<String>) -> std::result::Result<String, E>,
    ) -> std::result::Result<String, E> {
        let db = self.db()?.transaction()?;
        db.lock(name)?;
        let text = change(db.one("SELECT text FROM settings WHERE name = ?", &params![name])?)?;
        db.execute(PUT, &params![name, &text])?;
        db.commit()?;
        Ok(text)
    }
}

/// A fleet's settings, as the config reads and changes them.
pub struct SharedSettings(pub LazyStore);

impl glassbox_config::SharedFiles for SharedSettings {
    fn read(&self, names: &[&str]) -> glassbox_config::Result<HashMap<String, String>> {
        let mut which = Conditions::default();
        which.one_of("name", names.iter().copied());
        let sql = format!("SELECT name, text FROM settings WHERE {which}");
        Ok(self.0.open()?.db()?.all(&sql, &which.params, |row| Ok((row.get(0)?, row.get(1)?)))?.into_iter().collect())
    }

    fn change(
        &self,
        name: &str,
        change: &mut dyn FnMut(Option<String>) -> glassbox_config::Result<String>,
    ) -> glassbox_config::Result<String> {
        self.0.open()?.change_setting(name, change)
    }

    fn location(&self) -> String {
        self.0.services().database.as_ref().map(|database| database.location()).unwrap_or_default()
    }
}

impl From<Error> for glassbox_config::Error {
    fn from(error: Error) -> glassbox_config::Error {
        glassbox_config::Error::Shared(error.to_string())
    }
}
