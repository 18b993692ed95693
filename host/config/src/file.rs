//! Reads and atomically replaces a small file that holds secrets.

use crate::{Error, Result};
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

const MAX_BYTES: usize = 4 << 20;

/// None if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    Ok(read_bytes(path, MAX_BYTES)?.map(|bytes| glassbox_model::saved_text(&bytes)))
}

pub fn read_bytes(path: &Path, limit: usize) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes)) {
        Ok(length) => check_length(length, limit).map(|()| Some(bytes)).map_err(|problem| bad(path, problem)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(source) => Err(Error::Read { path: path.to_owned(), source }),
    }
}

/// The file to replace, so that a link stays a link, also one whose file is yet to be made.
pub fn behind_links(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|error| match fs::read_link(path) {
        // A loop of links has another error.
        Ok(target) if error.kind() == ErrorKind::NotFound => behind_links(&path.with_file_name("").join(target)),
        _ => std::path::absolute(path),
    })
}

pub fn bad(path: &Path, problem: String) -> Error {
    Error::BadFile { path: path.to_owned(), problem }
}

/// Replaces the text with what `change` makes of it. Other processes' changes wait meanwhile.
pub fn change<T>(path: &Path, change: impl FnOnce(Option<String>) -> Result<(String, T)>) -> Result<T> {
    let unwritable = |source| Error::Write { path: path.to_owned(), source };
    let target = behind_links(path).map_err(unwritable)?;
    let _lock = lock_folder_of(&target, create_folder).map_err(unwritable)?;
    let (text, answer) = change(read(path)?)?;
    check_length(text.len(), MAX_BYTES).map_err(Error::Invalid)?;
    replace(&target, &text, 0o600).and_then(|()| sync_folder(&target.with_file_name(""))).map_err(unwritable)?;
    Ok(answer)
}

/// Gives a small private file this text, atomically and durably.
pub fn replace_file(path: &Path, text: String) -> Result<()> {
    change(path, |_| Ok((text, ())))
}

/// Makes the names in a folder survive a power cut, where its file system can.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    match File::open(path)?.sync_all() {
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        synced => synced,
    }
}

/// Adds a file to its folder's `.gitignore`.
pub fn ignore_in_git(path: &Path) -> io::Result<()> {
    let (list, name) = (path.with_file_name(".gitignore"), path.file_name().unwrap_or_default().to_string_lossy());
    let text = glassbox_model::saved_text(&fs::read(&list).unwrap_or_default());
    if text.lines().any(|line| ["*", &name].contains(&line.trim().trim_start_matches('/'))) {
        return Ok(());
    }
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    let mut file = OpenOptions::new().create(true).append(true).open(list)?;
    writeln!(file, "{gap}/{name}")?;
    file.sync_all()
}

pub fn within_limit(text: String) -> Result<String> {
    check_length(text.len(), MAX_BYTES).map(|()| text).map_err(Error::Invalid)
}

fn check_length(length: usize, limit: usize) -> std::result::Result<(), String> {
    if length > limit { Err(format!("the file may hold at most {} MiB", limit >> 20)) } else { Ok(()) }
}

/// A folder that we create is private, and ignores itself in git.
pub fn create_folder(path: &Path) -> io::Result<()> {
    let missing = path.ancestors().take_while(|folder| !folder.exists()).count();
    if missing > 0 {
        fs::DirBuilder::new().mode(0o700).recursive(true).create(path)?;
        let mut list = File::create(path.join(".gitignore"))?;
        list.write_all(b"*\n")?;
        list.sync_all()?;
        for folder in path.ancestors().take(missing + 1) {
            // A folder above ours may be writable and yet not readable.
            sync_folder(folder)
                .or_else(|error| if error.kind() == ErrorKind::PermissionDenied { Ok(()) } else { Err(error) })?;
        }
    }
    Ok(())
}

/// `create` makes the folder if it is missing.
pub fn lock_folder_of(file: &Path, create: fn(&Path) -> io::Result<()>) -> io::Result<File> {
    let path = file.parent().unwrap_or(file);
    create(path)?;
    let folder = File::open(path)?;
    folder.lock()?;
    Ok(folder)
}

/// The caller holds a lock on the folder. The umask narrows the `mode` of a new file.
pub fn replace(path: &Path, contents: impl AsRef<[u8]>, mode: u32) -> io::Result<()> {
    // One name will do under the lock, and the next write clears what a killed one left.
    let draft = path.with_file_name(format!(".{}.new", path.file_name().unwrap_or_default().to_string_lossy()));
    let _ = fs::remove_file(&draft);
    let old = fs::metadata(path).ok();
    let first_mode = if old.is_some() { 0o600 } else { mode };
    let mut file = OpenOptions::new().write(true).create_new(true).mode(first_mode).open(&draft)?;
    let hand_over = |old: fs::Metadata| {
        // Root must not lock the owner out. Anyone else cannot give a file away.
        let _ = fchown(&file, Some(old.uid()), Some(old.gid()));
        file.set_permissions(fs::Permissions::from_mode(mode))
    };
    let replaced = old
        .map_or(Ok(()), hand_over)
        .and_then(|()| file.write_all(contents.as_ref()))
        .and_then(|()| file.sync_all())
        .and_then(|()| fs::rename(&draft, path));
    replaced.inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// Not atomic, but the file keeps its other names and its ACL.
pub fn overwrite(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).open(path)?;
    file.write_all(contents)?;
    file.set_len(contents.len() as u64)?;
    file.sync_all()
}

pub fn has_hard_links(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.nlink() > 1)
}

/// The group's bits of its mode are then the ACL's mask, which a copy would grant to the group.
pub fn has_acl(path: &Path) -> bool {
    rustix::fs::getxattr(path, "system.posix_acl_access", &mut [0_u8; 0]).is_ok()
}
