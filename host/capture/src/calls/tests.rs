use super::ledger::{EARLY_BYTES, MOST_HELD_BYTES};
use super::*;
use glassbox_model::{Event, key};
use serde_json::{Value, json};
use std::fs::{self, File};
use std::io::Write;
use tempfile::TempDir;

const LARGE: usize = 60 << 10;

/// A hook's side of the spool.
struct Hook {
    scratch: TempDir,
    calls: Calls,
    secrets: Secrets,
    number: usize,
    id: u64,
}

impl Hook {
    fn new() -> Hook {
        let (scratch, secrets) = (TempDir::new().unwrap(), Secrets::default());
        let calls = Calls::follow(scratch.path(), secrets.clone(), false).unwrap();
        Hook { scratch, calls, secrets, number: 0, id: 0 }
    }

    fn append(&self, bytes: &[u8]) {
        let path = self.scratch.path().join(format!("calls/7-1.{}", self.number));
        File::options().create(true).append(true).open(path).unwrap().write_all(bytes).unwrap();
    }

    fn write(&self, mut frame: Value, body: &[u8]) {
        (frame["id"], frame["time"], frame["bytes"]) = (self.id.into(), self.id.into(), body.len().into());
        self.append(&[format!("{frame}\n").as_bytes(), body].concat());
    }

    fn ask(&mut self, attempts: &[&str], url: &str) {
        self.id += 1;
        let headers = "Accept: */*\nX-Request-Id: r-1";
        self.write(json!({"request": {"attempts": attempts, "method": "GET", "url": url, "headers": headers}}), b"");
    }

    fn call(&mut self, attempts: &[&str], url: &str, body: &str) {
        self.ask(attempts, url);
        self.write(json!({"status": 200, "headers": "Content-Type: text/plain"}), body.as_bytes());
    }

    /// More than stays whole of passing tests.
    fn pass_many(&mut self) {
        (0..40).for_each(|_| self.call(&["many"], "/many", &"x".repeat(LARGE)));
        self.write(json!({"passed": "many"}), b"");
    }

    fn files(&self) -> usize {
        drop(self.calls.catch_up(false));
        fs::read_dir(self.scratch.path().join("calls")).unwrap().count()
    }
}

fn find<'a>(report: &'a Report, url: &str) -> &'a Event {
    report.events.iter().rfind(|event| event.attrs.get(key::URL) == Some(url)).unwrap()
}

#[test]
fn a_passing_call_keeps_its_ids_its_wording_and_teaches_its_secrets() {
    let mut hook = Hook::new();
    hook.pass_many();
    let body = format!("{{\"name\": \"{}\", \"password\": \"kq7-x41-zebra\"}}", "n ".repeat(9_000));
    hook.call(&["a"], "/users/1", "first of its route");
    hook.call(&["a"], "/users/2", &body);
    hook.write(json!({"passed": "a"}), b"");
    hook.pass_many();
    let report = hook.calls.finish();
    assert_eq!(find(&report, "/users/1").text, "first of its route");
    let thinned = find(&report, "/users/2");
    assert_eq!((thinned.text.as_str(), thinned.attrs.get(key::BODY_MISSING)), ("", Some(crate::thinning::HAS_PASSED)));
    assert_eq!(Vec::from_iter(thinned.attrs.all(key::REQUEST_HEADER)), ["x-request-id: r-1"]);
    assert_eq!(thinned.wording(), Event { text: body, ..Event::default() }.wording());
    assert_eq!(hook.secrets.masker().mask("refused kq7-x41-zebra"), "refused [redacted]");
}

#[test]
fn a_call_stays_whole_until_all_that_ran_beside_it_have_passed() {
    let mut hook = Hook::new();
    hook.pass_many();
    hook.call(&["a"], "/1", "first of its route");
    hook.call(&["a", "fails"], "/2", "beside a failure");
    hook.call(&["a", "b"], "/3", "beside a pass");
    hook.call(&[], "/4", "outside tests");
    hook.ask(&["a"], "/5");
    hook.write(json!({"passed": "a"}), b"");
    hook.write(json!({"passed": "b"}), b"");
    let late = hook.id;
    hook.pass_many();
    hook.id = late;
    hook.write(json!({"status": 200}), b"after its test");
    let report = hook.calls.finish();
    let texts = ["/2", "/3", "/4", "/5"].map(|url| find(&report, url).text.as_str());
    assert_eq!(texts, ["beside a failure", "", "outside tests", "after its test"]);
}

#[test]
fn a_busy_test_gives_up_its_middle_and_nothing_of_another() {
    let mut hook = Hook::new();
    let (body, count) = ("x".repeat(LARGE), MOST_HELD_BYTES / LARGE + 60);
    for number in 0..count {
        hook.call(&["busy"], &format!("/{number}"), &body);
        if number == EARLY_BYTES / LARGE + 5 {
            hook.call(&["hangs"], "/1000000", "its only call");
        }
    }
    let report = hook.calls.finish();
    let sizes = [0, EARLY_BYTES / LARGE + 40, count - 1].map(|number| find(&report, &format!("/{number}")).text.len());
    assert_eq!((sizes, report.events.len()), ([LARGE, 0, LARGE], count + 1));
    assert_eq!(find(&report, "/1000000").text, "its only call");
}

#[test]
fn files_go_once_they_are_read_and_a_damaged_one_costs_only_its_rest() {
    let mut hook = Hook::new();
    hook.ask(&["a"], "/split");
    hook.append(b"{\"id\":1,\"status\":200,\"bytes\":4}\nab");
    assert_eq!(hook.files(), 1);
    hook.append(b"cd<html>\n");
    hook.call(&["a"], "/lost", "");
    hook.number += 1;
    hook.call(&["a"], "/next", "");
    assert_eq!(hook.files(), 1);
    std::thread::sleep(spool::IDLE);
    assert_eq!(hook.files(), 0);
    hook.number += 1;
    hook.call(&["a"], "/woken", "");
    let report = hook.calls.finish();
    let urls = Vec::from_iter(report.events.iter().filter_map(|event| event.attrs.get(key::URL)));
    assert_eq!((urls, find(&report, "/split").text.as_str()), (vec!["/split", "/next", "/woken"], "abcd"));
    assert_eq!(report.warnings, ["skipped 1 damaged piece(s) of the record of HTTP calls"]);
}

#[test]
fn more_writers_than_can_be_open_are_all_read() {
    let (hook, count) = (Hook::new(), 2 * spool::MOST_OPEN + 1);
    for writer in 0..count {
        fs::write(hook.scratch.path().join(format!("calls/{writer}.0")), "{\"request\":{}}\n").unwrap();
    }
    hook.files();
    assert_eq!(hook.calls.finish().events.len(), count);
}

#[test]
fn a_link_in_the_spool_is_not_followed() {
    let hook = Hook::new();
    let outside = hook.scratch.path().join("outside");
    fs::write(&outside, "{\"request\":{}}\n").unwrap();
    std::os::unix::fs::symlink(&outside, hook.scratch.path().join("calls/7-1.0")).unwrap();
    assert_eq!(hook.calls.finish(), Report::default());
}

#[test]
fn a_compressed_body_is_read_as_far_as_it_has_come() {
    let text = String::from_iter((0..2_000).map(|number| format!("row {number}\n")));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text.as_bytes()).unwrap();
    let (gzip, mut hook) = (gzip.finish().unwrap(), Hook::new());
    for (url, encoding, body) in [("/cut", "gzip", &gzip[..gzip.len() / 2]), ("/br", "br", b"\x1b\x03\0\xf8")] {
        hook.ask(&[], url);
        hook.write(json!({"status": 200, "headers": format!("Content-Encoding: {encoding}")}), body);
    }
    let report = hook.calls.finish();
    let start = &find(&report, "/cut").text;
    assert!(start.len() > 1_000 && text.starts_with(start), "{start}");
    assert_eq!(find(&report, "/br").attrs.get(key::BODY_MISSING), Some("it is compressed with br"));
}
