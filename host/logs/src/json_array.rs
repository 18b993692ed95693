//! Turns records that were saved as one JSON array into a record a line, which is what the parsers read.
//!
//! Invariant (source lines): a record that has its own first line in the source stays on that line.

use regex::bytes::Regex;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::LazyLock;

/// An array of objects, bare or as the first field of an export: `{"events": [{"…`.
static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^(\s*(?:\{\s*"(?i:events|logEvents|entries|records|logs)"\s*:\s*)?\[)\s*\{\s*""#)
        .expect("a valid pattern")
});

pub struct JsonArray<R> {
    source: BufReader<R>,
    /// How much of the opening has yet to be passed over.
    opening: usize,
    /// Of the next byte. The array's own brackets count, and 0 means that it has ended.
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
    /// The source's line breaks that have not been written. A record on one line with another owes one.
    line_breaks: isize,
    is_line_open: bool,
    unread: io::Cursor<Vec<u8>>,
}

impl<R: Read> JsonArray<R> {
    /// `head` is the start of `source`. Any other text is passed on as it is.
    pub fn new(head: &[u8], source: R) -> JsonArray<R> {
        let opening = OPENING.captures(head).map(|found| found[1].len());
        JsonArray {
            source: BufReader::new(source),
            opening: opening.unwrap_or(0),
            depth: opening.is_some().into(),
            is_in_string: false,
            is_escaped: false,
            line_breaks: 0,
            is_line_open: false,
            unread: io::Cursor::default(),
        }
    }

    /// Once all has been read: whether the array was never closed.
    pub fn is_cut_off(&self) -> bool {
        self.depth > 0
    }

    fn take(&mut self, byte: u8, out: &mut Vec<u8>) {
        match byte {
            b'\n' if self.depth > 0 => self.line_breaks += 1,
            _ if self.opening > 0 => {}
            _ if self.depth == 0 => out.push(byte),
            _ if self.is_in_string => {
                self.is_in_string = self.is_escaped || byte != b'"';
                self.is_escaped = !self.is_escaped && byte == b'\\';
                out.push(byte);
            }
            b' ' | b'\t' | b'\r' => {}
            b',' if self.depth == 1 => {}
            b']' | b'}' if self.depth == 1 => {
                self.depth = 0;
                self.start_line(out);
            }
            _ => {
                if self.depth == 1 && byte == b'{' {
                    self.start_line(out);
                }
                self.depth = self.depth + usize::from(b"{[".contains(&byte)) - usize::from(b"}]".contains(&byte));
                (self.is_in_string, self.is_line_open) = (byte == b'"', true);
                out.push(byte);
            }
        }
        self.opening = self.opening.saturating_sub(1);
    }

    fn start_line(&mut self, out: &mut Vec<u8>) {
        let count = self.line_breaks.max(self.is_line_open.into());
        out.extend(std::iter::repeat_n(b'\n', count as usize));
        self.line_breaks -= count;
    }
}

impl<R: Read> Read for JsonArray<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.unread.position() == self.unread.get_ref().len() as u64 {
            if self.depth == 0 {
                return self.source.read(buffer);
            }
            let piece = self.source.fill_buf()?.to_vec();
            if piece.is_empty() {
                break;
            }
            self.source.consume(piece.len());
            let mut out = Vec::with_capacity(piece.len());
            piece.into_iter().for_each(|byte| self.take(byte, &mut out));
            self.unread = io::Cursor::new(out);
        }
        self.unread.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(saved: &str, lines: &str, is_cut_off: bool) {
        let mut array = JsonArray::new(saved.as_bytes(), saved.as_bytes());
        assert_eq!((io::read_to_string(&mut array).unwrap().as_str(), array.is_cut_off()), (lines, is_cut_off));
    }

    #[test]
    fn each_record_gets_the_line_on_which_it_starts() {
        check(
            "[\r\n {\r\n  \"a\": [1, 2]\r\n },\r\n {\"b\": \"x \\\" ]}\"}\r\n]",
            "\n{\"a\":[1,2]}\n\n\n{\"b\":\"x \\\" ]}\"}\n",
            false,
        );
        check(r#"{"events":[{"a":1},{"a":2}],"next":"f/1"}"#, "{\"a\":1}\n{\"a\":2}\n,\"next\":\"f/1\"}", false);
    }

    #[test]
    fn an_array_without_its_end_is_cut_off() {
        check(r#"[{"a":1},"#, r#"{"a":1}"#, true);
    }

    #[test]
    fn other_text_stays() {
        for text in ["[INFO] {\"a\": 1}\n", "[1, 2]", "{\"tests\": [{\"a\": 1}]}", ""] {
            check(text, text, false);
        }
    }
}
