//! A killed service leaves nothing unmasked on the disk.

use super::{TOKEN, question, serve};
use crate::support::{Project, Service, eventually};
use serde_json::json;
use std::fs;
use std::io::Write;
use std::net::TcpStream;
use std::path::PathBuf;

const SECRET: &str = "tundra-8810-moss";
const FORM: &str = "--cut\r\ncontent-disposition: form-data; name=\"files\"; filename=\"upload\"\r\n\r\n";

/// Sends a request without waiting for the answer. `missing` bytes of its body never come.
fn send(service: &Service, path: &str, body: &[u8], missing: usize) -> TcpStream {
    let mut stream = TcpStream::connect(service.url.trim_start_matches("http://")).unwrap();
    let (kind, length) = ("multipart/form-data; boundary=cut", body.len() + missing);
    let head = format!("authorization: Bearer {TOKEN}\r\ncontent-type: {kind}\r\ncontent-length: {length}");
    write!(stream, "POST {path} HTTP/1.1\r\nhost: localhost\r\n{head}\r\n\r\n").unwrap();
    stream.write_all(body).unwrap();
    stream
}

fn holds_secret(file: &PathBuf) -> bool {
    file.is_file() && fs::read(file).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(SECRET))
}

fn open_files(service: &Service) -> Vec<PathBuf> {
    fs::read_dir(format!("/proc/{}/fd", service.pid())).unwrap().flatten().map(|entry| entry.path()).collect()
}

/// Kills it once it has this many files open that hold the secret, and looks at the disk.
#[track_caller]
fn kill_with_copies(project: &Project, service: Service, copies: usize) {
    eventually("it is at work", || open_files(&service).into_iter().filter(holds_secret).count() >= copies);
    drop(service);
    let files =
        walkdir::WalkDir::new(project.dir().parent().unwrap()).into_iter().map(|file| file.unwrap().into_path());
    assert_eq!(Vec::from_iter(files.filter(holds_secret)), [] as [PathBuf; 0]);
}

fn report() -> String {
    let case = format!("<testcase name=\"pays\"><failure message=\"password={SECRET}\"/></testcase>\n");
    format!("<testsuite>{}</testsuite>", case.repeat(100_000))
}

#[test]
fn a_kill_during_an_upload_leaves_none_of_it() {
    let (project, service) = serve(json!({}));
    let _upload = send(&service, "/api/runs/digest", (FORM.to_owned() + &report()).as_bytes(), 1000);
    kill_with_copies(&project, service, 1);
}

#[test]
fn a_kill_during_a_digest_leaves_no_copy_of_a_report_or_an_archive() {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    zip.start_file("junit.xml", stored).unwrap();
    zip.write_all(report().as_bytes()).unwrap();
    for (content, copies) in [(report().into_bytes(), 2), (zip.finish().unwrap().into_inner(), 3)] {
        let (project, service) = serve(json!({}));
        let _upload = send(&service, "/api/runs/digest", &[FORM.as_bytes(), &content, b"\r\n--cut--\r\n"].concat(), 0);
        kill_with_copies(&project, service, copies);
    }
}

#[test]
fn a_kill_while_a_questions_log_is_digested_leaves_it_masked() {
    let (project, service) = serve(json!({}));
    let log = format!("ERROR login failed password={SECRET}\nERROR {SECRET} was refused\n").repeat(25_000);
    let _question = send(&service, "/debug", question(json!({"log": log})).to_string().as_bytes(), 0);
    eventually("its run has begun", || service.get("/api/runs").ok()["total"] == 1);
    kill_with_copies(&project, service, 0);
}
