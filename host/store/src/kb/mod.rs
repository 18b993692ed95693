//! The knowledge base's tables. An entry is JSON here; its meaning is the `kb` crate's.

mod bm25;
mod entries;
pub(crate) mod index;
mod vectors;

pub use entries::{Filter, Row};
pub use index::{Scope, Statistics};
pub use vectors::{StoredModel, Unembedded};

use crate::sql::Db;
use crate::{Error, Result, Store};

pub struct Reader<'a>(pub(crate) &'a Db<'a>);

/// A transaction. The index follows at its end, so a search within it sees the earlier state.
pub struct Writer<'a> {
    reader: Reader<'a>,
    index: index::Changes,
}

impl<'a> std::ops::Deref for Writer<'a> {
    type Target = Reader<'a>;

    fn deref(&self) -> &Reader<'a> {
        &self.reader
    }
}

impl Store {
    /// `work` sees one state of the tables.
    pub fn read_kb<T>(&self, work: impl FnOnce(&Reader<'_>) -> Result<T>) -> Result<T> {
        work(&Reader(&self.db()?.snapshot()?))
    }

    /// Stores all that `work` writes, or none of it.
    pub fn write_kb<T, E: From<Error>>(
        &self,
        work: impl FnOnce(&mut Writer<'_>) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        let transaction = self.db()?.transaction()?;
        transaction.lock("kb")?;
        let mut writer = Writer { reader: Reader(&transaction), index: index::Changes::default() };
        let answer = work(&mut writer)?;
        writer.index.apply(&transaction)?;
        transaction.commit()?;
        Ok(answer)
    }
}
