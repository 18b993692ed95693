//! Goes from a line and the names of a source file to those of a script that was made from it.

use crate::cdp::Fields;
use glassbox_model::trial::Probe;
use serde_json::Value;
use sourcemap::{SourceMap, SourceView, Token};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

/// From a line without code, the probe moves down at most so far.
const MOST_LINES_SKIPPED: u32 = 20;
const LONGEST_NAME: u32 = 100;

/// In a script. Both count from 0.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub line: u32,
    pub column: u32,
}

impl Place {
    pub fn of(location: &Value) -> Place {
        let number = |key: &str| location[key].as_u64().unwrap_or_default() as u32;
        Place { line: number("lineNumber"), column: number("columnNumber") }
    }

    fn of_token(token: &Token<'_>) -> Place {
        Place { line: token.get_dst_line(), column: token.get_dst_col() }
    }
}

pub enum ProbedScript {
    /// The file itself, or a script inside it.
    Plain,
    Mapped {
        /// The places of the file's code in the script, with their lines from 1, in the order of the file.
        places: Vec<(u32, Place)>,
        /// Each place at which a variable of the file stands, with its name there and in the script.
        names: Vec<(Place, String, String)>,
    },
}

impl ProbedScript {
    /// None if the script was not made from the probe's file, whose text is `source`.
    pub fn find(
        probe: &Probe,
        source: &str,
        parsed: &Value,
        text: Arc<str>,
        map: Option<SourceMap>,
    ) -> Option<ProbedScript> {
        let line_of = |text: &str, number: u32| {
            text.lines().nth(number.checked_sub(1)? as usize).map(|line| line.trim().to_owned())
        };
        let is_named = |name: &str| {
            Path::new(name.split('?').next().unwrap_or(name)).file_name() == Path::new(&probe.file).file_name()
        };
        let is_same = |other: &str| other.trim_start_matches('\u{feff}').trim().lines().eq(source.trim().lines());
        let index = map.as_ref().and_then(|map| {
            let mut indices =
                (0..map.get_source_count()).filter(|&index| is_named(map.get_source(index).unwrap_or_default()));
            // A build may be older than the file, and is of use if this line has stayed where it was.
            let has_line = |content: &str| line_of(content, probe.line) == line_of(source, probe.line);
            let shared_folders = |index: &u32| {
                let name = map.get_source(*index).unwrap_or_default().rsplit('/');
                name.zip(probe.file.rsplit('/')).take_while(|(one, other)| one == other).count()
            };
            let whole = indices.clone().find(|&index| map.get_source_contents(index).is_some_and(is_same));
            whole.or_else(|| {
                indices
                    .by_ref()
                    .filter(|&index| map.get_source_contents(index).is_none_or(has_line))
                    .max_by_key(shared_folders)
            })
        });
        let Some((map, index)) = map.zip(index) else {
            let first = parsed["startLine"].as_u64().unwrap_or_default() as u32;
            let own_line = line_of(&text, probe.line.saturating_sub(first)).filter(|line| !line.is_empty());
            let is_inline = probe.file.ends_with(".html")
                && own_line.zip(line_of(source, probe.line)).is_some_and(|(own, line)| line.contains(&own));
            return (is_same(&text) && is_named(parsed.text("url"))
                || is_inline && source.replace('\r', "").contains(&text.replace('\r', "")))
            .then_some(ProbedScript::Plain);
        };
        let mut tokens = Vec::from_iter(map.tokens().filter(|token| token.has_source() && token.get_src_id() == index));
        tokens.sort_by_key(|token| (token.get_src(), token.get_dst()));
        let (original, generated) =
            (SourceView::new(map.get_source_contents(index).unwrap_or(source).into()), SourceView::new(text));
        let names = tokens.iter().filter_map(|token| {
            let name = variable_at(&original, token.get_src_line(), token.get_src_col())?;
            Some((Place::of_token(token), name, variable_at(&generated, token.get_dst_line(), token.get_dst_col())?))
        });
        let places = tokens.iter().map(|token| (token.get_src_line() + 1, Place::of_token(token))).collect();
        Some(ProbedScript::Mapped { names: names.collect(), places })
    }

    pub fn place_of(&self, line: u32) -> Option<Place> {
        let ProbedScript::Mapped { places, .. } = self else { return Some(Place { line: line - 1, column: 0 }) };
        places.iter().find(|(own, _)| (line..=line + MOST_LINES_SKIPPED).contains(own)).map(|(_, place)| *place)
    }

    pub fn source_line(&self, place: Place) -> Option<u32> {
        let ProbedScript::Mapped { places, .. } = self else { return Some(place.line + 1) };
        places
            .iter()
            .filter(|(_, own)| own.line == place.line && *own <= place)
            .max_by_key(|(_, own)| *own)
            .map(|(line, _)| *line)
    }

    /// The expression as a call that gives each of its variables the value that a minifier has renamed.
    pub fn translated(&self, expression: &str, frame: &Value) -> String {
        let mut renames = BTreeMap::new();
        if let ProbedScript::Mapped { names, .. } = self {
            let here = Place::of(&frame["location"]);
            // The innermost scope that has the name, and in it the use that is nearest before the probe.
            let scopes = frame.list("scopeChain").iter().filter(|scope| scope.get("endLocation").is_some());
            let ranges = Vec::from_iter(
                scopes.map(|scope| Place::of(&scope["startLocation"])..=Place::of(&scope["endLocation"])),
            );
            for word in expression.split(|c| !is_word(c)) {
                let depth =
                    |place: &Place| ranges.iter().position(|range| range.contains(place)).unwrap_or(ranges.len());
                let uses = names.iter().filter(|(_, name, _)| name == word);
                let nearest = uses.min_by_key(|(place, ..)| {
                    (depth(place), *place > here, place.line.abs_diff(here.line), place.column.abs_diff(here.column))
                });
                let is_variable = expression
                    .match_indices(word)
                    .any(|(at, _)| !expression[..at].ends_with(|c| is_word(c) || c == '.'));
                renames.extend(
                    nearest
                        .filter(|(_, name, other)| is_variable && name != other)
                        .map(|(_, name, other)| (name.as_str(), other.as_str())),
                );
            }
        }
        let (names, others): (Vec<_>, Vec<_>) = renames.into_iter().unzip();
        format!("(({}) => ({expression}\n))({})", names.join(", "), others.join(", "))
    }
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || "_$".contains(character)
}

/// The name that begins there, unless it is that of a property or a keyword.
fn variable_at(text: &SourceView, line: u32, column: u32) -> Option<String> {
    const KEYWORDS: [&str; 12] =
        ["const", "let", "var", "function", "return", "new", "await", "typeof", "true", "false", "null", "this"];
    let line_text = text.get_line(line)?;
    // Columns count UTF-16 units, which are bytes in the usual, long line of ASCII.
    let start = if line_text.is_ascii() { column as usize } else { text.get_line_slice(line, 0, column)?.len() };
    let (before, rest) = line_text.split_at_checked(start)?;
    let name = String::from_iter(rest.chars().take(LONGEST_NAME as usize).take_while(|&c| is_word(c)));
    let is_key = rest[name.len()..].starts_with(':') && before.trim_end().ends_with(['{', ',']);
    let is_property = before.ends_with('.') && !before.ends_with("..") || is_key;
    (!name.is_empty() && !name.starts_with(char::is_numeric) && !is_property && !KEYWORDS.contains(&name.as_str()))
        .then_some(name)
}
