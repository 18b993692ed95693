//! The recorder's socket, with no browser.

use glassbox_browser::{Recorder, RecorderOptions, SourceMaps};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, UnixStream};

fn start(scratch: &Path) -> Recorder {
    let source_maps = Arc::new(SourceMaps::new(scratch.to_owned(), None));
    Recorder::start(RecorderOptions { scratch: scratch.to_owned(), source_maps, trace_id: None, probe: None }).unwrap()
}

async fn exchange(recorder: &Recorder, requests: &str) -> String {
    let mut stream = UnixStream::connect(recorder.socket()).await.unwrap();
    stream.write_all(requests.as_bytes()).await.unwrap();
    stream.shutdown().await.unwrap();
    let mut answers = String::new();
    stream.read_to_string(&mut answers).await.unwrap();
    answers
}

#[tokio::test]
async fn every_request_with_an_id_is_answered_whatever_it_holds() {
    let scratch = tempfile::tempdir().unwrap();
    let recorder = start(scratch.path());
    let requests = r#"{"op":"begin","attempt":"a","pid":1}
not json

{"op":"failed","attempt":"a","id":1,"extra":true}
{"op":"unheard-of","id":2}
{"op":"target","browser":{"port":1},"id":3}
"#;
    let answers = exchange(&recorder, requests).await;
    assert_eq!(answers.lines().count(), 6);
    for id in 1..=3 {
        let at = |state| answers.find(&format!(r#"{{"id":{id},"state":"{state}"}}"#)).unwrap();
        assert!(at("received") < at("done"));
    }
    let recording = recorder.finish().await;
    assert_eq!((recording.events.len(), recording.warnings.len()), (0, 0));
}

#[tokio::test]
async fn the_socket_is_private_fits_any_scratch_path_and_goes_with_the_recorder() {
    let root = tempfile::tempdir().unwrap();
    let scratch = root.path().join("long".repeat(50));
    fs::create_dir(&scratch).unwrap();
    let recorder = start(&scratch);
    assert!(exchange(&recorder, "{\"op\":\"end\",\"attempt\":\"a\",\"id\":1}\n").await.contains("done"));
    let folder = fs::metadata(recorder.socket().parent().unwrap()).unwrap();
    assert_eq!(folder.permissions().mode() & 0o777, 0o700);
    drop(recorder);
    assert_eq!(fs::read_dir(&scratch).unwrap().count(), 0);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_browser_on_a_fixed_port_is_asked_for_its_address() {
    let scratch = tempfile::tempdir().unwrap();
    let (recorder, browser) = (start(scratch.path()), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let arguments = [format!("--remote-debugging-port={}", browser.local_addr().unwrap().port())];
    let launched =
        serde_json::json!({"op": "launched", "pid": std::process::id(), "parent": 1, "arguments": arguments});
    exchange(&recorder, &format!("{launched}\n")).await;

    let asked = tokio::time::timeout(Duration::from_secs(30), browser.accept()).await;
    let (connection, _) = asked.expect("the recorder never connected").unwrap();
    let request = BufReader::new(connection).lines().next_line().await.unwrap();
    assert_eq!(request.as_deref(), Some("GET /json/version HTTP/1.1"));
}
