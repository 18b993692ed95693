//! Parts of a line that are known by their form rather than their words.

use crate::Kind;
use glassbox_sdk::diff;
use glassbox_sdk::stack::{self, Owner};
use memchr::{memchr, memchr_iter};

/// The width of a line's leading white space.
pub fn indent(line: &str) -> usize {
    line.bytes()
        .map_while(|b| [(b' ', 1), (b'\t', 4)].iter().find(|(blank, _)| *blank == b))
        .map(|(_, width)| width)
        .sum()
}

/// The line without the label that Compose, BuildKit, Turborepo, pnpm, xdist or Valgrind put before a child's output.
pub fn without_label(line: &str) -> &str {
    const MAX_LABEL_BYTES: usize = 48;
    if let Some(after_pid) = line.strip_prefix("==").map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit())) {
        return after_pid.strip_prefix("== ").filter(|_| after_pid.len() + 2 < line.len()).unwrap_or(line);
    }
    if !matches!(line.as_bytes(), [b'#' | b'[' | b'@' | b'a'..=b'z', ..]) {
        return line;
    }
    let Some(space) = memchr(b' ', line.as_bytes()).filter(|at| (2..MAX_LABEL_BYTES).contains(at)) else {
        return line;
    };
    let (label, rest) = (&line[..space], &line[space + 1..]);
    let is_task = |name: &str| name.contains(':') && !name.contains(['.', '[']) && !has(name, "::");
    let labelled = match (label.as_bytes()[0], label.as_bytes()[space - 1]) {
        (b'#', b'0'..=b'9') => label[1..].bytes().all(|b| b.is_ascii_digit()),
        (b'[', b']') if label.starts_with("[gw") => return rest.split_once("%] ").map_or(rest, |(_, result)| result),
        (b'a'..=b'z' | b'@', b':') => is_task(&label[..space - 1]),
        (b'a'..=b'z', _) => {
            if let Some(piped) = rest.trim_start_matches(' ').strip_prefix("| ") {
                return piped;
            }
            return after_script_name(rest).filter(|_| label.contains('/')).unwrap_or(line);
        }
        _ => false,
    };
    if labelled { rest } else { line }
}

/// What follows `test:unit: `.
fn after_script_name(text: &str) -> Option<&str> {
    let is_script = matches!(text.as_bytes().first_chunk(), Some(b"buil" | b"test" | b"lint" | b"type"));
    let (name, output) = is_script.then(|| text.split_once(' '))??;
    name.ends_with(':').then_some(output)
}

/// As `str::contains`, whose set-up costs more than a search of one line.
fn has(text: &str, part: &str) -> bool {
    memchr_iter(part.as_bytes()[0], text.as_bytes()).any(|at| text.as_bytes()[at..].starts_with(part.as_bytes()))
}

/// Quoted source with a gutter, as in `> 12 | total()` and `   | ^^^ expected u32`.
pub fn is_code_frame(line: &str) -> bool {
    let gutter = line.trim_start_matches(|c: char| matches!(c, ' ' | '>' | '0'..='9'));
    gutter.starts_with(['|', '│']) && gutter.len() < line.len()
}

/// Blank, a rule or a row of carets; `line` has no indentation.
pub fn is_decoration(line: &str) -> bool {
    let closes_code = line.len() <= 3 && line.contains(['}', ']', ')', '{', '[']);
    // pytest marks even the blank lines of an error.
    line == "E" || !closes_code && !line.chars().any(char::is_alphanumeric) && !diff::is_marker(line)
}

/// `....s..x.. [ 40%]`, perhaps after a file's name.
pub fn is_row_of_dots(line: &str) -> bool {
    const MIN_DOTS: usize = 8;
    let dots = line.bytes().rev().take_while(|b| matches!(b, b'.' | b's' | b'x' | b'X' | b'F' | b'E' | b'S')).count();
    line.ends_with("%]") || dots >= MIN_DOTS && line[line.len() - dots..].contains("..")
}

/// pytest's `tests/test_cart.py::test_total[tea]`, whatever the brackets hold.
pub fn is_test_id(line: &str) -> bool {
    line.ends_with(']') && line.split_once('[').is_some_and(|(id, _)| id.contains(".py::") && !id.contains(' '))
}

/// A line that starts with a date or a time, or is a structured record.
pub fn is_logged(line: &str) -> bool {
    let start = line.trim_start_matches('[').as_bytes();
    let digits = start.iter().take_while(|b| b.is_ascii_digit()).count();
    match (digits, &start[digits..]) {
        (4, [b'-' | b'/', b'0'..=b'1', ..]) | (2, [b':', _, _, b':', ..]) => true,
        _ => line.starts_with("{\"") || line.starts_with("time="),
    }
}

/// Splits `src/a.go:12:3: text` into how many numbers follow the file, and the text.
pub fn located(line: &str) -> Option<(usize, &str)> {
    let end = memchr(b' ', line.as_bytes()).unwrap_or(line.len());
    let mut place = line[..end].strip_suffix(':').unwrap_or(&line[..end]);
    let mut numbers = 0;
    while place.ends_with(|c: char| c.is_ascii_digit())
        && let Some(file) = place.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(':')
    {
        place = file;
        numbers += 1;
    }
    if numbers == 0 {
        return None;
    }
    let extension = if place.ends_with("file") { "file" } else { place.rsplit_once('.')?.1 };
    let is_file = (1..=6).contains(&extension.len()) && extension.bytes().all(|b| b.is_ascii_alphabetic());
    (is_file && !has(place, "://")).then(|| (numbers, line[end..].trim_start()))
}

/// Whether the line starts as a compiler's diagnostic does: `a.c:3:9: `, `a.ts(3,9): `.
pub fn names_a_line(line: &str) -> bool {
    let place = line.split(' ').next().unwrap_or(line);
    located(line).is_some()
        || place.strip_suffix("):").is_some_and(|place| place.ends_with(|c: char| c.is_ascii_digit()))
}

/// ``F401 `os` imported but unused``; but not `SHA256 digest`, or klog's `E0101 12:00:00`.
pub fn starts_with_rule_code(line: &str) -> bool {
    let letters = line.bytes().take_while(u8::is_ascii_uppercase).count();
    let digits = line[letters..].bytes().take_while(u8::is_ascii_digit).count();
    let message = line[letters + digits..].strip_prefix(' ');
    (1..=4).contains(&letters)
        && (3..=4).contains(&digits)
        && message.is_some_and(|it| it.starts_with(|c: char| c.is_ascii_uppercase() || matches!(c, '`' | '[')))
}

/// Perl's errors end in `at cart.pl line 2.`
pub fn ends_with_place(line: &str) -> bool {
    let before_number = line.strip_suffix('.').map(|line| line.trim_end_matches(|c: char| c.is_ascii_digit()));
    before_number.is_some_and(|text| text.ends_with(" line ") && has(text, " at "))
}

/// Whose code a line points at, if it is a stack frame or the place of a diagnostic.
pub fn frame(line: &str) -> Option<Kind> {
    let is_place =
        line.starts_with("--> ") || line.starts_with("In ") && line.ends_with(':') && line.contains(" line ");
    // Other frames start with their place, which `located` finds.
    let may_be_frame = matches!(line.as_bytes(), [b'a' | b'b' | b'F' | b'f' | b'#' | b'.' | b'0'..=b'9' | 0xe2, ..]);
    (is_place || may_be_frame && stack::is_frame(line)).then(|| ownership(line))
}

/// A project's tests may be installed with it, so a test file counts as its own anywhere.
pub fn ownership(line: &str) -> Kind {
    let is_test = ["/test_", "\\test_", "Test.java", "Tests.java"].iter().any(|name| has(line, name));
    let is_library = match stack::owner(line) {
        Some(owner) => owner == Owner::Library,
        None => stack::places(line).next().is_some_and(|place| place.is_library()),
    };
    if is_library && !is_test { Kind::LibraryFrame } else { Kind::Location }
}
