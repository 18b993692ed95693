//! Names the function around a source line, as maps record no scopes.

use regex::Regex;
use std::sync::LazyLock;

/// `function f`, `const f = () =>` and a method's `f() {`.
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u)
        \bfunction \s* \*? \s* ([\w$]+)
      | ^\s* (?: (?:export|const|let|var|static|public|private|readonly) \s+ )* ([\w$]+) \s* (?u: :[^=]+ )? [=:] \s*
        (?:async\s*)? (?: function\b | (?u: (?:<.*>)? \(.*\) .*=> ) | [\w$]+ \s* => )
      | ^\s* (?: (?:async|static|get|set|public|private|protected|override) \s+ )* \#?([\w$]+) \s*
        (?u: (?:<.*>)? \([^()]*\) (?: :[^={]+ )? ) \s* \{";
    Regex::new(pattern).expect("the pattern is valid")
});
const KEYWORDS: [&str; 7] = ["if", "for", "while", "switch", "catch", "with", "function"];
const MAX_MINIFIED_LENGTH: usize = 3;

/// Whether V8's name for a function, such as `Object.t`, looks like a minifier's work.
pub fn is_minified(name: &str) -> bool {
    name.rsplit('.').next().is_some_and(|last| last.len() <= MAX_MINIFIED_LENGTH)
}

/// The nearest declaration on `line` (from 0), or on a less indented line above it.
pub fn enclosing(source: &str, line: usize) -> Option<String> {
    let lines: Vec<&str> = source.lines().take(line.saturating_add(1)).collect();
    let mut inner_indent = usize::MAX;
    for text in lines.into_iter().rev() {
        let code = text.trim_start();
        let indent = text.len() - code.len();
        // A line that starts with a bracket ends a list of parameters or a block of the same statement.
        if code.is_empty() || indent >= inner_indent || code.starts_with([')', '}']) {
            continue;
        }
        inner_indent = indent;
        let name = DECLARATION.captures(text).and_then(|found| found.iter().skip(1).flatten().next());
        if let Some(name) = name.map(|name| name.as_str()).filter(|name| !KEYWORDS.contains(name)) {
            return Some(name.to_owned());
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(source: &str, expected: Option<&str>) {
        let line = source.lines().position(|line| line.contains("HERE")).unwrap();
        assert_eq!(enclosing(source, line).as_deref(), expected);
    }

    #[test]
    fn finds_the_declaration_around_a_line() {
        check("export async function pay(a) {\n  if (a) {\n    HERE;\n  } else {}\n}", Some("pay"));
        check("function pay(\n  a,\n) {\n  function other() {\n    a;\n  }\n  HERE;\n}", Some("pay"));
        check("export const total = (items: Item[]): number => HERE;", Some("total"));
        check("class Cart {\n  private async add(item: Item): Promise<void> {\n    HERE;\n  }\n}", Some("add"));
        check("function pay() {\n  const found = items.find((item) => HERE);\n}", Some("pay"));
        check("function pay() {}\nHERE;", None);
    }
}
