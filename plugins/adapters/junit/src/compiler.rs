//! The errors of `javac`, as it prints them and as Maven does.

use glassbox_sdk::adapter::Run;
use glassbox_sdk::value::problem;
use glassbox_sdk::{AttrsExt, Event, key};
use journal::scripts::Scripts;
use journal::text::relative;
use runner::output;

const MAVEN_HEADING: &str = "[ERROR] COMPILATION ERROR";
const MOST_ERRORS: usize = 100;

/// Tests may run a compiler too, so only Maven's own list is believed unless `no_test_ran`.
pub fn problems(run: &Run, no_test_ran: bool) -> Vec<Event> {
    if !Scripts::of(run).names_any(&["javac", "mvn", "mvnw", "gradle", "gradlew"]) {
        return Vec::new();
    }
    let printed = output::tail("stderr") + &output::tail("stdout");
    let printed = relative(&printed, run.attrs.value(key::CWD).unwrap_or_default());
    errors(&printed, no_test_ran && run.attrs.number(key::TESTS_REPORTED).unwrap_or(0) == 0)
}

fn errors(printed: &str, no_test_ran: bool) -> Vec<Event> {
    // Maven repeats its list at the end.
    let lists = printed.split(MAVEN_HEADING).skip(1).map(|rest| rest.split("BUILD FAILURE").next().unwrap_or(rest));
    let texts =
        if printed.contains(MAVEN_HEADING) { lists.collect() } else { Vec::from_iter(no_test_ran.then_some(printed)) };
    let is_error = |line| heading(line).map(|_| line);
    let blocks =
        texts.into_iter().flat_map(|text| output::blocks(text, is_error, |line| !line.starts_with([' ', '\t'])));
    let mut events = Vec::<Event>::new();
    for (title, details) in blocks.take(MOST_ERRORS) {
        let Some((file, place, message)) = heading(title) else { continue };
        let start = format!("{file}:{}: error: {message}", place.replace(',', ":"));
        if !events.iter().any(|known| known.text.starts_with(&start)) {
            let mut event = Event::problem(problem::LOAD_ERROR, format!("{start}\n{details}").trim_end());
            event.attrs.add(key::FILE, file);
            events.push(event);
        }
    }
    events
}

/// The file, place and message of `A.java:7: error: …` or `[ERROR] A.java:[7,12] …`.
fn heading(line: &str) -> Option<(&str, &str, &str)> {
    let text = line.strip_prefix("[ERROR] ").unwrap_or(line);
    let (file, rest) = text.split_at(text.find(".java:")? + ".java".len());
    let (place, message) = match rest.strip_prefix(":[") {
        Some(rest) if text != line => rest.split_once("] ")?,
        _ => rest[1..].split_once(": error: ")?,
    };
    let is_place = place.chars().all(|c| c.is_ascii_digit() || c == ',') && !file.starts_with(' ');
    is_place.then(|| (file, place, message.trim_start_matches("error: ")))
}

#[cfg(test)]
mod tests {
    #[track_caller]
    fn check(printed: &str, no_test_ran: bool, expected: &[&str]) {
        assert_eq!(Vec::from_iter(super::errors(printed, no_test_ran).into_iter().map(|event| event.text)), expected);
    }

    #[test]
    fn maven_tells_each_error_twice() {
        let error = "[ERROR] src/A.java:[7,12] cannot find symbol\n  symbol: totl\n";
        let printed = format!("[ERROR] COMPILATION ERROR : \n{error}[INFO] 1 error\n{error}");
        check(&printed, false, &["src/A.java:7:12: error: cannot find symbol\n  symbol: totl"]);
    }

    #[test]
    fn javac_is_believed_only_where_no_test_ran() {
        let printed = "A.java:2: warning: old\nA.java:7: error: ';' expected\n  int a\n       ^\n1 error\n";
        check(printed, true, &["A.java:7: error: ';' expected\n  int a\n       ^"]);
        check(printed, false, &[]);
    }
}
