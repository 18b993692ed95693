//! Logs as they really come: piped, packed, encoded, huge, and full of secrets.

use crate::support::{Project, assert_hides, assert_shows};
use glassbox_sealed::log::{Record, StoredLog};
use glassbox_store::Folder;
use serde_json::Value;
use std::fs::{self, File};
use std::io::{self, Write};
use std::process::Output;

const LOG: &str = "\
2026-01-02 03:04:05 INFO listening on port 80
2026-01-02 03:04:06 ERROR the café is closed
    at open (cafe.js:7:1)
2026-01-02 03:04:07 WARN retrying
";
const CAUSE: &str = "the café is closed";

#[track_caller]
fn records(output: Output) -> Vec<Value> {
    assert!(output.status.success(), "{output:?}");
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
}

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

fn zip(name: &str, content: &[u8]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
    writer.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
    writer.write_all(content).unwrap();
    writer.finish().unwrap().into_inner()
}

#[test]
fn every_form_of_a_log_reads_like_the_clean_one() {
    let project = Project::new();
    let clean = records(project.write("log", LOG).glassbox(&["logs", "--json", "log"]));
    assert_eq!(clean.iter().map(|record| record["line"].as_u64().unwrap()).collect::<Vec<_>>(), [1, 2, 4]);
    assert_shows(&clean[1], &["ERROR", CAUSE, "cafe.js:7"]);

    let windows = format!("\u{feff}{}", LOG.replace('\n', "\r\n"));
    let powershell: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (form, content) in [
        ("a mark and CRLF", windows.into_bytes()),
        ("CR", LOG.replace('\n', "\r").into_bytes()),
        ("no last line break", LOG.trim_end().into()),
        ("Latin-1", LOG.chars().map(|character| character as u8).collect()),
        ("gzip", gzip(LOG.as_bytes())),
        ("UTF-16 in gzip in zip", zip("logs/app.gz", &gzip(&powershell))),
    ] {
        project.write("log", content);
        assert_eq!(records(project.glassbox(&["logs", "--json", "log"])), clean, "{form}");
        let piped = project.command(&["logs", "--json", "-"]).stdin(File::open(project.path("log")).unwrap()).output();
        assert_eq!(records(piped.unwrap()), clean, "{form} on standard input");
    }
}

#[test]
fn utf_16_without_a_mark_is_named_and_never_passes_for_ok() {
    let project = Project::new();
    project.write("logs/fine.log", "2026-01-02 03:04:05 INFO started\n");
    assert_eq!(project.digest(&["logs"])["status"], "OK");
    project.write("logs/wide.log", Vec::from_iter(LOG.encode_utf16().flat_map(u16::to_be_bytes)));
    let summary = project.digest(&["logs"]);
    assert_eq!(summary["status"], "UNKNOWN");
    assert_shows(&summary, &["wide.log", "without a byte order mark", "save it as UTF-8"]);
}

#[test]
fn a_folder_gives_all_that_can_be_read_and_names_the_rest() {
    let project = Project::new();
    let long: String = (0..9_000).map(|job| format!("2026-01-02 03:04:05 INFO job {job} done\n")).collect();
    let packed = gzip(format!("2026-01-02 03:04:04 ERROR the queue is full\n{long}").as_bytes());
    project.write("logs/web/app.log", LOG).write("logs/jobs.log.gz", &packed[..packed.len() / 2]);
    project.write("logs/core", (0..=u8::MAX).collect::<Vec<_>>());
    assert_shows(
        &project.digest(&["logs"]),
        &[CAUSE, "the queue is full", "jobs.log.gz is cut off", "skipped logs/core"],
    );
}

#[test]
fn what_cannot_be_read_is_refused_with_the_remedy() {
    let project = Project::new();
    project.write("bomb.gz", gzip(&gzip(&[b'a'; 1 << 20]).repeat(10_000)));
    project.write("deep.gz", (0..9).fold(LOG.into(), |content: Vec<u8>, _| gzip(&content)));
    for (file, remedy) in [("bomb.gz", "unpack it"), ("deep.gz", "unpack the outer"), ("gone.log", "check the path")] {
        let output = project.glassbox(&["digest", file]);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && message.contains(&file[..4]) && message.contains(remedy), "{output:?}");
    }
    assert_shows(&project.write("app.log", LOG).digest(&["gone.log", "app.log"]), &[CAUSE, "gone.log"]);
}

#[test]
fn a_line_of_100_megabytes_is_cut_and_the_rest_is_read() {
    let project = Project::new();
    project.write("log", format!("2026-01-02 03:04:04 INFO body {}\n{LOG}", "€".repeat(33_400_000)));
    let found = records(project.glassbox(&["logs", "--json", "log"]));
    let first = found[0]["text"].as_str().unwrap();
    assert!(first.len() < 66_000 && first.ends_with("€ …[line cut]"));
    assert_eq!(found[2]["line"], 3);
    assert_shows(&found[2], &[CAUSE]);
}

#[test]
fn secrets_reach_no_reply_and_no_stored_byte() {
    let key = ["gh", "p_", &"Made0Up1".repeat(5)].concat();
    let secrets = ["kq7-from-env", "zx8-in-url", "vj9-in-json", "wy6-in-header", &key];
    let project = Project::new().with_env("SHOP_API_TOKEN", secrets[0]);
    let messages = [
        format!("the vendor refused {}", secrets[0]),
        format!("cannot reach postgres://app:{}@db/shop", secrets[1]),
        format!(r#"bad body {{"password":"{}"}}"#, secrets[2]),
        format!("denied with Authorization: Bearer {}", secrets[3]),
        format!("push with {key} failed: token expired"),
    ];
    project.write("log", messages.map(|message| format!("2026-01-02 03:04:05 ERROR {message}\n")).concat());

    let listed = Value::from(records(project.glassbox(&["logs", "--json", "log"])));
    for reply in [listed, project.digest(&["log"])] {
        assert_hides(&reply, &secrets);
        assert_shows(&reply, &["postgres://app:[redacted]@db/shop", "token expired"]);
    }

    let mut stored_logs = 0;
    for entry in walkdir::WalkDir::new(project.base_dir()).into_iter().flatten().filter(|entry| entry.path().is_file())
    {
        let mut content = String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).into_owned();
        // Compression could hide a secret from a search of the bytes.
        if let Ok(log) = StoredLog::open(&Folder(entry.path().with_file_name("")), &entry.file_name().to_string_lossy())
        {
            stored_logs += 1;
            let visit = |record: &Record| {
                content.push_str(record.text);
                std::ops::ControlFlow::Continue(())
            };
            log.for_each(visit).unwrap();
        }
        assert!(!secrets.iter().any(|secret| content.contains(secret)), "a secret is in {}", entry.path().display());
    }
    assert_eq!(stored_logs, 1);
}
