use super::*;

const JEST: &str = "FAIL ./a.test.js\n  ● cart › totals\n\n    Received: 2\n\n      at Object.toBe (a.test.js:1:32)\n\nTest Suites: 1 failed, 1 total\nTests:       1 failed, 1 skipped, 2 passed, 4 total\n";
const MOCHA: &str = "  cart\n    1) adds\n\n  3 passing (5ms)\n  1 failing\n\n  1) cart\n       adds:\n     Error: no\n      at Context.<anonymous> (test/a.js:2:9)\n\n";

/// The names of the failures, then the counts of what has no name.
fn told(printed: &str, attrs: &[(&str, &str)], exit_code: i32) -> String {
    let attrs = attrs.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
    let command = Command { line: "make check".to_owned(), argv: Vec::new(), attrs: Vec::new() };
    let run = Run { command, scratch_dir: String::new(), attrs };
    let report = read(&run, &Vec::from_iter(SHAPES), printed, Some(exit_code));
    let counts = [key::UNNAMED_PASSES, key::UNNAMED_SKIPS, key::UNNAMED_FAILURES]
        .map(|key| Vec::from_iter(report.attrs.values(key)).join("+"));
    format!("{} | {}", Vec::from_iter(report.tests.iter().map(|test| test.name.as_str())).join(", "), counts.join(" "))
}

#[test]
fn runners_side_by_side_are_taken_apart_and_add_up() {
    for [web, api] in
        [["web test: ", "api test: "], ["web:test: ", "api:test: "], ["[0] ", "[1] "], ["web-1  | ", "api-1  | "]]
    {
        let (mut mocha, mut mixed) = (MOCHA.lines(), String::new());
        for line in JEST.lines() {
            mixed += &format!("{web}{line}\n{api}{}\n", mocha.next().unwrap());
        }
        mocha.for_each(|line| mixed += &format!("{api}{line}\n"));
        assert_eq!(told(&mixed, &[], 1), "cart › totals, cart › adds | 2+3 1+0 0+0", "{web}");
    }
}

#[test]
fn what_a_hook_has_reported_is_not_counted_again() {
    let hooked = [("invocation", "jest"), ("reported-failure", "cart › totals\nReceived: 2")];
    assert_eq!(told(JEST, &hooked, 1), " |   ");
    assert_eq!(told(&format!("{JEST}{}", JEST.replace("totals", "rounds")), &hooked, 1), "cart › rounds |   ");
}

#[test]
fn a_run_that_a_failed_test_has_printed_is_none_of_the_commands() {
    assert_eq!(told(MOCHA, &[("reported-failure", &format!("test_cli\nassert 1 == 0\n{MOCHA}"))], 1), " |   ");
}

#[test]
fn failures_that_are_only_counted_are_still_failures() {
    assert_eq!(told("..F\n1 failed, 2 passed in 0.12s\n", &[], 1), " | 2 0 1");
    assert_eq!(
        told("FAILED t.py::Cart::test_a[1.5] - assert 1\n1 failed in 0.1s\n", &[], 1),
        "Cart › test_a[1.5] | 0 0 0"
    );
}

#[test]
fn other_programs_counts_are_no_totals() {
    let printed = "Compiled 3 files in 0.2s\n2 warnings in 1.5s\ntest result: ok. 3 passed; 0 failed; finished in 0.00s\n  3 passed\n";
    assert_eq!(told(printed, &[], 1), " |   ");
}
