use crate::support::*;
use glassbox_plugins::Options;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use tempfile::TempDir;

fn load_and_call(cache_dir: &Path) {
    let plugin = load(Options { cache_dir: Some(cache_dir.to_owned()), ..options() });
    assert_eq!(plugin.detect(&command("42")).unwrap(), 42);
}

fn entries(cache_dir: &Path) -> Vec<PathBuf> {
    fs::read_dir(cache_dir.join("compiled-plugins")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn filled_cache() -> (TempDir, PathBuf) {
    let dir = TempDir::new().unwrap();
    load_and_call(dir.path());
    let [entry] = entries(dir.path()).try_into().unwrap();
    (dir, entry)
}

fn last_used(path: &Path, days_ago: u64) {
    let time = SystemTime::now() - Duration::from_secs(days_ago * 24 * 3600);
    File::open(path).unwrap().set_modified(time).unwrap();
}

#[test]
fn an_entry_is_private_and_used_again() {
    let (dir, entry) = filled_cache();
    let before = entry.metadata().unwrap();
    assert_eq!(entry.parent().unwrap().metadata().unwrap().mode() & 0o777, 0o700);
    assert_eq!(before.mode() & 0o777, 0o600);

    last_used(&entry, 10);
    load_and_call(dir.path());
    let after = entry.metadata().unwrap();
    assert_eq!(after.ino(), before.ino(), "it was compiled again");
    assert!(after.mtime() >= before.mtime(), "its use was not recorded");
}

#[test]
fn a_damaged_entry_is_replaced() {
    let (dir, entry) = filled_cache();
    let intact = fs::read(&entry).unwrap();
    let mut flipped = intact.clone();
    flipped[intact.len() / 2] ^= 1;
    for damaged in [&flipped, &intact[..intact.len() / 2], &[]] {
        fs::write(&entry, damaged).unwrap();
        load_and_call(dir.path());
        assert!(fs::read(&entry).unwrap() == intact);
    }
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_time() {
    // Permissions would not stop root, so something else stands in the way.
    let (dir, entry) = filled_cache();
    load_and_call(&entry);

    fs::remove_file(&entry).unwrap();
    fs::create_dir(&entry).unwrap();
    load_and_call(dir.path());
    assert_eq!(entries(dir.path()), [entry], "a temporary file was left");
}

#[test]
fn a_folder_that_others_can_write_to_is_not_used() {
    let dir = TempDir::new().unwrap();
    let folder = dir.path().join("compiled-plugins");
    fs::create_dir(&folder).unwrap();
    fs::set_permissions(&folder, Permissions::from_mode(0o777)).unwrap();
    load_and_call(dir.path());
    assert!(entries(dir.path()).is_empty());
}

#[test]
fn old_entries_and_those_past_the_size_limit_are_pruned() {
    let dir = TempDir::new().unwrap();
    let folder = dir.path().join("compiled-plugins");
    fs::create_dir(&folder).unwrap();
    fs::set_permissions(&folder, Permissions::from_mode(0o700)).unwrap();
    let check = |planted: &[(&str, u64, u64)], kept: &[bool]| {
        entries(dir.path()).iter().for_each(|entry| fs::remove_file(entry).unwrap());
        let paths = Vec::from_iter(planted.iter().map(|(name, mebibytes, days_ago)| {
            let path = folder.join(name);
            File::create(&path).unwrap().set_len(mebibytes << 20).unwrap();
            last_used(&path, *days_ago);
            path
        }));
        load_and_call(dir.path());
        assert_eq!(Vec::from_iter(paths.iter().map(|path| path.exists())), kept);
    };
    check(&[("a", 1, 29), ("b", 1, 31)], &[true, false]);
    check(&[("a", 300, 2), ("b", 300, 1)], &[false, true]);
}
