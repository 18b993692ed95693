use glassbox_model::{Outcome, Run, Status, Test};
use glassbox_store::Store;

fn run(id: &str) -> Run {
    Run { id: id.into(), command: "npm test".into(), cwd: "/app".into(), ..Run::default() }
}

fn complete(store: &Store, id: &str, outcome: Outcome) -> std::path::PathBuf {
    let claim = store.begin(&run(id)).unwrap();
    let tests = [Test { name: "it's; DROP TABLE runs".into(), outcome, ..Test::default() }];
    store.finish(&Run { status: Status::Failed, ..run(id) }, &tests, &[], &"details", "summary").unwrap();
    claim.folder().to_owned()
}

fn ids(store: &Store) -> Vec<String> {
    store.list(None).unwrap().into_iter().map(|run| run.id).collect()
}

#[test]
fn a_run_survives_reopening() {
    let base = tempfile::tempdir().unwrap();
    complete(&Store::open(base.path()).unwrap(), "abc", Outcome::Failed);
    let store = Store::open(base.path()).unwrap();
    let stored = store.load::<String>(store.find("AB").unwrap().unwrap()).unwrap();
    assert_eq!((stored.run.status, stored.details.as_deref()), (Status::Failed, Some("details")));
    assert_eq!(stored.tests[0].name, "it's; DROP TABLE runs");
}

#[test]
fn an_ambiguous_prefix_or_a_wildcard_finds_nothing() {
    let base = tempfile::tempdir().unwrap();
    let store = Store::open(base.path()).unwrap();
    complete(&store, "ab1", Outcome::Passed);
    complete(&store, "ab2", Outcome::Passed);
    assert_eq!((store.find("ab").unwrap(), store.find("%1").unwrap()), (None, None));
}

#[test]
fn eviction_takes_the_oldest_with_their_files_but_not_a_live_run() {
    let base = tempfile::tempdir().unwrap();
    let store = Store::open(base.path()).unwrap();
    let _live = store.begin(&run("live")).unwrap();
    let folders = ["a", "b", "c"].map(|id| complete(&store, id, Outcome::Passed));
    store.evict("c", Some(2)).unwrap();
    assert_eq!(ids(&store), ["c", "b", "live"]);
    assert_eq!(folders.map(|folder| folder.exists()), [false, true, true]);
}

#[test]
fn a_run_that_lost_its_process_is_killed_and_loses_its_files() {
    let base = tempfile::tempdir().unwrap();
    let store = Store::open(base.path()).unwrap();
    let claim = store.begin(&run("a")).unwrap();
    let folder = claim.folder().to_owned();
    assert_eq!(store.find("a").unwrap().unwrap().status, Status::Running);
    drop(claim);
    store.evict("a", None).unwrap();
    assert_eq!(store.find("a").unwrap().unwrap().status, Status::Killed);
    assert!(!folder.exists());
}

#[test]
fn history_is_newest_first_and_of_one_workspace() {
    let base = tempfile::tempdir().unwrap();
    let store = Store::open(base.path()).unwrap();
    complete(&store, "a", Outcome::Passed);
    complete(&store, "b", Outcome::Failed);
    let _claim = store.begin(&run("c")).unwrap();
    let outcomes: Vec<_> = store.earlier_results(&run("c")).unwrap().into_values().collect();
    assert_eq!(outcomes, [[("b".to_owned(), Outcome::Failed), ("a".to_owned(), Outcome::Passed)]]);
    assert!(store.earlier_results(&Run { sandbox_id: Some("other".into()), ..run("c") }).unwrap().is_empty());
}

#[test]
fn a_newer_schema_is_refused_untouched() {
    let base = tempfile::tempdir().unwrap();
    let path = base.path().join("glassbox.sqlite");
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 99).unwrap();
    let before = std::fs::read(&path).unwrap();
    let message = Store::open(base.path()).err().unwrap().to_string();
    assert!(message.contains("schema version 99") && message.contains("upgrade glassbox"), "{message}");
    assert_eq!(std::fs::read(&path).unwrap(), before);
}

#[test]
fn many_first_starts_at_once_all_succeed() {
    let base = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for id in 0..8 {
            let base = base.path();
            scope.spawn(move || complete(&Store::open(base).unwrap(), &id.to_string(), Outcome::Passed));
        }
    });
    assert_eq!(ids(&Store::open(base.path()).unwrap()).len(), 8);
}

#[test]
fn eviction_gives_the_databases_space_back() {
    let base = tempfile::tempdir().unwrap();
    let store = Store::open(base.path()).unwrap();
    let claim = store.begin(&run("large")).unwrap();
    store.finish(&run("large"), &[], &[], &"x".repeat(4 << 20), "summary").unwrap();
    drop(claim);
    store.evict("large", Some(0)).unwrap();
    drop(store);
    assert!(base.path().join("glassbox.sqlite").metadata().unwrap().len() < 1 << 20);
}

#[test]
fn eviction_takes_a_folder_without_a_row_unless_it_holds_evidence() {
    let base = tempfile::tempdir().unwrap();
    let store = Store::open(base.path()).unwrap();
    let files = ["unborn/lock", "of-another-database/log-0"].map(|file| base.path().join("runs").join(file));
    for file in &files {
        std::fs::create_dir(file.parent().unwrap()).unwrap();
        std::fs::write(file, "").unwrap();
    }
    store.evict("a", None).unwrap();
    assert_eq!(files.map(|file| file.parent().unwrap().exists()), [false, true]);
}
