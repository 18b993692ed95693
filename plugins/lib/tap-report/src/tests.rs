use super::*;
use expect_test::{Expect, expect};
use report_checks::{fixture, outline, render, survives_damage};

#[track_caller]
fn check(tap: &str, expect: Expect) {
    assert!(recognize(tap));
    let report = read(tap.as_bytes());
    assert_eq!(report, read(tap.replace('\n', "\r\n").as_bytes()), "CRLF changed the report");
    assert_eq!(report, read(tap.replace(' ', "\u{a0}").as_bytes()), "copying from a web page changed the report");
    expect.assert_eq(&render(&report));
}

#[test]
fn subtests_directives_and_both_kinds_of_diagnostics() {
    check(
        &fixture("checkout.tap"),
        expect![[r#"
            passed cart › adds # of items 12ms
            failed cart › totals at test/cart.js:14:3
              message: the cart's total is wrong
                | expected: 30
                | actual: 20
            skipped cart › rounds
            skipped prints
            failed pays at t/pay.t:9:0
              message: Failed test 'pays'
                | at t/pay.t line 9.
                |        got: '402'
                |   expected: '200'
            passed test 4
            failed refunds at /shop/refund.mjs:2:71 6ms
              message: TypeError: no such payment
                | ...
              stack:     at Test.run (node:internal/test_runner/test:796:25)
                |     at refund (file:///shop/refund.mjs:2:71)
              output: connecting to the bank
        "#]],
    );
}

#[test]
fn a_stream_that_ends_short_of_its_plan_has_crashed() {
    check(
        "\n> shop@1.0.0 test\n> node test.js\n\n1..3\nok 1 - a\nSegmentation fault\n",
        expect![[r#"
            passed a
            problem
              text: the TAP is cut off after 1 of its 3 planned tests
              type: incomplete-report
            problem
              text: planned 3 tests but ran 1
                | Segmentation fault
              type: crash
            warning: the TAP is cut off after 1 of its 3 planned tests
        "#]],
    );
}

#[test]
fn bailing_out_explains_the_missing_tests() {
    check(
        "1..3\nok 1 - a\nBail out! no database\n",
        expect![[r#"
        passed a
        problem
          text: Bail out! no database
          type: global-error
    "#]],
    );
}

#[test]
fn a_cut_within_subtests_keeps_them() {
    check(
        "TAP version 13\n# Subtest: cart\n    ok 1 - a\n    not ok 2 - b\n      ---\n      error: 'too dear'\n",
        expect![[r#"
            passed cart › a
            failed cart › b
              message: too dear
            problem
              text: the TAP has no plan (1..N), so it may be cut off
              type: incomplete-report
            warning: the TAP has no plan (1..N), so it may be cut off
        "#]],
    );
}

#[test]
fn a_plan_of_none_is_a_report_without_tests() {
    check(
        "1..0 # SKIP no display\n",
        expect![[r#"
        problem
          text: the report holds no test
          type: no-tests
    "#]],
    );
}

#[test]
fn prove_joins_the_streams_of_several_files() {
    check(
        "t/a.t ... \n1..1\nok 1 - a\nok\nt/bb.t .. \nnot ok 1 - b\n1..1\nFailed 1/1 subtests \nResult: FAIL\n",
        expect![[r#"
        passed a
          file: t/a.t
        failed b
          file: t/bb.t
    "#]],
    );
}

#[test]
fn logs_are_not_tap() {
    for log in [
        "",
        "ok  \tshop/cart\t0.01s\n",
        "ok 200 GET /\n",
        "# notes\n",
        "Run npm test\nTAP version 13\nok 1\n",
        "t/a.t .. ok\n",
    ] {
        assert!(!recognize(log), "{log}");
    }
}

#[test]
fn deep_nesting_is_refused() {
    let tap: String = (0..200).map(|depth| format!("{}ok 1\n", " ".repeat(depth))).collect();
    assert!(read(tap.as_bytes()).warnings[0].contains("more than 64 levels"));
}

#[test]
fn damage_never_panics_and_cuts_are_told() {
    let is_red_or_empty = |start: &[u8]| ["failed", "no-tests"].iter().any(|word| outline(&read(start)).contains(word));
    let prove = "t/a.t .. \n1..1\nok 1\nok\nt/b.t .. \n1..1\nnot ok 1\nResult: FAIL\n";
    for sample in [&fixture("checkout.tap"), "1..3\nok 1\nok 2\nnot ok 3\n", "ok 1\nnot ok 2\n1..2\n", prove] {
        survives_damage(sample.as_bytes(), is_red_or_empty, |bytes| read(bytes));
    }
}

#[test]
fn the_verdict_is_the_streams() {
    for (tap, expected) in [
        ("1..3\nok 1\nnot o", "passed incomplete-report"),
        ("ok 1\n1..3\n", "passed incomplete-report"),
        ("Bail out! no database\n", "global-error"),
        ("ok 1\n1..1\n# pass 1\n# fail 1\n", "passed global-error"),
        ("t/a.t .. \n1..1\nok 1\nDubious, test returned 3\nResult: FAIL\n", "passed global-error"),
        ("1..1\nok 1\n1..2\nok 1\nok 2\nok 1\n1..1\n", "passed passed passed passed"),
        ("1..1\nok 1\nok 2\n", "passed passed global-error"),
        ("1..1\n    not ok 1\n    1..1\nnot ok 1 # TODO later\n", "skipped"),
    ] {
        assert_eq!(outline(&read(tap.as_bytes())), expected, "{tap}");
    }
}
