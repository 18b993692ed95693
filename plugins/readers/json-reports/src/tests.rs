mod runners;
mod verdicts;

use super::*;
use expect_test::{Expect, expect};
use report_checks::{fixture, render, survives_damage};

const JEST: &str = r#"{"numFailedTestSuites":2,"numTotalTests":9,"testResults":[
{"assertionResults":[
 {"ancestorTitles":["cart"],"title":"adds","status":"passed","duration":4,"failureMessages":[]},
 {"ancestorTitles":["cart"],"title":"totals","status":"failed","duration":6,
  "failureMessages":["Error: \u001b[2mexpect(\u001b[22mreceived).toBe(\ud83d)\n    at Object.toBe (/shop/cart.test.js:4:17)"]},
 {"title":"ships","status":"passed","invocations":2,"retryReasons":["Error: no carrier"],"location":{"line":8,"column":1}},
 {"title":"prints","status":"todo"}],
 "name":"/shop/cart.test.js","startTime":1740823200000,"status":"failed","message":"repeated"},
{"assertionResults":[],"name":"/shop/tax.test.js","status":"failed",
 "message":"  ● Test suite failed to run\n\n    Cannot find module './tax'\n\n    > 1 | require('./tax');\n        | ^\n\n      at Object.require (tax.test.js:1:1)"}]}"#;

const PLAYWRIGHT: &str = r#"{"config":{"forbidOnly":false,"fullyParallel":true},"suites":[
{"title":"a.spec.ts","file":"a.spec.ts","specs":[],"suites":[{"title":"cart","specs":[{"title":"pays","tests":[
 {"expectedStatus":"passed","projectName":"webkit","results":[
  {"status":"timedOut","duration":30000,"startTime":"2025-03-01T10:00:00.000Z","stdout":[{"text":"paying\n"}],"errors":[
   {"message":"Test timeout of 30000ms exceeded."},
   {"message":"Error: locator.click: waiting\n\n> 5 |   await pay.click();\n    |             ^\n    at /shop/a.spec.ts:5:13",
    "location":{"file":"/shop/a.spec.ts","line":5,"column":13}}]}],"status":"unexpected"},
 {"expectedStatus":"passed","projectName":"firefox","results":[
  {"status":"failed","errors":[{"message":"Error: once"}]},{"status":"passed"}],"status":"flaky"},
 {"expectedStatus":"failed","projectName":"chromium","results":[{"status":"passed"}],"status":"unexpected"}],
 "file":"a.spec.ts","line":3,"column":7}]}]}],
"errors":[{"message":"Error: teardown broke","stack":"Error: teardown broke\n    at /shop/teardown.ts:2:9"}]}"#;

#[track_caller]
fn check(text: &str, expect: Expect) {
    assert!(format::recognize("output.json", text.as_bytes()));
    expect.assert_eq(&render(&read(&mut text.as_bytes()).unwrap().unwrap()));
}

#[test]
fn jest() {
    check(
        JEST,
        expect![[r#"
        passed cart › adds @1740823200000 4ms
          file: /shop/cart.test.js
        failed cart › totals at /shop/cart.test.js:4:17 @1740823200004 6ms
          message: Error: expect(received).toBe(�)
          stack:     at Object.toBe (/shop/cart.test.js:4:17)
          file: /shop/cart.test.js
        flaky ships at /shop/cart.test.js:8:1 @1740823200010
          message: Error: no carrier
          file: /shop/cart.test.js
        skipped prints @1740823200010
          file: /shop/cart.test.js
        problem
          text: Cannot find module './tax'
            |       at Object.require (tax.test.js:1:1)
          type: load-error
          file: /shop/tax.test.js
    "#]],
    );
}

#[test]
fn playwright() {
    check(
        PLAYWRIGHT,
        expect![[r#"
        timed-out cart › pays at /shop/a.spec.ts:5:13 @1740823200000 30000ms
          message: Test timeout of 30000ms exceeded.
            |
            | Error: locator.click: waiting
          stack:     at /shop/a.spec.ts:5:13
          file: a.spec.ts
          project: webkit
          code: await pay.click();
          output: paying
        flaky cart › pays at a.spec.ts:3:7
          message: Error: once
          file: a.spec.ts
          project: firefox
        failed cart › pays at a.spec.ts:3:7
          message: expected to fail, but passed
          file: a.spec.ts
          project: chromium
        problem
          text: Error: teardown broke
            |     at /shop/teardown.ts:2:9
          type: global-error
    "#]],
    );
}

#[test]
fn mocha_with_a_failed_hook() {
    check(
        &fixture("mocha.json"),
        expect![[r#"
        passed cart › adds 3ms
          file: /shop/test/cart.js
        failed cart › totals at test/cart.js:11:14 5ms
          message: AssertionError: expected { Object (items) } to equal { items: 2 }
            | expected: { "items": 2 }
            | actual: { "items": 1 }
          stack:     at Context.<anonymous> (test/cart.js:11:14)
            |     at process.processImmediate (node:internal/timers:483:21)
          file: /shop/test/cart.js
        skipped cart › prints 1ms
          file: /shop/test/cart.js
        problem
          text: bank › "before all" hook for "pays": Error: connect ECONNREFUSED
            |     at connect (test/bank.js:4:9)
          type: global-error
          file: /shop/test/cart.js
    "#]],
    );
}

#[test]
fn mocha_counts_namesakes_apart() {
    let case = |rest: &str| format!(r#"{{"title":"a","fullTitle":"a",{rest}}}"#);
    let (passed, failed, pending) =
        (case(r#""duration":0,"err":{}"#), case(r#""err":{"message":"no"}"#), case(r#""err":{}"#));
    let lists = format!(r#""pending":[{pending}],"failures":[{failed}],"passes":[{passed},{passed}]"#);
    check(
        &format!(r#"{{"tests":[{passed},{failed},{pending},{passed}],{lists}}}"#),
        expect![[r#"
            passed a
            failed a
              message: no
            skipped a
            passed a
        "#]],
    );
}

#[test]
fn har() {
    check(
        &fixture("checkout.har"),
        expect![[r#"
        network @1740823200000
          method: GET
          url: https://shop.test/app.js
          resource: script
          status: 200
          duration-ms: 12
          body-missing: a static asset
        network @1740823201000
          text: {"error":"bank gateway refused"}
          method: POST
          url: https://shop.test/api/pay
          resource: fetch
          status: 502
          duration-ms: 12
          request-header: authorization: Bearer not-a-real-token-4417
          response-header: content-type: application/json
          request-body: {"cart":7}
        network @1740823202000
          method: GET
          url: https://shop.test/api/stock
          resource: fetch
          failure: net::ERR_CONNECTION_REFUSED
          duration-ms: 12
        network @1740823203000
          method: GET
          url: https://shop.test/api/suggest
          resource: fetch
          canceled:
          duration-ms: 12
    "#]],
    );
}

#[test]
fn a_report_without_cases_is_still_a_report() {
    check(
        r#"{"stats":{"passes":0},"tests":[]}"#,
        expect![[r#"
        problem
          text: the report holds no test
          type: no-tests
    "#]],
    );
}

#[test]
fn a_cut_within_a_file_keeps_its_first_tests() {
    check(
        &JEST[..JEST.find("\"ships").unwrap()],
        expect![[r#"
            passed cart › adds 4ms
            failed cart › totals at /shop/cart.test.js:4:17 6ms
              message: Error: expect(received).toBe(�)
              stack:     at Object.toBe (/shop/cart.test.js:4:17)
            problem
              text: the JSON is cut off; what came before the cut was read
              type: incomplete-report
            warning: the JSON is cut off; what came before the cut was read
        "#]],
    );
}

#[test]
fn what_comes_before_the_report_decides_whether_it_is_a_log() {
    let with = |before: &str| format!("{before}{JEST}\nDone in 2s.\n");
    let (banner, chatter) = (with("\n> shop@1.0.0 test\n> jest --json\n\n"), with("connected\n{\"level\":30}\n"));
    assert!(format::recognize("-", banner.as_bytes()) && format::recognize("out.JSON", chatter.as_bytes()));
    assert!(!format::recognize("job.log", chatter.as_bytes()));
    for text in [banner, chatter] {
        assert_eq!(read(&mut text.as_bytes()), read(&mut JEST.as_bytes()));
    }
}

#[test]
fn a_huge_first_value_does_not_hide_the_format() {
    let huge = "x".repeat(200_000);
    for (text, tests, events) in [
        (format!(r#"{{"coverageMap":{{"a":"{huge}"}},{}"#, &JEST[1..]), 4, 1),
        (format!(r#"{{"testResults":[{{"assertionResults":[{{"status":"failed","title":"{huge}"}}]}}]}}"#), 1, 0),
        (format!(r#"{{"failures":[{{"currentRetry":0,"err":{{"stack":"{huge}"}},"title":"a"}}]}}"#), 1, 0),
        (
            format!(
                r#"{{"log":{{"entries":[{{"request":{{"x":"{huge}","url":"/"}},"response":{{"status":200}}}}]}}}}"#
            ),
            0,
            1,
        ),
    ] {
        assert!(format::recognize("r", &text.as_bytes()[..HEAD_BYTES]));
        let report = read(&mut text.as_bytes()).unwrap().unwrap();
        assert_eq!((report.tests.len(), report.events.len()), (tests, events));
    }
}

#[test]
fn other_json_is_no_report() {
    for text in [
        r#"{"name":"shop","scripts":{"test":"jest"},"config":{"port":1},"jest":{"testResultsProcessor":"x"}}"#,
        "{\"level\":30,\"log\":\"started\",\"stats\":{\"passes\":1}}\n{\"level\":50}\n",
        r#"{"status":"failed","failedTests":[]}"#,
        r#"{"stats":{"passes":1},"results":[]}"#,
        r#"{"/shop/a.js":{"statementMap":{}}}"#,
        r#"[{"level":"error","uri":"/pay","name":"api","status":"failed","keyword":null}]"#,
        r#"{"uuid":"7","name":"deploy","status":"failed","steps":[{"name":"build","status":"failed"}]}"#,
        r#"{"version":"1.0.0","messages":["hello"],"examples":[{"id":1}]}"#,
        "[]",
        "[1,2]",
        "",
    ] {
        assert!(!format::recognize("a.json", text.as_bytes()), "{text}");
    }
}

#[test]
fn damage_never_panics_and_cuts_are_told() {
    let files = ["mocha", "mochawesome", "ctrf-pytest", "cucumber-js", "cucumber-ruby", "behave", "rspec"];
    let files = files.map(|name| fixture(&format!("{name}.json")));
    for sample in files.into_iter().chain([JEST.to_owned(), PLAYWRIGHT.to_owned(), fixture("checkout.har")]) {
        let is_unclaimed = |start: &[u8]| !format::recognize("a.json", start);
        survives_damage(sample.as_bytes(), is_unclaimed, |mut bytes| read(&mut bytes).unwrap().unwrap_or_default());
    }
}
