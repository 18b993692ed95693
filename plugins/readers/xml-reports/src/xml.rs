//! Streams XML as small trees, as tolerantly as the reports of real runners need.
//!
//! Invariant (no expansion): only the five predefined entities and character references are resolved.
//! A document type is skipped, so nothing outside the input is ever read.

use glassbox_sdk::{Attrs, AttrsExt};
use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use reporting::text;
use std::io::{BufRead, Read};

const MAX_DEPTH: usize = 256;
/// One tag or one stretch of text, which the parser holds whole.
const MAX_TOKEN_BYTES: u64 = 64 * 1024 * 1024;
/// Of the children of one element that have the same name.
const MAX_LIKE_CHILDREN: usize = 50;
const MAX_CHILDREN: usize = 500;

/// Names are without their namespace prefixes.
#[derive(Default)]
pub struct Element {
    pub name: String,
    attrs: Attrs,
    pub text: String,
    pub children: Vec<Element>,
    /// The input ended before the element did.
    pub is_cut: bool,
}

impl Element {
    pub fn attr(&self, name: &str) -> &str {
        self.attrs.value(name).unwrap_or("")
    }

    pub fn has(&self, name: &str) -> bool {
        !self.attr(name).is_empty()
    }

    /// The sum of the numbers in these attributes.
    pub fn count(&self, names: &[&str]) -> usize {
        names.iter().filter_map(|name| self.attr(name).trim().parse().ok()).fold(0, usize::saturating_add)
    }

    pub fn child(&self, name: &str) -> Option<&Element> {
        self.children.iter().find(|child| child.name == name)
    }

    /// The text of the descendant at this path, or nothing.
    pub fn text_at(&self, path: &[&str]) -> &str {
        path.iter().try_fold(self, |element, name| element.child(name)).map_or("", |element| &element.text)
    }
}

/// Gets each element as it ends, after its ancestors, and says whether its parent should keep it.
pub type Visit<'a> = &'a mut dyn FnMut(&[Element], &Element) -> bool;

pub struct Flaws {
    pub warnings: Vec<String>,
    /// Why the input was not read to its end.
    pub damage: Option<String>,
}

/// Reads to the end or to damage that leaves no way on.
pub fn read(input: &mut dyn BufRead, visit: Visit) -> Flaws {
    let mut reader = Reader::from_reader(input.take(0));
    let config = reader.config_mut();
    (config.allow_dangling_amp, config.allow_unmatched_ends, config.check_end_names) = (true, true, false);
    let mut tree = Tree { open: Vec::new(), has_root: false, visit, warnings: Vec::new() };
    let mut buffer = Vec::new();
    let damage = loop {
        buffer.clear();
        reader.get_mut().set_limit(MAX_TOKEN_BYTES);
        let event = reader.read_event_into(&mut buffer);
        match event {
            _ if reader.get_ref().limit() == 0 => {
                break Some(format!("has a text of over {} MiB", MAX_TOKEN_BYTES >> 20));
            }
            Ok(Event::Start(_)) if tree.open.len() == MAX_DEPTH => {
                break Some(format!("nests more than {MAX_DEPTH} levels deep"));
            }
            Ok(Event::Eof) => break (!tree.open.is_empty() || !tree.has_root).then(|| "is cut off".to_owned()),
            Ok(event) => tree.event(&event),
            Err(error) => break Some(format!("is cut off or damaged at byte {} ({error})", reader.error_position())),
        }
    };
    while !tree.open.is_empty() {
        tree.close(true);
    }
    let damage = damage.map(|damage| format!("the XML {damage}; what came before that was read"));
    Flaws { warnings: tree.warnings, damage }
}

struct Tree<'a> {
    open: Vec<Element>,
    has_root: bool,
    visit: Visit<'a>,
    warnings: Vec<String>,
}

impl Tree<'_> {
    fn event(&mut self, event: &Event) {
        match event {
            Event::Start(tag) => self.open.push(element(tag)),
            Event::Empty(tag) => {
                self.open.push(element(tag));
                self.close(false);
            }
            Event::End(tag) => self.end(tag.local_name().into_inner()),
            Event::Text(text) => self.append(text),
            Event::CData(text) => self.append(text),
            Event::GeneralRef(name) => self.append(&resolve(name).unwrap_or_else(|| format!("&{};", &**name))),
            Event::DocType(declaration) if declaration.contains("<!ENTITY") => {
                self.warn("the XML declares entities, which are never expanded");
            }
            _ => {}
        }
    }

    fn append(&mut self, more: &str) {
        if let Some(element) = self.open.last_mut() {
            text::append(&mut element.text, more);
        }
    }

    /// A start tag that never ends is most often text that a runner failed to escape: `<anonymous>`.
    fn end(&mut self, name: &str) {
        let position = self.open.iter().rposition(|element| element.name == name);
        if position.is_none_or(|position| position + 1 < self.open.len()) {
            self.warn("the XML has tags that do not match; they were read as well as could be");
        }
        let Some(position) = position else { return };
        while let Some(unended) = self.open.get(position + 1..).and_then(<[Element]>::last) {
            let literal = format!("<{}>{}", unended.name, unended.text);
            self.close(false);
            self.append(&literal);
        }
        self.close(false);
    }

    fn close(&mut self, is_cut: bool) {
        let Some(element) = self.open.pop().map(|element| Element { is_cut, ..element }) else { return };
        self.has_root = true;
        let keep = (self.visit)(&self.open, &element);
        if let Some(parent) = self.open.last_mut().filter(|parent| keep && parent.children.len() < MAX_CHILDREN)
            && parent.children.iter().filter(|child| child.name == element.name).count() < MAX_LIKE_CHILDREN
        {
            parent.children.push(element);
        }
    }

    fn warn(&mut self, warning: &str) {
        if !self.warnings.iter().any(|known| known == warning) {
            self.warnings.push(warning.to_owned());
        }
    }
}

fn element(tag: &BytesStart) -> Element {
    let mut attributes = tag.html_attributes();
    let attrs = attributes
        .with_checks(false)
        .flatten()
        .map(|attr| (attr.key.local_name().into_inner().to_owned(), unescape(&attr.value)));
    Element { name: tag.local_name().into_inner().to_owned(), attrs: attrs.collect(), ..Element::default() }
}

/// Unlike XML's own rule, this keeps line breaks, which runners write into messages as they are.
fn unescape(value: &str) -> String {
    let mut parts = value.split('&');
    let mut unescaped = parts.next().unwrap_or("").to_owned();
    for part in parts {
        match part.split_once(';').and_then(|(name, rest)| Some((resolve(name)?, rest))) {
            Some((resolved, rest)) => unescaped.extend([&resolved, rest]),
            None => unescaped.extend(["&", part]),
        }
    }
    text::clip(unescaped, text::MAX_TEXT_BYTES)
}

fn resolve(name: &str) -> Option<String> {
    let character = || BytesRef::new(name).resolve_char_ref().ok()?.map(String::from);
    resolve_xml_entity(name).map(str::to_owned).or_else(character)
}
