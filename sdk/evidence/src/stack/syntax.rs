//! The forms of a frame. Each function gets a line without its indentation.

use super::library::{has_library_namespace, is_library, is_rust_runtime};
use super::place::{Found, has_source_extension, is_absolute, leading_number, without_query};
use super::{Frame, Owner, Syntax};

pub(super) fn parse(text: &str) -> Option<Found<'_>> {
    if let Some(call) = valgrind(text) {
        let (function, place) = split_call(call)?;
        Some(Found::colons(place)?.with(Syntax::Native, function))
    } else if let Some(rest) = text.strip_prefix("at ") {
        after_at(rest).or_else(|| after_at(without_trailer(rest)))
    } else if let Some(rest) = text.strip_prefix("File \"") {
        python(rest)
    } else if let Some(rest) = text.strip_prefix("❯ ") {
        let (function, place) = split_before_path(rest);
        Some(Found::colons(place).filter(names_file)?.with(Syntax::Vitest, function))
    } else if let Some(rest) = after_frame_number(text) {
        php(rest).or_else(|| native(rest))
    } else {
        let text = text.strip_prefix("from ").or_else(|| text.strip_prefix("# ")).unwrap_or(text);
        ruby(text).or_else(|| firefox(text)).or_else(|| place_first(text))
    }
}

/// A frame that names no line of a file.
pub(super) fn placeless(text: &str) -> Option<(Syntax, Owner)> {
    let (syntax, is_library) = if valgrind(text).is_some() {
        (Syntax::Native, true)
    } else if let Some(rest) = text.strip_prefix("at ") {
        let rest = without_trailer(rest);
        match split_call(rest) {
            // V8 leaves a space before the parenthesis, and so does prose.
            Some((function, origin)) if function.ends_with(' ') => (Syntax::V8, is_library_origin(origin)?),
            Some((method, _)) if method.is_empty() || method.contains(' ') && !method.contains('.') => return None,
            Some((method, inside)) => (Syntax::Jvm, inside == "Native Method" || has_library_namespace(method)),
            None => (Syntax::V8, is_library_origin(rest)?),
        }
    } else if let Some(rest) = after_frame_number(text) {
        let is_php = rest == "{main}" || rest.starts_with("[internal function]");
        let is_native = rest.starts_with("0x") || rest.contains("+0x");
        // Without debug information, a function of the program itself still has its name.
        let is_own =
            rest.split_once(" in ").and_then(|(_, call)| split_call(call)).is_some_and(|(function, module)| {
                !function.starts_with('_') && !function.starts_with("std::") && !module.contains(".so")
            });
        (is_php.then_some(Syntax::Php).or(is_native.then_some(Syntax::Native))?, !is_own)
    } else if let Some(rest) = text.strip_prefix("... ") {
        matches!(leading_number(rest), (Some(_), " more" | " common frames omitted")).then_some((Syntax::Jvm, true))?
    } else if text.ends_with("@[native code]") {
        (Syntax::Firefox, true)
    } else {
        let is_symbol = |symbol: &&str| symbol.contains("::") || is_rust_runtime(symbol);
        (Syntax::Native, is_rust_runtime(rust_symbol(text).filter(is_symbol)?))
    };
    Some((syntax, if is_library { Owner::Library } else { Owner::User }))
}

/// For what V8 writes instead of a place; `None` for any other text.
fn is_library_origin(origin: &str) -> Option<bool> {
    let is_builtin = matches!(origin, "<anonymous>" | "native" | "unknown location")
        || ["index ", "wasm://", "node:"].iter().any(|start| origin.starts_with(start));
    let is_script = !origin.contains(' ') && has_source_extension(origin);
    (is_builtin || is_script).then(|| is_builtin || is_library(origin))
}

/// The function of a frame that takes two lines.
pub(super) fn function_above<'a>(above: &'a str, frame: &Frame<'_>) -> Option<&'a str> {
    match frame.syntax {
        Syntax::V8 => rust_symbol(above),
        Syntax::Go => match above.strip_prefix("created by ") {
            Some(creator) => creator.split(' ').next(),
            None => split_call(above).map(|(function, _)| function).filter(|function| !function.contains(' ')),
        },
        _ => None,
    }
}

/// Without what may follow a frame: the jar that Logback names, an error's properties, a logger's fields.
fn without_trailer(text: &str) -> &str {
    let text = text.split(" {").next().unwrap_or(text);
    let is_end = |&(at, _): &(usize, &str)| {
        text[..at].ends_with(|c: char| c.is_ascii_digit()) && !text[at + 1..].starts_with(['/', '\\'])
    };
    let last = || text.rfind(')').filter(|&at| text[at + 1..].starts_with([' ', ',', ']', '"', '\'', '<']));
    let end = text.match_indices(')').find(is_end).map(|(at, _)| at).or_else(last);
    end.map_or(text.trim_end_matches([',', '"', '\'']), |at| &text[..=at])
}

fn after_at(text: &str) -> Option<Found<'_>> {
    if let Some((function, inside)) = split_call(text) {
        // `eval at f (a.js:1:2), <anonymous>:3:4`: only the innermost parentheses name a file.
        let evaluator = inside.strip_prefix("eval at ").and_then(|origin| origin.split(')').next()?.rsplit_once('('));
        let found = Found::colons(evaluator.map_or(inside, |(_, place)| place))?;
        let syntax = if function.ends_with(' ') { Syntax::V8 } else { Syntax::Jvm };
        return (!is_clock(found.file)).then(|| found.with(syntax, function));
    }
    if let Some((method, place)) = text.split_once(" in ").filter(|(method, _)| method.ends_with([')', ']'])) {
        let found = Found::marked(place, ":line ").or_else(|| Found::colons(place))?;
        return Some(found.with(Syntax::Dotnet, method));
    }
    if let Some(found) = Found::marked(text.strip_suffix('.').unwrap_or(text), " line ") {
        return has_source_extension(found.file).then(|| found.with(Syntax::Perl, ""));
    }
    let found = Found::colons(text.strip_prefix("async ").unwrap_or(text)).filter(names_file)?;
    let is_prose = found.file.contains(' ') && found.column.is_none() && !is_absolute(found.file);
    (!is_prose).then(|| found.with(Syntax::V8, ""))
}

fn python(text: &str) -> Option<Found<'_>> {
    const MARK: &str = "\", line ";
    let (_, after) = leading_number(text.split_once(MARK)?.1);
    let found = Found::marked(&text[..text.len() - after.len()], MARK)?;
    Some(found.with(Syntax::Python, after.strip_prefix(", in ").unwrap_or_default()))
}

fn php(text: &str) -> Option<Found<'_>> {
    let (place, call) = text.split_once("): ")?;
    let found = Found::marked(place, "(")?;
    Some(found.with(Syntax::Php, call.split('(').next().unwrap_or(call)))
}

fn native(text: &str) -> Option<Found<'_>> {
    let text = if text.starts_with("0x") { text.split_once(" in ")?.1 } else { text };
    let (function, place) = match (split_call(text), text.rsplit_once(") at ")) {
        // ThreadSanitizer ends with the module and an offset, Dart with the place.
        (Some((before, module)), _) if module.contains("+0x") => split_before_path(before.trim_end()),
        (Some(call), _) => call,
        (None, Some((call, place))) => (call.split(" (").next().unwrap_or(call), place),
        (None, None) => split_before_path(text),
    };
    Some(Found::colons(place).filter(names_file)?.with(Syntax::Native, function))
}

fn firefox(text: &str) -> Option<Found<'_>> {
    let found = Found::colons(text)?;
    let (function, url) = found.file.split_once('@')?;
    let has_scheme = url.split_once("://").is_some_and(|(scheme, _)| !scheme.contains(['/', ' ']));
    // Safari has `global code` and `module code`.
    let is_name = !function.trim_end_matches(" code").contains([' ', ':']);
    let found = Found::colons(&text[function.len() + 1..]).filter(|_| is_name && (has_scheme || is_absolute(url)))?;
    Some(found.with(Syntax::Firefox, function))
}

fn ruby(text: &str) -> Option<Found<'_>> {
    let (place, label) = text.split_once(":in ")?;
    let function = label.strip_prefix(['`', '\''])?.split('\'').next()?;
    // A tag or a number may come first. More words than that are prose.
    let is_whole = is_absolute(place) || place.contains(") lib/");
    let path = if is_whole { place } else { place.splitn(3, ' ').last()? };
    let found = Found::marked(path, ":").filter(|_| is_whole || !path.contains(' '))?;
    Some(found.with(Syntax::Ruby, function))
}

/// The forms that start with the place.
fn place_first(text: &str) -> Option<Found<'_>> {
    let starts_number = |pair: &[u8]| pair[0] == b':' && pair[1].is_ascii_digit();
    let colon = text.as_bytes().windows(2).position(starts_number)?;
    let after = text[colon..].trim_start_matches(|c: char| c == ':' || c.is_ascii_digit());
    let place = text[..text.len() - after.len()].trim_end_matches(':');
    let found = Found::colons(place).filter(|found| !found.file.contains(' ') || is_absolute(found.file))?;
    if after.starts_with(" +0x") || after.is_empty() && found.file.ends_with(".go") {
        Some(found.with(Syntax::Go, ""))
    } else if let Some(function) = after.strip_prefix(" in ").filter(|function| !function.contains(' ')) {
        names_file(&found).then(|| found.with(Syntax::Pytest, function))
    } else {
        (after.is_empty() && names_file(&found)).then_some(found)
    }
}

/// What follows `at 0x4F: ` or `by 0x4F: `.
fn valgrind(text: &str) -> Option<&str> {
    let address = text.strip_prefix("at 0x").or_else(|| text.strip_prefix("by 0x"))?;
    address.trim_start_matches(|c: char| c.is_ascii_hexdigit()).strip_prefix(": ")
}

/// What follows `#3 `.
fn after_frame_number(text: &str) -> Option<&str> {
    let (number, rest) = leading_number(text.strip_prefix('#')?);
    number.and(rest.strip_prefix(' ')).map(str::trim_start)
}

/// What follows `3: ` or `3: 0x5f - `.
fn rust_symbol(text: &str) -> Option<&str> {
    let (number, rest) = leading_number(text);
    let symbol = number.and(rest.strip_prefix(": "))?.trim_start();
    Some(symbol.strip_prefix("0x").and_then(|rest| rest.split_once(" - ")).map_or(symbol, |(_, symbol)| symbol))
}

/// Splits at the parenthesis that the last character closes, as a path may hold parentheses too.
fn split_call(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_suffix(')')?;
    let mut depth = 1;
    let open = text.bytes().rposition(|byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth == 0
    })?;
    Some((&text[..open], &text[open + 1..]))
}

/// Splits `function path`, either of which may hold spaces, before the first word with a slash or else the last word.
fn split_before_path(text: &str) -> (&str, &str) {
    let head = &text[..text.find(['/', '\\']).unwrap_or(text.len())];
    text.split_at(head.rfind(' ').map_or(0, |space| space + 1))
}

/// Tells a file from a host with its port, and from a time of day.
fn names_file(found: &Found<'_>) -> bool {
    let file = found.file;
    let path = file.split_once("://").map_or(file, |(_, rest)| rest);
    has_source_extension(without_query(file))
        || !is_clock(file) && (path.contains(['/', '\\']) || file.starts_with('<') || file.starts_with("node:"))
        || found.column.is_some() && !is_clock(file) && file.contains(['.', '['])
}

/// Whether what precedes `:30:45` ends in an hour.
fn is_clock(file: &str) -> bool {
    let before = file.trim_end_matches(|c: char| c.is_ascii_digit());
    before.len() < file.len() && (before.is_empty() || before.ends_with([' ', 'T', ':']))
}
