//! What a line looks like as a part of a stack trace, judged without its neighbours.

use crate::scan::{PlainWord, find, find_pair, is};
use glassbox_sdk::stack::{self, Syntax};
use wide::u8x16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cue {
    #[default]
    Plain,
    Blank,
    Indented,
    /// A frame of Node, Java, .NET, Ruby, Rust, PHP or a sanitizer.
    Frame,
    /// `  File "app.py", line 3`
    PythonFrame,
    /// `\t/app/main.go:12 +0x1d`, which follows the unindented name of its function.
    GoFrame,
    /// `TypeError: …`, `java.io.IOException: …`
    Exception,
    /// `Traceback (most recent call last):`
    Traceback,
    /// `panic: …`, `Exception in thread "main" …`: the start of an uncaught error.
    Crash,
    /// `thread 'main' panicked at src/main.rs:2:5:`, whose message is on the next line.
    RustPanic,
    /// `node:events:497`, `/app/main.js:12`: Node prints this, the source line and a caret.
    Source,
    Caret,
    /// `Caused by: …`
    Cause,
    /// `During handling of the above exception…`
    Chain,
    /// `goroutine 1 [running]:`, `stack backtrace:`
    Section,
    /// `Node.js v20.1.0`, `exit status 2`
    Trailer,
    /// `}`
    Closer,
    /// `DETAIL: …`, `[SQL: …]`: more about the record before it.
    Detail,
}

const OPENINGS: &[(&str, Cue)] = &[
    ("Traceback (most recent call last)", Cue::Traceback),
    ("Stack (most recent call last)", Cue::Section),
    ("During handling of the above exception", Cue::Chain),
    ("The above exception was the direct cause", Cue::Chain),
    ("Caused by:", Cue::Cause),
    ("Exception in thread ", Cue::Crash),
    ("Unhandled exception.", Cue::Crash),
    ("Unhandled Exception:", Cue::Crash),
    ("Fatal Python error:", Cue::Crash),
    ("panic: ", Cue::Crash),
    ("fatal error: ", Cue::Crash),
    ("Emitted 'error' event", Cue::Section),
    ("Require stack:", Cue::Section),
    ("stack backtrace:", Cue::Section),
    ("Stack backtrace:", Cue::Section),
    ("Stack trace:", Cue::Section),
    ("runtime stack:", Cue::Section),
    ("[signal SIG", Cue::Section),
    ("--- End of ", Cue::Section),
    ("Node.js v", Cue::Trailer),
    ("exit status ", Cue::Trailer),
    ("(Use `node --trace-", Cue::Detail),
    ("note: run with `RUST_BACKTRACE", Cue::Detail),
    ("note: Some details are omitted", Cue::Detail),
    ("DETAIL: ", Cue::Detail),
    ("HINT: ", Cue::Detail),
    ("CONTEXT: ", Cue::Detail),
    ("STATEMENT: ", Cue::Detail),
    ("QUERY: ", Cue::Detail),
    ("[SQL: ", Cue::Detail),
    ("[parameters: ", Cue::Detail),
    ("(Background on this error", Cue::Detail),
];

/// Whether an opening may start with these two bytes, which spares most lines the search.
static OPENING_PAIRS: [bool; 1024] = {
    let (mut pairs, mut rest) = ([false; 1024], OPENINGS);
    while let [(opening, _), others @ ..] = rest {
        pairs[pair_index([opening.as_bytes()[0], opening.as_bytes()[1]])] = true;
        rest = others;
    }
    pairs
};

const fn pair_index([first, second]: [u8; 2]) -> usize {
    (first as usize * 37 + second as usize) % 1024
}

impl Cue {
    /// `line` has no escape sequences and no prefix, but keeps its indentation.
    pub fn of(line: &[u8]) -> Cue {
        let text = line.trim_ascii();
        let Some(&first) = text.first() else { return Cue::Blank };
        if first == b'^' && text.iter().all(|&byte| byte == b'^') {
            Cue::Caret
        } else if line.starts_with(b"\t") || line.starts_with(b"  ") {
            indented(text, line[0] == b'\t')
        } else if text.starts_with(b"---> ") {
            Cue::Cause
        } else if text.first_chunk().is_some_and(|&pair| OPENING_PAIRS[pair_index(pair)])
            && let Some(&(_, cue)) =
                OPENINGS.iter().find(|(start, _)| start.as_bytes()[0] == first && text.starts_with(start.as_bytes()))
        {
            cue
        } else {
            unindented(text)
        }
    }
}

fn indented(text: &[u8], by_tab: bool) -> Cue {
    if text.starts_with(b"+ Exception Group Traceback") {
        return Cue::Traceback;
    }
    let may_be_frame =
        matches!(text, [b'a', b't', b' ', ..] | [b'F', b'i', b'l', b'e', b' ', ..] | [b'#', b'0'..=b'9', ..])
            || by_tab && contains(text, b".go:")
            || has_ruby_label(text);
    match may_be_frame.then(|| frame_syntax(text)).flatten() {
        Some(Syntax::Python) => Cue::PythonFrame,
        Some(Syntax::Go) => Cue::GoFrame,
        // Perl names a place in its warnings too.
        None | Some(Syntax::Perl) => Cue::Indented,
        Some(_) => Cue::Frame,
    }
}

fn unindented(text: &[u8]) -> Cue {
    if text.len() <= 4 && text.iter().all(|byte| b"}]),;".contains(byte)) && b"}])".contains(&text[0]) {
        Cue::Closer
    } else if text.starts_with(b"goroutine ") && text.ends_with(b"]:") {
        Cue::Section
    } else if text.starts_with(b"thread '") && contains(text, b" panicked at ") {
        if text.ends_with(b":") { Cue::RustPanic } else { Cue::Crash }
    } else if starts_with_exception(text) {
        Cue::Exception
    } else if has_ruby_label(text) && frame_syntax(text) == Some(Syntax::Ruby) {
        // Ruby puts an uncaught error's message on the line of its first frame.
        if contains(text, b"': ") { Cue::Exception } else { Cue::Frame }
    } else if matches!(text, [b'#', b'0'..=b'9', ..]) && frame_syntax(text) == Some(Syntax::Php) {
        Cue::Frame
    } else if is_source_position(text) {
        Cue::Source
    } else {
        Cue::Plain
    }
}

/// Too slow for every line of a log, so callers first look for a mark that their frames have.
fn frame_syntax(text: &[u8]) -> Option<Syntax> {
    stack::syntax(str::from_utf8(text).ok()?)
}

fn has_ruby_label(text: &[u8]) -> bool {
    contains(text, b":in ")
}

fn is_source_position(text: &[u8]) -> bool {
    let digits = text.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let Some(file) = text[..text.len() - digits].strip_suffix(b":") else { return false };
    let is_script = [".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"].iter().any(|end| file.ends_with(end.as_bytes()));
    let is_rooted = file.starts_with(b"/") || file.starts_with(b"file:") || !file.contains(&b' ');
    digits > 0
        && is_rooted
        && (is_script || file.starts_with(b"node:") || file.starts_with(b"[") || file.starts_with(b"<"))
}

fn starts_with_exception(text: &[u8]) -> bool {
    let text = text.strip_prefix(b"Uncaught ").unwrap_or(text);
    if PlainWord::at(text, 0).is_some() {
        return false;
    }
    let mut end = 0;
    loop {
        end += text[end..].iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || b"._$".contains(&byte)).count();
        if !text[end..].starts_with(b"::") {
            break;
        }
        end += 2;
    }
    let (name, rest) = text.split_at(end);
    let is_qualified_constant = name.first().is_some_and(u8::is_ascii_uppercase) && name.contains(&b':');
    if rest.starts_with(b" (") && rest.ends_with(b"):") && is_qualified_constant {
        return true;
    }
    let has_code =
        rest.starts_with(b" [") && contains(rest, b"]: ") || rest.starts_with(b" (") && contains(rest, b"):");
    (rest.is_empty() || rest[0] == b':' || has_code) && is_exception_name(name)
}

/// `TypeError`, `java.io.IOException`, `requests.exceptions.ReadTimeout`.
pub fn is_exception_name(name: &[u8]) -> bool {
    let start = name.iter().rposition(|byte| b".:$".contains(byte)).map_or(0, |at| at + 1);
    let (package, class) = name.split_at(start);
    class.first().is_some_and(u8::is_ascii_uppercase)
        && (["Error", "Exception", "Throwable", "Interrupt"].iter().any(|end| class.ends_with(end.as_bytes()))
            || ["errors.", "exceptions.", "exc.", "Errno::"].iter().any(|end| package.ends_with(end.as_bytes())))
}

/// Whether a stack trace or an indented block after this message would belong to it.
pub fn announces_more(message: &[u8]) -> bool {
    let message = message.trim_ascii_end();
    let may_mention = |this: u8x16, next: u8x16| {
        let (this, next) = (this | u8x16::splat(0x20), next | u8x16::splat(0x20));
        is(this, b'e') & (is(next, b'r') | is(next, b'x')) | (is(this, b'f') | is(this, b'p')) & is(next, b'a')
    };
    let mentions = |at: usize| {
        let starts = |word: &[u8]| message[at..].get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
        starts(b"error") || starts(b"exception") || starts(b"fail") || starts(b"panic")
    };
    message.last().is_none_or(|last| b":{[(".contains(last))
        || find_pair(&message[..message.len().min(201)], may_mention, mentions).is_some()
}

fn contains(text: &[u8], part: &[u8]) -> bool {
    find(text, part).is_some()
}
