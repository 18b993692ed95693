//! Judges one line: its level, its template, and where its time and correlation id are.
//!
//! Invariant: a verdict depends on a line's values only through the spans named as decisive, so
//! that it holds for other lines of the same shape.

use crate::correlation::Choice;
use crate::dissect::{Body, Dialect, Text, dissect};
use crate::paths::Paths;
use crate::structured::{Field, Fields, Role, json, member};
use crate::{Span, shifted};
use glassbox_sdk::Level;
use glassbox_sdk::level::UNKNOWN;
use log_lines::{Cue, Head, announces_more, mix};
use log_templates::{Clusters, Words, hash, status_class};

pub const MAX_DECISIVE: usize = 4;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Verdict {
    pub template: u64,
    pub origin: u32,
    pub level: Level,
    pub cue: Cue,
    pub head: Head,
    pub announces: bool,
}

pub struct Decisive {
    pub span: Span,
    /// Only its [`status_class`] matters.
    pub is_status: bool,
}

#[derive(Default)]
pub struct Facts {
    pub verdict: Verdict,
    pub time: Option<usize>,
    pub correlation: Option<Span>,
    pub decisive: [Option<Decisive>; MAX_DECISIVE],
}

impl Facts {
    fn depend_on(&mut self, span: Span, is_status: bool) {
        if let Some(slot) = self.decisive.iter_mut().find(|slot| slot.is_none()) {
            *slot = Some(Decisive { span, is_status });
        }
    }
}

#[derive(Default)]
pub struct Judge {
    pub clusters: Clusters,
    words: Words,
    paths: Paths,
    fields: Fields,
    unescaped: Vec<u8>,
    /// Set while a line is judged that was wrapped in JSON; such a line is not unwrapped again.
    is_unwrapping: bool,
    /// Set while a line is judged that is not in the log, and from which the clusters must not learn.
    is_trying: bool,
}

impl Judge {
    /// The values in the last line that had no part in its verdict, if it was a record of fields.
    pub fn data(&self) -> impl Iterator<Item = Span> {
        self.fields.list.iter().filter(|field| field.is_data).map(|field| field.value.clone())
    }

    /// Whether `variant` is read just like the line that gave `facts`, whose template is a root.
    pub fn agrees(&mut self, variant: &[u8], facts: &Facts, dialect: &Dialect) -> bool {
        self.is_trying = true;
        let mut other = self.facts(variant, dialect);
        self.is_trying = false;
        other.verdict.template = self.clusters.root(other.verdict.template);
        (other.verdict, other.time, &other.correlation) == (facts.verdict, facts.time, &facts.correlation)
    }

    fn template(&mut self, context: u64) -> u64 {
        if self.is_trying { self.words.template(context) } else { self.clusters.add(&self.words, context) }
    }

    /// `line` has no escape sequences.
    pub fn facts(&mut self, line: &[u8], dialect: &Dialect) -> Facts {
        let mut fields = std::mem::take(&mut self.fields);
        let parts = dissect(line, dialect, &mut fields);
        let prefix = parts.prefix;
        // Replicas share their templates, and so do programs under syslog, whose libraries log alike.
        let service = prefix.service.clone().filter(|_| !parts.is_syslog);
        let context = service.clone().map_or(0, |name| {
            hash(&line[name.start..crate::run_end(&line[..name.end], name.start, |byte| !byte.is_ascii_digit())])
        });
        let mut facts = match &parts.body {
            Body::Fields => self.judge_fields(line, &fields, context, dialect),
            Body::Text(text) => {
                fields.list.clear();
                self.judge_text(line, prefix.end, text, context)
            }
        };
        self.fields = fields;

        facts.time = facts.time.or(prefix.time);
        facts.correlation = prefix.correlation.or(facts.correlation);
        if let Some(name) = prefix.service {
            facts.verdict.origin = hash(&line[name.clone()]) as u32;
            facts.depend_on(name, false);
        }
        if let Some((level, digits)) = prefix.level.filter(|_| facts.verdict.level == UNKNOWN) {
            facts.verdict.level = level;
            facts.depend_on(digits, false);
        }
        if facts.verdict.head == Head::None && (parts.is_syslog || facts.verdict.level != UNKNOWN) {
            facts.verdict.head = Head::Header;
        }
        if prefix.is_partial {
            facts.verdict.head = Head::Partial;
        } else if facts.verdict.cue == Cue::Indented
            && facts.verdict.head == Head::None
            && let Some((level, span)) = member(line, prefix.end)
        {
            (facts.verdict.level, facts.verdict.head) = (level, Head::Member);
            facts.depend_on(span, false);
        }
        facts
    }

    fn judge_text(&mut self, line: &[u8], start: usize, text: &Text, mut context: u64) -> Facts {
        let message = &line[text.message..];
        let mut facts = Facts::default();
        facts.verdict.level = text.level(line);
        facts.verdict.cue = text.cue;
        if matches!(text.cue, Cue::Frame | Cue::PythonFrame | Cue::GoFrame) && text.header.is_none() {
            self.words.read(message);
            facts.verdict.template = self.words.template(context);
            return facts;
        }
        facts.verdict.announces = announces_more(message);
        if let Some(header) = &text.header {
            (facts.time, facts.verdict.head) = (header.time, Head::Header);
            if let Some((_, span)) = &header.level {
                facts.depend_on(span.clone(), false);
            }
            if let Some(name) = &header.name {
                self.words.read(&line[name.clone()]);
                context = self.words.context(context);
            }
        }
        let mut choice = Choice::default();
        choice.search(line, start..line.len(), text.message);
        facts.correlation = choice.id;

        if let Some(status) = text.status(line) {
            context = mix(context, line[status.start].into());
            facts.depend_on(status, true);
        }
        match &text.request {
            Some(request) if request.status.is_some() => {
                (facts.verdict.head, facts.verdict.cue) = (Head::Whole, Cue::Plain);
                facts.verdict.template = mix(context, request.shape(line, &mut self.paths, context)).max(1);
                return facts;
            }
            Some(request) if !request.is_aside => context = mix(context, request.shape(line, &mut self.paths, context)),
            _ => {}
        }
        self.words.read(message);
        if let Some(status) = self.words.status() {
            facts.depend_on(shifted(status, text.message), true);
        }
        facts.verdict.template = self.template(context);
        facts
    }

    fn judge_fields(&mut self, line: &[u8], fields: &Fields, mut context: u64, dialect: &Dialect) -> Facts {
        let message = fields.message(line);
        let (level, level_span) = fields.level(line, dialect.scale);
        let wrapped = fields.get(Role::Wrapped).filter(|_| message.is_none());
        let mut facts = match wrapped {
            Some(wrapped) if !self.is_unwrapping => self.judge_wrapped(line, wrapped, dialect),
            _ => Facts::default(),
        };
        facts.time = fields.get(Role::Time).map(|time| time.value.start);
        if facts.verdict.level == UNKNOWN {
            facts.verdict.level = level;
            level_span.into_iter().for_each(|span| facts.depend_on(span, false));
        }
        // A collector such as CloudWatch puts a program's whole line into its message.
        if let Some(message) = message.filter(|_| facts.verdict.level == UNKNOWN && !self.is_unwrapping) {
            let was_trying = std::mem::replace(&mut self.is_trying, true);
            let inner = self.judge_wrapped(line, message, dialect);
            (facts.verdict.level, self.is_trying) = (inner.verdict.level, was_trying);
            inner.decisive.into_iter().flatten().for_each(|it| facts.depend_on(it.span, it.is_status));
        }
        let mut choice = Choice::default();
        for field in &fields.list {
            if let Role::Correlation(key) = field.role {
                choice.offer(key, line, field.value.clone(), 0..0);
            }
        }
        if let Some(message) = message.filter(|_| choice.id.is_none()) {
            choice.search(line, message.value.clone(), message.value.start);
        }
        facts.correlation = choice.id.or(facts.correlation);
        if facts.verdict.template != 0 {
            return facts;
        }

        facts.verdict.head = Head::Whole;
        let has_error_text = fields.get(Role::Error).or(fields.get(Role::ErrorMessage)).is_some();
        let is_access = fields.get(Role::Method).or(fields.get(Role::Status)).is_some();
        for field in fields.list.iter().filter(|field| !field.kind.is_container()) {
            let value = &line[field.value.clone()];
            let part = match field.role {
                Role::Method => hash(value),
                Role::Path if is_access => self.paths.shape(value, context),
                Role::Status => {
                    facts.depend_on(field.value.clone(), true);
                    value[0].into()
                }
                Role::ErrorType | Role::ErrorCode => {
                    facts.depend_on(field.value.clone(), false);
                    hash(value)
                }
                Role::Outcome if value.len() <= 3 && value.iter().all(u8::is_ascii_digit) => {
                    facts.depend_on(field.value.clone(), true);
                    status_class(value).into()
                }
                Role::Stack if has_error_text || field.key.is_empty() => continue,
                Role::Error | Role::ErrorMessage | Role::Stack | Role::Outcome => {
                    self.read_words(line, field, &mut facts);
                    self.words.template(0)
                }
                Role::Message
                    if message.is_some_and(|message| {
                        message.value != field.value && &line[field.key.clone()] == b"event"
                    }) =>
                {
                    self.read_words(line, field, &mut facts);
                    self.words.template(0)
                }
                // With no message, only the keys tell one kind of record from another.
                Role::Other if message.is_none() && field.parent.is_none() => {
                    self.words.read(&line[field.key.clone()]);
                    self.words.template(0)
                }
                _ => continue,
            };
            context = mix(context, part);
        }
        match message.or(wrapped) {
            Some(message) => self.read_words(line, message, &mut facts),
            None => self.words.read(b""),
        }
        facts.verdict.template = self.template(context);
        facts
    }

    /// Of a text with several lines only the first counts, or the last if it is Python's traceback.
    fn read_words(&mut self, line: &[u8], field: &Field, facts: &mut Facts) {
        let raw = &line[field.value.clone()];
        self.unescaped.clear();
        json::unescape(raw, &mut self.unescaped);
        let text = self.unescaped.trim_ascii_end();
        let telling = match text.starts_with(b"Traceback (") {
            true => memchr::memrchr(b'\n', text).unwrap_or(0)..text.len(),
            false => 0..memchr::memchr(b'\n', text).unwrap_or(text.len()),
        };
        self.words.read(&text[telling.clone()]);
        if let Some(status) = self.words.status() {
            facts.depend_on(raw_span(line, field, shifted(status, telling.start)), true);
        }
    }

    fn judge_wrapped(&mut self, line: &[u8], field: &Field, dialect: &Dialect) -> Facts {
        let mut text = std::mem::take(&mut self.unescaped);
        text.clear();
        json::unescape(&line[field.value.clone()], &mut text);
        let is_coloured = text.contains(&ansi::ESCAPE);
        let mut plain = Vec::new();
        if is_coloured {
            ansi::strip(&text, &mut plain);
        }
        self.is_unwrapping = true;
        let mut facts = self.facts(if is_coloured { &plain } else { &text }.trim_ascii_end(), dialect);
        self.is_unwrapping = false;
        self.unescaped = text;
        if is_coloured {
            // Positions cannot be traced back through both, so only the very same text shares this verdict.
            facts = Facts { verdict: facts.verdict, ..Facts::default() };
            facts.depend_on(field.value.clone(), false);
            return facts;
        }
        facts.correlation = facts.correlation.map(|id| raw_span(line, field, id));
        for decisive in facts.decisive.iter_mut().flatten() {
            decisive.span = raw_span(line, field, decisive.span.clone());
        }
        facts
    }
}

/// From a span of a field's unescaped text to one of the line.
fn raw_span(line: &[u8], field: &Field, span: Span) -> Span {
    let raw = &line[field.value.clone()];
    shifted(json::raw_position(raw, span.start)..json::raw_position(raw, span.end), field.value.start)
}
