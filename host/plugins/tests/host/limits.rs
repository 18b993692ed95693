use crate::support::*;
use expect_test::expect;
use glassbox_model::{Attrs, Item, SelectionRequest};
use glassbox_plugins::{Choice, Kind, Limits, Options, Plugin, Plugins};
use std::thread;
use std::time::Duration;

fn limited(limits: Limits) -> Plugin {
    load(Options { limits, ..options() })
}

#[test]
fn a_plugin_that_misbehaves_is_stopped_and_the_next_call_works() {
    let plugin = limited(Limits { memory_bytes: 32 << 20, output_bytes: 2 << 20, ..Limits::default() });
    let outcome = |order: &str| {
        let answer = ask(&plugin, &no_roots(), order);
        assert_eq!(plugin.detect(&command("40")).unwrap(), 40);
        answer
    };
    expect![[r#"
        "eat" => was stopped: it ran out of its 32 MiB of memory
        "flood 3" => was stopped: it flooded its output past 2 MiB
        "abort" => trapped: wasm `unreachable` instruction executed
        "recurse" => trapped: call stack exhausted
    "#]]
    .assert_eq(&table(&["eat", "flood 3", "abort", "recurse"], outcome));
    assert_eq!(outcome("flood 1").len(), 1 << 20);
}

#[test]
fn a_panic_is_quoted_on_one_line_without_control_characters() {
    let message = ask(unruly(), &no_roots(), "panic");
    assert!(message.starts_with("trapped: panicked at src/lib.rs:"), "{message}");
    assert!(message.ends_with(": as ordered  [2J"), "{message}");
}

#[test]
fn neither_a_loop_nor_a_sleep_outlasts_the_deadline() {
    let (time, reading_time) = (Duration::from_secs(1), Duration::from_millis(200));
    let plugin = limited(Limits { time, reading_time, ..Limits::default() });
    assert_eq!(shown(plugin.detect(&command("loop"))), "was stopped: it looped past its 1 s");
    // The clock stops while idle, and has to start again.
    thread::sleep(Duration::from_millis(300));
    assert_eq!(ask(&plugin, &no_roots(), "sleep"), "was stopped: it looped past its 0.2 s");
}

#[test]
fn each_call_to_a_parser_has_a_deadline_of_its_own() {
    let plugin = limited(Limits { time: Duration::from_secs(1), ..Limits::default() });
    let mut parser = plugin.open_parser(&Attrs::default(), b"").unwrap();
    // Another instance's loop runs the shared clock past one deadline.
    plugin.detect(&command("loop")).unwrap_err();
    assert_eq!(parser.feed(b"record 0 5 0 0").unwrap().records.len(), 1);
    assert_eq!(shown(parser.feed(b"loop")), "was stopped: it looped past its 1 s");
}

#[test]
fn a_stranger_earns_time_by_its_input_and_is_then_not_offered_again() {
    let limits = Limits { patience: Duration::from_millis(500), ..Limits::default() };
    let file = repository().join("tests/fixtures/plugins/unruly.wasm").display().to_string();
    let choice = Choice { with: vec![file], without: vec![] };
    let plugins = Plugins::with_options(vec![], &choice, Options { limits, ..options() }).unwrap();
    let filters = || plugins.of_kind(Kind::TelemetryFilter, &mut vec![]);
    let (filter, request) =
        (filters().remove(0), SelectionRequest { token_budget: 0, attrs: Attrs::default().with("picks", "loop") });
    let large = Item { text: "x".repeat(3 << 20), ..Item::default() };
    assert_eq!(shown(filter.select(&request, &[large])), "was stopped: it looped past its 2 s");
    assert_eq!(shown(filter.select(&request, &[])), "was stopped: it looped past its 0.5 s");
    assert!(filters().is_empty());
}

#[test]
fn calls_share_no_state() {
    let calls_seen = || unruly().detect(&command("count")).unwrap();
    assert_eq!([calls_seen(), calls_seen()], [1, 1]);
}
