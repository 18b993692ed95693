use super::*;
use expect_test::{Expect, expect};
use report_checks::{fixture, outline, render, survives_damage};

#[track_caller]
fn check(events: &str, expect: Expect) {
    assert!(recognize(events));
    expect.assert_eq(&render(&read(events.as_bytes())));
}

#[test]
fn interleaved_packages_subtests_a_panic_and_a_failed_build() {
    check(
        &fixture("go-test.jsonl"),
        expect![[r#"
            failed TestTotal › two_items at cart_test.go:11:0 @1740823201000 250ms
              message: cart_test.go:8: cart 7
                | cart_test.go:11: got 20, want 30
              project: shop/cart
            passed TestTotal › empty
              project: shop/cart
            skipped TestPrint
              project: shop/cart
            failed TestPay › card at /shop/pay/pay.go:3:0
              message: panic: assignment to entry in nil map
              stack: goroutine 7 [running]:
                |     at panic (/usr/local/go/src/runtime/panic.go:860)
                |     at shop/pay.Charge (/shop/pay/pay.go:3)
              project: shop/pay
            problem
              text: # shop/tax [shop/tax.test]
                | tax/tax.go:2:11: undefined: rate
              type: load-error
              file: tax/tax.go
        "#]],
    );
}

#[test]
fn a_test_that_never_ends_has_timed_out() {
    let events = r#"{"Action":"run","Package":"p","Test":"TestSlow"}
{"Action":"output","Package":"p","Test":"TestSlow","Output":"panic: test timed out after 1s\n"}
{"Action":"fail","Package":"p"}"#;
    check(
        events,
        expect![[r#"
        timed-out TestSlow
          message: panic: test timed out after 1s
          project: p
    "#]],
    );
}

#[test]
fn a_package_that_fails_after_passing_tests_has_crashed() {
    let events = r#"{"Action":"pass","Package":"p","Test":"TestA"}
{"Action":"output","Package":"p","Output":"leaked 2 goroutines\n"}
{"Action":"fail","Package":"p"}"#;
    check(
        events,
        expect![[r#"
        passed TestA
          project: p
        problem
          text: leaked 2 goroutines
          type: crash
    "#]],
    );
}

#[test]
fn older_compilers_print_plain_text() {
    let events = r#"# p
./a.go:2:11: undefined: y
FAIL	p [build failed]
{"Action":"skip","Package":"q"}"#;
    check(
        events,
        expect![[r#"
        problem
          text: # p
            | ./a.go:2:11: undefined: y
            | FAIL	p [build failed]
          type: load-error
    "#]],
    );
}

#[test]
fn a_cut_does_not_fail_the_running_test() {
    check(
        "{\"Action\":\"run\",\"Package\":\"p\",\"Test\":\"TestA\"}\n{\"Action\":\"pa",
        expect![[r#"
            problem
              text: a line that is cut off or damaged was skipped
              type: incomplete-report
            warning: a line that is cut off or damaged was skipped
            warning: the events are cut off before the end of package p, while TestA was running
        "#]],
    );
}

#[test]
fn json_logs_are_not_events() {
    assert!(!recognize(r#"{"Time":"2025-03-01T10:00:00Z","Action":"start","User":"ada"}"#));
}

#[test]
fn damage_never_panics_and_cuts_are_told() {
    // Nothing marks the end of the stream, so a cut between two packages shows only if one had failed.
    let is_red =
        |start: &[u8]| ["failed", "load-error", "no-tests"].iter().any(|word| outline(&read(start)).contains(word));
    survives_damage(fixture("go-test.jsonl").as_bytes(), is_red, |bytes| read(bytes));
}

/// Each event is an action, with its test if it has one.
fn outline_of(events: &str) -> String {
    let event = |words: &str| match words.split_once(' ') {
        Some((action, test)) => format!("{{\"Action\":\"{action}\",\"Package\":\"p\",\"Test\":\"{test}\"}}\n"),
        None => format!("{{\"Action\":\"{words}\",\"Package\":\"p\"}}\n"),
    };
    outline(&read(events.split(", ").map(event).collect::<String>().as_bytes()))
}

#[test]
fn a_later_run_of_the_package_is_a_retry_and_a_count_is_not() {
    assert_eq!(outline_of("run A, fail A, run B, pass B, fail, run A, pass A, pass"), "passed flaky");
    assert_eq!(outline_of("run A, fail A, fail, run A, fail A, fail"), "failed");
    assert_eq!(outline_of("run A, run A/b, fail A/b, fail A, fail, run A, run A/b, pass A/b, pass A, pass"), "flaky");
    assert_eq!(
        outline_of("run A, run A/b, pass A/b, fail A, fail, run A, run A/b, pass A/b, pass A, pass"),
        "passed flaky passed"
    );
    assert_eq!(outline_of("run A, fail A, run A, pass A, fail"), "failed passed");
}

#[test]
fn a_package_that_could_not_be_set_up_is_not_lost() {
    let events = "FAIL\t./nowhere [setup failed]\n{\"Action\":\"pass\",\"Package\":\"p\"}";
    assert_eq!(outline(&read(events.as_bytes())), "load-error");
}
