//! Folders and archives.

use crate::support::utf16;
use expect_test::{Expect, expect};
use flate2::{Compression, write::GzEncoder};
use glassbox_logs::{Member, unpack};
use std::io::{self, Cursor, Write};
use std::path::Path;

const PICTURE: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0\x1f\x15";

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn tar(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in entries {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        builder.append_data(&mut header, name, *content).unwrap();
    }
    builder.into_inner().unwrap()
}

/// A line for each member, warning and error. Zips that hold `claimed` are wanted whole.
fn outcome(root: &Path, path: &str) -> String {
    let mut lines = Vec::new();
    let mut visit = |mut member: Member| {
        let mut start = Vec::new();
        let length = io::copy(&mut io::Read::take(&mut member.reader, 24), &mut start)?
            + io::copy(&mut member.reader, &mut io::sink())?;
        assert!(!member.is_text || member.head.starts_with(&start));
        let shown = String::from_utf8_lossy(if member.is_text { &start } else { &member.head }).into_owned();
        lines.push(format!("{} {shown:?}{}", member.name, if member.is_text && length > 24 { "…" } else { "" }));
        Ok(())
    };
    let wants_whole = |_: &str, head: &[u8]| String::from_utf8_lossy(head).lines().any(|entry| entry == "claimed");
    let notes = unpack(&root.join(path), &mut visit, &wants_whole)
        .map_or_else(|error| vec![format!("error: {error}")], |skipped| skipped.into_warnings());
    (lines.into_iter().chain(notes).collect::<Vec<_>>().join("\n") + "\n").replace(&format!("{}/", root.display()), "")
}

/// Unpacks the folder `in`, which holds these files.
#[track_caller]
fn check(files: &[(&str, &[u8])], expect: Expect) {
    let root = tempfile::tempdir().unwrap();
    std::fs::create_dir(root.path().join("in")).unwrap();
    for (name, content) in files {
        let path = root.path().join("in").join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    expect.assert_eq(&outcome(root.path(), "in"));
}

#[test]
fn content_decides_and_not_the_name() {
    let inner = zip(&[("b.log.gz", &gzip(b"deep")), ("../a.log", b"first"), ("__MACOSX/._a.log", PICTURE)]);
    let long_name = format!("{}.log", "long/".repeat(21));
    check(
        &[
            ("z/text.zip", b"plain"),
            ("members.txt", &[gzip(b"one\n"), gzip(b"two\n")].concat()),
            ("outer", &zip(&[("inner", &inner), ("wide.log", &utf16("\u{feff}wide é", u16::to_le_bytes))])),
            ("pods.tar.gz", &gzip(&tar(&[("./web.log", b"web"), ("shot.png", PICTURE), (&long_name, b"far")]))),
            ("holes.log", b"\0\0\0\0\0\0\0\0after \x1b[0m"),
            ("empty.log", b""),
            ("picture.log", PICTURE),
            (".git/HEAD", b"ignored"),
        ],
        expect![[r#"
            in/empty.log ""
            in/holes.log "\0\0\0\0\0\0\0\0after \u{1b}[0m"
            in/members.txt "one\ntwo\n"
            in/outer/inner/../a.log "first"
            in/outer/inner/b.log "deep"
            in/outer/wide.log "wide é"
            in/pods.tar/web.log "web"
            in/pods.tar/long/long/long/long/long/long/long/long/long/long/long/long/long/long/long/long/long/long/long/long/long/.log "far"
            in/z/text.zip "plain"
            skipped 2 binary files: in/picture.log, in/pods.tar/shot.png
        "#]],
    );
}

#[test]
fn a_reader_may_claim_a_zip() {
    let claimed = zip(&[("a/picture", PICTURE), ("claimed", b"x")]);
    check(
        &[("trace", &claimed), ("outer.zip", &zip(&[("trace", &claimed)]))],
        expect![[r#"
        in/outer.zip/trace "PK\u{3}\u{4}\nclaimed\na/picture\n"
        in/trace "PK\u{3}\u{4}\nclaimed\na/picture\n"
    "#]],
    );
}

#[test]
fn damaged_archives_give_what_can_be_read() {
    let text: String = (0..20_000).map(|number| format!("line {number}\n")).collect();
    let entries: &[(&str, &[u8])] = &[("a.log", b"whole"), ("b.log", text.as_bytes())];
    let half = |bytes: Vec<u8>| bytes[..bytes.len() / 2].to_vec();
    check(
        &[("cut.gz", &half(gzip(text.as_bytes()))), ("cut.tar", &half(tar(entries))), ("cut.zip", &half(zip(entries)))],
        expect![[r#"
        in/cut "line 0\nline 1\nline 2\nlin"…
        in/cut.tar/a.log "whole"
        in/cut.tar/b.log "line 0\nline 1\nline 2\nlin"…
        in/cut.zip/a.log "whole"
        in/cut.zip/b.log "line 0\nline 1\nline 2\nlin"…
        in/cut.gz is cut off or damaged (incomplete deflate stream); it was read up to there
        in/cut.tar is cut off or damaged; its entries were read up to there
        in/cut.zip is cut off or damaged (invalid Zip archive: Could not find EOCD); its entries were read up to there
        in/cut.zip/b.log is cut off or damaged (incomplete deflate stream); it was read up to there
    "#]],
    );
}

#[test]
fn nesting_is_limited() {
    let nested = |depth: usize| (0..depth).fold(b"core".to_vec(), |content, _| gzip(&content));
    check(
        &[("a", &nested(5)), ("b", &nested(6))],
        expect![[r#"
        in/a "core"
        error: "in/b" lies more than 5 archives deep; unpack the outer ones and pass what they hold
    "#]],
    );
}

#[test]
fn the_number_of_files_is_limited() {
    let names: Vec<String> = (0..10_001).map(|number| number.to_string()).collect();
    check(
        &[("many.zip", &zip(&names.iter().map(|name| (name.as_str(), &b""[..])).collect::<Vec<_>>()))],
        expect![[r#"
        error: "in" holds more than 10000 files; pass the files or the subfolder that matter
    "#]],
    );
}

#[test]
fn bombs_are_refused() {
    check(
        &[("bomb.gz", &gzip(&gzip(&[b'a'; 1 << 20]).repeat(2_000)))],
        expect![[r#"
        error: "in/bomb.gz" unpacks to more than 256 MiB plus 200 times its size, like a decompression bomb; if you trust it, unpack it and pass what it holds
    "#]],
    );

    let mut declared = zip(&[("a.log", b"small")]);
    let index = declared.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    declared[index + 24..][..4].copy_from_slice(&(1_u32 << 31).to_le_bytes());
    check(
        &[("bomb.zip", &declared)],
        expect![[r#"
        error: "in/bomb.zip" unpacks to more than 256 MiB plus 200 times its size, like a decompression bomb; if you trust it, unpack it and pass what it holds
    "#]],
    );
}

#[test]
fn links_are_followed_once() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("in");
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(root.path().join("real.log"), "linked").unwrap();
    for (target, link) in [("../real.log", "a.log"), ("../real.log", "b.log"), (".", "loop"), ("gone", "dangling")] {
        std::os::unix::fs::symlink(target, folder.join(link)).unwrap();
    }
    expect![[r#"
        in/a.log "linked"
        skipped: IO error for operation on in/dangling: No such file or directory (os error 2)
    "#]]
    .assert_eq(&outcome(root.path(), "in"));
}

#[test]
fn nothing_to_read_is_said() {
    check(
        &[],
        expect![[r#"
        the folder in holds no files
    "#]],
    );
    expect![[r#"
        error: there is no file or folder "gone.log"; check the path
    "#]]
    .assert_eq(&outcome(tempfile::tempdir().unwrap().path(), "gone.log"));
}
