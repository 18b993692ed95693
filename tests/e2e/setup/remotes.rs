//! Remotes behind HTTP and SSH.

use super::{commit, configure, copy, git, project, upstream};
use crate::model_server::Gate;
use crate::support::{HttpServer, Project, Reply, Request, eventually, repository};
use serde_json::json;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

const TOKEN: &str = "glpat-Zx81'$q%Lm04TtRw";
/// `x-access-token:TOKEN`.
const AUTHORIZATION: &str = "Basic eC1hY2Nlc3MtdG9rZW46Z2xwYXQtWng4MSckcSVMbTA0VHRSdw==";

/// Answers through `git http-backend`.
fn serve_git(root: &Path, request: &Request, mut reply: Reply) {
    let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
    let header = |name| request.headers.get(name).map_or("", String::as_str);
    let mut backend = Command::new("git");
    backend.arg("http-backend").env("GIT_PROJECT_ROOT", root).stdin(Stdio::piped()).stdout(Stdio::piped()).envs([
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("REQUEST_METHOD", if request.body.is_empty() { "GET" } else { "POST" }),
        ("PATH_INFO", path),
        ("QUERY_STRING", query),
        ("CONTENT_TYPE", header("content-type")),
        ("GIT_PROTOCOL", header("git-protocol")),
    ]);
    let mut backend = backend.spawn().unwrap();
    backend.stdin.take().unwrap().write_all(request.body.as_bytes()).unwrap();
    reply.write("HTTP/1.1 200 OK\r\nconnection: close\r\n");
    reply.write_bytes(&backend.wait_with_output().unwrap().stdout);
}

fn behind_a_token(project: &Project) -> HttpServer {
    let root = project.dir();
    HttpServer::start(move |request, _, reply| match request.headers.get("authorization") {
        Some(given) if given == AUTHORIZATION => serve_git(&root, request, reply),
        _ => drop(reply.head(401, &[("www-authenticate", "Basic realm=\"git\"")])),
    })
}

#[track_caller]
fn failure(project: &Project) -> String {
    let entry = project.json(&["sync", "--json"])[0].take();
    entry["error"].as_str().unwrap_or_else(|| panic!("{entry}")).to_owned()
}

#[test]
fn a_token_opens_the_remote_and_is_written_nowhere() {
    let project = project();
    let (server, trace) = (behind_a_token(&project), project.path("trace"));
    let project = project.with_env("GIT_TRACE", trace.to_str().unwrap()).with_env("SHOP_TOKEN", TOKEN);
    let url = format!("{}/upstream", server.url);
    git(
        &project,
        &project.dir(),
        &format!("config --global credential.helper 'store --file={}'", project.path("stored").display()),
    );

    for auth in [json!(null), json!({"token": "glpat-wrong-0123"})] {
        configure(&project, json!({"url": url, "auth": auth}));
        let message = failure(&project);
        assert!(message.contains("set auth.token") && !message.contains("glpat"), "{message}");
    }
    let in_url = url.replace("//", &format!("//x-access-token:{}@", TOKEN.replace('%', "%25")));
    let ways = [
        json!({"url": in_url}),
        json!({"url": url, "auth": {"token": TOKEN}}),
        json!({"url": url, "auth": {"tokenEnv": "SHOP_TOKEN"}}),
    ];
    for (number, way) in ways.into_iter().enumerate() {
        let newest = commit(&project, &upstream(&project), "app.js", &number.to_string());
        configure(&project, way);
        assert_eq!(project.json(&["sync", "--json"])[0]["result"]["commit"], newest);
    }
    assert!(fs::read_to_string(&trace).unwrap().contains("git-remote-http"));
    for entry in [copy(&project), project.dir()].iter().flat_map(walkdir::WalkDir::new).map(Result::unwrap) {
        let text = String::from_utf8_lossy(&fs::read(entry.path()).unwrap_or_default()).into_owned();
        assert!(!text.contains("Lm04TtRw"), "the token is in {}", entry.path().display());
    }
}

#[test]
fn a_token_does_not_follow_a_redirect_to_another_origin() {
    let project = project();
    let other = behind_a_token(&project);
    let target = other.url.clone();
    let server = HttpServer::start(move |request, _, reply| {
        drop(reply.head(302, &[("location", &format!("{target}{}", request.path))]))
    });
    configure(&project, json!({"url": format!("{}/upstream", server.url), "auth": {"token": TOKEN}}));
    failure(&project);
    let asked = other.requests();
    assert!(!asked.is_empty() && asked.iter().all(|request| !request.headers.contains_key("authorization")));
}

#[test]
fn a_clone_that_is_killed_or_takes_too_long_leaves_nothing() {
    let (project, gate) = (project(), Gate::new());
    let (root, held) = (project.dir(), gate.clone());
    let server = HttpServer::start(move |request, _, reply| {
        if request.body.contains("command=fetch") {
            held.wait();
        }
        serve_git(&root, request, reply);
    });
    configure(&project, json!({"url": format!("{}/upstream", server.url)}));
    let folders = || {
        fs::read_dir(project.base_dir().join("repos"))
            .unwrap()
            .filter(|entry| ![".locks", ".syncs"].map(Into::into).contains(&entry.as_ref().unwrap().file_name()))
            .count()
    };

    let mut syncing = project.command(&["sync"]).spawn().unwrap();
    eventually("the objects are asked for", || {
        server.requests().iter().any(|request| request.body.contains("command=fetch"))
    });
    assert_eq!((folders(), copy(&project).exists()), (1, false));
    syncing.kill().and_then(|()| syncing.wait()).unwrap();
    eventually("the half clone is gone", || folders() == 0);

    let slow = project.command(&["sync"]).env("GLASSBOX_SYNC_TIMEOUT_MS", "300").output().unwrap();
    assert!(
        String::from_utf8_lossy(&slow.stdout).contains("did not finish within 300ms") && folders() == 0,
        "{slow:?}"
    );
    gate.open();
    assert!(project.succeeds(&["sync"]).contains("cloned"));
}

#[test]
#[ignore = "needs ssh, and asyncssh in tests/.venv"]
fn the_configured_key_opens_an_ssh_remote() {
    let project = project().with_env("GIT_SSH_COMMAND", "ssh -F /dev/null -o IdentityAgent=none");
    for (name, passphrase) in [("our 100% key", ""), ("stranger", ""), ("locked", "open sesame")] {
        let made = project.program("ssh-keygen").args(["-q", "-t", "ed25519", "-N", passphrase, "-f", name]).status();
        assert!(made.unwrap().success());
    }
    let mut server = project.program(repository("tests/.venv/bin/python"));
    server.arg(repository("tests/e2e/setup/ssh_server.py")).args(["our 100% key.pub", "locked.pub"]);
    let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let url = format!("ssh://git@127.0.0.1:{port}{}", upstream(&project).display());
    let with_key =
        |name| configure(&project, json!({"url": url, "auth": {"type": "ssh", "sshKey": project.path(name)}}));

    for (name, words) in
        [("missing", "cannot read the SSH key"), ("stranger", "set auth.sshKey"), ("locked", "ssh-agent")]
    {
        with_key(name);
        let message = failure(&project);
        assert!(message.contains(words), "{name}: {message}");
    }
    with_key("our 100% key");
    assert!(project.succeeds(&["sync"]).contains("cloned"));

    let known_hosts = project.base_dir().join("known_hosts");
    assert!(fs::read_to_string(&known_hosts).unwrap().contains(&port));
    let other_key = fs::read_to_string(project.path("stranger.pub")).unwrap();
    fs::write(&known_hosts, format!("[127.0.0.1]:{port} {other_key}")).unwrap();
    assert!(failure(&project).contains("remove the old one from known_hosts"));
    server.wait().unwrap();
}
