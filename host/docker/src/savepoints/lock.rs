//! Lets one process at a time work on a container. The system frees the lock of a process that is killed, which is how
//! a journal without a lock is known to be abandoned.

use crate::Error;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Not `TMPDIR`, which differs between the processes that must meet here.
const FOLDER: &str = "/tmp";
const RETRY_INTERVAL: Duration = Duration::from_millis(50);

pub struct Lock {
    path: PathBuf,
    _file: File,
}

impl Lock {
    pub async fn take(key: &str) -> Result<Lock, Error> {
        let path = Path::new(FOLDER).join(format!("glassbox-savepoint-{key}.lock"));
        loop {
            match try_lock(&path) {
                Ok(Some(file)) => return Ok(Lock { path, _file: file }),
                Ok(None) => tokio::time::sleep(RETRY_INTERVAL).await,
                Err(why) => return Err(Error::Lock { path, why }),
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

fn try_lock(path: &Path) -> io::Result<Option<File>> {
    let file = match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => match File::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => return Ok(None),
            opened => opened?,
        },
        created => created?,
    };
    match file.try_lock() {
        // Its last holder may have removed the file since we opened it.
        Ok(()) => Ok((file.metadata()?.nlink() > 0).then_some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
