//! The header of a text line: its time, its level, and where its message starts.
//!
//! There is no list of formats. A header is a run of columns that do not read like prose, and the
//! [`Layout`] of the sample settles what one line leaves open.

mod columns;
mod layout;

pub use layout::{Layout, Tally};

use crate::level::Needs;
use crate::time::Style;
use crate::{Span, correlation, find};
use columns::{Column, Columns, Kind, LevelWord};
use glassbox_sdk::Level;
use glassbox_sdk::level::{DEBUG, INFO, TRACE, WARN};
use layout::Habits;
use log_lines::is_exception_name;

/// A program's name may have spaces, and a note may follow it.
const MAX_TAG_COLUMNS: usize = 4;

#[derive(Clone, Default)]
pub struct Header {
    pub time: Option<usize>,
    pub level: Option<(Level, Span)>,
    /// The logger, or the program in a syslog line.
    pub name: Option<Span>,
    /// Where the last column ends.
    pub end: usize,
    pub message: usize,
    /// The message is a program's own line, as in syslog, and may have a header of its own.
    pub wraps: Option<Wrapping>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wrapping {
    MayHaveLevels,
    /// The sample's lines have none, so `error: ` there is just how a message starts.
    HasNoLevels,
}

impl Header {
    pub fn of(line: &[u8], layout: &Layout, wrapping: Option<Wrapping>) -> Option<Header> {
        let columns = Columns::of(line, starts_with_time_and_level);
        let time = first_time(&columns)
            .filter(|&(index, style)| is_header_time(line, &columns, index, layout.habits(Some(style))));
        let habits = layout.habits(time.map(|(_, style)| style)).filter(|_| wrapping.is_none());
        let time_index = time.map(|(index, _)| index);
        let level = find_level(line, &columns, time_index, habits, wrapping);
        let mut header = Header { time: time_index.map(|index| columns[index].span.start), ..Header::default() };

        if let Some((index, style)) = time.filter(|_| wrapping.is_none())
            && let Some(tag) = find_tag(line, &columns, index, style, habits)
            && level.is_none_or(|level| level > tag)
        {
            let has_no_levels = habits.is_some_and(|habits| habits.level_column.is_none());
            header.name = Some(without_pid(line, &columns[tag]));
            header.end = columns[tag].span.end + 1;
            header.message = header.end + usize::from(line.get(header.end) == Some(&b' '));
            header.wraps = Some(if has_no_levels { Wrapping::HasNoLevels } else { Wrapping::MayHaveLevels });
            return Some(header);
        }
        let mut anchor = time_index.max(level)?;
        header.level = level.and_then(|index| Some((columns[index].level?.level, columns[index].span.clone())));
        header.name = columns[..anchor]
            .iter()
            .rev()
            .find_map(|column| name_before_level(line, column))
            .filter(|_| level.is_some());
        if let Some((level, span)) = time_index.and_then(|index| redis_level(line, &columns, index)) {
            anchor += usize::from(line[span.start] != b'-');
            header.level = Some((level, span));
        } else {
            anchor = header.take_trailing_columns(line, &columns, anchor);
        }
        header.end = columns.get(anchor).map_or(line.len(), |last| last.span.end + usize::from(last.has_colon));
        header.message = columns.get(anchor + 1).map_or(columns.rest, |next| next.span.start);
        // The bracket of a time stamp is no part of its column.
        header.message -= usize::from(header.message > header.end && line[header.message - 1] == b'[');
        Some(header)
    }

    /// Takes the pid, thread and logger after the column `last`; returns the last one taken.
    fn take_trailing_columns(&mut self, line: &[u8], columns: &Columns, mut last: usize) -> usize {
        let mut has_logger = false;
        for index in last + 1..columns.len() {
            let (before, column, next) = (&columns[index - 1], &columns[index], columns.get(index + 1));
            let text = &line[column.span.clone()];
            let is_last = next.is_none();
            let is_fenced =
                column.is_delimited && (before.is_delimited || line[column.span.end..].starts_with(b" --- "));
            match column.kind {
                Kind::Group if is_noise(line, column) => last = index,
                _ if is_last => break,
                Kind::Time(style) if style != Style::Epoch && last + 1 == index => last = index,
                Kind::Number | Kind::Time(_) if is_fenced || is_nginx_id(text) => last = index,
                Kind::Group if line[column.span.end..].starts_with(b" - ") => {
                    self.name = name_before_level(line, column).or(self.name.take());
                    return index;
                }
                // These count only if a logger follows.
                Kind::Number | Kind::Group if !column.has_colon => {}
                Kind::Word if text == b"in" && next.is_some_and(|next| next.has_colon) && before.level.is_some() => {
                    self.name = next.map(|next| next.span.clone());
                    return index + 1;
                }
                Kind::Word if !column.has_colon && !column.is_delimited => break,
                Kind::Name
                    if text.contains(&b'@') && next.is_some_and(|next| next.has_colon) && self.level.is_none() =>
                {
                    return index;
                }
                Kind::Name | Kind::Word if !has_logger && is_logger(text) => {
                    let is_glued = column.has_colon && !line[column.span.end..].starts_with(b": ");
                    let dots = text.iter().filter(|&&byte| byte == b'.').count();
                    let by_thread = dots > 0 && next.is_some_and(|next| next.kind == Kind::Group)
                        || dots > 2 && before.kind == Kind::Group;
                    let is_marked = column.kind == Kind::Name && (column.has_colon || column.is_delimited);
                    let is_single_letter_tag = column.has_colon && before.level.is_some() && before.span.len() == 1;
                    let skips_columns = last + 1 < index && dots == 0;
                    if skips_columns || !(is_marked || is_fenced || is_glued || by_thread || is_single_letter_tag) {
                        break;
                    }
                    (self.name, last, has_logger) = (Some(without_pid(line, column)), index, true);
                    // What follows a logger's own separator is the message, whatever it looks like.
                    if column.has_colon || line[column.span.end..].trim_ascii_start().starts_with(b": ") {
                        break;
                    }
                }
                _ => break,
            }
        }
        last
    }
}

/// Nothing in the message of such a line changes how its header is read.
fn starts_with_time_and_level(columns: &[Column]) -> bool {
    matches!(
        columns,
        [
            Column { kind: Kind::Time(_), .. },
            Column { level: Some(LevelWord { needs: Needs::AnyMark, in_capitals: true, .. }), .. },
            ..
        ]
    )
}

fn first_time(columns: &[Column]) -> Option<(usize, Style)> {
    columns.iter().enumerate().find_map(|(index, column)| match column.kind {
        Kind::Time(style) => Some((index, style)),
        _ => None,
    })
}

fn is_prose(column: &Column) -> bool {
    column.kind == Kind::Word && !column.is_delimited && column.level.is_none()
}

fn is_header_time(line: &[u8], columns: &[Column], index: usize, habits: Option<Habits>) -> bool {
    let (before, column) = (&columns[..index], &columns[index]);
    let starts_with_prose = before
        .first()
        .is_some_and(|first| is_prose(first) && line[first.span.clone()].iter().any(u8::is_ascii_lowercase));
    let before_level =
        columns.get(index + 1).is_some_and(|next| next.level.is_some_and(|word| word.in_capitals || word.is_certain));
    let is_habit =
        habits.is_some_and(|habits| habits.is_dominant && (!starts_with_prose || habits.level_column.is_some()));
    if column.kind == Kind::Time(Style::Epoch) {
        return is_habit || before_level;
    }
    let after_level = before.iter().position(|column| column.level.is_some()).is_some_and(|level| level + 2 < index);
    let in_access_log = index <= 3 && line[..column.span.start].ends_with(b"[") && !starts_with_prose;
    is_habit
        || before_level
        || in_access_log
        || !after_level && !before.iter().any(|it| is_prose(it) || it.has_colon && it.level.is_none())
}

fn find_level(
    line: &[u8],
    columns: &[Column],
    time: Option<usize>,
    habits: Option<Habits>,
    wrapping: Option<Wrapping>,
) -> Option<usize> {
    let habitual = habits.and_then(|habits| habits.level_column).map(|column| column + time.unwrap_or(0));
    // With no time before it, a lone `I` or `A` starts a sentence.
    let fits =
        |column: &Column| column.level.is_some() && (time.is_some() || column.span.len() > 1 || column.is_delimited);
    let habitual = habitual.filter(|&index| columns.get(index).is_some_and(fits));
    let (mut words, mut after_bare_name) = (0, false);
    for (index, column) in columns.iter().enumerate() {
        let follows_time = time.is_some_and(|time| time < index);
        if let Some(word) = column.level {
            let is_punctuated = column.has_colon || column.is_delimited && follows_time;
            let is_marked = match word.needs {
                _ if word.is_certain => true,
                _ if wrapping == Some(Wrapping::HasNoLevels) => word.in_capitals && word.needs == Needs::AnyMark,
                // As in `example.com:443 error: refused`, where the message has begun.
                _ if after_bare_name && !word.in_capitals => false,
                Needs::AnyMark => word.in_capitals || is_punctuated || column.is_delimited,
                Needs::Punctuation => {
                    is_punctuated && (follows_time || word.in_capitals || line[column.span.start].is_ascii_lowercase())
                }
                // logcat: time, pid, tid, a letter and a tag.
                Needs::Column => follows_time && column.span.len() == 1 && columns[index - 1].kind == Kind::Number,
            };
            let words_allowed = match () {
                () if !follows_time || !word.in_capitals && !word.is_certain => 0,
                () if column.has_colon && column.is_delimited => 3,
                () => usize::from(habits.is_none() || word.is_certain),
            };
            if habitual == Some(index)
                || is_marked && words <= words_allowed && (habitual.is_none() || word.needs == Needs::AnyMark)
            {
                return Some(index);
            }
        }
        let is_tag = column.has_colon && follows_time;
        let is_remark = time.is_none() && !column.is_delimited && (column.kind == Kind::Number || column.has_colon);
        let is_before_time = time.is_some_and(|time| index < time);
        after_bare_name |= !is_before_time && column.kind == Kind::Name && !column.has_colon && !column.is_delimited;
        if !is_before_time && (is_remark || column.kind == Kind::Word && !column.is_delimited && !is_tag) {
            // A capital starts a sentence.
            words += if line[column.span.start].is_ascii_uppercase() { 4 } else { 1 };
        }
    }
    None
}

/// The `sshd[42]:` of a syslog line, or the `kernel:` that stands in its place.
fn find_tag(line: &[u8], columns: &[Column], time: usize, style: Style, habits: Option<Habits>) -> Option<usize> {
    let index = time + 1 + columns[time + 1..].iter().position(|column| column.has_colon)?;
    let column = index - time;
    let is_habit = habits.and_then(|habits| habits.tag_column).is_some_and(|usual| column < usual + MAX_TAG_COLUMNS);
    let is_plain =
        column <= 2 && has_pid(&line[columns[index].span.clone()]) || column == 2 && style == Style::MonthFirst;
    (is_habit || is_plain).then_some(index)
}

fn without_pid(line: &[u8], tag: &Column) -> Span {
    tag.span.start..crate::run_end(&line[..tag.span.end], tag.span.start, |byte| !b"[(".contains(&byte))
}

fn has_pid(tag: &[u8]) -> bool {
    let Some(open) = tag.strip_suffix(b"]") else { return false };
    let digits = open.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    digits > 0 && open.len() > digits + 1 && open[..open.len() - digits].ends_with(b"[")
}

/// `1:M 01 Mar 2024 10:00:00.000 # message`
fn redis_level(line: &[u8], columns: &[Column], time: usize) -> Option<(Level, Span)> {
    let has_role =
        time == 1 && matches!(line[columns[0].span.clone()], [.., b'0'..=b'9', b':', b'M' | b'S' | b'C' | b'X']);
    let at = columns[time].span.end + 1;
    let level = match line.get(at..at + 2).filter(|_| has_role)? {
        b". " => TRACE,
        b"- " => DEBUG,
        b"* " => INFO,
        b"# " => WARN,
        _ => return None,
    };
    Some((level, at..at + 1))
}

/// `29#29:` and `*1`
fn is_nginx_id(text: &[u8]) -> bool {
    matches!(text, [b'*' | b'#', b'0'..=b'9', ..]) || text[0].is_ascii_digit() && text.contains(&b'#')
}

fn is_logger(text: &[u8]) -> bool {
    text[0].is_ascii_alphabetic() | text.starts_with(b"_")
        && !text.contains(&b'=')
        && find(text, b"://").is_none()
        && !is_exception_name(text)
        && !matches!(text, b"DETAIL" | b"HINT" | b"STATEMENT" | b"CONTEXT" | b"QUERY")
}

/// A bracket that holds a pid, a thread, a request's id or nothing.
fn is_noise(line: &[u8], group: &Column) -> bool {
    let inside = line[group.span.start + 1..group.span.end - 1].trim_ascii();
    let has_digit = inside.iter().any(u8::is_ascii_digit);
    let names_thread = ["hread", "pool-", "exec-", "orker-", "pid ", "tid "]
        .iter()
        .any(|part| find(inside, part.as_bytes()).is_some());
    let is_status = inside.len() == 3 && group.span.start > 0 && b"45".contains(&inside[0]);
    inside.iter().all(|byte| byte.is_ascii_digit() || b"-, ".contains(byte)) && !is_status
        || matches!(inside, b"main" | b"MainThread" | b"MainProcess")
        || has_digit && names_thread
        || correlation::bracketed(line, group.span.start + 1).is_some()
}

/// A name that is worth showing, among the columns before the level.
fn name_before_level(line: &[u8], column: &Column) -> Option<Span> {
    let span = match column.kind {
        Kind::Group if !is_noise(line, column) => column.span.start + 1..column.span.end - 1,
        Kind::Name | Kind::Word if column.level.is_none() => column.span.clone(),
        _ => return None,
    };
    let is_name = |byte: &u8| byte.is_ascii_alphabetic() || b"._-".contains(byte);
    let is_place = column.kind == Kind::Name && column.has_colon;
    (span.len() > 1 && (is_place || line[span.clone()].iter().all(is_name))).then_some(span)
}
