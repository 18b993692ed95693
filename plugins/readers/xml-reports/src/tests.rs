mod runners;
mod verdicts;

use super::*;
use expect_test::{Expect, expect};
use report_checks::{fixture, render, survives_damage};

#[track_caller]
fn check(xml: &str, expect: Expect) {
    assert!(recognize(xml));
    let report = read(&mut xml.as_bytes());
    assert_eq!(report, read(&mut xml.replace('\n', "\r\n").as_bytes()), "CRLF changed the report");
    assert_eq!(report, read(&mut std::io::BufReader::with_capacity(7, xml.as_bytes())), "chunks changed the report");
    expect.assert_eq(&render(&report));
}

#[test]
fn surefire_with_reruns() {
    check(
        &fixture("surefire.xml"),
        expect![[r#"
        passed shop.CartTest › addsAnItem @1740823200000 250ms
        failed shop.CartTest › totals at CartTest.java:27:0 @1740823200250 500ms
          message: org.opentest4j.AssertionFailedError: expected: <30> but was: <20>
          stack: 	at org.junit.jupiter.api.Assertions.assertEquals(Assertions.java:531)
            | 	at io.matchers.Money.same(Money.java:12)
            | 	at shop.CartTest.totals(CartTest.java:27)
          output: pricing café crème
        errored shop.CartTest › saves at CartTest.java:41:0 @1740823200750 100ms
          message: java.lang.IllegalStateException: could not save
          stack: 	at shop.CartTest.saves(CartTest.java:41)
            | Caused by: java.sql.SQLException: column "coupon" does not exist
            | 	at shop.Carts.insert(Carts.java:88)
        flaky shop.CartTest › ships at CartTest.java:52:0 @1740823200850 450ms
          message: java.io.IOException: carrier timed out
          stack: 	at shop.CartTest.ships(CartTest.java:52)
          output: retrying
        skipped shop.CartTest › prints @1740823201300
    "#]],
    );
}

#[test]
fn gradle_keeps_output_per_suite() {
    let xml = r#"<testsuite name="A"><testcase name="a()" classname="A"/>
<testcase name="b()" classname="A"><failure message="no stock">no stock</failure></testcase>
<system-out>stock is 0</system-out><system-err/></testsuite>"#;
    check(
        xml,
        expect![[r#"
        passed A › a()
        failed A › b()
          message: no stock
          output: stock is 0
    "#]],
    );
}

#[test]
fn pytest_and_unittest() {
    let xml = r#"<testsuites><testsuite name="pytest">
<testcase classname="tests.test_cart" name="test_total"><failure message="KeyError: 'price'">def test_total():
&gt;       assert total([{}]) == 0

tests/test_cart.py:4:
_ _ _ _ _ _ _ _

    def total(items):
&gt;       return items[0]["price"]
#x1B[1m#x1B[31mE       KeyError: 'price'#x1B[0m

cart.py:2: KeyError</failure></testcase>
<testcase classname="tests.test_cart" name="test_db"><error message='failed on setup with "OSError: no database"'>tests/conftest.py:9: in db
    connect()
E   OSError: no database</error></testcase>
<testcase classname="Cart" name="test_tax"><failure message="1 != 2">Traceback (most recent call last):
  File "/shop/test_tax.py", line 5, in test_tax
    self.assertEqual(1, 2)
  File "/usr/lib/python3.11/unittest/case.py", line 873, in assertEqual
    assertion_func(first, second, msg=msg)
AssertionError: 1 != 2</failure></testcase></testsuite></testsuites>"#;
    check(
        xml,
        expect![[r#"
            failed tests.test_cart › test_total at cart.py:2:0
              message: KeyError: 'price'
              stack: tests/test_cart.py:4:
                |     assert total([{}]) == 0
                | cart.py:2: KeyError
                |     return items[0]["price"]
              code: return items[0]["price"]
              function: total
            errored tests.test_cart › test_db at tests/conftest.py:9:0
              message: OSError: no database
              stack: tests/conftest.py:9: in db
                |     connect()
              code: connect()
              phase: setup
            failed Cart › test_tax at /shop/test_tax.py:5:0
              message: AssertionError: 1 != 2
              stack: Traceback (most recent call last):
                |   File "/shop/test_tax.py", line 5, in test_tax
                |     self.assertEqual(1, 2)
                |   File "/usr/lib/python3.11/unittest/case.py", line 873, in assertEqual
                |     assertion_func(first, second, msg=msg)
              code: self.assertEqual(1, 2)
        "#]],
    );
}

#[test]
fn phpunit_nests_suites() {
    let xml = r#"<testsuites><testsuite name="unit"><testsuite name="CartTest" file="/shop/CartTest.php">
<testsuite name="CartTest::testTotal"><testcase name="testTotal with data set #0" line="9">
<failure type="ExpectationFailedException">Failed asserting that 20 is 30.

/shop/vendor/phpunit/Assert.php:70
/shop/CartTest.php:12</failure></testcase></testsuite>
<testcase name="testRisky" classname="CartTest" line="20"><warning>no assertion</warning></testcase>
</testsuite></testsuite></testsuites>"#;
    check(
        xml,
        expect![[r#"
        failed unit › CartTest › CartTest::testTotal › testTotal with data set #0 at /shop/CartTest.php:12:0
          message: Failed asserting that 20 is 30.
          stack: /shop/vendor/phpunit/Assert.php:70
            | /shop/CartTest.php:12
          file: /shop/CartTest.php
        passed CartTest › testRisky at /shop/CartTest.php:20:0
          file: /shop/CartTest.php
    "#]],
    );
}

#[test]
fn jest_junit_with_colours_and_a_code_frame() {
    let xml = "<testsuites><testsuite name='test/cart.test.js'><testcase classname='cart totals' name='cart totals'>
<failure>Error: \x1b[2mexpect(\x1b[22mreceived).toBe(&#27;[32mexpected)\0
  3 | test('totals', () =&gt; {
&gt; 4 |   expect(total).toBe(30);
    |                 ^
    at Object.&lt;anonymous&gt; (/shop/test/cart.test.js:4:17)</failure></testcase></testsuite></testsuites>";
    check(
        xml,
        expect![[r#"
        failed cart totals at /shop/test/cart.test.js:4:17
          message: Error: expect(received).toBe(expected)
          stack:     at Object.<anonymous> (/shop/test/cart.test.js:4:17)
          file: test/cart.test.js
          code: expect(total).toBe(30);
    "#]],
    );
}

#[test]
fn ctest_gtest_and_catch2() {
    let xml = r#"<testsuite name="native">
<testcase name="tax" classname="tax" status="fail"><failure message="Failed"/><system-out>rate is NaN</system-out></testcase>
<testcase name="off" classname="off" status="disabled"/>
<testcase name="DISABLED_Slow" classname="Cart" status="notrun" result="suppressed"/>
<testcase name="Sums" classname="Cart" status="run" result="completed" file="cart_test.cc" line="3">
<failure message="cart_test.cc:5&#x0A;Expected: 3"><![CDATA[cart_test.cc:5
Expected: 3]]></failure><failure message="second check"/></testcase>
<testcase name="rounds" classname="all.global"><failure message="a == b" type="REQUIRE">
FAILED:
  REQUIRE( a == b )
at /shop/round.cpp:19
</failure></testcase></testsuite>"#;
    check(
        xml,
        expect![[r#"
        failed tax
          message: Failed
            |
            | rate is NaN
        skipped off
        skipped Cart › DISABLED_Slow
        failed Cart › Sums at cart_test.cc:5:0
          message: cart_test.cc:5
            | Expected: 3
            |
            | second check
          file: cart_test.cc
        failed all.global › rounds at /shop/round.cpp:19:0
          message: FAILED:
            |   REQUIRE( a == b )
          stack: at /shop/round.cpp:19
    "#]],
    );
}

#[test]
fn each_element_counts_once_whatever_its_name_root_or_namespace() {
    check(
        r#"<testcase name="alone"/>"#,
        expect![[r#"
        passed alone
    "#]],
    );
    let xml = r#"<j:results xmlns:j="urn:j"><j:testsuite><j:testcase name="a"/><j:testcase name="a"/>
<j:testcase name="a"><j:skipped/><j:error/><j:failure/></j:testcase></j:testsuite></j:results>"#;
    check(
        xml,
        expect![[r#"
        passed a
        passed a
        failed a
    "#]],
    );
}

#[test]
fn a_suite_may_fail_or_be_empty() {
    check(
        r#"<testsuite name="Db"><error message="no driver"/></testsuite>"#,
        expect![[r#"
        problem
          text: Db: no driver
          type: global-error
    "#]],
    );
    check(
        "\n<?xml version='1.0' encoding='UTF-16'?>\n<testsuites tests='0'/>",
        expect![[r#"
        problem
          text: the report holds no test
          type: no-tests
    "#]],
    );
}

#[test]
fn a_cut_keeps_failures_and_drops_the_undecided() {
    check(
        "<testsuite><testcase name='a'/><testcase name='b'><failure>half a mess",
        expect![[r#"
            passed a
            failed b
              message: half a mess
            problem
              text: the XML is cut off; what came before that was read
              type: incomplete-report
            warning: the XML is cut off; what came before that was read
        "#]],
    );
    check(
        "<testsuite><testcase name='a'/><testcase name='b'>",
        expect![[r#"
            passed a
            problem
              text: the XML is cut off; what came before that was read
              type: incomplete-report
            warning: the XML is cut off; what came before that was read
        "#]],
    );
}

#[test]
fn text_that_was_not_escaped_stays_text() {
    let xml = "<testsuite><testcase name='a & b'><failure>R&D in <anonymous> broke</failure></testcase><testcase name='c'/></testsuite>";
    check(
        xml,
        expect![[r#"
        failed a & b
          message: R&D in <anonymous> broke
        passed c
        warning: the XML has tags that do not match; they were read as well as could be
    "#]],
    );
}

#[test]
fn entities_are_never_expanded() {
    let xml = r#"<!DOCTYPE testsuite [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;"><!ENTITY c SYSTEM "notes.txt">]>
<testsuite><testcase name="&b;"><failure>&b; &c; &lt;&#233;</failure></testcase></testsuite>"#;
    check(
        xml,
        expect![[r#"
        failed &b;
          message: &b; &c; <é
        warning: the XML declares entities, which are never expanded
    "#]],
    );
}

#[test]
fn deep_nesting_and_an_endless_text_are_refused() {
    assert!(read(&mut "<testsuite>".repeat(100_000).as_bytes()).warnings[0].contains("more than 256 levels"));
    let mut endless = std::io::BufReader::new(std::io::Read::chain(&b"<testsuite>"[..], std::io::repeat(b'x')));
    assert!(read(&mut endless).warnings[0].contains("over 64 MiB"));
}

#[test]
fn trx_counts_the_rows_of_a_data_driven_test() {
    check(
        &fixture("results.trx"),
        expect![[r#"
            passed Shop.CartTests.Totals (1) 4ms
            failed Shop.CartTests.Totals (2) at C:\My Shop\CartTests.cs:27:0 @1740823200000 1500ms
              message: Assert.AreEqual failed. Expected:<30>. Actual:<20>.
              stack:    at Shop.CartTests.Totals(Int32 count) in C:\My Shop\CartTests.cs:line 27
                |    at System.RuntimeMethodHandle.InvokeMethod(Object target)
              output: two items
            skipped Shop.CartTests.Prints
            timed-out Shop.CartTests.Ships
            problem
              text: The active test run was aborted. Reason: Test host process crashed
              type: global-error
            problem
              text: the report counts 9 tests but lists 5
              type: incomplete-report
            warning: the report counts 9 tests but lists 5
        "#]],
    );
}

#[test]
fn a_data_driven_test_that_fails_outside_its_rows_is_not_lost() {
    let xml = r#"<TestRun id="1"><Results><UnitTestResult testName="T" outcome="Failed">
<InnerResults><UnitTestResult testName="T (1)" outcome="Passed"/></InnerResults></UnitTestResult></Results></TestRun>"#;
    check(
        xml,
        expect![[r#"
        passed T (1)
        failed T
    "#]],
    );
}

const NUNIT: &str = r#"<test-run total="9"><test-suite name="Cart" site="TearDown"><failure><message>db is locked</message></failure>
<test-case fullname="Shop.Cart.Totals" result="Failed" start-time="2025-03-01 10:00:00Z" duration="0.25">
<failure><message>  Expected: 30
  But was:  20</message><stack-trace>at Shop.Cart.Totals() in /shop/Cart.cs:line 9</stack-trace></failure></test-case>
<test-case fullname="Shop.Cart.Prints" result="Skipped" label="Ignored"/></test-suite></test-run>"#;

const XUNIT: &str = r#"<assemblies timestamp="03/01/2025 10:00:00"><assembly><errors/><collection>
<test name="Shop.Cart.Adds" result="Pass" time="0.5"/><test name="Shop.Cart.Totals" result="Fail"><failure>
<message>Assert.Equal() Failure</message><stack-trace>at Shop.Cart.Totals() in /shop/Cart.cs:line 9</stack-trace>
</failure></test></collection></assembly></assemblies>"#;

#[test]
fn nunit_and_xunit() {
    check(
        NUNIT,
        expect![[r#"
        failed Shop.Cart.Totals at /shop/Cart.cs:9:0 @1740823200000 250ms
          message: Expected: 30
            | But was:  20
          stack: at Shop.Cart.Totals() in /shop/Cart.cs:line 9
        skipped Shop.Cart.Prints
        problem
          text: Cart: db is locked
          type: global-error
    "#]],
    );
    check(
        XUNIT,
        expect![[r#"
        passed Shop.Cart.Adds 500ms
        failed Shop.Cart.Totals at /shop/Cart.cs:9:0
          message: Assert.Equal() Failure
          stack: at Shop.Cart.Totals() in /shop/Cart.cs:line 9
    "#]],
    );
}

#[test]
fn other_xml_and_logs_are_no_reports() {
    for text in [
        "<project><build><plugins/></build></project>",
        "<?xml version='1.0'?><coverage><packages/></coverage>",
        "<phpunit><testsuites><testsuite name='unit'><directory>tests</directory></testsuite></testsuites></phpunit>",
        "<robot name='arm'><link name='base'/></robot>",
        "<assemblies><assembly name='a'/></assemblies>",
        "<assembly><id>dist</id></assembly>",
        "<13>Mar  1 10:00:00 host app: started",
        "uploading results\n<testsuite><testcase name='a'/></testsuite>",
        "",
    ] {
        assert!(!recognize(text), "{text}");
    }
}

#[test]
fn damage_never_panics_and_cuts_are_told() {
    let files =
        ["results.trx", "surefire.xml", "pytest-reruns.xml", "testng/testng-results.xml", "robot-3.xml", "robot-7.xml"];
    for sample in files.map(fixture).into_iter().chain([NUNIT, XUNIT].map(str::to_owned)) {
        survives_damage(sample.as_bytes(), |_| false, |mut bytes| read(&mut bytes));
    }
}
