//! Shows a record of fields: its message, the other fields as `key=value`, then its error.

use super::short_name;
use crate::structured::{Field, Fields, Role, Value, json};

/// An object with more fields than this is shown as `key(a=1 b=2)` in place of `key.a=1 key.b=2`.
const MAX_DOTTED_FIELDS: usize = 3;
/// What lies deeper is shown as `…`.
const MAX_DEPTH: usize = 12;

pub fn text(line: &[u8], field: &Field) -> Vec<u8> {
    let mut text = Vec::new();
    match field.kind {
        Value::Quoted => json::unescape(&line[field.value.clone()], &mut text),
        _ => text.extend_from_slice(&line[field.value.clone()]),
    }
    text
}

pub fn write(line: &[u8], fields: &Fields, out: &mut Vec<u8>) {
    let is_noise = |field: &Field| {
        matches!(field.role, Role::Noise | Role::Level | Role::Severity | Role::Correlation(_))
            || field.role == Role::Time
                && (field.kind.is_container() || fields.get(Role::Time).is_some_and(|time| time.value == field.value))
    };
    let mut view = View { line, fields, is_spent: fields.list.iter().map(is_noise).collect(), out };

    if let Some(logger) = fields.get(Role::Logger)
        && fields.message(line).is_some()
        && let Some(name) = short_name(&line[logger.value.clone()])
    {
        view.spend(Some(logger));
        view.out.extend_from_slice(name);
        view.out.extend_from_slice(b": ");
    }
    let message = view.spend(fields.message(line)).map(|message| view.fill_in(&message)).unwrap_or_default();
    let (headline, more) = message.split_at(memchr::memchr(b'\n', &message).unwrap_or(message.len()));
    view.out.extend_from_slice(headline);
    let error = view.take_error(&message);
    view.members(None, &[], 0);
    out.truncate(out.trim_ascii_end().len());
    out.extend_from_slice(more.trim_ascii_end());
    if !error.is_empty() {
        out.push(b'\n');
        out.extend_from_slice(error.trim_ascii_end());
    }
}

struct View<'a> {
    line: &'a [u8],
    fields: &'a Fields,
    /// For each field: it is noise, or has been shown.
    is_spent: Vec<bool>,
    out: &'a mut Vec<u8>,
}

impl View<'_> {
    fn spend(&mut self, field: Option<&Field>) -> Option<Vec<u8>> {
        let index = self.fields.list.iter().position(|other| field.is_some_and(|field| std::ptr::eq(field, other)))?;
        self.is_spent[index] = true;
        Some(text(self.line, &self.fields.list[index]))
    }

    /// Puts the values into a message template such as `Order {OrderId} failed`.
    fn fill_in(&mut self, mut message: &[u8]) -> Vec<u8> {
        let mut filled = Vec::new();
        while let Some(close) = memchr::memchr(b'}', message) {
            let open = memchr::memrchr(b'{', &message[..close]).unwrap_or(close);
            let name = message[open..close].split(|byte| b"{@$:,".contains(byte)).find(|part| !part.is_empty());
            let is_named = |field: &&Field| Some(&self.line[field.key.clone()]) == name && !field.kind.is_container();
            match self.spend(self.fields.list.iter().find(is_named)) {
                Some(value) => filled.extend(message[..open].iter().chain(&value)),
                None => filled.extend_from_slice(&message[..=close]),
            }
            message = &message[close + 1..];
        }
        filled.extend_from_slice(message);
        filled
    }

    /// `Type: message` and the stack, with nothing said twice.
    fn take_error(&mut self, message: &[u8]) -> Vec<u8> {
        let (line, fields) = (self.line, self.fields);
        let has = |text: &[u8], part: &[u8]| memchr::memmem::find(text, part).is_some();
        let mut stack = Vec::new();
        for field in fields.list.iter().filter(|field| field.role == Role::Stack && !field.kind.is_container()) {
            stack.extend(self.spend(Some(field)).into_iter().flatten().chain([b'\n']));
        }
        let kind = self.spend(fields.get(Role::ErrorType)).unwrap_or_default();
        let detail = self.spend(fields.get(Role::ErrorMessage).or(fields.get(Role::Error))).unwrap_or_default();
        let kind = if has(&stack, &kind) || has(&detail, &kind) { &[][..] } else { &kind };
        let detail = if has(&stack, &detail) || kind.is_empty() && has(message, &detail) { &[][..] } else { &detail };
        // A stack that starts with `Error: message` gets the more exact type before it.
        if detail.is_empty() && !kind.is_empty() && stack.starts_with(b"Error:") {
            stack.drain(.."Error: ".len().min(stack.len()));
        }
        let separator: &[u8] = if kind.is_empty() || detail.is_empty() && stack.is_empty() { b"" } else { b": " };
        let line_break: &[u8] = if detail.is_empty() { b"" } else { b"\n" };
        let error = [kind, separator, detail, line_break, &stack].concat();

        for (index, field) in fields.list.iter().enumerate() {
            let in_error = field.parent.is_some_and(|parent| fields.list[parent].role == Role::Error);
            let is_repeat =
                in_error && field.kind == Value::Quoted && field.value.len() > 3 && has(&error, &text(line, field));
            self.is_spent[index] |= is_repeat;
        }
        error
    }

    fn children(&self, parent: Option<usize>) -> Vec<usize> {
        let after = parent.map_or(0, |parent| parent + 1);
        let inside = self.fields.list[after..].iter().take_while(|field| field.parent >= parent);
        (after..)
            .zip(inside)
            .filter(|&(index, field)| field.parent == parent && !self.is_spent[index])
            .map(|(index, _)| index)
            .collect()
    }

    /// Writes ` path.key=value` for each field in `parent`.
    fn members(&mut self, parent: Option<usize>, path: &[u8], depth: usize) {
        for index in self.children(parent) {
            let field = &self.fields.list[index];
            let key = [path, &self.line[field.key.clone()]].concat();
            let children = if field.kind.is_container() { self.children(Some(index)).len() } else { 0 };
            // Fields follow their parent directly, so this tells "all were shown" from "there were none".
            let had_children = self.fields.list.get(index + 1).is_some_and(|next| next.parent == Some(index));
            if depth < MAX_DEPTH && matches!(field.role, Role::Envelope) {
                self.members(Some(index), path, depth + 1);
            } else if depth < MAX_DEPTH && field.kind == Value::Object && had_children && children <= MAX_DOTTED_FIELDS
            {
                self.members(Some(index), &if key.is_empty() { key } else { [&key, &b"."[..]].concat() }, depth + 1);
            } else if children > 0 || !(had_children && field.kind.is_container()) {
                if self.out.last().is_some_and(|last| !b" (".contains(last)) {
                    self.out.push(b' ');
                }
                self.out.extend_from_slice(&key);
                if !key.is_empty() && (field.kind != Value::Object || children == 0) {
                    self.out.push(b'=');
                }
                self.value(index, depth);
            }
        }
    }

    fn value(&mut self, index: usize, depth: usize) {
        let field = &self.fields.list[index];
        let children = if field.kind.is_container() { self.children(Some(index)) } else { Vec::new() };
        match field.kind {
            Value::Object | Value::Array if depth >= MAX_DEPTH => self.out.extend_from_slice("…".as_bytes()),
            Value::Object if children.is_empty() => self.out.extend_from_slice(b"{}"),
            Value::Array if children.is_empty() => self.out.extend_from_slice(b"[]"),
            Value::Object => {
                self.out.push(b'(');
                self.members(Some(index), &[], depth + 1);
                self.out.push(b')');
            }
            Value::Array => {
                for child in children {
                    self.value(child, depth + 1);
                    self.out.push(b',');
                }
                self.out.pop();
            }
            Value::Quoted | Value::Bare => {
                let text = text(self.line, field);
                let needs_quotes = field.kind == Value::Quoted && (text.is_empty() || text.contains(&b' '));
                let quote: &[u8] = if needs_quotes { b"\"" } else { b"" };
                self.out.extend_from_slice(&[quote, &text, quote].concat());
            }
        }
    }
}
