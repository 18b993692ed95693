//! Several writers at once, and writers that are killed.

use super::{entry, ids};
use crate::support::{Project, eventually};
use serde_json::{Value, json};
use std::collections::HashSet;
use std::process::Stdio;
use std::time::{Duration, Instant};

/// The id, if the command lived to say it.
fn add(project: &Project, problem: &str, killed_after: Option<Duration>) -> Option<String> {
    let mut command = project.command(&["kb", "add", "--json", "--approve", "--repo", "shop", "--problem", problem]);
    let mut writer = command.stdout(Stdio::piped()).spawn().unwrap();
    if let Some(delay) = killed_after {
        std::thread::sleep(delay);
        writer.kill().unwrap();
    }
    let added: Value = serde_json::from_slice(&writer.wait_with_output().unwrap().stdout).ok()?;
    Some(added["entry"]["id"].as_str()?.to_owned())
}

#[test]
fn no_acknowledged_entry_is_lost_among_writers_that_are_killed() {
    let project = &Project::new();
    let write = |writer: u64| {
        let (mut rng, mut acknowledged, mut usual) = (fastrand::Rng::with_seed(writer), Vec::new(), Duration::ZERO);
        for round in 0..10 {
            let began = Instant::now();
            acknowledged.push(add(project, &format!("kept w{writer}r{round}"), None).expect("a writer failed"));
            usual = if round == 0 { began.elapsed() } else { usual.min(began.elapsed()) };
            acknowledged.extend(add(
                project,
                &format!("risked k{writer}r{round}"),
                Some(usual.mul_f64(0.5 + rng.f64())),
            ));
        }
        acknowledged
    };
    let acknowledged: Vec<String> = std::thread::scope(|scope| {
        let writers = Vec::from_iter((0..4).map(|writer| scope.spawn(move || write(writer))));
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    let stored = HashSet::<String>::from_iter(ids(&project.json(&["kb", "export"])));
    assert!(acknowledged.iter().all(|id| stored.contains(id)));
    assert_eq!(HashSet::from_iter(project.finds(&["--top", "100", "--min-score", "0", "kept risked"])), stored);
}

#[test]
fn an_import_that_is_killed_mid_write_leaves_all_or_nothing() {
    const MANY: usize = 3_000;
    let project = Project::new();
    let before = add(&project, "before", None).unwrap();
    let many = (0..MANY).map(|number| entry(&format!("e{number}"), "bulk", &format!("{number} {}", ".".repeat(4_000))));
    project.write("many.json", json!(many.collect::<Vec<_>>()).to_string());
    let mut import = project.command(&["kb", "import", "many.json"]).stdout(Stdio::null()).spawn().unwrap();
    let log = project.base_dir().join("glassbox.sqlite-wal");
    eventually("it has written a part", || {
        log.metadata().is_ok_and(|log| log.len() > 1 << 20) || import.try_wait().unwrap().is_some()
    });
    import.kill().unwrap();
    import.wait().unwrap();

    let after = add(&project, "after", None).unwrap();
    let stored = ids(&project.json(&["kb", "export"]));
    assert!([2, 2 + MANY].contains(&stored.len()), "{} entries", stored.len());
    assert!(stored.contains(&before) && stored.contains(&after));
    assert_eq!(project.finds(&["bulk"]).is_empty(), stored.len() == 2);
}
