//! What is particular to SQLite and a folder. `tests/e2e/fleet/store.rs` has the suite for both databases.

use glassbox_model::{Outcome, Run, Status, Test};
use glassbox_store::services::Services;
use glassbox_store::{Origin, Results, Store};

fn run(id: &str) -> Run {
    Run { id: id.into(), command: "npm test".into(), cwd: "/app".into(), ..Run::default() }
}

fn complete(store: &Store, id: &str, outcome: Outcome) -> std::path::PathBuf {
    let claim = store.begin(&run(id), "app", Origin::Local).unwrap();
    let tests = [Test { name: "it's; DROP TABLE runs".into(), outcome, ..Test::default() }];
    store
        .finish(
            &Run { status: Status::Failed, ..run(id) },
            &Results { tests: &tests, details: "{}".into(), ..Results::default() },
        )
        .unwrap();
    claim.folder().to_owned()
}

fn ids(store: &Store) -> Vec<String> {
    store.list(None).unwrap().into_iter().map(|run| run.id).collect()
}

#[test]
fn eviction_takes_the_oldest_with_their_files_but_not_a_live_run() {
    let base = tempfile::tempdir().unwrap();
    let store = Store::open(base.path(), Services::default()).unwrap();
    let _live = store.begin(&run("live"), "app", Origin::Local).unwrap();
    let folders = ["a", "b", "c"].map(|id| complete(&store, id, Outcome::Passed));
    store.evict("c", Some(2)).unwrap();
    assert_eq!(ids(&store), ["c", "b", "live"]);
    assert_eq!(folders.map(|folder| folder.exists()), [false, true, true]);
}

#[test]
fn a_run_that_lost_its_process_is_killed_and_loses_its_files() {
    let base = tempfile::tempdir().unwrap();
    let store = Store::open(base.path(), Services::default()).unwrap();
    let claim = store.begin(&run("a"), "app", Origin::Local).unwrap();
    let folder = claim.folder().to_owned();
    assert_eq!(store.find("a").unwrap().unwrap().status, Status::Running);
    drop(claim);
    store.evict("a", None).unwrap();
    assert_eq!(store.find("a").unwrap().unwrap().status, Status::Killed);
    assert!(!folder.exists());
}

#[test]
fn a_newer_schema_is_refused_untouched() {
    let base = tempfile::tempdir().unwrap();
    let path = base.path().join("glassbox.sqlite");
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 99).unwrap();
    let before = std::fs::read(&path).unwrap();
    let message = Store::open(base.path(), Services::default()).err().unwrap().to_string();
    assert!(message.contains("schema version 99") && message.contains("upgrade glassbox"), "{message}");
    assert_eq!(std::fs::read(&path).unwrap(), before);
}

#[test]
fn many_first_starts_at_once_all_succeed() {
    let base = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for id in 0..8 {
            let base = base.path();
            scope.spawn(move || {
                complete(&Store::open(base, Services::default()).unwrap(), &id.to_string(), Outcome::Passed)
            });
        }
    });
    assert_eq!(ids(&Store::open(base.path(), Services::default()).unwrap()).len(), 8);
}

#[test]
fn eviction_gives_the_databases_space_back() {
    let base = tempfile::tempdir().unwrap();
    let store = Store::open(base.path(), Services::default()).unwrap();
    let claim = store.begin(&run("large"), "app", Origin::Local).unwrap();
    store.finish(&run("large"), &Results { details: "x".repeat(4 << 20), ..Results::default() }).unwrap();
    drop(claim);
    store.evict("large", Some(0)).unwrap();
    drop(store);
    assert!(base.path().join("glassbox.sqlite").metadata().unwrap().len() < 1 << 20);
}

#[test]
fn eviction_takes_a_folder_without_a_row_unless_it_holds_evidence() {
    let base = tempfile::tempdir().unwrap();
    let store = Store::open(base.path(), Services::default()).unwrap();
    let files = ["unborn/lock", "of-another-database/log-0"].map(|file| base.path().join("runs").join(file));
    for file in &files {
        std::fs::create_dir(file.parent().unwrap()).unwrap();
        std::fs::write(file, "").unwrap();
    }
    store.evict("a", None).unwrap();
    assert_eq!(files.map(|file| file.parent().unwrap().exists()), [false, true]);
}
