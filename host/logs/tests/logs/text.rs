//! From bytes to masked lines.

use crate::support::{Ingested, NO_PARSER, utf16};
use glassbox_model::Arrival;
use std::io::{self, Read};

const PIECE: usize = 256 << 10;
const LINE: usize = 64 << 10;

#[track_caller]
fn check(content: impl AsRef<[u8]>, expected: &[&str]) {
    assert_eq!(Ingested::of(&NO_PARSER, content).lines(), expected);
}

#[test]
fn every_encoding_reads_alike() {
    let text = "café – 5 €\r\n\r\nnext\r\n";
    let marked = format!("\u{feff}{text}");
    let mut encoded = vec![text.into(), marked.clone().into(), b"caf\xe9 \x96 5 \x80\r\n\r\nnext\r\n".to_vec()];
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        encoded.push(utf16(&marked, to_bytes));
    }
    encoded.iter().for_each(|bytes| check(bytes, &["1:café – 5 €", "3:next"]));
    check(utf16("\u{feff}12:00 连接失败了 😀\n", u16::to_le_bytes), &["1:12:00 连接失败了 😀"]);
}

#[test]
fn damage_costs_only_its_own_bytes() {
    check(b"\xc3\xa9t\xc3\xa9 \xff!\ncut \xe2\x82", &["1:été \u{fffd}!", "2:cut \u{fffd}"]);
    check(&utf16("\u{feff}one\ntwo", u16::to_le_bytes)[..15], &["1:one", "2:tw\u{fffd}"]);
    check("\0\0\0\0one\0\n\u{feff}two", &["1:one", "2:two"]);
}

#[test]
fn line_ends() {
    check("", &[]);
    check(" \n\t\n", &[]);
    check("one\r\r\ntwo\r", &["1:one", "2:two"]);
    check("one\rtwo\r\rfour\r", &["1:one", "2:two", "4:four"]);
    check("10%\r99%\ndone\n", &["1:10%\r99%", "2:done"]);
    let watched = Ingested::with_arrivals(&NO_PARSER, &b"10%\r99%"[..], vec![Arrival { line: 1, time: 1 }]);
    assert_eq!(watched.lines(), ["1:10%\r99%"]);
}

/// Blank lines, so many that the first piece ends `inside` bytes into what follows.
fn padding(inside: usize) -> String {
    let length = PIECE - inside;
    format!("{}\n", " ".repeat(1023)).repeat(length / 1024) + &"\n".repeat(length % 1024)
}

#[test]
fn the_end_of_a_piece_splits_nothing() {
    let key = ["PRIVATE", "KEY-----"].join(" ");
    let body = "Made+Up/".repeat(8);
    let text = format!(
        "é😀\r\npassword=made-up\r\n-----BEGIN {key}\n{body}\n-----END {key}\nform-data; name=\"token\"\r\n\r\nmade-up\r\n"
    );
    let texts = |content: &str| Ingested::of(&NO_PARSER, content).map(|record| record.text.to_owned());
    let whole = texts(&text);
    assert_eq!(whole.concat().matches("[redacted]").count(), 3);
    for inside in (1..9).chain((9..text.len()).step_by(7)) {
        assert_eq!(texts(&(padding(inside) + &text)), whole, "split after {inside} bytes");
    }
}

#[test]
fn a_long_line_is_cut_after_masking() {
    let line = format!("{} {}p_{} {}", "x".repeat(LINE - 12), "gh", "Made0Up1".repeat(5), "é".repeat(PIECE));
    let log = Ingested::of(&NO_PARSER, format!("{line}\nnext\n{}\n{}", "€".repeat(LINE / 2), "y".repeat(LINE)));
    let ends = log.map(|record| (record.line, record.text[record.text.ceil_char_boundary(LINE - 13)..].to_owned()));
    let expected = [(1, "x [redacted]  …[line cut]"), (2, ""), (3, "€€€€ …[line cut]"), (4, "yyyyyyyyyyyyy")];
    assert_eq!(ends, expected.map(|(line, end)| (line, end.to_owned())));
    assert_eq!(log.info.warnings, ["in app.log, 2 lines were cut at 64 KiB"]);
}

#[test]
fn a_line_that_masking_shortens_shows_no_half_secret() {
    let line = format!("password={} {}p_{}", "x".repeat(2 * LINE - 20), "gh", "Made0Up1".repeat(PIECE));
    check(line, &["1:password=[redacted] …[line cut]"]);
}

struct Trickle<'a>(&'a [u8], fastrand::Rng);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.u8(..8) == 0 {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let most = 1 << self.1.u32(..14);
        let length = buffer.len().min(self.1.usize(1..=most));
        self.0.read(&mut buffer[..length])
    }
}

#[test]
fn read_sizes_change_nothing() {
    let pieces: [&[u8]; 9] =
        [b"\n", b"\r\n", b"\r", b"\0", "é😀".as_bytes(), b"\xff", b" token=made-up ", &[b'x'; 900], b"\xe2"];
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut content = (0..random.usize(..15_000)).map(|_| pieces[random.usize(..9)]).collect::<Vec<_>>().concat();
        let line_count = content.iter().filter(|&&byte| byte == b'\n').count() as u64 + 1;
        content.extend(b"end");
        if seed % 3 == 0 {
            content = utf16(&format!("\u{feff}{}", String::from_utf8_lossy(&content)), u16::to_be_bytes);
        }
        let whole = Ingested::of(&NO_PARSER, &content);
        let trickled = Ingested::with_arrivals(&NO_PARSER, Trickle(&content, random), Vec::new());
        assert_eq!(whole.info.lines, line_count);
        assert_eq!(whole.info, trickled.info);
        assert!(whole.lines() == trickled.lines(), "seed {seed}");
    }
}
