//! What the store needs of PostgreSQL and of an object store. The `fleet` crate provides both. Every call blocks.

use crate::Result;
pub use crate::sql::{Row, Value};
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

/// Without either, all is in the base directory.
#[derive(Clone, Default)]
pub struct Services {
    pub database: Option<Arc<dyn Database>>,
    pub objects: Option<Arc<dyn Objects>>,
}

/// What fails because the server cannot be reached is [`Error::Unavailable`](crate::Error::Unavailable).
pub trait Database: Send + Sync {
    fn connect(&self) -> Result<Box<dyn Connection>>;

    /// Apart from the others, so that no load can hold up the renewal of leases.
    fn connect_for_leases(&self) -> Result<Box<dyn Connection>>;

    /// For people; without a password.
    fn location(&self) -> String;
}

/// One that is dropped within a transaction rolls it back. Parameters are `$1`, `$2` and so on.
pub trait Connection {
    fn query(&self, sql: &str, params: &[Value<'_>], visit: &mut dyn FnMut(Row<'_>) -> Result<()>) -> Result<()>;

    /// Answers the number of rows that it changed.
    fn execute(&self, sql: &str, params: &[Value<'_>]) -> Result<u64>;

    /// `script` begins a transaction, and may have further statements.
    fn begin(&self, script: &str) -> Result<()>;

    /// `script` ends with `COMMIT`.
    fn commit(&self, script: &str) -> Result<()>;
}

/// What fails because the store cannot be reached is [`UNREACHABLE`].
pub trait Objects: Send + Sync {
    /// Each key with the file that has its content.
    fn put(&self, files: Vec<(String, PathBuf)>) -> io::Result<()>;

    /// As much of the range as there is, and the length of the whole.
    fn read(&self, key: &str, range: Range<u64>) -> io::Result<(Vec<u8>, u64)>;

    fn remove_folder(&self, folder: &str) -> io::Result<()>;

    fn location(&self) -> String;
}

pub const UNREACHABLE: io::ErrorKind = io::ErrorKind::NotConnected;
