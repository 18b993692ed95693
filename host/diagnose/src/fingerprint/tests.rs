use super::*;
use glassbox_model::{Attrs, key};

fn item(kind: &str, level: Level, text: &str, attrs: &[(&str, &str)]) -> Item {
    let attrs = attrs.iter().fold(Attrs::default(), |attrs, (key, value)| attrs.with(key, value));
    Item { kind: kind.into(), level, text: text.into(), attrs, ..Item::default() }
}

fn failure(test: &str) -> Item {
    item(kind::TEST, Level::ERROR, "Error: expect(locator).toBeVisible() failed\nTimeout: 5000ms", &[("name", test)])
}

fn refusal(port: u16) -> Item {
    let url = format!("http://127.0.0.1:{port}/api/orders/{port}");
    item(
        kind::NETWORK,
        Level::INFO,
        "{\"error\":\"conflict\"}",
        &[("url", &url), ("status", "409"), ("method", "POST")],
    )
}

fn log(level: Level, text: &str) -> Item {
    item(kind::LOG, level, text, &[])
}

fn is_repeat(earlier: &[Item], now: &[Item]) -> bool {
    let cause = |items: &[Item]| {
        Symptoms::new(&items.iter().collect::<Vec<_>>(), &Symptoms::noise_among(items), &Run::default(), &[]).unwrap()
    };
    let now = cause(now);
    now.fingerprint.repeats(&cause(earlier).fingerprint, &now.noise)
}

#[test]
fn an_exception_is_known_in_another_test_and_on_another_line() {
    let thrown = |field, line| {
        let text =
            format!("req-{line}: TypeError: undefined has no '{field}'\n    at pay (/srv/{line}/pay.js:{line}:3)");
        log(Level::ERROR, &text)
    };
    assert!(is_repeat(&[failure("a"), thrown("zone", 7)], &[failure("b"), thrown("zone", 31), refusal(1)]));
    assert!(!is_repeat(&[failure("a"), thrown("zone", 7)], &[failure("a"), thrown("price", 7)]));
}

#[test]
fn the_same_refusal_for_another_reason_is_another_cause() {
    let run = |port, reason| [failure("a"), refusal(port), log(Level::INFO, reason)];
    assert!(is_repeat(&run(4100, "closed until 10:00"), &run(5200, "closed until 11:30")));
    assert!(!is_repeat(&run(4100, "closed until 10:00"), &run(4100, "out of stock")));
}

#[test]
fn a_bare_failure_is_not_the_cause_of_one_with_evidence() {
    assert!(is_repeat(&[failure("a")], &[failure("a")]));
    assert!(!is_repeat(&[failure("a")], &[failure("b")]));
    assert!(!is_repeat(&[failure("a")], &[failure("a"), refusal(1)]));
    assert!(!is_repeat(&[failure("a"), refusal(1)], &[failure("a")]));
}

#[test]
fn what_turned_out_to_be_noise_is_no_longer_asked_for() {
    let cold = log(Level::WARN, "cache is cold");
    let known_as_noise = Item { attrs: Attrs::default().with(key::GREEN, ""), ..cold.clone() };
    assert!(is_repeat(&[failure("a"), cold, refusal(1)], &[failure("a"), refusal(2), known_as_noise]));
}

#[test]
fn a_timeout_is_known_by_its_place_whatever_was_going_on() {
    let timeout = |code, doing| {
        let text = format!("Test timeout of 5000ms exceeded.\nCall log:\n  - {doing}");
        item(kind::TEST, Level::ERROR, &text, &[("outcome", "timed-out"), ("code", code)])
    };
    let earlier = [timeout("save.click()", "waiting"), refusal(1)];
    assert!(is_repeat(&earlier, &[timeout("save.click()", "scrolling into view"), refusal(2)]));
    assert!(!is_repeat(&earlier, &[timeout("cancel.click()", "waiting"), refusal(2)]));
    assert!(!is_repeat(&earlier, &[timeout("save.click()", "waiting"), log(Level::WARN, "disk is full")]));
}
