use glassbox_model::{Run, SECOND, Status, now};
use glassbox_store::services::Services;
use glassbox_store::{Origin, RETENTION_FILE, Results, Store};
use tempfile::TempDir;

const DAY: u64 = 24 * 3600 * SECOND;

struct Base {
    folder: TempDir,
    store: Store,
}

impl Base {
    fn new() -> Base {
        let folder = tempfile::tempdir().unwrap();
        Base { store: Store::open(folder.path(), Services::default()).unwrap(), folder }
    }

    /// Stores a run with a sparse file of that size, then evicts as a process with this limit does.
    fn add(&self, id: &str, bytes: u64, limit: Option<usize>) {
        let run = Run { id: id.into(), started: now(), status: Status::Ok, ..Run::default() };
        let claim = self.store.begin(&run, "app", Origin::Local).unwrap();
        std::fs::File::create(claim.folder().join("log-0")).unwrap().set_len(bytes).unwrap();
        self.store.finish(&run, &Results { details: "{}".into(), ..Results::default() }).unwrap();
        self.store.evict(id, limit).unwrap();
    }

    /// Adds many runs at once. Those without a size are as the first release wrote them.
    fn fill(&self, count: u32, days_old: u64, bytes: Option<u32>) {
        let sql = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?1)
            INSERT INTO runs (id, workspace, run, details, summary)
            SELECT hex(randomblob(16)), '', json_patch('{\"status\": \"OK\"}', json_object('started', ?2, 'stored_bytes', ?3)),
                   '{}', '' FROM n";
        let database = rusqlite::Connection::open(self.folder.path().join("glassbox.sqlite")).unwrap();
        database.execute(sql, rusqlite::params![count, (now() - days_old * DAY) as i64, bytes]).unwrap();
        let heads = "INSERT OR IGNORE INTO run_heads (run, repo, origin, started, is_finished, is_ok, bytes, folded)
                     SELECT seq, '', 'local', run ->> 'started', 1, 1, run ->> 'stored_bytes', '' FROM runs";
        database.execute(heads, []).unwrap();
    }

    /// Enough for a pass over the whole store to be due.
    fn add_ten(&self, name: &str) {
        (0..10).for_each(|number| self.add(&format!("{name}{number}"), 10, None));
    }

    fn count(&self) -> usize {
        self.store.list(None).unwrap().len()
    }
}

#[test]
fn the_default_keeps_two_weeks_and_at_least_fifty_runs() {
    for (old, recent, kept) in [(30, 120, 121), (100, 0, 50), (20, 0, 21)] {
        let base = Base::new();
        base.fill(old, 15, Some(1000));
        if recent > 0 {
            base.fill(recent, 13, Some(1000));
        }
        base.add("new", 10, None);
        assert_eq!(base.count(), kept, "{old} old and {recent} recent");
    }
}

#[test]
fn a_large_store_is_cut_within_a_few_runs() {
    let base = Base::new();
    base.fill(1000, 15, Some(1000));
    base.fill(2002, 1, Some(1000));
    base.add_ten("new");
    assert_eq!(base.count(), 2012);
}

#[test]
fn recent_runs_are_kept_up_to_five_gib_and_the_newest_fifty_at_any_size() {
    let base = Base::new();
    base.fill(2000, 1, Some(1 << 20));
    base.add("large", (4 << 30) + (1 << 19), None);
    assert_eq!(base.count(), 1024);
    base.add("huge", 6 << 30, None);
    assert_eq!(base.count(), 50);
    assert!(base.store.find("large").unwrap().is_some());
}

#[test]
fn a_limit_holds_where_it_is_set_and_a_larger_one_is_remembered_until_it_is_taken_back() {
    let base = Base::new();
    base.fill(2002, 100, Some(1000));
    base.add("given", 10, Some(5000));
    base.add_ten("without");
    assert_eq!(base.count(), 2013);
    base.add("lower", 10, Some(100));
    base.add("after", 10, None);
    assert_eq!(base.count(), 100);

    std::fs::write(base.folder.path().join(RETENTION_FILE), "\u{feff}{\"maxEntries\": 80}\r\n").unwrap();
    base.add("edited", 10, None);
    assert_eq!(base.count(), 80);
    std::fs::write(base.folder.path().join(RETENTION_FILE), "{").unwrap();
    assert!(base.store.evict("edited", None).unwrap_err().to_string().contains("no run was evicted"));
    std::fs::remove_file(base.folder.path().join(RETENTION_FILE)).unwrap();
    base.add("default", 10, None);
    assert_eq!(base.count(), 50);

    base.add("small", 10, Some(2));
    base.add_ten("later");
    assert_eq!(base.count(), 12, "a small limit is its process's alone");
}

#[test]
fn what_the_first_release_kept_under_a_larger_limit_stays_until_a_limit_is_given() {
    let base = Base::new();
    base.fill(2002, 100, None);
    base.fill(100, 20, Some(1000));
    base.add_ten("new");
    assert!((2052..2060).contains(&base.count()), "{}", base.count());
    base.add("given", 10, Some(60));
    assert_eq!(base.count(), 60);

    let usual = Base::new();
    usual.fill(50, 100, None);
    usual.add_ten("new");
    assert_eq!(usual.count(), 50);
}
