//! Finds the positions in scripts that a text mentions, wherever in a line, and rewrites them in terms of their sources.

use glassbox_model::{Attrs, key};
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

/// A place in a script, with the function name that V8 puts before it. A path may hold spaces only after `at`.
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x-u)
        (?: (?<at> \bat\ (?:async\ |new\ )? ) (?: (?<function> [\w$.<>]+ ) \ \( )? )?
        (?<script>
            (?u: (?: https?://[^/\s]+ | file:// | webpack[a-z-]*://[^/\s]* ) / [^\s"'<>\\]*? )
          | (?u: [^\s"'`<>()\\:=,]+ ) \.[cm]?js
        )
        : (?<line> \d+ ) (?: : (?<column> \d+ ) )? \b
      | (?<spaced_at> \bat\ (?u: [^()\n"\\]+\ \( )? ) (?<spaced> / (?u: [^()\n"\\:]+ ) \.[cm]?js )
        : (?<spaced_line> \d+ ) : (?<spaced_column> \d+ )"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// A place in the user's sources. Line and column count from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The source line, trimmed.
    pub code: Option<String>,
    /// The identifier at that place, if the map names it.
    pub name: Option<String>,
    /// On the map's ignore list, or in a library's folder.
    pub is_library: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Resolved {
    pub text: String,
    /// The frames that were mapped, and those in a page's scripts that need no map, in order.
    pub frames: Vec<Frame>,
}

/// What a mention stands for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Original {
    /// Takes the place of [`Mention::text`].
    pub text: String,
    pub frame: Frame,
}

/// A `url-or-path:line[:column]` in a text.
pub struct Mention<'a> {
    /// All of it, with the `at` and the function before it.
    pub text: &'a str,
    at: &'a str,
    pub function: Option<&'a str>,
    pub script: &'a str,
    pub line: u32,
    pub column: Option<u32>,
}

impl<'a> Mention<'a> {
    pub fn all(text: &'a str) -> impl Iterator<Item = Mention<'a>> {
        let found = may_mention(text).then(|| MENTION.captures_iter(text));
        found.into_iter().flatten().map(|found| Mention::new(&found))
    }

    fn new(found: &Captures<'a>) -> Mention<'a> {
        let group = |names: [&str; 2]| names.iter().find_map(|name| found.name(name)).map(|group| group.as_str());
        Mention {
            text: found.get_match().as_str(),
            at: group(["at", "spaced_at"]).unwrap_or_default(),
            function: found.name("function").map(|group| group.as_str()),
            script: group(["script", "spaced"]).unwrap_or_default(),
            line: group(["line", "spaced_line"]).and_then(|line| line.parse().ok()).unwrap_or(0),
            column: group(["column", "spaced_column"]).and_then(|column| column.parse().ok()),
        }
    }

    /// The mention, worded for the place that its source map gives.
    pub fn mapped_to(&self, frame: Frame, original_function: Option<&str>) -> Original {
        let function = original_function.or(self.function).map(|name| format!("{name} (")).unwrap_or_default();
        let column = self.column.map(|_| format!(":{}", frame.column)).unwrap_or_default();
        Original { text: format!("{}{function}{}:{}{column}", self.at, frame.file, frame.line), frame }
    }
}

/// Most texts have no mention, and this spares them the pattern and its compilation.
fn may_mention(text: &str) -> bool {
    text.contains("js:") || text.contains("://")
}

/// Rewrites each mention for which `look_up` knows the original.
pub fn resolve_text(text: &str, mut look_up: impl FnMut(&Mention<'_>) -> Option<Original>) -> Resolved {
    let mut frames = Vec::new();
    if !may_mention(text) {
        return Resolved { text: text.to_owned(), frames };
    }
    let text = MENTION.replace_all(text, |found: &Captures<'_>| {
        let Some(Original { text, frame }) = look_up(&Mention::new(found)) else { return found[0].to_owned() };
        frames.push(frame);
        text
    });
    Resolved { text: text.into_owned(), frames }
}

/// Sets the `frame-*` attrs to the first frame of the user's own code, or else the first of all.
pub fn note_frame<'a>(attrs: &mut Attrs, frames: impl Iterator<Item = &'a Frame>) {
    let Some(frame) = frames.min_by_key(|frame| frame.is_library) else { return };
    attrs.set(key::FRAME_FILE, &frame.file);
    attrs.set(key::FRAME_LINE, frame.line);
    attrs.set(key::FRAME_COLUMN, frame.column);
    if let Some(code) = &frame.code {
        attrs.set(key::FRAME_CODE, code.trim());
    }
}
