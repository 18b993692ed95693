//! Removes a run's scratch folder.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

pub fn remove(scratch: &Path) {
    if fs::remove_dir_all(scratch).is_err() {
        // Some tools leave read-only folders, such as Go's module cache.
        make_writable(scratch);
        let _ = fs::remove_dir_all(scratch);
    }
}

fn make_writable(top: &Path) {
    let mut pending = vec![top.to_owned()];
    while let Some(path) = pending.pop() {
        if fs::symlink_metadata(&path).is_ok_and(|metadata| metadata.is_dir()) {
            let _ = fs::set_permissions(&path, Permissions::from_mode(0o700));
            pending.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()));
        }
    }
}
