//! Clients that are silent, slow or many.

use super::{Held, TOKEN, configure, question};
use crate::support::{BINARY, Project, Service, assert_shows, eventually};
use serde_json::json;
use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

fn connect(service: &Service, first_words: &str) -> TcpStream {
    let mut stream = TcpStream::connect(service.url.trim_start_matches("http://")).unwrap();
    stream.write_all(first_words.as_bytes()).unwrap();
    stream
}

/// Reads what has arrived.
fn is_closed(mut stream: &TcpStream) -> bool {
    stream.set_nonblocking(true).unwrap();
    !stream.read_to_end(&mut Vec::new()).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
}

fn post(path: &str, length: usize) -> String {
    let form = "content-type: multipart/form-data; boundary=cut";
    format!(
        "POST {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {TOKEN}\r\n{form}\r\ncontent-length: {length}\r\n\r\n"
    )
}

/// One test, as it must wait out the real limits.
#[test]
fn silent_and_slow_clients_are_dropped_and_honest_ones_are_not() {
    const UPLOAD_BYTES: usize = 1 << 20;
    let Held { service, gate, project: _project, _model } = Held::start(json!({}));
    let mut events = service.stream("POST", "/debug", &[], question(json!({"stream": true})).to_string());
    let asked = question(json!({"stream": false})).to_string();
    let waiting = connect(&service, &(post("/debug", asked.len()) + &asked));
    let (form, end) =
        ("--cut\r\ncontent-disposition: form-data; name=\"files\"; filename=\"a.log\"\r\n\r\n", "\r\n--cut--\r\n");
    let mut upload = connect(&service, &(post("/api/runs/digest", form.len() + UPLOAD_BYTES + end.len()) + form));

    let silent = [
        ("no head", connect(&service, "")),
        ("idle", connect(&service, "GET /healthz HTTP/1.1\r\nhost: localhost\r\n\r\n")),
        ("no body", connect(&service, &post("/api/kb", 1000))),
    ];
    let trickling = [
        ("slow head", connect(&service, "GET /healthz HTTP/1.1\r\nx-slow: ")),
        ("slow body", connect(&service, &post("/api/kb", 100_000))),
        ("slow upload", connect(&service, &(post("/api/runs/digest", 100_000) + form))),
        (
            "slow MCP call",
            connect(
                &service,
                &post("/mcp", 100_000).replace(
                    "multipart/form-data; boundary=cut",
                    "application/json\r\naccept: application/json, text/event-stream",
                ),
            ),
        ),
    ];
    let deaf = connect(&service, &"GET /openapi.json HTTP/1.1\r\nhost: localhost\r\n\r\n".repeat(500));

    let (mut sent, mut is_deaf_one_reset) = (0, false);
    for round in 0.. {
        is_deaf_one_reset |= deaf.take_error().unwrap().is_some();
        let open = silent.iter().chain(&trickling).filter(|(_, stream)| !is_closed(stream)).map(|(name, _)| *name);
        let open = Vec::from_iter(open.chain((!is_deaf_one_reset).then_some("never reads")));
        if open.is_empty() {
            break;
        }
        assert!(round < 300, "still open: {open:?}");
        trickling.iter().for_each(|(_, stream)| drop((&*stream).write(b"x")));
        sent += upload.write(&[b'\n'; 500]).unwrap();
        std::thread::sleep(Duration::from_millis(500));
    }

    upload.write_all(&[&b"x".repeat(UPLOAD_BYTES - sent), end.as_bytes()].concat()).unwrap();
    gate.open();
    assert_eq!(events.until("final").pop().unwrap().data["status"], "completed");
    for mut stream in [upload, waiting] {
        let mut status = [0; 12];
        stream.read_exact(&mut status).unwrap();
        assert_eq!(String::from_utf8_lossy(&status), "HTTP/1.1 200");
    }
}

fn serve_within(project: &Project, limits: &str) -> Service {
    let mut shell = project.program("sh");
    shell.args(["-c", &format!("{limits}; exec \"$0\" serve"), BINARY]);
    Service::of(project, shell)
}

#[test]
#[ignore = "needs the sandbox"]
fn the_descriptor_limit_is_raised_for_the_service_and_not_for_its_commands() {
    let project = Project::new();
    let repo = json!({"name": "shop", "workdir": project.dir(), "permissions": {"bash": {"allow": ["^grep "]}}});
    configure(&project, json!({"repos": [repo]}));
    let service = serve_within(&project, "ulimit -Sn 200; ulimit -Hn 1000");
    let words = |text: &str| json!(text.split_whitespace().collect::<Vec<_>>().join(" "));
    let limits = std::fs::read_to_string(format!("/proc/{}/limits", service.pid())).unwrap();
    assert_shows(&words(&limits), &["open files 1000 1000"]);
    service.post("/api/runs", &json!({"repo": "shop", "command": "grep files /proc/self/limits", "waitMs": 0})).ok();
    assert_shows(&words(&service.get("/api/runs/latest/query?type=output").text), &["open files 200 1000"]);
}

#[test]
fn more_connections_than_descriptors_do_not_keep_others_out() {
    let project = Project::new();
    configure(&project, json!({}));
    let service = serve_within(&project, "ulimit -n 100");
    let crowd = Vec::from_iter((0..150).map(|_| connect(&service, "")));
    assert_shows(&service.upload("", &[("app.log", "ERROR out of stock\n")]).ok(), &["out of stock"]);
    assert!(is_closed(&crowd[0]));
}

#[test]
fn it_answers_again_after_running_out_of_descriptors() {
    let project = Project::new();
    configure(&project, json!({}));
    let service = serve_within(&project, "ulimit -n 100");
    let limit = |soft: u32| {
        assert!(project.bare(&format!("prlimit --pid {} --nofile={soft}:", service.pid())).status.success())
    };
    limit(5);
    let _waiting = connect(&service, "");
    eventually("it has run out", || service.log().contains("Too many open files"));
    limit(100);
    service.get("/api/runs").ok();
}
