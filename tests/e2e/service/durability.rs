//! What the service acknowledged survives a power cut: by its system calls, all of it was on the disk before the answer.

use super::{configure, question};
use crate::support::{BINARY, Project, Service, eventually};
use regex::Regex;
use serde_json::json;
use std::collections::BTreeSet;
use std::path::Path;

/// Follows which files and folders have changes that a power cut would undo. Answers the number of successes.
fn check_trace(trace: &str, base_dir: &Path) -> usize {
    let call = Regex::new(r#"^\d+ +(\w+)\((?:AT_FDCWD<[^>]*>, )?(?:\d+<([^>]*)>|"([^"]*)")(.*)"#).unwrap();
    // A file that has no name is not kept; the others are locks, an index that is rebuilt, and a copy of the events.
    let is_kept = |path: &str| {
        path.starts_with(base_dir.to_str().unwrap())
            && !["-shm", "/lock", "/sessions", "/locks", "/.tmp", "-journal"].iter().any(|part| path.contains(part))
    };
    let (mut unsynced, mut successes, mut has_finished_files) = (BTreeSet::<String>::new(), 0, false);
    for line in trace.lines().filter(|line| !line.contains(" = -1 ")) {
        let Some(found) = call.captures(line) else { continue };
        let (name, path, rest) = (&found[1], found.get(2).or(found.get(3)).unwrap().as_str(), &found[4]);
        let parent = Path::new(path).parent().unwrap_or(base_dir).to_string_lossy().into_owned();
        match name {
            _ if rest.contains("HTTP/1.1 2") => {
                assert!(unsynced.is_empty(), "{unsynced:?} at {line}");
                successes += 1;
            }
            "fsync" | "fdatasync" => {
                if path.ends_with("-wal") && std::mem::take(&mut has_finished_files) {
                    assert!(unsynced.iter().all(|path| !path.contains("/runs")), "{unsynced:?} at the commit {line}");
                }
                unsynced.remove(path);
            }
            _ if !is_kept(path) => {}
            "openat" if !rest.contains("O_CREAT") || path.contains(".sqlite") => {}
            "openat" | "mkdir" | "mkdirat" => _ = unsynced.insert(parent),
            "rename" | "renameat" | "renameat2" => {
                assert!(!unsynced.contains(path), "{line}");
                unsynced.insert(parent);
            }
            _ => {
                has_finished_files |= path.contains("/runs/");
                unsynced.insert(path.to_owned());
            }
        }
    }
    successes
}

#[test]
#[ignore = "needs strace"]
fn all_that_an_answer_stands_for_was_synced_before_it() {
    let project = Project::new();
    configure(&project, json!({}));
    let (trace, mut strace) = (project.path("trace"), project.program("strace"));
    let calls = "trace=/^(p?write(v|64)?|send(to|msg)|f(data)?sync|openat|mkdir(at)?|rename(at2?)?)$";
    // With -D the service is our own child, so that it ends with the test.
    strace.args(["-D", "-f", "--seccomp-bpf", "-y", "-e", calls, "-o"]).arg(&trace).args([BINARY, "serve"]);
    let mut service = Service::of(&project, strace);

    let logs = [("app.log", "ERROR pool exhausted\n"), ("db.log", "ERROR too many clients\n")];
    service.upload("", &logs).ok();
    service.post("/api/kb", &json!({"repo": "shop", "problem": "The pool is too small"})).ok();
    // Entries and runs share a connection, so one must not change how the other is written.
    service.upload("", &logs).ok();
    service.post("/api/auth", &json!({"provider": "openai", "key": "not-a-key"})).ok();
    service.put("/api/config", &service.get("/api/config").ok()).ok();
    service.post("/debug", &question(json!({"stream": false}))).ok();
    service.stop();

    let read = || std::fs::read_to_string(&trace).unwrap();
    eventually("the trace is whole", || read().contains("SIGTERM"));
    assert_eq!(check_trace(&read(), &project.base_dir().canonicalize().unwrap()), 7);
    assert!(read().contains("/log-1>"));
}
