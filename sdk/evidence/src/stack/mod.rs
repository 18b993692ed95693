//! Reads the stack traces of the common runtimes.
//!
//! [`frame`] reads a line that is a frame and nothing else; [`places`] finds `file:line` anywhere in prose.
//! Colours and log prefixes are the caller's to strip.

mod library;
mod place;
mod syntax;
#[cfg(test)]
mod tests;

pub use library::is_library;
pub use place::{has_source_extension, place, places, places_where};
use std::ops::Range;

/// Longer lines are data, such as minified code.
const MAX_FRAME_BYTES: usize = 2_000;

/// How a frame is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// `at f (a.js:1:2)` or `at a.js:1:2`, as Rust's backtraces have it too.
    V8,
    /// `f@http://host/a.js:1:2`, in Firefox and Safari.
    Firefox,
    /// `❯ f a.ts:1:2`
    Vitest,
    /// `File "a.py", line 1, in f`. The innermost frame comes last.
    Python,
    /// `a.py:1: in f`. The innermost frame comes last.
    Pytest,
    /// `at pkg.Class.f(A.java:1)`. Without a place, .NET's frames look the same.
    Jvm,
    /// `at Class.F() in A.cs:line 1`
    Dotnet,
    /// `a.rb:1:in 'f'`
    Ruby,
    /// `/src/a.go:1 +0x1d`
    Go,
    /// `#0 /a.php(1): f()`
    Php,
    /// `at a.pl line 1.`
    Perl,
    /// `#3 0x4f in f a.c:1`, from a sanitizer or a debugger; or a symbol of a Rust backtrace.
    Native,
    /// A place alone, or within prose.
    Bare,
}

/// Whose code a frame is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    User,
    /// A dependency or the runtime.
    Library,
}

/// A place in source code. Line and column are as the runtime wrote them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame<'a> {
    pub function: Option<&'a str>,
    /// A path or a URL, as written.
    pub file: &'a str,
    pub line: u32,
    pub column: Option<u32>,
    /// The bytes from the start of the file to the end of the last number, in the text that was parsed.
    pub place: Range<usize>,
    pub syntax: Syntax,
}

impl<'a> Frame<'a> {
    /// The file, without `file://`.
    pub fn path(&self) -> &'a str {
        self.file.strip_prefix("file://").unwrap_or(self.file)
    }

    /// Whether it lies in a file that is given from the run's folder. Outside that folder, a frame has its whole path.
    pub fn is_in(&self, file: &str) -> bool {
        let outside = file.starts_with("../").then(|| file.trim_start_matches("../"));
        self.path() == file
            || outside.and_then(|end| self.path().strip_suffix(end)).is_some_and(|start| start.ends_with('/'))
    }

    pub fn is_library(&self) -> bool {
        // These frames name a class, and at most a bare file.
        let names_class = matches!(self.syntax, Syntax::Jvm | Syntax::Dotnet);
        is_library(self.file) || names_class && self.function.is_some_and(library::has_library_namespace)
    }

    pub fn is_user(&self) -> bool {
        !self.is_library()
    }
}

/// The frame that a line is, if it names a place.
pub fn frame(line: &str) -> Option<Frame<'_>> {
    syntax::parse(content(line)?).map(|found| found.within(line))
}

/// Whether a line is a frame, with a place or without: `at Array.map (<anonymous>)`.
pub fn is_frame(line: &str) -> bool {
    syntax(line).is_some()
}

/// How a line is written, if it [is a frame](is_frame).
pub fn syntax(line: &str) -> Option<Syntax> {
    let text = content(line)?;
    syntax::parse(text).map(|found| found.syntax).or_else(|| Some(syntax::placeless(text)?.0))
}

/// Whose code a line is in, if it [is a frame](is_frame).
pub fn owner(line: &str) -> Option<Owner> {
    match frame(line) {
        Some(frame) => Some(if frame.is_library() { Owner::Library } else { Owner::User }),
        None => Some(syntax::placeless(content(line)?)?.1),
    }
}

/// The frames of a text, in its order. Go and Rust write the function on the line above its place.
pub fn frames(text: &str) -> impl Iterator<Item = Frame<'_>> {
    let mut above = "";
    text.lines().filter_map(move |line| {
        let above = std::mem::replace(&mut above, line);
        let frame = syntax::parse(content(line)?)?.within(text);
        Some(Frame { function: frame.function.or_else(|| syntax::function_above(content(above)?, &frame)), ..frame })
    })
}

/// Without indentation, a leading cut mark, or the bar that Python draws beside an exception group.
fn content(line: &str) -> Option<&str> {
    let text = line.trim_start_matches([' ', '\t', '…', '|']).trim_ascii_end();
    (text.len() <= MAX_FRAME_BYTES).then_some(text)
}
