//! A file with a line number, in the few ways in which programs write one.

use super::{Frame, Syntax};

/// A frame as slices of some text, before it has offsets.
#[derive(Clone, Copy)]
pub(super) struct Found<'a> {
    pub function: Option<&'a str>,
    pub file: &'a str,
    pub line: u32,
    pub column: Option<u32>,
    /// The length of the place, from the start of `file`.
    pub length: usize,
    pub syntax: Syntax,
}

impl<'a> Found<'a> {
    /// Reads a text that is `FILE`, `mark`, `LINE` and nothing else.
    #[inline(always)]
    pub fn marked(text: &'a str, mark: &str) -> Option<Found<'a>> {
        let (before, line) = trailing_number(text)?;
        let file = before.strip_suffix(mark).filter(|file| !file.is_empty())?;
        Some(Found { function: None, file, line, column: None, length: text.len(), syntax: Syntax::Bare })
    }

    /// Reads a text that is `FILE:LINE` or `FILE:LINE:COLUMN` and nothing else.
    pub fn colons(text: &'a str) -> Option<Found<'a>> {
        let last = Found::marked(text, ":")?;
        let with_column = |first| Found { column: Some(last.line), length: text.len(), ..first };
        Some(Found::marked(last.file, ":").map_or(last, with_column))
    }

    pub fn with(self, syntax: Syntax, function: &'a str) -> Found<'a> {
        Found { syntax, function: Some(function.trim_ascii()).filter(|function| !function.is_empty()), ..self }
    }

    /// `text` is what `self.file` is a slice of.
    pub fn within(self, text: &str) -> Frame<'a> {
        let Found { function, file, line, column, length, syntax } = self;
        let start = file.as_ptr().addr() - text.as_ptr().addr();
        Frame { function, file, line, column, place: start..start + length, syntax }
    }
}

/// Reads a text that is `FILE:LINE` or `FILE:LINE:COLUMN`, and nothing else.
pub fn place(text: &str) -> Option<Frame<'_>> {
    Found::colons(text).map(|found| found.within(text))
}

/// Every place in source code that a text names: `a.js:1:2`, `A.cs:line 1`, `a.php(1)`, `"a.py", line 1`, `a.go#L1`.
pub fn places(text: &str) -> impl Iterator<Item = Frame<'_>> {
    places_where(text, has_source_extension)
}

/// As [`places`], in any file that `is_file` accepts. It gets a text that ends with the file's name.
pub fn places_where(text: &str, is_file: impl Fn(&str) -> bool) -> impl Iterator<Item = Frame<'_>> {
    const MARKS: [&str; 8] = [":line ", "\", line ", ", line ", " on line ", " line ", ":", "(", "#L"];
    // A path starts after the last place, which keeps the search linear.
    let (mut floor, mut next) = (0, 0);
    std::iter::from_fn(move || {
        loop {
            let digits = next + text[next..].find(|c: char| c.is_ascii_digit())?;
            let (line, after) = leading_number(&text[digits..]);
            next = text.len() - after.len();
            let is_port = after.starts_with('/');
            let marked = MARKS.iter().find_map(|mark| Some((text[floor..digits].strip_suffix(mark)?, *mark)));
            let Some(((before, mark), line)) = marked.zip(line) else { continue };
            if is_port || !is_file(without_query(before)) {
                continue;
            }
            let column = after.strip_prefix([':', ',']).map(leading_number).filter(|(column, _)| column.is_some());
            next = column.map_or(next, |(_, after)| text.len() - after.len());
            let last_line = before.rsplit('\n').next().unwrap_or(before);
            let file = path_ending(last_line);
            let length = next - (floor + before.len() - file.len());
            floor = next;
            let column = column.and_then(|(column, _)| column);
            let found = Found { function: None, file, line, column, length, syntax: Syntax::Bare };
            let found = match jvm_method(&last_line[..last_line.len() - file.len()]) {
                _ if mark.starts_with('"') => found.with(Syntax::Python, ""),
                Some(method) if !file.contains(['/', '\\']) => found.with(Syntax::Jvm, method),
                _ => found,
            };
            return Some(found.within(text));
        }
    })
}

/// By a closed list, as `example.com:443` and `list.get(3)` have the shape of a place too.
pub fn has_source_extension(path: &str) -> bool {
    #[rustfmt::skip]
    const EXTENSIONS: [&str; 48] = [
        "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "html", "py", "java", "kt", "kts",
        "scala", "groovy", "clj", "cs", "fs", "vb", "php", "phpt", "rb", "go", "rs", "c", "cc", "cpp", "cxx", "h",
        "hpp", "m", "mm", "swift", "dart", "ex", "exs", "erl", "lua", "pl", "pm", "t", "sh", "bash", "bats", "feature",
        "zig",
    ];
    let tail = &path[path.ceil_char_boundary(path.len().saturating_sub(8))..];
    tail.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}

/// Without the short query that a development server adds to a script's URL: `?t=17`.
pub(super) fn without_query(url: &str) -> &str {
    const MAX_QUERY_BYTES: usize = 40;
    let start = url.ceil_char_boundary(url.len().saturating_sub(MAX_QUERY_BYTES));
    let is_query = |query: &str| query.contains('=') && !query.contains([' ', '/', ':']);
    url[start..].rfind('?').map(|at| start + at).filter(|&at| is_query(&url[at..])).map_or(url, |at| &url[..at])
}

/// The method in a text that ends with `pkg.Class.method(`.
fn jvm_method(text: &str) -> Option<&str> {
    text.strip_suffix('(')?.rsplit([' ', '\t', '(', '"']).next().filter(|method| method.contains('.'))
}

pub(super) fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.starts_with("file:") || path.get(1..3) == Some(":\\")
}

/// The path with which `text` ends. It may hold spaces and brackets if it is plain where it starts.
fn path_ending(text: &str) -> &str {
    let marked = ["File \"", ") in ", " (", "at "].iter().filter_map(|mark| Some(text.split_once(mark)?.1));
    let path = marked.chain([text.trim_start()]).find(|path| is_absolute(path));
    path.unwrap_or_else(|| {
        let word = text.rsplit([' ', '\t', '(', '"', '\'']).next().unwrap_or(text);
        // A bracket that closes is part of the path, as in `app/[id]/page.tsx`.
        word.rsplit_once('[')
            .map(|(_, rest)| rest)
            .filter(|rest| !rest.contains("]/") && !rest.contains("]."))
            .unwrap_or(word)
    })
}

/// The number is `None` if there is none, or if it is too large for a line.
pub(super) fn leading_number(text: &str) -> (Option<u32>, &str) {
    let (digits, after) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    (digits.parse().ok(), after)
}

fn trailing_number(text: &str) -> Option<(&str, u32)> {
    let (before, digits) = text.split_at(text.len() - text.bytes().rev().take_while(u8::is_ascii_digit).count());
    Some((before, digits.parse().ok()?))
}
