//! Time stamps, by a grammar of their parts: a date in any usual order, a time of day, a zone.

use glassbox_sdk::{Timestamp, days_since_1970};

const NANOS: i64 = 1_000_000_000;
const DAY: i64 = 86_400;
/// A plugin has no clock, so a stamp with no year or no day is put in this leap year, on its first
/// day. That keeps order and intervals, and the host corrects it for a log that it watched.
const UNKNOWN_YEAR: u32 = 1972;

/// How a stamp is written. Lines of one style are taken to share a layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    /// `2024-03-01T10:00:00Z`, `2024/03/01 10:00:00`; with the separator of the date.
    Numeric(u8),
    /// `Mar  1 10:00:00`, `Fri Mar 01 10:00:00 2024`
    MonthFirst,
    /// `01/Mar/2024:10:00:00 +0000`
    DayFirst,
    /// `20240301-10:00:00`, `240301 100000`, `0301 10:00:00`
    Compact,
    #[default]
    TimeOfDay,
    /// Seconds, or thousandths of them down to nanoseconds, since 1970.
    Epoch,
}

/// The style and length of the stamp that `text` starts with.
pub fn recognize(text: &[u8]) -> Option<(Style, usize)> {
    if let Some((_, length)) = epoch(text) {
        return Some((Style::Epoch, length));
    }
    let mut cursor = Cursor { text, at: 0 };
    let minute = cursor.minute()?;
    cursor.rest(minute.style)?;
    Some((minute.style, cursor.at))
}

/// Reads the stamps of one stream. Neighbours mostly share their minute, so that part is kept.
pub struct Clock {
    prefix: [u64; 3],
    prefix_mask: [u64; 3],
    prefix_length: usize,
    minute: Minute,
    minute_seconds: i64,
}

impl Default for Clock {
    /// With a prefix that nothing matches.
    fn default() -> Clock {
        Clock { prefix: [1; 3], prefix_mask: [0; 3], prefix_length: 0, minute: Minute::default(), minute_seconds: 0 }
    }
}

impl Clock {
    /// The stamp at the start of `padded[..length]`, or 0. At least 24 bytes must be readable.
    #[inline(always)]
    pub fn read(&mut self, padded: &[u8], length: usize) -> Timestamp {
        let (text, start) = (&padded[..length], first_words(padded));
        let differs = |index: usize| start[index] & self.prefix_mask[index] ^ self.prefix[index];
        if differs(0) | differs(1) | differs(2) != 0 {
            if let Some((nanos, _)) = epoch(text) {
                return nanos;
            }
            if !self.turn_minute(text, start) {
                return 0;
            }
        }
        let Some(rest) = (Cursor { text, at: self.prefix_length }).rest(self.minute.style) else { return 0 };
        let minute =
            if rest.year == 0 { self.minute_seconds } else { Minute { year: rest.year, ..self.minute }.seconds() };
        let half_days = rest.afternoon.map_or(0, |afternoon| i64::from(afternoon) - i64::from(self.minute.hour / 12));
        let seconds = minute + rest.seconds + half_days * DAY / 2;
        if (0..i64::MAX / NANOS).contains(&seconds) { (seconds * NANOS) as u64 + rest.nanos } else { 0 }
    }

    #[inline(never)]
    fn turn_minute(&mut self, text: &[u8], start: [u64; 3]) -> bool {
        let mut cursor = Cursor { text, at: 0 };
        let Some(minute) = cursor.minute() else { return false };
        (self.minute, self.minute_seconds, self.prefix_length) = (minute, minute.seconds(), cursor.at);
        let mut mask = [0; 24];
        if let Some(kept) = mask.get_mut(..cursor.at) {
            kept.fill(0xff);
            self.prefix_mask = first_words(&mask);
            self.prefix = std::array::from_fn(|index| start[index] & self.prefix_mask[index]);
        } else {
            (self.prefix_mask, self.prefix) = ([0; 3], [1; 3]);
        }
        true
    }
}

#[inline(always)]
fn first_words(bytes: &[u8]) -> [u64; 3] {
    let (words, _) = bytes[..24].as_chunks::<8>();
    [u64::from_le_bytes(words[0]), u64::from_le_bytes(words[1]), u64::from_le_bytes(words[2])]
}

#[inline(always)]
fn epoch(text: &[u8]) -> Option<(Timestamp, usize)> {
    let (&first, [tens @ b'0'..=b'9', ones @ b'0'..=b'9', ..]) = text.split_first_chunk::<8>()? else { return None };
    let seconds = eight_digits(first)? * 100 + u64::from(tens - b'0') * 10 + u64::from(ones - b'0');
    let mut cursor = Cursor { text, at: 10 };
    let has_point = cursor.eat_before_digit(b".");
    let nanos = cursor.fraction();
    let is_plausible =
        (1_000_000_000..2_500_000_000).contains(&seconds) && (has_point || cursor.at % 3 == 1 && cursor.at < 20);
    (is_plausible && !cursor.peek().is_ascii_alphabetic()).then(|| (seconds * NANOS as u64 + nanos, cursor.at))
}

#[inline(always)]
fn eight_digits(bytes: [u8; 8]) -> Option<u64> {
    let digits = u64::from_le_bytes(bytes) ^ 0x3030_3030_3030_3030;
    if (digits | digits.wrapping_add(0x0606_0606_0606_0606)) & 0xf0f0_f0f0_f0f0_f0f0 != 0 {
        return None;
    }
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let quads = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some((quads & 0xffff) * 10_000 + (quads >> 32))
}

/// A stamp up to its minute. A year or month of 0 was not given.
#[derive(Clone, Copy, Default)]
struct Minute {
    style: Style,
    year: u32,
    month: u32,
    day: u32,
    hour: u32,
    minute: u32,
}

impl Minute {
    fn seconds(self) -> i64 {
        let year = if self.year == 0 { UNKNOWN_YEAR } else { self.year };
        let days = days_since_1970(year.into(), self.month.max(1).into(), self.day.max(1).into());
        days * DAY + i64::from(self.hour * 3600 + self.minute * 60)
    }
}

struct Rest {
    /// With the zone's offset taken off.
    seconds: i64,
    nanos: u64,
    afternoon: Option<bool>,
    year: u32,
}

struct Cursor<'a> {
    text: &'a [u8],
    at: usize,
}

impl Cursor<'_> {
    /// Up to and with the separator before the seconds.
    fn minute(&mut self) -> Option<Minute> {
        if self.name(b"MonTueWedThuFriSatSun").is_some() {
            self.eat(b",");
            self.eat(b" ").then_some(())?;
        }
        let mut minute = self.date()?;
        if minute.style != Style::TimeOfDay {
            ((1..=12).contains(&minute.month) && (1..=31).contains(&minute.day)).then_some(())?;
            self.eat(b"T _-:,").then_some(())?;
            self.eat(b"-");
            self.eat(b"- ");
            self.eat(b" ");
        }
        minute.hour = self.number(2)?.0;
        let separator = [self.peek()];
        let is_separated = self.eat(if minute.year == 0 { b":" } else { b":.-" });
        (is_separated || minute.style == Style::Compact && minute.year != 0).then_some(())?;
        minute.minute = self.number(2)?.0;
        (minute.hour < 24 && minute.minute < 60 && (!is_separated || self.eat(&separator))).then_some(minute)
    }

    fn date(&mut self) -> Option<Minute> {
        let date = |style, year, month, day| Some(Minute { style, year, month, day, hour: 0, minute: 0 });
        if let Some(month) = self.month() {
            self.eat(b" ").then_some(())?;
            self.eat(b" ");
            let day = self.number(2)?.0;
            self.eat(b",");
            return date(Style::MonthFirst, self.spaced_year(), month, day);
        }
        let start = self.at;
        let (first, digits) = self.number(8)?;
        let separator = self.peek();
        match (digits, separator) {
            (8, _) if first >= 19_700_000 => {
                return date(Style::Compact, first / 10_000, first / 100 % 100, first % 100);
            }
            (6, b' ') => return date(Style::Compact, 2000 + first / 10_000, first / 100 % 100, first % 100),
            (4, b' ') => return date(Style::Compact, 0, first / 100, first % 100),
            (1 | 2, b':') => {
                self.at = start;
                return date(Style::TimeOfDay, 0, 0, 0);
            }
            (1 | 2 | 4, b'-' | b'/' | b'.' | b' ') => self.at += 1,
            _ => return None,
        }
        let full = |year| if year < 100 { 2000 + year } else { year };
        if let Some(month) = self.month() {
            self.eat(&[separator]).then_some(())?;
            let last = self.number(4)?.0;
            let (year, day) = if digits == 4 { (first, last) } else { (full(last), first) };
            return date(Style::DayFirst, year, month, day);
        }
        let style = Style::Numeric(separator);
        let second = self.number(2).filter(|_| separator != b' ')?.0;
        if !self.eat(&[separator]) {
            return date(style, 0, first, second);
        }
        match self.number(4)? {
            (year, 4) if first > 12 || separator != b'/' => date(style, year, second, first),
            (year, 4) => date(style, year, first, second),
            (day, _) => date(style, full(first), second, day),
        }
    }

    #[inline(always)]
    fn rest(&mut self, style: Style) -> Option<Rest> {
        let second = self.number(2).filter(|&(second, _)| second <= 60)?.0;
        let has_fraction = self.eat_before_digit(if style == Style::TimeOfDay { b".," } else { b".,:" });
        let nanos = if has_fraction { self.fraction() } else { 0 };
        let mut rest = Rest { seconds: second.into(), nanos, afternoon: None, year: 0 };
        match self.text[self.at..] {
            [b'Z', ..] => self.at += 1,
            [b'+' | b'-', ..] | [b' ', b'+' | b'-', b'0' | b'1', ..] => rest.seconds -= self.offset().unwrap_or(0),
            [b' ', b'A'..=b'Z', b'A'..=b'Z', ..] => self.words(&mut rest),
            [b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z', ..] => return None,
            [b':', b'0'..=b'9' | b'a'..=b'f', ..] if style == Style::TimeOfDay => return None,
            _ => {}
        }
        if style == Style::MonthFirst {
            rest.year = self.spaced_year();
        }
        Some(rest)
    }

    /// `PM`, or the name of a zone. Names are ambiguous, so the host finds that offset.
    #[inline(always)]
    fn words(&mut self, rest: &mut Rest) {
        let word = &self.text[self.at + 1..];
        let length = match word {
            [half @ (b'A' | b'P'), b'M', after @ ..] if !after.first().is_some_and(u8::is_ascii_alphanumeric) => {
                rest.afternoon = Some(*half == b'P');
                2
            }
            [b'U', b'T', b'C', ..] | [b'G', b'M', b'T', ..] | [b'M', b'S', b'K', ..] => 3,
            [_, b'S' | b'D', b'T', ..] | [b'C' | b'E' | b'W', b'E', b'T', ..] => 3,
            [b'A' | b'C' | b'E' | b'W', b'E', b'S' | b'D', b'T', ..] => 4,
            _ => return,
        };
        if !word.get(length).is_some_and(u8::is_ascii_alphanumeric) {
            self.at += 1 + length;
        }
    }

    /// `+01:00`, ` -0700`, `+02`; in seconds.
    fn offset(&mut self) -> Option<i64> {
        let mut ahead = Cursor { text: self.text, at: self.at };
        ahead.eat(b" ");
        let sign = if ahead.peek() == b'-' { -1 } else { 1 };
        ahead.at += 1;
        let hours = ahead.number(2).filter(|&(hours, digits)| hours <= 14 && digits == 2)?.0;
        ahead.eat_before_digit(b":");
        let minutes = ahead.number(2).map_or(0, |(minutes, _)| minutes);
        (minutes.is_multiple_of(15) && !ahead.peek().is_ascii_alphanumeric()).then_some(())?;
        self.at = ahead.at;
        Some(sign * i64::from(hours * 3600 + minutes * 60))
    }

    fn spaced_year(&mut self) -> u32 {
        let mut ahead = Cursor { text: self.text, at: self.at };
        match (ahead.eat(b" "), ahead.number(5)) {
            (true, Some((year @ 1970..2100, 4))) if !b"-/.".contains(&ahead.peek()) => {
                self.at = ahead.at;
                year
            }
            _ => 0,
        }
    }

    fn month(&mut self) -> Option<u32> {
        self.name(b"JanFebMarAprMayJunJulAugSepOctNovDec")
    }

    /// Counts from 1.
    fn name(&mut self, names: &[u8]) -> Option<u32> {
        let word = self.text[self.at..].first_chunk::<3>().filter(|word| word[0].is_ascii_uppercase())?;
        let index = names.as_chunks::<3>().0.iter().position(|name| name == word)?;
        self.at += 3;
        Some(index as u32 + 1)
    }

    /// The value and the number of its digits.
    #[inline(always)]
    fn number(&mut self, max_digits: usize) -> Option<(u32, usize)> {
        let (mut value, mut digits) = (0, 0);
        while digits < max_digits && self.peek().is_ascii_digit() {
            value = value * 10 + u32::from(self.peek() - b'0');
            digits += 1;
            self.at += 1;
        }
        (digits > 0).then_some((value, digits))
    }

    /// The digits after a decimal point, in nanoseconds.
    #[inline(always)]
    fn fraction(&mut self) -> u64 {
        const SCALE: [u32; 10] = [0, 100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1000, 100, 10, 1];
        let (value, digits) = self.number(9).unwrap_or((0, 0));
        if digits == 9 {
            self.at = crate::run_end(self.text, self.at, |byte| byte.is_ascii_digit());
        }
        u64::from(value * SCALE[digits])
    }

    #[inline(always)]
    fn peek(&self) -> u8 {
        self.text.get(self.at).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn eat(&mut self, any_of: &[u8]) -> bool {
        let next = self.peek();
        let found = any_of.iter().fold(false, |found, &byte| found | (byte == next));
        self.at += usize::from(found);
        found
    }

    #[inline(always)]
    fn eat_before_digit(&mut self, any_of: &[u8]) -> bool {
        self.text.get(self.at + 1).is_some_and(u8::is_ascii_digit) && self.eat(any_of)
    }
}
