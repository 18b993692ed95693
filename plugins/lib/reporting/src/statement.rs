//! Finds the whole statement around a line of source, by its brackets and its indentation.

use crate::text::indentation;
use std::ops::RangeInclusive;

const MAX_LINES: usize = 40;
const MAX_BYTES: usize = 900;
/// A failure without a frame is located at its test's declaration, whose body is not the failing statement.
#[rustfmt::skip]
const DECLARATIONS: [&str; 12] = [
    "it", "test", "describe", "suite", "beforeEach", "beforeAll", "afterEach", "afterAll", "before", "after", "def", "@",
];

/// The statement that `lines[at]` is a part of, on one line and without comments. For Python's `with`, its body too.
pub fn around(lines: &[&str], at: usize, file: &str) -> Option<String> {
    let own = lines.get(at)?.trim();
    let start = at.saturating_sub(MAX_LINES);
    let mut open_quote = None;
    let code = lines.iter().take(at + MAX_LINES).map(|line| Code::of(line, file, &mut open_quote));
    let code: Vec<Code<'_>> = code.skip(start).collect();
    let range = extent(&code, at - start, file.ends_with(".py")).filter(|range| range.start() < range.end());
    let statement = range.map_or(own.to_owned(), |range| join(&code[range]));
    Some(crate::text::clip(statement, MAX_BYTES).replace('\n', ""))
}

/// A line without its comment.
struct Code<'a> {
    text: &'a str,
    indent: usize,
    /// Those outside strings.
    brackets: Vec<u8>,
    ends_in_string: bool,
}

impl<'a> Code<'a> {
    /// `open_quote` is that of a string which spans lines, from one line to the next.
    fn of(line: &'a str, file: &str, open_quote: &mut Option<&'static str>) -> Code<'a> {
        let (comment, long_quotes): (&[u8], &[&'static str]) =
            if file.ends_with(".py") { (b"#", &["\"\"\"", "'''"]) } else { (b"//", &["\"\"\"", "`"]) };
        let bytes = line.as_bytes();
        let (mut brackets, mut at) = (Vec::new(), 0);
        while at < bytes.len() && (open_quote.is_some() || !bytes[at..].starts_with(comment)) {
            let is_here = |quote: &&str| bytes[at..].starts_with(quote.as_bytes());
            let quote =
                open_quote.map_or_else(|| long_quotes.iter().copied().find(is_here), |open| Some(open).filter(is_here));
            match bytes[at] {
                b'\\' => at += 1,
                _ if quote.is_some() => {
                    at += quote.map_or(0, |quote| quote.len() - 1);
                    *open_quote = open_quote.xor(quote);
                }
                _ if open_quote.is_some() => {}
                // In Rust a lone apostrophe starts a lifetime.
                b'\'' if file.ends_with(".rs") && bytes.get(at + 2) != Some(&b'\'') => {}
                b'"' | b'\'' => at += string_length(&bytes[at..]),
                bracket @ (b'(' | b'[' | b'{' | b')' | b']' | b'}') => brackets.push(bracket),
                _ => {}
            }
            at += 1;
        }
        Code {
            text: line[..line.ceil_char_boundary(at)].trim(),
            indent: indentation(line),
            brackets,
            ends_in_string: open_quote.is_some(),
        }
    }

    fn continues_the_last(&self) -> bool {
        [".", "?.", "&&", "||"].iter().any(|start| self.text.starts_with(start))
    }

    fn is_continued(&self) -> bool {
        ["\\", "=", "=>", "&&", "||", " +", "."].iter().any(|end| self.text.ends_with(end))
            && !self.text.ends_with("...")
            || self.ends_in_string
    }
}

/// From a quote to the one that closes it; 0 if none does on this line.
fn string_length(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != text[0] {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    if at < text.len() { at } else { 0 }
}

/// How many brackets the lines close that they did not open, and those that they leave open.
fn balance(code: &[Code<'_>]) -> (usize, Vec<u8>) {
    let (mut closed, mut open) = (0, Vec::new());
    for &bracket in code.iter().flat_map(|line| &line.brackets) {
        if b"([{".contains(&bracket) {
            open.push(bracket);
        } else if open.pop().is_none() {
            closed += 1;
        }
    }
    (closed, open)
}

/// None if the brackets do not balance nearby.
fn extent(code: &[Code<'_>], at: usize, is_python: bool) -> Option<RangeInclusive<usize>> {
    let declares = |line: &Code<'_>| {
        let rest = DECLARATIONS.iter().filter_map(|word| line.text.strip_prefix(word));
        rest.into_iter().any(|rest| rest.starts_with(['(', '.']) || is_python && line.text.starts_with('@'))
            || line.text.starts_with("def ")
    };
    // A brace opens a block, unless it follows what an object does.
    let opens_block = |line: &Code<'_>| {
        let before = line.text.strip_suffix('{').map(str::trim_end);
        !is_python && before.is_some_and(|before| !before.ends_with(['(', '[', ',', '=', ':']))
    };
    let (mut first, mut last) = (at, at);
    loop {
        let (closed, open) = balance(&code[first..=last]);
        let above = first.checked_sub(1).map(|above| &code[above]);
        let is_argument = above.is_some_and(|above| above.text.ends_with(['(', '[', ',', '{']) && !opens_block(above))
            && (0..first)
                .rev()
                .find(|&line| !balance(&code[line..first]).1.is_empty())
                .is_some_and(|line| !opens_block(&code[line]));
        if declares(&code[first]) || open == b"{" && first == last && opens_block(&code[last]) {
            return None;
        } else if closed > 0 || is_argument || code[first].continues_the_last() || above.is_some_and(Code::is_continued)
        {
            first = first.checked_sub(1)?;
        } else if !open.is_empty()
            || code[last].is_continued()
            || code.get(last + 1).is_some_and(Code::continues_the_last)
        {
            last = Some(last + 1).filter(|&next| next < code.len())?;
        } else {
            break;
        }
    }
    if is_python && code[first].text.trim_start_matches("async ").starts_with("with ") {
        let is_body = |line: &&Code<'_>| line.indent > code[first].indent || line.text.is_empty();
        last += code[last + 1..].iter().take_while(is_body).count();
    }
    Some(first..=last)
}

fn join(code: &[Code<'_>]) -> String {
    let mut joined = String::new();
    for (at, line) in code.iter().enumerate().filter(|(_, line)| !line.text.is_empty()) {
        // The body of a `with` may have several statements.
        let is_next =
            at > 0 && balance(&code[..at]).1.is_empty() && !code[at - 1].is_continued() && !line.continues_the_last();
        if is_next && !joined.ends_with([':', ';']) {
            joined.push(';');
        }
        let is_closing = line.text.starts_with([')', ']']);
        if is_closing || line.text.starts_with('}') {
            joined.truncate(joined.trim_end_matches(',').len());
        }
        if !(joined.is_empty() || is_closing || joined.ends_with(['(', '[']) || line.text.starts_with('.')) {
            joined.push(' ');
        }
        joined.push_str(line.text.trim_end_matches('\\').trim_end());
    }
    joined
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `»` marks the line of the failure.
    #[track_caller]
    fn check(file: &str, source: &str, expected: &str) {
        let at = source.lines().position(|line| line.contains('»')).unwrap();
        let source = source.replace('»', "");
        assert_eq!(around(&source.lines().collect::<Vec<_>>(), at, file).unwrap(), expected);
    }

    #[test]
    fn a_statement_is_found_from_any_of_its_lines() {
        check("a.py", "x = 1\n»assert f(\n  a=\")\",  # why (\n) == 2\ny = 2", "assert f(a=\")\") == 2");
        check("a.py", "rows = [\n  f(1),\n  »f(2),\n]\nz()", "rows = [f(1), f(2)]");
        check("a.js", "a()\nexpect(() => {\n  pay(-1);\n»}).toThrow()\nb()", "expect(() => { pay(-1); }).toThrow()");
        check("a.js", "await page\n  .getByText('Pay')\n  »   .click();\nb()", "await page.getByText('Pay').click();");
        check("a.js", "»expect(a).toEqual({\n  id: 1,\n});", "expect(a).toEqual({ id: 1 });");
        check("a.rs", "fn t() {\n »assert_eq!(\n  f::<'a>('('),\n  2,\n );\n}", "assert_eq!(f::<'a>('('), 2);");
        check("a.go", "if a != b {\n\t»t.Errorf(\"%d\",\n\t\ta)\n}", "t.Errorf(\"%d\", a)");
    }

    #[test]
    fn a_with_statement_has_its_body() {
        check("a.py", "  »with raises(E):\n    pay(\n      -1)\n\n  after()", "with raises(E): pay(-1)");
        check("a.py", "»with raises(E):\n  a = 1\n  pay(a)", "with raises(E): a = 1; pay(a)");
        check("a.py", "with open(p) as f:\n  »f.read(1, 2)\n  after()", "f.read(1, 2)");
    }

    #[test]
    fn a_string_may_span_lines() {
        check("a.py", "»assert f('''\n  a ( # b\n''') == 2\ny = 2", "assert f(''' a ( # b ''') == 2");
        check("a.js", "a(`(`)\n»equal(f(`\n  ( b\n`), 2)\nb()", "equal(f(` ( b `), 2)");
    }

    #[test]
    fn blocks_and_declarations_are_not_taken_in() {
        check("a.js", "»test('pays', async () => {\n  a();\n});", "test('pays', async () => {");
        check("a.js", "test('pays', () => {\n  »a(); // first\n  b();\n});", "a(); // first");
        check("a.js", "»if (cart.total) {\n  a();\n}", "if (cart.total) {");
        check("a.rs", "match n {\n  1 => a(),\n  »_ => panic!(),\n}", "_ => panic!(),");
        check("a.js", "»f(/[(]/)\nb()", "f(/[(]/)");
    }
}
