//! Joins lines into records: a stack trace stays with its message, and a bare print stands alone.
//!
//! A few unindented lines after an exception are held as records of their own, as only the next
//! frame shows whether they were a part of its message.

use crate::{Cue, MAX_RECORD_BYTES, announces_more, mix};
use glassbox_sdk::level::{ERROR, FATAL, INFO, UNKNOWN, WARN};
use glassbox_sdk::logs::LogRecord;

/// How many lines may lie between an exception's first line and its first frame.
const MAX_MESSAGE_LINES: usize = 24;
/// The same, if that line only speaks of an error.
const MAX_LOOSE_MESSAGE_LINES: usize = 4;

/// What stands before a line's message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Head {
    #[default]
    None,
    /// A header. The line continues a record only as an unmistakable part of a trace.
    Header,
    /// The line is a whole record, like a JSON object or a line of an access log.
    Whole,
    /// A header, on a line whose rest is the next line.
    Partial,
    /// No header, but the level or the message of an object that is printed over several lines.
    Member,
}

/// One line, as the record that it would be on its own.
#[derive(Clone, Copy)]
pub struct Part {
    pub record: LogRecord,
    /// Of the text after any header.
    pub cue: Cue,
    pub head: Head,
    /// See [`announces_more`].
    pub announces: bool,
    /// Tells apart the programs whose lines share the stream; only lines of one origin join.
    pub origin: u32,
}

impl Part {
    /// A line with no header. Set the record's level, time and template if you know them.
    pub fn bare(offset: u64, text: &[u8]) -> Part {
        let length = text.len() as u32;
        Part {
            record: LogRecord {
                offset,
                time: 0,
                template: 0,
                length,
                correlation_start: 0,
                correlation_length: 0,
                level: 0,
            },
            cue: Cue::of(text),
            head: Head::None,
            announces: announces_more(text),
            origin: 0,
        }
    }
}

/// What a record has seen last.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Closed,
    Message,
    /// An indented block that is no trace.
    Block,
    /// A source position, which a caret will show to be the start of a crash.
    Excerpt,
    /// The next line names the exception.
    Awaiting,
    Exception,
    Frames,
    /// Python's frames, which the exception follows.
    PythonFrames,
    /// That exception, which only a chained one continues.
    Raised,
}

impl Phase {
    fn is_trace(self) -> bool {
        !matches!(self, Phase::Closed | Phase::Message | Phase::Block | Phase::Excerpt)
    }
}

#[derive(Clone, Copy)]
struct Held {
    first: Part,
    phase: Phase,
}

impl Held {
    fn take_member(&mut self, member: &LogRecord) {
        let Part { record, head, .. } = &mut self.first;
        if self.phase == Phase::Block && *head == Head::None {
            record.template = mix(record.template, member.template);
            record.level = if record.level == UNKNOWN { member.level } else { record.level };
        }
    }

    fn invites_trace(&self) -> bool {
        let first = &self.first;
        matches!(self.phase, Phase::Message | Phase::Block) && (first.announces || first.record.level >= WARN)
    }
}

/// A header-less trace comes out at ERROR, or at FATAL if it ended its process. Its template
/// covers the exceptions in it, and not its frames.
#[derive(Default)]
pub struct Records {
    /// The open record, then the lines that may yet turn out to belong to it.
    held: Vec<Held>,
    after_blank: bool,
    after_partial: bool,
}

impl Records {
    /// Adds the records that `part` completes to `out`. Blank lines between records belong to none.
    #[inline]
    pub fn push(&mut self, part: Part, out: &mut Vec<LogRecord>) {
        if let [held] = &mut self.held[..]
            && part.cue == Cue::Plain
            && matches!(part.head, Head::Header | Head::Whole)
            && !self.after_partial
            && !held.phase.is_trace()
        {
            out.push(held.first.record);
            *held = Held { first: part, phase: if part.head == Head::Whole { Phase::Closed } else { Phase::Message } };
            self.after_blank = false;
        } else {
            self.place(part, out);
        }
    }

    /// Call after each chunk: gives up a record that no line after `position` could still join.
    pub fn release(&mut self, position: u64, out: &mut Vec<LogRecord>) {
        if self.held.first().is_some_and(|held| position - held.first.record.offset > MAX_RECORD_BYTES as u64) {
            self.finish(out);
        }
    }

    /// Ends the open record.
    pub fn finish(&mut self, out: &mut Vec<LogRecord>) {
        out.extend(self.held.drain(..).map(|held| held.first.record));
    }

    fn place(&mut self, mut part: Part, out: &mut Vec<LogRecord>) {
        // A cut line ends up to three bytes short of the limit.
        let is_cut = part.record.length as usize + 3 >= MAX_RECORD_BYTES;
        self.release(part.record.offset + u64::from(part.record.length) + 3 * u64::from(is_cut), out);
        let is_rest = std::mem::replace(&mut self.after_partial, part.head == Head::Partial);
        if let Some(Held { first, .. }) = self.held.last_mut() {
            if is_rest {
                first.record.length = (part.record.offset - first.record.offset) as u32 + part.record.length;
                return;
            }
            // A logger that names its program does so only on a record's first line.
            if part.origin == 0 && part.head == Head::None {
                part.origin = first.origin;
            }
        }
        if part.head == Head::Partial {
            part.head = Head::Header;
        }
        let is_member = part.head == Head::Member;
        if is_member {
            part.head = Head::None;
        }
        let in_trace = self.held.first().is_some_and(|held| held.phase.is_trace());
        if part.cue == Cue::Blank && (part.head == Head::None || in_trace && part.record.level == UNKNOWN) {
            self.after_blank = true;
            return;
        }
        if part.head == Head::Whole || self.held.last().is_some_and(|held| held.first.origin != part.origin) {
            self.finish(out);
        }
        match self.owner(&part) {
            Some(owner) => {
                self.join(owner, &part);
                if is_member {
                    self.held[owner].take_member(&part.record);
                }
            }
            None => self.start(part, out),
        }
        self.after_blank = false;
    }

    /// The held record that `part` continues.
    fn owner(&self, part: &Part) -> Option<usize> {
        let (open, last) = (self.held.first()?, self.held.last()?);
        let last_index = self.held.len() - 1;
        let bare = part.head == Head::None;
        // Some loggers repeat their header on each line of a trace.
        if !bare && part.record.level != UNKNOWN && part.record.level != open.first.record.level {
            return None;
        }
        let adjacent = !self.after_blank;
        let last_if = |joins: bool| (joins && last.phase != Phase::Closed).then_some(last_index);
        let trace_or = |other: Option<usize>| if open.phase.is_trace() { Some(0) } else { other };
        let introduced = last.invites_trace() && (adjacent || last.first.head == Head::Header);
        let names_exception = matches!(last.phase, Phase::Awaiting | Phase::PythonFrames)
            && (bare || part.record.level == UNKNOWN || part.cue == Cue::Exception);
        match part.cue {
            Cue::Caret if open.phase == Phase::Excerpt => Some(0),
            Cue::Frame if open.phase == Phase::Exception || open.invites_trace() => Some(0),
            // A field and what is wrong with it, as validators list them, or a query and a caret.
            Cue::Indented | Cue::Caret if open.phase == Phase::Raised && last_index == 1 && adjacent => Some(0),
            Cue::GoFrame if last_index > 0 && last.phase == Phase::Message => {
                (self.held[last_index - 1].phase != Phase::Closed).then(|| last_index - 1).or(Some(last_index))
            }
            Cue::Frame | Cue::PythonFrame | Cue::GoFrame => last_if(true),
            Cue::Indented | Cue::Caret if last.phase.is_trace() => {
                last_if(adjacent || !matches!(last.phase, Phase::Frames | Phase::Raised))
            }
            Cue::Indented | Cue::Caret => {
                let takes_block =
                    last.first.head == Head::Header || last.first.announces || last.first.record.level != UNKNOWN;
                last_if(bare && adjacent && takes_block && last.phase != Phase::Excerpt)
            }
            Cue::Closer => last_if(bare && adjacent && last.phase != Phase::Message),
            Cue::Detail => trace_or(last_if(true)),
            Cue::Cause | Cue::Section | Cue::Chain => trace_or(last_if(introduced)),
            Cue::Trailer => trace_or(None),
            Cue::Traceback => {
                let in_thread = last.phase == Phase::Exception && last.first.cue == Cue::Crash;
                // An uncaught one follows whatever was logged last, a warning as well.
                let is_expected = last.first.announces || last.first.record.level >= ERROR || !bare;
                last_if(last.phase == Phase::Awaiting || in_thread || introduced && is_expected)
            }
            Cue::Exception => last_if(names_exception || bare && introduced),
            Cue::Plain => last_if(names_exception && (adjacent || last.phase == Phase::Awaiting)),
            Cue::Blank | Cue::Crash | Cue::RustPanic | Cue::Source => None,
        }
    }

    fn join(&mut self, owner: usize, part: &Part) {
        self.held.truncate(owner + 1);
        let Held { first: Part { record, cue: first_cue, .. }, phase } = &mut self.held[owner];
        let distance = (part.record.offset - record.offset) as u32;
        record.length = distance + part.record.length;
        if matches!(part.cue, Cue::Exception | Cue::Plain | Cue::Cause) {
            record.template = mix(record.template, part.record.template);
        }
        if record.correlation_length == 0 && part.record.correlation_length > 0 {
            record.correlation_start = distance + part.record.correlation_start;
            record.correlation_length = part.record.correlation_length;
        }
        *phase = match (part.cue, *phase) {
            (Cue::Caret, Phase::Excerpt) | (Cue::Chain, _) => Phase::Awaiting,
            (Cue::Exception | Cue::Plain, Phase::PythonFrames) => Phase::Raised,
            (Cue::Exception | Cue::Plain | Cue::Cause, _) => Phase::Exception,
            (Cue::Section, _) if part.announces => Phase::Exception,
            (Cue::Frame | Cue::GoFrame | Cue::Section, _) => Phase::Frames,
            (Cue::Traceback | Cue::PythonFrame, _) => Phase::PythonFrames,
            (Cue::Trailer, _) | (Cue::Closer, Phase::Block) => Phase::Closed,
            (_, Phase::Message) => Phase::Block,
            (_, phase) => phase,
        };
        let ended_process = part.cue == Cue::Trailer || *first_cue == Cue::Source && phase.is_trace();
        if ended_process && matches!(first_cue, Cue::Source | Cue::Exception) {
            record.level = FATAL;
        } else if phase.is_trace() && record.level == UNKNOWN {
            record.level = ERROR;
        } else if part.cue == Cue::Traceback && part.head == Head::None && record.level >= INFO {
            record.level = record.level.max(ERROR);
        }
    }

    fn start(&mut self, mut part: Part, out: &mut Vec<LogRecord>) {
        let (phase, level) = match part.cue {
            _ if part.head == Head::Whole => (Phase::Closed, UNKNOWN),
            Cue::Crash => (Phase::Exception, FATAL),
            Cue::RustPanic => (Phase::Awaiting, FATAL),
            Cue::Traceback => (Phase::PythonFrames, ERROR),
            Cue::Exception | Cue::Cause if part.head == Head::None => (Phase::Exception, ERROR),
            Cue::Exception => (Phase::Exception, UNKNOWN),
            Cue::PythonFrame => (Phase::PythonFrames, ERROR),
            Cue::Frame | Cue::GoFrame => (Phase::Frames, ERROR),
            Cue::Source => (Phase::Excerpt, UNKNOWN),
            _ => (Phase::Message, UNKNOWN),
        };
        if part.record.level == UNKNOWN {
            part.record.level = level;
        }
        let is_undecided = phase == Phase::Message && (part.head == Head::None || part.record.level == UNKNOWN);
        let kept = match self.held.first().map(|open| open.phase) {
            _ if !is_undecided => 0,
            Some(Phase::Exception | Phase::Raised) if self.held.len() <= MAX_MESSAGE_LINES => self.held.len(),
            Some(_) if self.held[0].invites_trace() && self.held.len() <= MAX_LOOSE_MESSAGE_LINES => self.held.len(),
            // The line may name a function, if a Go frame follows.
            _ => self.held.len().min(1),
        };
        out.extend(self.held.drain(..self.held.len() - kept).map(|held| held.first.record));
        self.held.push(Held { first: part, phase });
    }
}
