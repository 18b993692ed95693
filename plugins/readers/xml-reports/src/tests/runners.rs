//! Reports as real runners wrote them.

use super::check;
use expect_test::expect;
use report_checks::fixture;

#[test]
fn testng_with_retries_parameters_and_a_failed_configuration() {
    check(
        &fixture("testng/testng-results.xml"),
        expect![[r#"
        flaky shop.CartTest › ships at CartTest.java:8:0 @1740842031000
          message: java.lang.IllegalStateException: no carrier
          stack: 	at shop.CartTest.ships(CartTest.java:8)
          replaces: shop.CartTest › ships
        failed shop.CartTest › saves at CartTest.java:9:0 @1740842031000
          message: java.lang.IllegalStateException: no table
          stack: 	at shop.CartTest.saves(CartTest.java:9)
          replaces: shop.CartTest › saves
        failed shop.CartTest › totals(1) at CartTest.java:7:0 @1740842031000 2ms
          message: java.lang.AssertionError: expected [20] but found [10]
          stack: 	at org.testng.Assert.fail(Assert.java:94)
            | 	at shop.CartTest.totals(CartTest.java:7)
          replaces: shop.CartTest › totals
          output: pricing
        passed shop.CartTest › totals(2) @1740842031000 1ms
          replaces: shop.CartTest › totals
        skipped shop.BankTest › pays @1740842031000
          replaces: shop.BankTest › pays
        problem
          text: shop.BankTest › connect: java.lang.IllegalStateException: the bank is closed
            | 	at shop.BankTest.connect(BankTest.java:4)
          type: global-error
    "#]],
    );
}

#[test]
fn robot_with_a_failed_suite_setup_and_teardown() {
    check(
        &fixture("robot-7.xml"),
        expect![[r#"
        failed Bank › Pays at /shop/bank.robot:4:0 @1740842026462 2ms
          message: Parent suite teardown failed:
            | the bank stays open
          file: /shop/bank.robot
          phase: teardown
        passed Cart › Adds at /shop/cart.robot:4:0 @1740842026477 8ms
          file: /shop/cart.robot
        failed Cart › Totals at /shop/cart.robot:6:0 @1740842026485 3ms
          message: 20 != 30
          stack:     in Should Be Equal  20  ${total}
            |     in Total Is  30
          file: /shop/cart.robot
          output: pricing
        skipped Cart › Prints at /shop/cart.robot:9:0 @1740842026488 1ms
          file: /shop/cart.robot
        failed Db › Saves at /shop/db.robot:4:0 @1740842026498 1ms
          message: Parent suite setup failed:
            | no database
          file: /shop/db.robot
          phase: setup
        problem
          text: Error in file '/shop/cart.robot' on line 2: Importing library 'Missing' failed: ModuleNotFoundError: No module named 'Missing'
            | Traceback (most recent call last):
            |   None
          type: load-error
    "#]],
    );
}

#[test]
fn robot_in_the_old_schema() {
    check(
        &fixture("robot-3.xml"),
        expect![[r#"
        failed Bank › Pays at /shop/bank.robot:0:0 @1740842027245 1ms
          message: Parent suite teardown failed:
            | the bank stays open
          file: /shop/bank.robot
          phase: teardown
        passed Cart › Adds at /shop/cart.robot:0:0 @1740842027255 1ms
          file: /shop/cart.robot
        failed Cart › Totals at /shop/cart.robot:0:0 @1740842027256 7ms
          message: 20 != 30
          stack:     in Should Be Equal  20  ${total}
            |     in Total Is  30
          file: /shop/cart.robot
          output: pricing
        failed Cart › Prints at /shop/cart.robot:0:0 @1740842027263 6ms
          message: No keyword with name 'Skip' found.
          stack:     in Skip  no printer
          file: /shop/cart.robot
        failed Db › Saves at /shop/db.robot:0:0 @1740842027272 6ms
          message: Parent suite setup failed:
            | no database
          file: /shop/db.robot
          phase: setup
        problem
          text: Error in file '/shop/cart.robot' on line 2: Importing test library 'Missing' failed: ModuleNotFoundError: No module named 'Missing'
            | Traceback (most recent call last):
            |   None
          type: load-error
    "#]],
    );
}

#[test]
fn robot_after_a_merged_rerun() {
    check(
        &fixture("robot-merged.xml"),
        expect![[r#"
        flaky F › Ships at /shop/f.robot:2:0 @1740842886517 3ms
          message: 0 != 1
          file: /shop/f.robot
    "#]],
    );
}

#[test]
fn pytest_with_reruns() {
    check(
        &fixture("pytest-reruns.xml"),
        expect![[r#"
            failed test_cart › test_totals[1] at test_cart.py:13:0 @1740842016813 7ms
              message: assert (1 * 10) == 20
              stack: test_cart.py:13: AssertionError
                |     assert count * 10 == 20
              code: assert count * 10 == 20
              function: test_totals
            passed test_cart › test_totals[2] @1740842016820 6ms
            flaky test_cart › test_ships @1740842016826 1ms
            errored test_cart › test_saves at test_cart.py:4:0 @1740842016835 2ms
              message: OSError: no database
              stack: test_cart.py:4: OSError
                |     def db(): raise OSError("no database")
              code: def db(): raise OSError("no database")
              function: db
              phase: setup
            errored test_cart › test_closes at test_cart.py:8:0 @1740842016840 2ms
              message: OSError: cannot close
              stack: test_cart.py:8: OSError
                |     raise OSError("cannot close")
              code: raise OSError("cannot close")
              function: leak
              phase: teardown
            skipped test_cart › test_prints @1740842016842
        "#]],
    );
}
