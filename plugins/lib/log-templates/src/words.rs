//! A message as its constant words, with one blank for each stretch of values. Punctuation is dropped.

use crate::vocabulary as english;
use log_lines::scan::PlainWord;
use log_lines::{announces_more, is_exception_name, mix};
use std::ops::Range;

/// The rest of a message does not count.
const MAX_MESSAGE_BYTES: usize = 1024;
/// A quoted text of up to this many words counts as one.
const MAX_QUOTE_WORDS: usize = 4;
const MAX_QUOTE_BYTES: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Blank,
    /// Never variable: an outcome, an exception's type, a constant.
    Fixed,
    /// Stands where values stand: after `=`, or in quotes.
    Value,
    /// Follows a word like `user`.
    Name,
    Prose,
}

#[derive(Clone, Copy)]
pub(crate) struct Word {
    pub hash: u64,
    pub role: Role,
}

pub(crate) const BLANK: Word = Word { hash: 1, role: Role::Blank };

/// Reusable, so that reading a message allocates nothing.
#[derive(Default)]
pub struct Words {
    pub(crate) list: Vec<Word>,
    pub(crate) names_exception: bool,
    status: Option<Range<usize>>,
}

impl Words {
    pub fn read(&mut self, message: &[u8]) {
        self.list.clear();
        self.names_exception = false;
        self.status = None;
        let text = &message[..message.len().min(MAX_MESSAGE_BYTES)];
        let mut previous: &[u8] = &[];
        let mut quote: Option<(usize, usize)> = None;
        let mut at = 0;
        while at < text.len() {
            if let Some((_, first)) = quote.take_if(|(end, _)| at >= *end) {
                self.fold_quote(first);
                at += 1;
            } else if !is_word_byte(text[at]) {
                quote = quote.or_else(|| Some((closing_quote(text, at)?, self.list.len())));
                at += 1;
            } else if let Some(end) = self.add_prose(text, at, &mut previous) {
                at = end;
            } else {
                let end = word_end(text, at);
                let word = trim(&text[at..end]);
                if !word.is_empty() {
                    self.add(word, previous, text, at..end);
                    previous = word;
                }
                at = end;
            }
        }
    }

    /// `context` is whatever else tells the record from others. Never 0.
    pub fn template(&self, context: u64) -> u64 {
        template_of(self.list.iter().copied(), context)
    }

    /// `context` joined with the constant words, if there are any: for a name beside a message.
    pub fn context(&self, context: u64) -> u64 {
        self.list.iter().filter(|word| word.role != Role::Blank).fold(context, |sum, word| mix(sum, word.hash))
    }

    /// Where the message has a status or an exit code: the one number that its template depends on.
    pub fn status(&self) -> Option<Range<usize>> {
        self.status.clone()
    }

    /// What [`Words::add`] would do for a run of words that are only prose, but faster. Gives where the run ends.
    #[inline(always)]
    fn add_prose<'a>(&mut self, text: &'a [u8], start: usize, previous: &mut &'a [u8]) -> Option<usize> {
        let (mut word, mut at) = (prose(text, start)?, start);
        if text[..start].trim_ascii_end().ends_with(b"=") || english::introduces_name(previous) {
            return None;
        }
        loop {
            self.list.push(Word { hash: hash_of_plain(word), role: Role::Prose });
            let end = at + word.length;
            let Some(next) = (if end < text.len() { prose(text, end + 1) } else { None }) else {
                *previous = &text[at..end];
                return Some(end);
            };
            (word, at) = (next, end + 1);
        }
    }

    fn add(&mut self, word: &[u8], previous: &[u8], text: &[u8], place: Range<usize>) {
        let before = text[..place.start].trim_ascii_end().last().copied();
        let after_blank = self.list.last().is_some_and(|last| last.role == Role::Blank);
        let traits = word.iter().fold(0, |traits, &byte| traits | TRAITS[usize::from(byte)]);
        let last_of =
            |separators: &[u8]| word.rsplit(|byte| separators.iter().any(|it| it == byte)).next().unwrap_or(word);
        let last_part = if traits & DOT == 0 { word } else { last_of(b".") };
        let mut push = |hash, role| self.list.push(Word { hash, role });

        if traits & (UPPER | SLASH) == UPPER && word.len() > 5 && is_exception_name(word) {
            self.names_exception = true;
            return push(hash(last_part), Role::Fixed);
        }
        if traits & DIGIT != 0 && self.status.is_none() && english::introduces_status(previous) {
            self.status = Some(place.start..place.start + word.len());
            if let class @ (b'0' | b'4' | b'5') = status_class(&text[place.start..place.start + word.len()]) {
                return push(hash(&[class]), Role::Fixed);
            }
        }
        let is_call = text.get(place.end) == Some(&b'(');
        let has_port = matches!(text[place.end..], [b':', b'0'..=b'9', ..]);
        let in_address = text.get(place.end) == Some(&b':') || before == Some(b':');
        let is_value = traits & DIGIT != 0 && traits & FOREIGN == 0
            || traits & SLASH != 0 && is_path(word)
            || traits & DOT != 0 && !is_call && (has_port || is_host_or_file(word, last_part, traits))
            || traits & !(UPPER | LOWER) == 0 && is_hex(word, in_address)
            || english::is_day_or_month(word)
            || after_blank && english::is_unit(word);
        if is_value {
            if !after_blank {
                self.list.push(BLANK);
            }
            return;
        }
        let is_constant = traits & LOWER == 0 && traits & UPPER != 0 && word.len() > 1;
        let last_term = if traits & (DOT | JOINER) == 0 { word } else { last_of(b"._-") };
        let role = if english::is_outcome(last_term) || is_call || text.get(place.end) == Some(&b'=') {
            Role::Fixed
        } else if before == Some(b'=') || traits & (DOT | UPPER) == DOT {
            Role::Value
        } else if english::introduces_name(previous) {
            Role::Name
        } else if is_constant {
            Role::Fixed
        } else {
            Role::Prose
        };
        let without_digits =
            || word.iter().filter(|byte| !byte.is_ascii_digit()).fold(0, |sum, &byte| mix(sum, byte.into()));
        push(if traits & DIGIT == 0 { hash(word) } else { without_digits() }, role);
    }

    fn fold_quote(&mut self, first: usize) {
        let quoted = &self.list[first..];
        if (1..=MAX_QUOTE_WORDS).contains(&quoted.len()) && quoted.iter().all(|word| word.role != Role::Blank) {
            let role = if quoted.len() > 1 && quoted[0].role == Role::Fixed { Role::Fixed } else { Role::Value };
            let word = Word { hash: template_of(quoted.iter().copied(), 0), role };
            self.list.truncate(first);
            self.list.push(word);
        }
    }
}

#[inline(always)]
fn prose(text: &[u8], at: usize) -> Option<PlainWord> {
    let word = PlainWord::at(text, at)?;
    if !word.may_be_hex && english::is_prose(word) { Some(word) } else { None }
}

/// Blanks in a row count as one, and not at all at the start.
pub(crate) fn template_of(words: impl Iterator<Item = Word>, context: u64) -> u64 {
    let mut template = mix(0x7e3a, context);
    let mut after_blank = true;
    for word in words {
        let is_blank = word.role == Role::Blank;
        if !(is_blank && after_blank) {
            template = mix(template, word.hash);
        }
        after_blank = is_blank;
    }
    template.max(1)
}

/// All that matters of an HTTP status or an exit code.
#[inline]
pub fn status_class(number: &[u8]) -> u8 {
    match number {
        [class @ b'1'..=b'5', b'0'..=b'9', b'0'..=b'9'] | [class @ b'0'] => *class,
        _ => 0,
    }
}

/// For a word of letters, `-` and `_`: a class of words that are read alike wherever they stand.
/// None if it may mean something, to a template or to [`announces_more`].
#[inline(always)]
pub fn name_class(word: &[u8], after_dot: bool) -> Option<u8> {
    let (traits, letters) = word
        .iter()
        .fold((0, 0), |(traits, letters), &byte| (traits | TRAITS[usize::from(byte)], letters | letter_bit(byte)));
    if traits & JOINER == 0 && letters & !const { letter_bits(b"abcdef") } == 0 && is_hex(word, false) {
        return Some(0);
    }
    // The exact tests are slow, and need all the letters of one of their words.
    const ALARMS: [u32; 6] = [
        letter_bits(b"error"),
        letter_bits(b"exception"),
        letter_bits(b"fail"),
        letter_bits(b"panic"),
        letter_bits(b"throwable"),
        letter_bits(b"interrupt"),
    ];
    let may_alarm = ALARMS.iter().any(|alarm| alarm & !letters == 0);
    let has_meaning = traits & LOWER == 0
        || english::is_outcome(word)
        || english::is_marker(word, after_dot)
        || traits & JOINER != 0 && word.rsplit(|byte| b"_-".contains(byte)).next().is_some_and(english::is_outcome)
        || may_alarm && (is_exception_name(word) || announces_more(word));
    (!has_meaning).then_some(traits)
}

#[inline(always)]
const fn letter_bit(letter: u8) -> u32 {
    1 << (letter & 31)
}

const fn letter_bits(word: &[u8]) -> u32 {
    match word {
        [first, rest @ ..] => letter_bit(*first) | letter_bits(rest),
        [] => 0,
    }
}

/// A hash of the exact bytes that is the same on every machine.
#[inline]
pub fn hash(bytes: &[u8]) -> u64 {
    let (blocks, rest) = bytes.as_chunks::<8>();
    let sum = blocks.iter().fold(mix(2, bytes.len() as u64), |sum, block| mix(sum, u64::from_le_bytes(*block)));
    mix(sum, rest.iter().fold(0, |tail, &byte| tail << 8 | u64::from(byte)))
}

/// [`hash`], with no branch.
#[inline(always)]
fn hash_of_plain(PlainWord { length, halves: [low, high], .. }: PlainWord) -> u64 {
    let sum = mix(2, length as u64);
    let (sum, rest) = std::hint::select_unpredictable(length < 8, (sum, low), (mix(sum, low), high));
    mix(sum, rest.swap_bytes().wrapping_shr(64 - 8 * (length as u32 % 8)))
}

const LOWER: u8 = 1;
const UPPER: u8 = 2;
const DIGIT: u8 = 4;
const DOT: u8 = 8;
const SLASH: u8 = 16;
const JOINER: u8 = 32;
const FOREIGN: u8 = 64;

static TRAITS: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = match byte as u8 {
            b'a'..=b'z' => LOWER,
            b'A'..=b'Z' => UPPER,
            b'0'..=b'9' => DIGIT,
            b'.' => DOT,
            b'/' | b'\\' | b'@' => SLASH,
            b'_' | b'-' | b'$' | b'%' | b'+' | b'~' => JOINER,
            0x80.. => FOREIGN,
            _ => 0,
        };
        byte += 1;
    }
    table
};

fn is_word_byte(byte: u8) -> bool {
    TRAITS[usize::from(byte)] != 0
}

fn word_end(text: &[u8], start: usize) -> usize {
    let mut end = start + 1;
    // A row of dots leads the eye from a name to its value.
    while end < text.len() && is_word_byte(text[end]) && !(text[end] == b'.' && text[end - 1] == b'.') {
        end += 1;
    }
    let is_drive = end == start + 1 && text[end..].starts_with(b":\\");
    if is_drive || text[end..].starts_with(b"://") || text[start] == b'/' && text[end..].starts_with(b"?") {
        end += text[end..].iter().take_while(|byte| !b" \t\"'<>),]".contains(byte)).count();
    }
    end
}

fn trim(mut word: &[u8]) -> &[u8] {
    while let [b'.' | b'-' | b'+' | b'%', rest @ ..] | [rest @ .., b'.' | b'-' | b'\\'] = word {
        word = rest;
    }
    word
}

fn closing_quote(text: &[u8], at: usize) -> Option<usize> {
    let opens = b"\"'`".contains(&text[at]) && (at == 0 || !text[at - 1].is_ascii_alphanumeric());
    opens
        .then(|| text[at + 1..].iter().take(MAX_QUOTE_BYTES).position(|&byte| byte == text[at]))?
        .map(|end| at + 1 + end)
}

/// Also a URL or a mail address, but not `I/O` or `read/write`.
fn is_path(word: &[u8]) -> bool {
    !word[0].is_ascii_alphabetic()
        || word.iter().filter(|byte| b"/\\@.:".contains(byte)).count() > 1
        || word.contains(&b'@')
}

fn is_host_or_file(word: &[u8], last_part: &[u8], traits: u8) -> bool {
    let has_three_parts = word[..word.len() - last_part.len() - 1].contains(&b'.');
    english::is_name_ending(last_part) || traits & UPPER == 0 && has_three_parts && !english::is_outcome(last_part)
}

/// Hexadecimal that happens to lack digits: a short hash, or a group of a MAC or IPv6 address.
fn is_hex(word: &[u8], in_address: bool) -> bool {
    (word.len() >= 6 || in_address && matches!(word.len(), 2 | 4)) && word.iter().all(u8::is_ascii_hexdigit)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A tab after a word keeps it from being plain, and changes nothing else.
    #[test]
    fn prose_is_read_like_any_other_words() {
        let words = "a the user ada ms 42 in not failed loading sing red face deadbeef = : ' order status eightttt \
                     ninetyone fifteenlettersx sixteenlettersxx Name x.js";
        let (words, mut random) = (Vec::from_iter(words.split(' ')), fastrand::Rng::with_seed(1));
        let read = |message: String| {
            let mut words = Words::default();
            words.read(message.as_bytes());
            (Vec::from_iter(words.list.iter().map(|word| (word.hash, word.role as u8))), words.status)
        };
        for _ in 0..3_000 {
            let message = Vec::from_iter((0..random.usize(1..9)).map(|_| *random.choice(&words).unwrap()));
            assert_eq!(read(message.join(" ")), read(message.join("\t") + "\t"), "{message:?}");
        }
    }
}
