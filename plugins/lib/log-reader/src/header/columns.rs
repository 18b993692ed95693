//! Cuts the start of a line into columns, and says what each one looks like.

use crate::level::{self, Needs};
use crate::time::{self, Style};
use crate::{Span, run_end};
use glassbox_sdk::Level;
use log_lines::scan::PlainWord;

pub const MAX_COLUMNS: usize = 14;
/// After this many plain words the message has surely begun.
const MAX_WORDS: usize = 7;
const MAX_COLUMN_BYTES: usize = 256;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    Time(Style),
    /// Has no letter: a pid, an address.
    Number,
    /// Has letters, and digits or punctuation: a logger, a host, a file.
    Name,
    /// In brackets.
    Group,
    #[default]
    Word,
}

#[derive(Clone, Copy)]
pub struct LevelWord {
    pub level: Level,
    pub needs: Needs,
    pub in_capitals: bool,
    /// Written so that it can be nothing else: `[warn]`, `E/Tag:`, `E0301`.
    pub is_certain: bool,
}

#[derive(Clone, Default)]
pub struct Column {
    pub kind: Kind,
    /// With its brackets, without a colon.
    pub span: Span,
    pub has_colon: bool,
    /// A tab, a bar, a dash or padding follows.
    pub is_delimited: bool,
    pub level: Option<LevelWord>,
}

pub struct Columns {
    list: [Column; MAX_COLUMNS],
    count: usize,
    /// Where the first column that was not read starts.
    pub rest: usize,
}

impl std::ops::Deref for Columns {
    type Target = [Column];

    fn deref(&self) -> &[Column] {
        &self.list[..self.count]
    }
}

impl Columns {
    /// Stops at the second plain word in a row if `is_settled` by the columns up to there.
    #[inline(always)]
    pub fn of(line: &[u8], is_settled: impl Fn(&[Column]) -> bool) -> Columns {
        let mut columns = Columns { list: Default::default(), count: 0, rest: skip_separators(line, 0).0 };
        let (mut words, mut after_prose) = (0, false);
        while columns.rest < line.len() && columns.count < MAX_COLUMNS && words < MAX_WORDS {
            let at = columns.rest;
            if let Some(span) = prose(line, at) {
                (columns.rest, words) = (span.end + 1, words + 1);
                columns.list[columns.count].span = span;
                columns.count += 1;
                if std::mem::replace(&mut after_prose, true) && is_settled(&columns) {
                    break;
                }
                continue;
            }
            after_prose = false;
            // As in `ERROR:root:message`.
            let in_colon_list = columns.last().is_some_and(|last| last.level.is_some()) && line[at - 1] == b':';
            let mut column = read(line, at, in_colon_list);
            column.has_colon = line.get(column.span.end) == Some(&b':');
            let glue = column.has_colon || column.level.is_some() && line.get(column.span.end) == Some(&b'/');
            (columns.rest, column.is_delimited) = skip_separators(line, column.span.end + usize::from(glue));
            words += usize::from(column.kind == Kind::Word);
            columns.list[columns.count] = column;
            columns.count += 1;
        }
        columns
    }
}

/// A plain word that is no level, before a single space and another word: the default [`Column`].
#[inline(always)]
fn prose(line: &[u8], at: usize) -> Option<Span> {
    let span = at..at + PlainWord::at(line, at)?.length;
    let word = &line[span.clone()];
    (line.get(span.end + 1)?.is_ascii_alphanumeric() && level::of_spelling(word, word).is_none()).then_some(span)
}

fn skip_separators(line: &[u8], mut at: usize) -> (usize, bool) {
    let mut is_delimited = false;
    loop {
        let (length, delimits) = match line[at..] {
            [b' ', b' ', ..] | [b'\t' | b'|' | b']', ..] | [b':' | b'>', b' ', ..] | [b'-', b' ', ..] => (1, true),
            [b'-', b'-', b' ', ..] => (2, true),
            [b'-', b'-', b'-', b' ', ..] => (3, true),
            [b' ' | b',', ..] => (1, false),
            _ => return (at, is_delimited),
        };
        at += length;
        is_delimited |= delimits;
    }
}

#[inline(never)]
fn read(line: &[u8], at: usize, in_colon_list: bool) -> Column {
    let line = &line[..line.len().min(at + MAX_COLUMN_BYTES)];
    let column = |kind, span, level| Column { kind, span, level, ..Column::default() };
    // A bracket around a time stamp may hold more columns: `[2024-03-01T10:00:00Z ERROR app]`.
    let start = at + usize::from(line[at] == b'[');
    if let Some((style, length)) = time::recognize(&line[start..]) {
        return column(Kind::Time(style), start..start + length, None);
    }
    let letters = run_end(line, start, |byte| byte.is_ascii_alphabetic());
    if let Some(mut level) = level_word(&line[start..letters]) {
        let after = &line[letters..];
        let is_letter = letters - start == 1;
        let before_time = (is_letter || start > at) && time::recognize(after.trim_ascii_start()).is_some();
        let before_tag = is_letter && after.starts_with(b"/") && is_logcat_tag(after);
        level.is_certain = before_time || before_tag;
        let ends_here = match after {
            [] | [b' ' | b'\t' | b'|' | b',' | b']', ..] => true,
            [b':', rest @ ..] => !is_letter && !rest.starts_with(b":") && !rest.starts_with(b"/"),
            [b'[' | b'/', ..] => level.in_capitals && level.needs == Needs::AnyMark,
            _ => false,
        };
        if level.is_certain || start == at && ends_here {
            return column(Kind::Word, start..letters, Some(level));
        }
    }
    if b"[(<".contains(&line[at])
        && let Some(end) = group_end(line, at)
    {
        // Also `[core:error]` and `[main/WARN]`.
        let inside = line[at + 1..end - 1].trim_ascii();
        let last = inside.rsplit(|byte| b":/".contains(byte)).next().unwrap_or(inside);
        let level = level_word(last).map(|level| LevelWord { is_certain: level.needs != Needs::Column, ..level });
        return column(Kind::Group, at..end, level);
    }
    let mut end = at + 1;
    while end < line.len() && !b" \t|]".contains(&line[end]) && !(in_colon_list && line[end] == b':') {
        end = if b"[(".contains(&line[end]) { group_end(line, end).unwrap_or(end + 1) } else { end + 1 };
    }
    end -= usize::from(end > at + 1 && b":,".contains(&line[end - 1]));
    let word = &line[at..end];
    let letters = word.iter().filter(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii()).count();
    match letters {
        0 => column(Kind::Number, at..end, None),
        _ if letters == word.len() => column(Kind::Word, at..end, None),
        // As in `production.ERROR:` and `daemon.err`.
        _ => {
            let level = word.rsplit(|&byte| byte == b'.').next().and_then(level_word);
            column(
                Kind::Name,
                at..end,
                level.map(|it| if it.in_capitals { it } else { LevelWord { needs: Needs::Column, ..it } }),
            )
        }
    }
}

fn level_word(word: &[u8]) -> Option<LevelWord> {
    let (level, needs) = level::of_word(word)?;
    Some(LevelWord { level, needs, in_capitals: word.iter().all(u8::is_ascii_uppercase), is_certain: false })
}

/// `/Tag( 123): ` or `/Tag: `, but not `/O error: `.
fn is_logcat_tag(text: &[u8]) -> bool {
    let after = text[run_end(text, 0, |byte| !b" (:".contains(&byte))..].trim_ascii_start();
    after.starts_with(b": ")
        || after.starts_with(b"(") && group_end(after, 0).is_some_and(|end| after[end..].starts_with(b":"))
}

fn group_end(line: &[u8], start: usize) -> Option<usize> {
    let open = line[start];
    let close = if open == b'(' { b')' } else { open + 2 };
    let mut depth = 0;
    let closes = |&byte: &u8| {
        depth += i32::from(byte == open) - i32::from(byte == close);
        depth == 0
    };
    line[start..].iter().position(closes).map(|length| start + length + 1)
}
