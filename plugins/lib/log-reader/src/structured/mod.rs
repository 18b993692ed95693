//! Lines that are a set of fields, JSON or logfmt, and which field means what.

pub mod json;
mod logfmt;
mod otlp;
mod roles;

pub use roles::Role;

use crate::access::status_at;
use crate::scale::{self, Scale};
use crate::{Format, Span, level, time};
use diagnostics::{Kind, classify};
use glassbox_sdk::Level;
use glassbox_sdk::level::{ERROR, INFO, UNKNOWN};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value {
    /// The inside of a string, with its escapes.
    Quoted,
    Bare,
    Object,
    Array,
}

impl Value {
    pub fn is_container(self) -> bool {
        matches!(self, Value::Object | Value::Array)
    }
}

#[derive(Clone)]
pub struct Field {
    /// Empty for an item of an array.
    pub key: Span,
    pub value: Span,
    pub kind: Value,
    /// Always an earlier field.
    pub parent: Option<usize>,
    pub role: Role,
    /// Whatever its value, the record's level and template are the same.
    pub is_data: bool,
}

impl Field {
    fn new(key: Span, value: Span, kind: Value, parent: Option<usize>) -> Field {
        Field { key, value, kind, parent, role: Role::Other, is_data: false }
    }
}

/// The fields of one line. Reusable, so that reading allocates nothing.
#[derive(Default)]
pub struct Fields {
    pub list: Vec<Field>,
    /// Json or Logfmt.
    pub format: Option<Format>,
    /// In a batch of records, from the first to the last number that ranks them.
    ranking: Option<Span>,
}

impl Fields {
    /// Whether `line[start..]` is a record of fields. One with no level, and no time with a
    /// message, is taken for printed data unless the stream is of its format.
    pub fn read(&mut self, line: &[u8], start: usize, stream: Format) -> bool {
        let format = if line.get(start) == Some(&b'{') { Format::Json } else { Format::Logfmt };
        let is_read = if format == Format::Json { json::read } else { logfmt::read }(line, start, &mut self.list);
        self.format = Some(format).filter(|_| is_read);
        if is_read {
            self.fold_attributes(line);
            self.assign_roles(line);
            self.ranking = otlp::keep_worst(line, &mut self.list);
        }
        is_read && (format == stream || self.is_log_record())
    }

    pub fn is_log_record(&self) -> bool {
        let has = |role| self.get(role).is_some();
        has(Role::Level)
            || has(Role::Severity)
            || has(Role::Time) && (has(Role::Message) || has(Role::Wrapped) || has(Role::Status))
    }

    /// The first field of a role that holds a value; the outermost, if they lie at several depths.
    pub fn get(&self, role: Role) -> Option<&Field> {
        let mut candidates = self.list.iter().filter(|field| field.role == role && !field.kind.is_container());
        let first = candidates.next()?;
        Some(if first.parent.is_none() {
            first
        } else {
            candidates.find(|field| field.parent.is_none()).unwrap_or(first)
        })
    }

    /// `msg` outranks `event` and `body`, which may be data beside it.
    pub fn message(&self, line: &[u8]) -> Option<&Field> {
        let is_named = |field: &&Field| {
            field.role == Role::Message
                && matches!(line[field.key.clone()], [b'm' | b'M', ..] | [b'@', b'm'])
                && field.parent.is_none()
        };
        self.list.iter().find(is_named).or_else(|| self.get(Role::Message))
    }

    /// The level, and the value that gives it. A name outranks a number, as scales differ.
    pub fn level(&self, line: &[u8], scale: Scale) -> (Level, Option<Span>) {
        let stated = || self.list.iter().filter(|field| matches!(field.role, Role::Level | Role::Severity));
        let named = stated().find_map(|field| Some((named_level(&line[field.value.clone()])?, field)));
        let numbered = || {
            let (number, field) =
                stated().find_map(|field| Some((scale::parse(&line[field.value.clone()])?, field)))?;
            Some((if field.role == Role::Severity { number.clamp(0, 24) as Level } else { scale.level(number) }, field))
        };
        if let Some((level, field)) = named.or_else(numbered) {
            return (level, self.ranking.clone().or(Some(field.value.clone())));
        }
        // Serilog's compact format leaves out the level Information.
        let is_serilog = self.get(Role::Time).is_some_and(|time| &line[time.key.clone()] == b"@t");
        let level = match self.get(Role::Status) {
            Some(status) => level::of_status(&line[status.value.clone()]),
            None if is_serilog => INFO,
            None if self.has_error() => ERROR,
            None => UNKNOWN,
        };
        (level, None)
    }

    /// The level, if a number whose scale has to be inferred is all that states it.
    pub fn level_number(&self, line: &[u8]) -> Option<i32> {
        let values =
            || self.list.iter().filter(|field| field.role == Role::Level).map(|field| &line[field.value.clone()]);
        values().find_map(scale::parse).filter(|_| values().all(|value| named_level(value).is_none()))
    }

    pub fn tells_of_trouble(&self, line: &[u8]) -> bool {
        let message = self.message(line).and_then(|message| str::from_utf8(&line[message.value.clone()]).ok());
        self.has_error() || message.is_some_and(|message| classify(message) >= Kind::Mention)
    }

    fn has_error(&self) -> bool {
        let is_error = |field: &Field| matches!(field.role, Role::Error | Role::ErrorMessage | Role::Stack);
        self.list.iter().any(|field| is_error(field) && !field.kind.is_container())
    }

    /// Turns OpenTelemetry's `{"key": k, "value": {"stringValue": v}}` into the field `k`.
    fn fold_attributes(&mut self, line: &[u8]) {
        let key = |field: &Field| &line[field.key.clone()];
        for index in 1..self.list.len() {
            let field = self.list[index].clone();
            let is_typed = matches!(key(&field), b"stringValue" | b"intValue" | b"doubleValue" | b"boolValue");
            let Some(mut owner) = field.parent.filter(|_| is_typed && !field.kind.is_container()) else { continue };
            if let Some(pair) = self.list[owner].parent
                && owner == pair + 2
                && key(&self.list[pair + 1]) == b"key"
            {
                self.list[pair].key = self.list[pair + 1].value.clone();
                owner = pair;
            }
            (self.list[owner].value, self.list[owner].kind) = (field.value, field.kind);
            self.list[owner + 1..=index].iter_mut().for_each(|folded| folded.role = Role::Noise);
        }
    }

    fn assign_roles(&mut self, line: &[u8]) {
        for index in 0..self.list.len() {
            let field = &self.list[index];
            let parent = field.parent.map_or(Role::Envelope, |parent| self.list[parent].role);
            let (key, value) = (&line[field.key.clone()], &line[field.value.clone()]);
            let is_absent = value.is_empty()
                || field.kind == Value::Bare && matches!(value, b"null" | b"nil" | b"<nil>" | b"false");
            let by_key = Role::of(key, parent, field.kind.is_container());
            let is_data = field.role != Role::Noise && matches!(by_key, Role::Other | Role::Noise | Role::Logger);
            let role = match by_key {
                _ if field.role == Role::Noise => Role::Noise,
                Role::Origin if crate::find(line, b"\"severity").is_some() => Role::Noise,
                role if field.kind.is_container() => role,
                Role::Envelope | Role::Http => Role::Other,
                Role::Error | Role::ErrorType | Role::ErrorMessage | Role::Stack | Role::Message if is_absent => {
                    Role::Noise
                }
                Role::Error | Role::Stack if value == b"true" => Role::Outcome,
                Role::Time if time::recognize(value).is_none() => {
                    if parent == Role::Time {
                        Role::Noise
                    } else {
                        Role::Other
                    }
                }
                Role::Level if named_level(value).is_none() && (key.len() <= 2 || scale::parse(value).is_none()) => {
                    if parent == Role::Level {
                        Role::Noise
                    } else {
                        Role::Other
                    }
                }
                Role::Status if value.len() != 3 || status_at(value, 0).is_none() => Role::Outcome,
                role => role,
            };
            (self.list[index].role, self.list[index].is_data) = (role, is_data);
        }
    }
}

/// For `  "level": "error",` or `  "msg": …` in an object that is printed over several lines: the level
/// that it states, if any, and where.
pub fn member(line: &[u8], start: usize) -> Option<(Level, Span)> {
    let key = crate::run_end(line, start, |byte| b" \t".contains(&byte)) + 1;
    let key = key..crate::run_end(line, key, |byte| byte != b'"');
    let is_member = line.get(key.start - 1) == Some(&b'"') && line[key.end..].starts_with(b"\":");
    match (is_member && key.len() > 2).then(|| Role::of(&line[key.clone()], Role::Envelope, false))? {
        Role::Level => {}
        Role::Message => return Some((UNKNOWN, 0..0)),
        _ => return None,
    }
    let start = crate::run_end(line, key.end + 2, |byte| b" \"".contains(&byte));
    let span = start..crate::run_end(line, start, |byte| byte.is_ascii_alphanumeric());
    // Any other number may as well be the level of a game or a heading.
    let level = match line[span.clone()] {
        [tens @ b'1'..=b'6', b'0'] => level::of_number(u32::from(tens - b'0') * 10),
        ref name => named_level(name).filter(|_| name.len() > 1)?,
    };
    Some((level, span))
}

/// Also slog's `WARN+2`, OpenTelemetry's `ERROR2` and `SEVERITY_NUMBER_ERROR`, and a name in colour.
fn named_level(value: &[u8]) -> Option<Level> {
    let value = value.strip_prefix(b"SEVERITY_NUMBER_").unwrap_or(value);
    let start = if value.starts_with(b"\\u001b[") { value.iter().position(|&byte| byte == b'm')? + 1 } else { 0 };
    level::of_word(&value[start..crate::run_end(value, start, |byte| byte.is_ascii_alphabetic())])
        .map(|(level, _)| level)
}
