//! What a second local user can find of a test's browser and of `glassbox open`.
//!
//! That user looks only at the processes that the test has started, at their sockets and at their files.

use crate::browser::site;
use crate::support::{Project, Service, eventually};
use std::collections::HashSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Output, Stdio};

/// Notes what it was given, and stays for as long as that note does.
const USERS_BROWSER: &str = r#"sh -c 'echo "$0" > o && mv o opened; while [ -e opened ]; do sleep 0.1; done' %s"#;

fn as_second_user(words: &[&str]) -> Output {
    let sudo: &[&str] = if nix::unistd::geteuid().is_root() { &[] } else { &["sudo", "-n"] };
    let words = [sudo, &["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"], words].concat();
    Command::new(words[0]).args(&words[1..]).current_dir("/").stdin(Stdio::null()).output().unwrap()
}

fn second_user_reads(words: &[&str]) -> String {
    String::from_utf8_lossy(&as_second_user(words).stdout).replace('\0', " ")
}

fn entries(folder: String) -> impl Iterator<Item = std::path::PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// A process and its descendants.
fn tree(pid: u32) -> Vec<u32> {
    let children: String =
        entries(format!("/proc/{pid}/task")).flat_map(|task| fs::read_to_string(task.join("children"))).collect();
    [pid].into_iter().chain(children.split_whitespace().flat_map(|child| tree(child.parse().unwrap()))).collect()
}

/// The TCP ports and the Unix sockets on which these processes listen.
fn listeners(pids: &[u32]) -> (Vec<u16>, Vec<String>) {
    let descriptors = pids.iter().flat_map(|pid| entries(format!("/proc/{pid}/fd"))).flat_map(fs::read_link);
    let open: HashSet<String> = descriptors.map(|target| target.display().to_string()).collect();
    let is_theirs = |inode: &str| open.contains(&format!("socket:[{inode}]"));
    let (mut ports, mut paths) = (Vec::new(), Vec::new());
    for row in second_user_reads(&["cat", "/proc/net/tcp", "/proc/net/tcp6", "/proc/net/unix"]).lines() {
        match row.split_whitespace().collect::<Vec<_>>()[..] {
            [_, local, _, "0A", _, _, _, _, _, inode, ..] if is_theirs(inode) => {
                ports.push(u16::from_str_radix(local.rsplit(':').next().unwrap(), 16).unwrap());
            }
            [_, _, _, "00010000", _, _, inode, path] if is_theirs(inode) => paths.push(path.to_owned()),
            _ => {}
        }
    }
    (ports, paths)
}

/// Every way in that the second user has. The port of `glassbox open` is one only if it answers without the token.
fn ways_in(project: &Project, page: &Service, pids: &[u32]) -> Vec<String> {
    let mut found = Vec::new();
    let lines = Vec::from_iter(pids.iter().map(|pid| second_user_reads(&["cat", &format!("/proc/{pid}/cmdline")])));
    for expected in ["--remote-debugging-pipe", "mv o opened"] {
        assert!(lines.iter().any(|line| line.contains(expected)), "{expected} is not among {lines:#?}");
    }
    found.extend(lines.iter().filter(|line| line.contains(&page.token)).map(|line| format!("the token in {line}")));

    let (ports, sockets) = listeners(pids);
    assert!(sockets.iter().any(|path| path.contains("recorder-") || path.starts_with("/proc/")), "{sockets:?}");
    let (own, others): (Vec<u16>, _) = ports.iter().partition(|port| page.url.ends_with(&format!(":{port}")));
    assert_eq!(own.len(), 1, "{ports:?}");
    found.extend(others.iter().map(|port| format!("the port {port}")));
    // Connecting takes the right to write. A socket with no file is open to everyone.
    let is_open = |path: &&String| path.starts_with('@') || as_second_user(&["test", "-w", path]).status.success();
    found.extend(sockets.iter().filter(is_open).map(|path| format!("the socket {path}")));

    let get = |path: &str| second_user_reads(&["curl", "-si", "--noproxy", "*", &format!("{}{path}", page.url)]);
    for path in ["/api/runs", "/api/runs/latest", "/api/config", "/api/status", "/metrics", "/mcp"] {
        found.extend((!get(path).starts_with("HTTP/1.1 401")).then(|| format!("the route {path}")));
    }
    found.extend(["/", "/healthz"].into_iter().filter(|path| get(path).contains(&page.token)).map(String::from));

    let (tmp, base) = (project.tmp_dir().display().to_string(), project.base_dir().display().to_string());
    let readable = second_user_reads(&["find", &tmp, &base, "-type", "f", "-readable"]);
    assert!(readable.contains("for-everyone"), "{readable}");
    let is_glassboxs = |path: &&str| path.starts_with(&base) || path.starts_with(&format!("{tmp}/glassbox"));
    found.extend(readable.lines().filter(is_glassboxs).map(|path| format!("the file {path}")));
    found
}

#[test]
#[ignore = "needs root, Playwright and Chromium"]
fn a_second_user_finds_no_way_to_the_browser_or_to_the_page() {
    let project = site("tests").with_env("BROWSER", USERS_BROWSER);
    // As with /tmp, what is in it must protect itself.
    for folder in [project.tmp_dir().parent().unwrap(), &project.tmp_dir()] {
        fs::set_permissions(folder, Permissions::from_mode(0o755)).unwrap();
    }
    project.bare("umask 022 && touch $TMPDIR/for-everyone");
    project.write("app.log", "ERROR card declined\n").digest(&["app.log"]);
    let page = Service::of(&project, project.command(&["open"]));
    eventually("the user's browser is started", || project.path("opened").exists());

    let mut run =
        project.command(&["run", "--", "npx playwright test watched"]).stdout(Stdio::piped()).spawn().unwrap();
    eventually("the test shows the page", || project.path("showing").exists() || run.try_wait().unwrap().is_some());
    assert!(project.path("showing").exists(), "{:?}", run.wait_with_output());
    let found = ways_in(&project, &page, &[tree(run.id()), tree(page.pid())].concat());
    fs::remove_file(project.path("showing")).unwrap();
    let output = run.wait_with_output().unwrap();
    assert_eq!(found, [""; 0]);
    assert!(output.status.success(), "{output:?}");
    assert!(project.query(&["network_request_full", "/api/runs/"])["url"].is_string(), "the browser was recorded");
}
