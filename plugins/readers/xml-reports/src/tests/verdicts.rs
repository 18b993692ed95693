//! No red report reads green, and no green one red.

use crate::read;
use report_checks::outline;

#[track_caller]
fn check(xml: &str, expected: &str) {
    assert_eq!(outline(&read(&mut xml.as_bytes())), expected, "{xml}");
}

/// A case for each letter of `outcomes`: `F` fails with this stack, `P` passes and `S` is skipped.
fn cases(attrs: &str, stack: &str, outcomes: &str) -> String {
    let body = |outcome| match outcome {
        'F' => format!("<failure message='no'>{stack}</failure>"),
        'S' => "<skipped/>".to_owned(),
        _ => String::new(),
    };
    outcomes.chars().map(|outcome| format!("<testcase {attrs}>{}</testcase>", body(outcome))).collect()
}

const JAVA: &str = "classname='shop.CartTest' name='pays()'";
const JAVA_STACK: &str = "at shop.CartTest.pays(CartTest.java:7)";

#[test]
fn only_failures_in_a_row_are_attempts() {
    for (outcomes, expected) in [
        ("FP", "flaky"),
        ("FFP", "flaky"),
        ("FFF", "failed"),
        ("PF", "passed failed"),
        ("PFP", "passed failed passed"),
        ("FPP", "failed passed passed"),
        ("FS", "failed skipped"),
    ] {
        let failures = outcomes.matches('F').count();
        check(&format!("<testsuite failures='{failures}'>{}</testsuite>", cases(JAVA, JAVA_STACK, outcomes)), expected);
    }
}

#[test]
fn a_namesake_does_not_hide_a_failure() {
    for (attrs, stack) in [
        ("classname='cart totals' name='cart totals'", ""),
        ("classname='cart' name='totals'", "at Object.toBe (/shop/cart.test.js:4:17)"),
        ("classname='spec.cart_spec' name='Cart totals' file='./spec/cart_spec.rb'", ""),
        ("classname='shop.CartTest' name='[1] true'", JAVA_STACK),
        ("classname='shop.CartTest' name='totals'", "at org.testng.Assert.fail(Assert.java:94)"),
    ] {
        check(&format!("<testsuite failures='1'>{}</testsuite>", cases(attrs, stack, "FP")), "failed passed");
    }
    let [failed, passed] =
        ["F", "P"].map(|outcome| format!("<testsuite name='a'>{}</testsuite>", cases(JAVA, "", outcome)));
    check(&format!("<testsuites>{failed}{passed}</testsuites>"), "failed passed");
}

#[test]
fn a_suite_that_counts_no_failure_has_retried() {
    let cases = cases("classname='cart' name='pays' file='cart.test.js'", "", "FP");
    check(&format!("<testsuite failures='0'>{cases}</testsuite>"), "flaky");
}

#[test]
fn a_header_is_believed_when_it_says_that_something_failed() {
    check("<testsuite errors='1'><testcase name='a'/></testsuite>", "passed global-error");
    check("<testsuites><testsuite failures='1'><testcase name='a'/><test", "passed incomplete-report global-error");
    check("<testsuites tests='3'/>", "incomplete-report");
    check(
        "<testng-results passed='2' failed='1'><test-method status='PASS'/></testng-results>",
        "passed incomplete-report global-error",
    );
    check(
        "<assemblies><assembly passed='1' errors='1'><test result='Pass'/></assembly></assemblies>",
        "passed global-error",
    );
    check("<test-run result='Failed'><test-case result='Passed'/></test-run>", "passed global-error");
}

#[test]
fn a_header_may_count_what_is_no_test() {
    check("<testsuite tests='4' failures='0'><testcase name='with subtests'/></testsuite>", "passed");
    check("<testsuite failures='2'><testcase name='a'><flakyFailure/><flakyFailure/></testcase></testsuite>", "flaky");
    check(
        "<testsuite failures='1'><testcase name='a'><skipped type='todo'/><failure/></testcase></testsuite>",
        "skipped",
    );
}

#[test]
fn failures_that_have_no_failure_element() {
    check("<test-suite result='Failed'><test-case result='Failed'/></test-suite>", "failed");
    check(
        "<testsuite><testcase status='notrun'><skipped message='Unable to find executable'/></testcase></testsuite>",
        "errored",
    );
    check("<test-results><test-case executed='True' success='False'/></test-results>", "failed");
    check(
        "<test-results><test-suite result='Error'><test-case result='Success'/></test-suite></test-results>",
        "passed global-error",
    );
}

#[test]
fn trx_attempts_and_outcomes() {
    let run = |name: &str, outcome: &str| {
        let result = |outcome, second| {
            format!(
                "<UnitTestResult testId='7' testName='{name}' outcome='{outcome}' startTime='2025-03-01T10:00:0{second}Z'/>"
            )
        };
        format!(
            "<TestRun id='1'>{}{}<ResultSummary outcome='{outcome}'/></TestRun>",
            result("Passed", 2),
            result("Failed", 1)
        )
    };
    check(&run("Pays", "Failed"), "flaky");
    check(&run("Pays (Cart)", "Completed"), "flaky");
    check(&run("Pays (Cart)", "Failed"), "passed failed");
    for outcome in ["Aborted", "Error", "Failed", "Timeout"] {
        check(
            &format!(
                "<TestRun id='1'><UnitTestResult outcome='Passed'/><ResultSummary outcome='{outcome}'/></TestRun>"
            ),
            "passed global-error",
        );
    }
}

#[test]
fn testng_marks_its_attempts() {
    let class = |first: &str| {
        format!(
            "<testng-results><class><test-method name='a' {first}/><test-method name='a' status='PASS'/></class></testng-results>"
        )
    };
    check(&class("status='SKIP' retried='true'"), "flaky");
    check(&class("status='FAIL'"), "failed passed");
    let call = |attrs: &str, value: &str| {
        format!("<test-method name='a' {attrs}><params><param><value>{value}</value></param></params></test-method>")
    };
    let calls = call("status='SKIP' retried='true'", "Cart@1b") + &call("status='PASS'", "Cart@2c");
    check(&format!("<testng-results><class>{calls}</class></testng-results>"), "flaky");
}
