//! The one place where bytes become text. encoding_rs follows a byte order mark, and chardetng names a legacy encoding.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::{self, BufReader, Cursor, Read};

/// How much of a stream's start its encoding is guessed from.
pub const SAMPLE_BYTES: usize = 64 << 10;
/// Text in a legacy encoding has some characters that are valid UTF-8 by chance, but fewer than this allows.
const BAD_BYTES_PER_CHARACTER: usize = 3;

/// Reads `source` as UTF-8 without a byte order mark. Bytes that are invalid in its encoding become U+FFFD.
pub fn decode(mut source: impl Read) -> io::Result<impl Read> {
    let mut sample = Vec::new();
    source.by_ref().take(SAMPLE_BYTES as u64).read_to_end(&mut sample)?;
    let encoding = guess(&sample, sample.len() < SAMPLE_BYTES);
    transcode(Cursor::new(sample).chain(source), encoding)
}

/// The text of a whole file, however an editor saved it, with lines that end in `\n`.
pub fn saved_text(bytes: &[u8]) -> String {
    let text = transcode(bytes, guess(bytes, true)).and_then(io::read_to_string).expect("memory can be read");
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// A byte order mark overrides `encoding`.
fn transcode(source: impl Read, encoding: &'static Encoding) -> io::Result<impl Read> {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(Some(encoding)).bom_override(true).strip_bom(true);
    // Buffered, as the decoder can lose part of its last character to a read of under four bytes.
    builder.build_with_buffer(source, vec![0; SAMPLE_BYTES]).map(BufReader::new)
}

/// chardetng rules UTF-8 out at the first bad byte, which would garble a whole log that has one. So it is asked only
/// where bad bytes are far more than good characters; one more is allowed if such characters may still follow the sample.
fn guess(sample: &[u8], is_whole: bool) -> &'static Encoding {
    let bad = sample.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count();
    let mut good = sample.utf8_chunks().flat_map(|chunk| chunk.valid().chars()).filter(|c| !c.is_ascii());
    let needed = bad.saturating_sub(usize::from(!is_whole)).div_ceil(BAD_BYTES_PER_CHARACTER);
    if needed == 0 || good.nth(needed - 1).is_some() {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, is_whole);
    detector.guess(None, Utf8Detection::Allow)
}

/// Converts a file that is still being written to UTF-8, if a byte order mark says that it is UTF-16, so that its line
/// ends can be found. Other bytes pass unchanged, for [`decode`] to read when there are enough to guess from.
pub struct Utf16Transcoder(Decoder);

impl Default for Utf16Transcoder {
    fn default() -> Self {
        Utf16Transcoder(UTF_8.new_decoder())
    }
}

impl Utf16Transcoder {
    /// Takes the file's next bytes, which may end inside a character.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut text = String::with_capacity(self.0.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let _ = self.0.decode_to_string(bytes, &mut text, false);
        if self.0.encoding() == UTF_8 { bytes.to_vec() } else { text.into_bytes() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(bytes: &[u8], expected: &str) {
        assert_eq!(io::read_to_string(decode(bytes).unwrap()).unwrap(), expected);
        assert_eq!(saved_text(bytes), expected);
    }

    #[test]
    fn a_byte_order_mark_names_the_encoding_and_is_dropped() {
        check(b"\xef\xbb\xbfcaf\xc3\xa9", "café");
        check(b"\xff\xfea\0\xe9\0", "aé");
        check(b"\xfe\xff\0a\0\xe9", "aé");
        check(b"\xff\xfe", "");
    }

    #[test]
    fn a_legacy_encoding_is_guessed() {
        for (encoding, text) in [
            (encoding_rs::WINDOWS_1252, "café"),
            (encoding_rs::WINDOWS_1252, "ERROR Größe überschritten – 5 €\n"),
            (encoding_rs::WINDOWS_1251, "ERROR не удалось открыть файл\n"),
            (encoding_rs::GBK, "ERROR 数据库连接失败，请检查配置\n"),
        ] {
            check(&encoding.encode(text).0, text);
        }
    }

    #[test]
    fn a_bad_byte_does_not_garble_utf_8() {
        check(b"\xff \xff\xfe caf\xc3\xa9", "\u{fffd} \u{fffd}\u{fffd} café");
        let rest = format!("{}café", "x".repeat(SAMPLE_BYTES));
        check(&[b"\xe9 ", rest.as_bytes()].concat(), &format!("\u{fffd} {rest}"));
    }

    #[test]
    fn the_sample_may_end_inside_a_character() {
        let text = format!("{}€", "x".repeat(SAMPLE_BYTES - 1));
        check(text.as_bytes(), &text);
    }
}
