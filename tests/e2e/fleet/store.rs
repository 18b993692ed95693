//! One suite for the store, on SQLite with a folder and on PostgreSQL with an object store.

use super::servers::Postgres;
use crate::support::eventually;
use glassbox_model::{Caller, Event, Outcome, Run, Status, Test, now};
use glassbox_store::conversations::{self, Change, Head, NewEvent, OrderState};
use glassbox_store::services::{Database, Services};
use glassbox_store::team::Facts;
use glassbox_store::{Error, Origin, Results, RunFilter, Store, Token, Webhook, kb};
use serde_json::{Value, json};
use std::sync::Arc;
use tempfile::TempDir;

/// What neither SQL, JSON nor PostgreSQL's text takes as it is.
const AWKWARD: &str = "it's \"50%\" \\ $1 ?; DROP TABLE runs --\0 größe 注文";

struct Place {
    folder: TempDir,
    postgres: Option<Postgres>,
}

impl Place {
    fn sqlite() -> Place {
        Place { folder: tempfile::tempdir().unwrap(), postgres: None }
    }

    fn postgres() -> Place {
        Place { postgres: Some(Postgres::start()), ..Place::sqlite() }
    }

    /// As another process would.
    fn open(&self) -> Store {
        let objects = format!("file://{}/objects", self.folder.path().display());
        let services = self.postgres.as_ref().map(|postgres| Services {
            database: Some(Arc::new(glassbox_fleet::Postgres::new(&postgres.url()).unwrap())),
            objects: Some(Arc::new(glassbox_fleet::ObjectStore::new(&objects).unwrap())),
        });
        Store::open(self.folder.path(), services.unwrap_or_default()).unwrap()
    }
}

macro_rules! on_both {
    ($($test:ident),* $(,)?) => {
        mod sqlite {
            $(#[test]
            fn $test() {
                super::$test(&super::Place::sqlite());
            })*
        }
        mod postgres {
            $(#[test]
            #[ignore = "needs PostgreSQL"]
            fn $test() {
                super::$test(&super::Place::postgres());
            })*
        }
    };
}

on_both!(
    a_run_comes_back_whole,
    runs_are_listed_filtered_and_compared,
    a_run_without_its_process_is_killed_and_eviction_spares_a_live_one,
    a_conversation_has_one_writer_who_takes_orders,
    locks_webhooks_and_tokens_have_one_holder,
    entries_are_listed_and_written_by_many_at_once,
);

#[test]
#[ignore = "needs PostgreSQL"]
fn no_query_is_compiled_just_in_time() {
    let server = Postgres::start();
    let connection = glassbox_fleet::Postgres::new(&server.url()).unwrap().connect().unwrap();
    assert_eq!(connection.execute("SELECT 1 WHERE current_setting('jit') = 'off'", &[]).unwrap(), 1);
}

fn run(id: &str) -> Run {
    Run { id: id.into(), command: "npm test".into(), cwd: "/app".into(), started: now(), ..Run::default() }
}

fn add(store: &Store, run: &Run, repo: &str, origin: Origin, results: Results<'_>) {
    let claim = store.begin(&Run { status: Status::Running, ..run.clone() }, repo, origin).unwrap();
    claim.files().write("log-0", run.id.as_bytes()).unwrap();
    store.finish(run, &Results { details: json!(AWKWARD).to_string(), ..results }).unwrap();
}

fn a_run_comes_back_whole(place: &Place) {
    let tests = Vec::from_iter((0..1_234).map(|n| Test { name: format!("{AWKWARD} {n}"), ..Test::default() }));
    let events = [Event { text: AWKWARD.into(), ..Event::default() }];
    // Too long for an index of PostgreSQL's, even compressed.
    let long = String::from_iter(std::iter::repeat_with(fastrand::alphanumeric).take(10_000));
    let run = Run { status: Status::Failed, sandbox_id: Some(long.clone()), command: long + AWKWARD, ..run("abc") };
    let large = Vec::from_iter((0..11 << 20).map(|n: u32| (n % 251) as u8));
    let store = place.open();
    let claim = store.begin(&Run { status: Status::Running, ..run.clone() }, "shop", Origin::Local).unwrap();
    claim.files().write("log-0", &large).and_then(|()| claim.files().write("screenshot-0", b"")).unwrap();
    let results = Results {
        tests: &tests,
        events: &events,
        details: json!(AWKWARD).to_string(),
        summary: "{}",
        ..Results::default()
    };
    store.finish(&run, &results).and_then(|()| store.set_baseline(&run, [1, u64::MAX])).unwrap();
    drop(claim);
    assert!(matches!(store.begin(&run, "shop", Origin::Local), Err(Error::Exists(_))));

    let store = place.open();
    let stored = store.load::<String>(store.find("AB").unwrap().unwrap()).unwrap();
    assert_eq!(
        (&stored.run, stored.details.as_deref(), &stored.tests, &stored.events[..]),
        (&run, Some(AWKWARD), &tests, &events[..])
    );
    assert!(stored.files.read("log-0").unwrap() == large && stored.files.read("screenshot-0").unwrap().is_empty());
    let (file, mut part) = (stored.files.open("log-0").unwrap(), [0; 9]);
    for offset in [10 << 20, (4 << 20) - 4, 0] {
        file.read_exact_at(&mut part, offset as u64).unwrap();
        assert_eq!(part, large[offset..][..9]);
    }
    assert_eq!(stored.files.read("log-1").unwrap_err().kind(), std::io::ErrorKind::NotFound);
    assert_eq!((store.find("%").unwrap(), store.find(AWKWARD).unwrap()), (None, None));

    let next = Run { id: "next".into(), started: run.started + 1, ..run.clone() };
    let _claim = store.begin(&next, "shop", Origin::Local).unwrap();
    assert_eq!(store.baseline(&next).unwrap(), [1, u64::MAX]);
    assert_eq!(store.earlier_results(&next).unwrap()[&tests[7].identity()], [("abc".to_owned(), Outcome::Passed)]);
    assert!(store.earlier_results_of_failed(&next, &tests).unwrap().is_empty());
    let failed = [Test { outcome: Outcome::Failed, ..tests[7].clone() }];
    assert_eq!(
        Vec::from_iter(store.earlier_results_of_failed(&next, &failed).unwrap().into_keys()),
        [tests[7].identity()]
    );
}

fn runs_are_listed_filtered_and_compared(place: &Place) {
    let store = place.open();
    let runs = [
        ("a1", "Shop", Origin::Local, Status::Ok, "main", "11aa"),
        ("a2", "bank", Origin::Pushed, Status::Failed, "main", "22bb"),
        ("b3", "shop", Origin::Pushed, Status::Failed, "next", "22cc"),
    ];
    for (id, repo, origin, status, branch, commit) in runs {
        let tests = [Test { name: "adds".into(), outcome: Outcome::Flaky, ..Test::default() }];
        let causes = vec![("c0ffee".to_owned(), json!(id).to_string())];
        let facts = Facts { commit: Some(commit.into()), main: Some(branch.into()), causes, ..Facts::default() };
        let (branch, commit, headline) = (Some(branch), Some(commit), if id == "a2" { AWKWARD } else { "" });
        let results = Results { tests: &tests, headline, branch, commit, facts: Some(facts), ..Results::default() };
        add(&store, &Run { status, duration_ms: 5, ..run(id) }, repo, origin, results);
    }
    let _live = store.begin(&run("c4"), "shop", Origin::Confined).unwrap();
    let found = |filter: RunFilter<'_>| {
        let page = store.page::<Value>(&filter, 10, 0).unwrap();
        assert_eq!(page.total as usize, page.runs.len());
        Vec::from_iter(page.runs.into_iter().map(|(run, ..)| run.id)).join(" ")
    };
    let (shop, all) = (["SHOP".to_owned()], RunFilter::default);
    assert_eq!(found(all()), "c4 b3 a2 a1");
    assert_eq!(found(RunFilter { repos: Some(&shop), ..all() }), "c4 b3 a1");
    assert_eq!(found(RunFilter { repos: Some(&[]), or_origins: &[Origin::Pushed], ..all() }), "b3 a2");
    assert_eq!(found(RunFilter { branch: Some("main"), commit: Some("22B"), ..all() }), "a2");
    assert_eq!(found(RunFilter { has_failed: true, id: Some("B"), ..all() }), "b3");
    assert_eq!(found(RunFilter { has_failed: true, ..all() }), "b3 a2");
    assert_eq!(found(RunFilter { words: &["größe", "50%", "?"], ..all() }), "a2");
    assert_eq!([found(RunFilter { words: &["b3"], ..all() }), found(RunFilter { words: &["3"], ..all() })], ["b3", ""]);
    assert_eq!(store.page::<Value>(&all(), 2, 3).unwrap().runs[0].0.id, "a1");
    assert_eq!(store.run_repos().unwrap().join(" ").to_lowercase(), "bank shop");

    let neighbours =
        |id, are_later| Vec::from_iter(store.neighbours(&run(id), are_later, 9).unwrap().into_iter().map(|run| run.id));
    assert_eq!(
        (neighbours("a1", true), neighbours("c4", false)),
        (vec!["a2".into(), "b3".into(), "c4".into()], vec!["b3".into(), "a1".into()])
    );

    assert_eq!(store.cause_on_main::<String>("SHOP", "c0ffee").unwrap().as_deref(), Some("b3"));
    assert_eq!(
        Vec::from_iter(store.main_runs("shop", "c0ffee").unwrap().iter().map(|run| run.has_cause)),
        [true, true]
    );
    assert_eq!(store.flakes("shop", "\n\nadds", 0).unwrap().runs, 2);
    let costs = store.costly_causes::<String>(None, 0, 9).unwrap();
    assert_eq!(
        Vec::from_iter(costs.iter().map(|it| (it.runs, it.duration_ms, &*it.last_run))),
        [(2, 10, "b3"), (1, 5, "a2")]
    );
    assert_eq!(store.costly_flakes(Some(&shop), 0, 9).unwrap().len(), 1);
}

fn a_run_without_its_process_is_killed_and_eviction_spares_a_live_one(place: &Place) {
    let (store, other) = (place.open(), place.open());
    let status = |id| other.find(id).unwrap().map(|run| run.status);
    let claim = store.begin(&run("live"), "shop", Origin::Local).unwrap();
    for id in ["x", "y", "z"] {
        add(&store, &Run { status: Status::Ok, ..run(id) }, "shop", Origin::Local, Results::default());
    }
    other.evict("z", Some(2)).and_then(|()| other.abandon("live", None)).unwrap();
    assert_eq!(["live", "x", "y"].map(status), [Some(Status::Running), None, Some(Status::Ok)]);
    assert_eq!(["x", "y"].map(|id| other.files(id).read("log-0").is_ok()), [false, true]);

    drop(claim);
    eventually("the claim has ended", || status("live") == Some(Status::Killed));
    other.abandon("live", None).and_then(|()| other.abandon("y", None)).unwrap();
    assert_eq!(["live", "y"].map(status), [None, Some(Status::Ok)]);
}

fn change(id: &str, is_at_rest: Option<bool>, events: usize) -> Change {
    let head = is_at_rest.map(|is_at_rest| Head {
        repo: "Shop".into(),
        status: if is_at_rest { "completed" } else { "running" },
        is_at_rest,
        texts: vec![AWKWARD.to_lowercase()],
        session: json!(id).to_string(),
        inbox: "[]".into(),
    });
    let events = (0..events).map(|_| NewEvent { name: "token", at: 1, data: json!(AWKWARD) }).collect();
    Change { id: id.into(), head, events, ..Change::default() }
}

fn a_conversation_has_one_writer_who_takes_orders(place: &Place) {
    let (store, other) = (place.open(), place.open());
    let (owner, heir) = (store.become_owner().unwrap(), other.become_owner().unwrap());
    let (messages, attachments) = (Some((0, vec!["1".into(), "2".into()])), Some(Some("3".into())));
    let first = Change { messages, attachments, ..change("rec_1", Some(false), 1_200) };
    let second = Change { messages: Some((1, vec!["4".into()])), ..change("rec_1", None, 1) };
    assert_eq!(store.change_conversations(&owner, &[first, second]).unwrap(), [Some(0), Some(1_200)]);
    assert_eq!(other.change_conversations(&heir, &[change("rec_1", Some(true), 1)]).unwrap(), [None]);
    assert_eq!(other.conversation_messages::<u32>("rec_1").unwrap(), [1, 4]);
    assert_eq!(other.conversation_attachments("rec_1").unwrap(), Some(3));
    let (mut ids, mut is_last) = (Vec::new(), false);
    while !is_last {
        let page = other.conversation_events("rec_1", ids.len() as u64).unwrap().unwrap();
        ids.extend(page.events.iter().filter(|event| event.data == AWKWARD).map(|event| event.id));
        is_last = page.is_last;
    }
    assert_eq!(ids, Vec::from_iter(1..=1_201));
    let filter = conversations::Filter {
        repos: Some(&["SHOP".into()]),
        status: Some("running"),
        words: &["注文", "drop table"],
    };
    assert_eq!(other.conversations::<String>(&filter, 9, 0).unwrap(), (vec!["rec_1".to_owned()], 1));

    let [taken, refused, void] =
        [Some(AWKWARD), Some("No"), None].map(|message| other.give_order("rec_1", message).unwrap().unwrap());
    let waiting = Vec::from_iter(store.orders(&owner).unwrap().into_iter().map(|order| order.message));
    assert_eq!(waiting, [Some(AWKWARD.into()), Some("No".into()), None]);
    store.change_conversations(&owner, &[Change { order: Some(taken), ..change("rec_1", None, 1) }]).unwrap();
    store.refuse_order(refused).unwrap();
    let states = [taken, refused, void].map(|number| other.order_state(number).unwrap());
    assert_eq!(states, [OrderState::Taken(1_201), OrderState::Refused, OrderState::Waiting]);

    let close = || {
        other.close_orphans(Some(&heir), |_| false, |id: String, _: Value, _| change(&id, Some(true), 1)).unwrap().len()
    };
    assert_eq!((close(), other.delete_conversation("rec_1").unwrap()), (0, false));
    drop(owner);
    eventually("the orphan is closed", || close() == 1);
    assert_eq!((other.order_state(void).unwrap(), other.give_order("rec_1", None).unwrap()), (OrderState::Void, None));
    let claim = || other.claim_conversation::<String, Value>(&heir, "rec_1").unwrap().is_some();
    assert_eq!([claim(), claim()], [true, false]);
}

fn locks_webhooks_and_tokens_have_one_holder(place: &Place) {
    let (store, other) = (place.open(), place.open());
    let lock = store.try_lock("repo").unwrap();
    assert!(lock.is_some() && other.try_lock("repo").unwrap().is_none() && store.try_lock("repo").unwrap().is_none());
    drop(lock);
    eventually("the lock is free", || other.try_lock("repo").unwrap().is_some());

    let (owner, heir) = (store.become_owner().unwrap(), other.become_owner().unwrap());
    let webhook =
        Webhook { id: "msg_1".into(), conversation: "rec_1".into(), url: "http://hook".into(), attempts: 2, due: 3 };
    store.add_webhook(&owner, &webhook).unwrap();
    assert!(other.adopt_webhooks(&heir).unwrap().is_empty() && !other.update_webhook(&heir, &webhook).unwrap());
    drop(owner);
    eventually("it is taken over", || other.adopt_webhooks(&heir).unwrap().iter().any(|it| it.attempts == 2));

    let token = |name| Token {
        caller: Caller::unrestricted(name),
        created_at: 1,
        created_by: "a test".into(),
        revoked_at: None,
    };
    assert_eq!(
        [store.add_token("one", &token("ci")).unwrap(), other.add_token("two", &token("CI")).unwrap()],
        [true, false]
    );
    assert_eq!((other.token("one").unwrap(), other.token("two").unwrap()), (Some(token("ci")), None));
    other.revoke_token("Ci").unwrap();
    assert!(store.tokens().unwrap()[0].revoked_at.is_some());
}

fn entry(id: &str, repo: &str, problem: String, rest: String) -> kb::Row {
    kb::Row {
        id: id.into(),
        repo: repo.into(),
        status: "approved".into(),
        is_approved: true,
        is_deleted: false,
        is_awaiting: true,
        created: 1,
        digest: "same".into(),
        json: json!({"id": id, "timesShown": 0, "fix": AWKWARD}).to_string(),
        folded: format!("{problem}\n{id}"),
        tags: vec!["Größe XL".into()],
        clues: vec!["clue".into(), "clue".into()],
        terms: [problem, rest],
    }
}

fn entries_are_listed_and_written_by_many_at_once(place: &Place) {
    std::thread::scope(|scope| {
        for writer in 0..4 {
            scope.spawn(move || {
                let store = place.open();
                for number in 0..10 {
                    let row = entry(
                        &format!("kb_{writer}{number}"),
                        ["Shop", "shop"][number % 2],
                        "pool".into(),
                        String::new(),
                    );
                    store.write_kb(|kb| kb.put(row)).unwrap();
                    store.count_showing(&[&format!("kb_{writer}0"), "kb_none"]).unwrap();
                }
            });
        }
    });
    let store = place.open();
    let undone = store
        .write_kb(|kb| kb.put(entry("kb_x", "shop", "pool".into(), String::new())).and(Err::<(), _>(Error::Mistyped)));
    assert!(undone.is_err());
    let read = store.read_kb(|kb| {
        let total =
            |words| kb.page::<Value>(&kb::Filter { words, ..kb::Filter::default() }, 1, 0).map(|(_, total)| total);
        assert_eq!(
            [total(&["pool", "#größe"])?, total(&["#grö"])?, total(&["kb_37"])?, total(&["37"])?],
            [40, 0, 1, 0]
        );
        assert_eq!(kb.entry("kb_20")?, Some(json!({"id": "kb_20", "timesShown": 10, "fix": AWKWARD})));
        let found =
            [kb.with_clue::<Value>("SHOP", "clue", 99)?, kb.with_digest("SHOP", "same", 99)?, kb.awaiting("SHOP", 99)?];
        assert_eq!((found.map(|entries| entries.len()), kb.repos()?.len(), kb.listed_repos()?.len()), ([40; 3], 1, 1));
        kb.statistics(kb.scope(Some("SHOP"), true)?.unwrap(), &["pool".into(), AWKWARD.into()])
    });
    assert_eq!(read.unwrap().containing, [40, 0]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn search_finds_the_same_entries_with_the_same_scores_in_both() {
    let places = [Place::sqlite(), Place::postgres()];
    // Some words are in most entries, which takes the search down its other path, and most are in few.
    let words = |random: &mut fastrand::Rng, most: usize| {
        let (count, scripts) = (random.usize(1..most), ["fs.max-retri_", "größe", "注文"]);
        let word = |_| Some(2f64.powf(random.f64() * 11.0) as usize).map(|n| format!("{}{n}", scripts[n % 3])).unwrap();
        Vec::from_iter((0..count).map(word))
    };
    let [sqlite, postgres] = places.each_ref().map(|place| {
        let (store, mut random) = (place.open(), fastrand::Rng::with_seed(19));
        let written = store.write_kb(|kb| {
            let model = kb.add_model("tiny", 0.1)?;
            for number in 0..6_000 {
                let (id, repo) = (format!("kb_{number}"), ["shop", "shop", "shop", "bank"][number % 4]);
                let row = entry(&id, repo, words(&mut random, 12).join(" "), words(&mut random, 40)[1..].join(" "));
                kb.put(kb::Row { is_approved: number % 9 > 0, is_deleted: number % 50 == 0, ..row })?;
                if number < 200 {
                    kb.put_vector(&id, "same", model, &[random.f32(), random.f32(), -random.f32()])?;
                }
            }
            Ok::<_, Error>(model)
        });
        let model = written.unwrap();
        let search = |number: usize| {
            store.read_kb(|kb| {
                let scope =
                    kb.scope([Some("shop"), Some("bank"), None][number % 3], !number.is_multiple_of(5))?.unwrap();
                Ok([kb.search(scope, &words(&mut random, 8), 20)?, kb.nearest(scope, model, &[1.0, 0.5, -0.5], 5)?]
                    .concat())
            })
        };
        (0..60).map(search).collect::<Result<Vec<_>, _>>().unwrap().concat()
    });
    assert!(sqlite.len() > 1_000 && sqlite.len() == postgres.len(), "{} and {}", sqlite.len(), postgres.len());
    for (one, other) in sqlite.iter().zip(&postgres) {
        assert!(one.0 == other.0 && (one.1 - other.1).abs() < 1e-9, "{one:?} and {other:?}");
    }
}
