//! Takes a failure's message apart into what makes it the same as another.

use clues::head;
use glassbox_sdk::filter::Item;
use glassbox_sdk::stack::{self, Syntax};
use glassbox_sdk::{AttrsExt, key, value};

/// Of a message, for comparing its words.
const LINES_COMPARED: usize = 6;
const BYTES_COMPARED: usize = 300;
/// A service's port tells two refusals apart; a port that the system chose would only split them.
const SERVICE_PORTS: std::ops::Range<u16> = 80..32_768;
/// What fails every test alike, wherever it happens to be. In lower case.
#[rustfmt::skip]
const ENVIRONMENT_FAULTS: &[&str] = &[
    "econnrefused", "connection refused", "connection_refused", "could not connect", "enotfound", "eai_again",
    "name_not_resolved", "name or service not known", "no such host", "eaddrinuse", "address already in use",
    "too many open files", "no space left", "no module named", "cannot find module", "executable doesn't exist",
    "no such table", "fixture '",
];

pub struct Wording<'a> {
    /// All of it, less addresses in memory: equal for failures that a reader need not see twice.
    pub message: String,
    /// The same without values: numbers, ids and quoted strings.
    pub gist: String,
    /// The class of the exception; empty for an assertion and for a message that names none.
    pub class: &'a str,
    /// The line of the user's code that raised it.
    pub place: Option<String>,
    pub is_assertion: bool,
    pub is_of_environment: bool,
    pub has_library_frame: bool,
    pub is_flaky: bool,
}

impl<'a> Wording<'a> {
    pub fn of(failure: &'a Item) -> Wording<'a> {
        let said = failure.text.lines().enumerate().take_while(|&(number, line)| number == 0 || !stack::is_frame(line));
        let lines: Vec<&str> = said.map(|(_, line)| line).filter(|line| !line.trim().is_empty()).collect();
        let first = head(lines.first().copied().unwrap_or_default(), BYTES_COMPARED);
        let lower = first.to_ascii_lowercase();
        let name = first.trim_start_matches('[').split([':', ' ']).next();
        let class = name.filter(|name| name.ends_with("Error") || name.ends_with("Exception"));
        // A class other than plain `Error` says what it is, whatever the words of its message.
        let telling =
            class.filter(|&name| name != "Error").unwrap_or(first).to_ascii_lowercase().replace("unexpect", "");
        let is_assertion =
            first.is_empty() || ["assert", "expect", "should", "timeout"].iter().any(|word| telling.contains(word));
        let compared: Vec<&str> = lines.iter().take(LINES_COMPARED).map(|line| head(line, BYTES_COMPARED)).collect();
        let is_of_environment = !is_assertion && ENVIRONMENT_FAULTS.iter().any(|words| lower.contains(words));
        // A call log differs by the number of its retries.
        let message = without_addresses(lines.iter().copied().take_while(|line| !line.starts_with("Call log")));
        Wording {
            message,
            gist: if is_assertion {
                gist(&[first], true)
            } else {
                gist(&compared, !is_of_environment) + &ports(&compared)
            },
            class: class.filter(|name| !name.contains("Assertion")).unwrap_or_default(),
            place: place(failure, is_assertion),
            is_assertion,
            is_of_environment,
            has_library_frame: stack::frames(&failure.text).any(|frame| frame.is_library()),
            is_flaky: failure.attrs.value(key::OUTCOME) == Some(value::outcome::FLAKY),
        }
    }
}

fn place(failure: &Item, is_assertion: bool) -> Option<String> {
    // A report from the JVM locates a failure in its test's class, whichever method threw.
    let thrower = stack::frames(&failure.text).find(stack::Frame::is_user);
    let thrower = thrower.filter(|frame| frame.syntax == Syntax::Jvm && !is_assertion);
    let has_line = |place: &&str| place.ends_with(|c: char| c.is_ascii_digit()) && !stack::is_library(place);
    let location = || failure.attrs.value(key::LOCATION).filter(has_line).map(str::to_owned);
    thrower.map(|frame| format!("{}:{}", frame.file, frame.line)).or_else(location)
}

fn without_addresses<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    const DIGITS_OF_AN_ADDRESS: usize = 9;
    let mut kept = String::new();
    for (number, part) in lines.flat_map(|line| line.split(" at 0x").enumerate()) {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_hexdigit());
        kept.push_str(if number > 0 && part.len() - rest.len() >= DIGITS_OF_AN_ADDRESS { rest } else { part });
    }
    kept
}

fn gist(lines: &[&str], drops_quoted: bool) -> String {
    let parts = lines.iter().flat_map(|line| line.split(['\'', '"', '`']).step_by(if drops_quoted { 2 } else { 1 }));
    let words = parts.flat_map(|part| part.split(|c: char| !c.is_alphanumeric()));
    words.filter(|word| !word.bytes().any(|byte| byte.is_ascii_digit())).collect()
}

fn ports(lines: &[&str]) -> String {
    let after_colons = lines.iter().flat_map(|line| line.split(':').skip(1));
    let numbers = after_colons.filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u16>().ok());
    numbers.filter(|port| SERVICE_PORTS.contains(port)).map(|port| port.to_string()).collect()
}
