//! Locks that end with their process, however it ends: file locks on one machine, and rows with an expiry on a fleet.

mod rows;

pub use rows::Leases;

use crate::sql::{Db, params};
use crate::{Backend, Error, Result, Store};
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

const FOLDER: &str = "locks";
const OWNER: &str = "owner-";

/// Held until it is dropped.
pub struct Lease(Held);

enum Held {
    File { _lock: File },
    Row(rows::Held),
}

impl Lease {
    /// As [`Store::line`] lists it.
    pub fn name(&self) -> &str {
        match &self.0 {
            Held::File { .. } => "",
            Held::Row(held) => &held.name,
        }
    }
}

/// Held for as long as a process may work on conversations or send webhooks.
pub struct Owner {
    pub(crate) name: String,
    file: Option<PathBuf>,
    _lease: Lease,
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.file.iter().for_each(|path| drop(fs::remove_file(path)));
    }
}

impl Store {
    /// Whether replicas on other machines may use it too.
    pub fn is_shared(&self) -> bool {
        self.leases().is_some()
    }

    pub fn become_owner(&self) -> Result<Owner> {
        let name = ulid::Ulid::generate().to_string();
        if self.is_shared() {
            let db = self.db()?.transaction()?;
            let lease = self.take_new(&db, format!("{OWNER}{name}"))?;
            return db.commit().map(|()| Owner { name, file: None, _lease: lease });
        }
        let (unlocked, path) = (self.lock_path(&format!("new-{name}")), self.lock_path(&format!("{OWNER}{name}")));
        // It is locked before it gets the name under which a sweep would take it for a dead process's.
        let lock = create(&unlocked).and_then(|file| file.lock().and(fs::rename(&unlocked, &path)).map(|()| file));
        let lock = lock.map_err(|source| Error::Files { path: path.clone(), source })?;
        Ok(Owner { name, file: Some(path), _lease: Lease(Held::File { _lock: lock }) })
    }

    /// A lock among all who share the store. None if another holds it.
    pub fn try_lock(&self, name: &str) -> Result<Option<Lease>> {
        if let Some(leases) = self.leases() {
            return Ok(leases.take(&self.db()?, name.to_owned())?.map(|held| Lease(Held::Row(held))));
        }
        let path = self.lock_path(name);
        let locked = create(&path).and_then(|file| match file.try_lock() {
            Ok(()) => Ok(Some(Lease(Held::File { _lock: file }))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        });
        locked.map_err(|source| Error::Files { path, source })
    }

    /// Of a fleet's lock.
    pub fn is_locked(&self, name: &str) -> Result<bool> {
        is_held(&self.db()?, name)
    }

    /// Takes the last place in one of a fleet's lines, and answers it with the number of places before it.
    /// None if there are `most` already.
    pub fn join_line(&self, line: &str, most: u64) -> Result<Option<(Lease, u64)>> {
        let db = self.db()?.transaction()?;
        db.lock(line)?;
        let before = places(&db, line)?.len() as u64;
        if before >= most {
            return Ok(None);
        }
        let lease = self.take_new(&db, format!("{line}/{}", ulid::Ulid::generate()))?;
        db.commit().map(|()| Some((lease, before)))
    }

    /// The names of its places, the first first.
    pub fn line(&self, line: &str) -> Result<Vec<String>> {
        places(&self.db()?, line)
    }

    /// Removes the files of owners that have died.
    pub fn sweep_owners(&self) {
        for file in fs::read_dir(self.base_dir.join(FOLDER)).into_iter().flatten().flatten() {
            if file.file_name().to_string_lossy().starts_with(OWNER) && !is_locked(&file.path()) {
                let _ = fs::remove_file(file.path());
            }
        }
    }

    pub(crate) fn is_alive(&self, db: &Db<'_>, owner: &str) -> Result<bool> {
        let name = format!("{OWNER}{owner}");
        if self.is_shared() { is_held(db, &name) } else { Ok(is_locked(&self.lock_path(&name))) }
    }

    /// On a fleet, of a name that nobody else can have.
    pub(crate) fn take_new(&self, db: &Db<'_>, name: String) -> Result<Lease> {
        let held = self.leases().map(|leases| leases.take(db, name.clone())).transpose()?.flatten();
        held.map(|held| Lease(Held::Row(held))).ok_or(Error::Exists(name))
    }

    fn leases(&self) -> Option<&std::sync::Arc<Leases>> {
        match &self.backend {
            Backend::Sqlite(_) => None,
            Backend::Postgres(_, leases) => Some(leases),
        }
    }

    fn lock_path(&self, name: &str) -> PathBuf {
        self.base_dir.join(FOLDER).join(name)
    }
}

/// On a fleet.
pub fn is_held(db: &Db<'_>, name: &str) -> Result<bool> {
    db.scalar("SELECT EXISTS (SELECT 1 FROM live_leases WHERE name = ?)", &params![name])
}

/// In doubt, it is.
pub fn is_locked(path: &Path) -> bool {
    match File::open(path) {
        Ok(file) => file.try_lock_shared().is_err(),
        Err(error) => ![io::ErrorKind::NotFound, io::ErrorKind::NotADirectory].contains(&error.kind()),
    }
}

fn places(db: &Db<'_>, line: &str) -> Result<Vec<String>> {
    db.column("SELECT name FROM live_leases WHERE starts_with(name, ?) ORDER BY seq", &params![format!("{line}/")])
}

fn create(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create(path)
}
