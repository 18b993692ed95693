//! Small readers of quotes, words and lines. They stop only at ASCII, so on character boundaries.

use std::ops::Range;

/// The byte at `at`; the text's end reads as a line break.
pub fn byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(b'\n')
}

/// The byte before `at`; the text's start reads as a line break.
pub fn byte_before(text: &[u8], at: usize) -> u8 {
    byte(text, at.wrapping_sub(1))
}

pub fn rest(text: &[u8], at: usize) -> &[u8] {
    text.get(at..).unwrap_or_default()
}

/// The text up to `length` bytes past `at`.
pub fn window(text: &[u8], at: usize, length: usize) -> &[u8] {
    &text[..text.len().min(at + length)]
}

pub fn skip(text: &[u8], at: usize, wanted: impl Fn(u8) -> bool) -> usize {
    at + rest(text, at).iter().take_while(|&&byte| wanted(byte)).count()
}

pub fn skip_back(text: &[u8], at: usize, limit: usize, wanted: impl Fn(u8) -> bool) -> usize {
    at - text[..at].iter().rev().take(limit).take_while(|&&byte| wanted(byte)).count()
}

pub fn skip_blanks(text: &[u8], at: usize) -> usize {
    skip(text, at, is_blank)
}

/// Past blanks, and past a line break, as between the items of a list that is printed on several lines.
pub fn skip_space(text: &[u8], at: usize) -> usize {
    let at = skip_blanks(text, at);
    skip_one_of(text, at, &["\n", "\r\n"]).map_or(at, |next_line| skip_blanks(text, next_line))
}

/// Past the `b` of Python's `b'…'` and the like, if a quote follows.
pub fn skip_string_prefix(text: &[u8], at: usize) -> usize {
    skip_one_of(text, at, &["Some(", "b", "u"]).filter(|&at| Quote::at(text, at).is_some()).unwrap_or(at)
}

/// The part of its line that lies within `reach` of the range.
pub fn surroundings<'a>(text: &'a [u8], range: &Range<usize>, reach: usize) -> &'a [u8] {
    &text
        [skip_back(text, range.start, reach, |byte| byte != b'\n')..line_end(window(text, range.end, reach), range.end)]
}

/// The position after whichever of `options` stands at `at`.
#[inline]
pub fn skip_one_of(text: &[u8], at: usize, options: &[&str]) -> Option<usize> {
    let rest = rest(text, at);
    // The first byte rules out most without a call.
    let stands = |option: &[u8]| option.first() == rest.first() && rest.starts_with(option);
    options.iter().find(|option| stands(option.as_bytes())).map(|option| at + option.len())
}

pub fn line_start(text: &[u8], at: usize) -> usize {
    memchr::memrchr(b'\n', &text[..at]).map_or(0, |found| found + 1)
}

pub fn line_end(text: &[u8], at: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', rest(text, at)).map_or(text.len(), |found| at + found)
}

pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub fn is_line_break(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn is_name(byte: u8) -> bool {
    is_word(byte) || matches!(byte, b'-' | b'.')
}

pub fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// Whether a value without quotes may hold this byte.
pub fn is_bare(byte: u8) -> bool {
    byte > b' ' && !matches!(byte, b'"' | b'\'' | b'`' | b'\\' | b'<')
}

/// Whether a word may start at `at`: also after an escape such as `\n` or `%20`, or a colour code.
pub fn starts_word(text: &[u8], at: usize) -> bool {
    !byte_before(text, at).is_ascii_alphanumeric()
        || matches!(text[..at], [.., b'\\', _] | [.., b'%', _, _] | [.., b'0'..=b'9' | b'[', b'm'])
}

/// Whether it holds an `=` that is not Base64's padding.
pub fn has_assignment(word: &[u8]) -> bool {
    word.windows(2).any(|pair| pair[0] == b'=' && pair[1] != b'=')
}

/// Whether `word` is in the space-separated `list`, in any letter case.
pub fn is_among(word: &[u8], list: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

const SLOTS: usize = 512;

/// A long list for [`is_among`], as a hash table that is built at compile time.
pub struct Words {
    list: &'static str,
    /// The start and the length of each word, at its hash or in the next free slot. A free one has no length.
    slots: [(u16, u8); SLOTS],
}

impl Words {
    pub const fn new(list: &'static str) -> Words {
        let (bytes, mut slots) = (list.as_bytes(), [(0, 0); SLOTS]);
        let (mut start, mut end) = (0, 1);
        while end <= bytes.len() {
            if end == bytes.len() || bytes[end] == b' ' {
                let mut slot = hash(bytes[start], bytes[end - 1], end - start);
                while slots[slot].1 > 0 {
                    slot = (slot + 1) % SLOTS;
                }
                slots[slot] = (start as u16, (end - start) as u8);
                start = end + 1;
            }
            end += 1;
        }
        Words { list, slots }
    }

    pub fn has(&self, word: &[u8]) -> bool {
        let (Some(&first), Some(&last)) = (word.first(), word.last()) else { return false };
        let slots = (hash(first, last, word.len())..).map(|slot| self.slots[slot % SLOTS]);
        slots.take_while(|&(_, length)| length > 0).any(|(start, length)| {
            self.list.as_bytes()[usize::from(start)..][..usize::from(length)].eq_ignore_ascii_case(word)
        })
    }
}

const fn hash(first: u8, last: u8, length: usize) -> usize {
    ((first | 0x20) as usize * 131 + (last | 0x20) as usize * 37 + length) % SLOTS
}

/// A quotation mark with the backslashes before it: one in JSON inside JSON, three a level deeper.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Quote {
    mark: u8,
    backslashes: usize,
}

impl Quote {
    pub fn at(text: &[u8], at: usize) -> Option<Quote> {
        let end = skip(window(text, at, 16), at, |byte| byte == b'\\');
        let mark = byte(text, end);
        let quote = Quote { mark, backslashes: end - at };
        (matches!(mark, b'"' | b'\'' | b'`') && quote.width().is_power_of_two()).then_some(quote)
    }

    /// The one at `at`, unless it closes a string.
    pub fn opening(text: &[u8], at: usize) -> Option<Quote> {
        Quote::at(text, at).filter(|quote| !follows_string(text, at + quote.width()))
    }

    pub fn width(self) -> usize {
        self.backslashes + 1
    }

    pub fn is_double(self) -> bool {
        self.mark == b'"'
    }

    /// The content of the string that this quote opens at `at`. One that is never closed ends with
    /// its line, or with the JSON string around it.
    pub fn content(self, text: &[u8], at: usize) -> Range<usize> {
        let start = at + self.width();
        let mut backslashes = 0;
        for (index, &current) in text.iter().enumerate().skip(start) {
            if current == self.mark && backslashes % (2 * self.width()) == self.backslashes {
                return start..index - self.backslashes;
            }
            let ends_outer = current == b'"'
                && match self.is_double() {
                    true => backslashes % self.width() != self.backslashes,
                    false => backslashes % 2 == 0 && follows_string(text, index + 1),
                };
            if ends_outer || is_line_break(current) {
                return start..index - backslashes;
            }
            backslashes = if current == b'\\' { backslashes + 1 } else { 0 };
        }
        start..text.len()
    }
}

/// Whether what stands at `at` comes after a string rather than at the start of one.
pub fn follows_string(text: &[u8], at: usize) -> bool {
    matches!(byte(text, at), b',' | b'}' | b']' | b')' | b':' | b';' | b' ' | b'\t' | b'\r' | b'\n')
}
