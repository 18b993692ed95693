//! Reports as real runners wrote them.

use super::check;
use expect_test::expect;
use report_checks::fixture;

#[test]
fn mochawesome_with_nested_suites_and_a_failed_hook() {
    check(
        &fixture("mochawesome.json"),
        expect![[r#"
        passed cart › adds
          file: /shop/test/cart.js
          result-id: 0788d5d0-3d19-4a44-8090-4a381c315558
        skipped cart › prints
          file: /shop/test/cart.js
          result-id: 08729af8-8fed-426a-8374-7c553aebdaba
        passed cart › ships
          file: /shop/test/cart.js
          result-id: 125bcbe8-3790-4287-b849-e735e351788a
        failed cart › totals › with tax at test/cart.js:5:33 14ms
          message: AssertionError [ERR_ASSERTION]: Expected values to be strictly deep-equal:
            | + actual - expected
            |
            |   {
            | +   total: 107
            | -   total: 108
            |   }
          stack:     at Context.<anonymous> (test/cart.js:5:33)
            |     at process.processImmediate (node:internal/timers:483:21)
          file: /shop/test/cart.js
          result-id: 16b8378b-2fe6-4de0-816a-3e2d8a0dbec1
        skipped bank › pays
          file: /shop/test/cart.js
          result-id: 9df6142f-7e3b-47fe-a028-9d8ce09d87ff
        problem
          text: bank › "before all" hook for "pays": Error: connect ECONNREFUSED
            |     at Context.<anonymous> (test/cart.js:12:24)
            |     at process.processImmediate (node:internal/timers:483:21)
          type: global-error
          file: /shop/test/cart.js
    "#]],
    );
}

#[test]
fn ctrf_with_retries() {
    check(
        &fixture("ctrf-mocha.json"),
        expect![[r#"
        passed cart adds @1798557209457 12ms
          file: /shop/test/cart.js
        skipped cart prints @1798557209469
          file: /shop/test/cart.js
        flaky cart ships at /shop/test/cart.js:0:0 @1798557209470
          file: /shop/test/cart.js
        failed cart totals with tax at test/cart.js:5:33 @1798557209471 11ms
          message: AssertionError [ERR_ASSERTION]: Expected values to be strictly deep-equal:
            | + actual - expected
            |
            |   {
            | +   total: 107
            | -   total: 108
            |   }
          stack:     at Context.<anonymous> (test/cart.js:5:33)
            |     at process.processImmediate (node:internal/timers:483:21)
          file: /shop/test/cart.js
        failed bank "before all" hook for "pays" at test/cart.js:12:24 @1798557209483
          message: Error: connect ECONNREFUSED
          stack:     at Context.<anonymous> (test/cart.js:12:24)
            |     at process.processImmediate (node:internal/timers:483:21)
          file: /shop/test/cart.js
    "#]],
    );
    check(
        &fixture("ctrf-pytest.json"),
        expect![[r#"
            failed test_cart.py::test_totals[1] at test_cart.py:13:0 @1798557218557 3ms
              message: assert (1 * 10) == 20
              stack: test_cart.py:13: AssertionError
                |     assert count * 10 == 20
              file: test_cart.py
              code: assert count * 10 == 20
              function: test_totals
            passed test_cart.py::test_totals[2] @1798557218561 1ms
              file: test_cart.py
            flaky test_cart.py::test_ships at test_cart.py:16:0 @1798557218566 1ms
              message: AssertionError: no carrier
                | assert 1 > 1
                |  +  where 1 = len([1])
              stack: test_cart.py:16: AssertionError
                |     assert len(tries) > 1, "no carrier"
              file: test_cart.py
              code: assert len(tries) > 1, "no carrier"
              function: test_ships
            failed test_cart.py::test_saves at test_cart.py:4:0 @1798557218579 4ms
              message: OSError: no database
              stack: test_cart.py:4: OSError
                |     def db(): raise OSError("no database")
              file: test_cart.py
              code: def db(): raise OSError("no database")
              function: db
            failed test_cart.py::test_closes at test_cart.py:8:0 @1798557218591 1ms
              message: OSError: cannot close
              stack: test_cart.py:8: OSError
                |     raise OSError("cannot close")
              file: test_cart.py
              code: raise OSError("cannot close")
              function: leak
            skipped test_cart.py::test_prints @1798557218595
              file: test_cart.py
        "#]],
    );
}

#[test]
fn cucumber_js() {
    check(
        &fixture("cucumber-js.json"),
        expect![[r#"
        failed Cart › Totals (line 10) at /shop/features/steps/cart.js:7:54 7ms
          message: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:
            |
            | 10 !== 11
            |
            |     + expected - actual
            |
            |     -10
            |     +11
            | step: Then the total is 11
          stack:     at World.<anonymous> (/shop/features/steps/cart.js:7:54)
          file: features/cart.feature
        passed Cart › Totals (line 11)
          file: features/cart.feature
        failed Cart › Coupons at features/cart.feature:14:0
          message: the step's status is undefined
            | step: When I redeem a coupon
          file: features/cart.feature
        failed Cart › Gifts at features/cart.feature:17:0
          message: the step's status is pending
            | step: When I wrap it
          file: features/cart.feature
        failed Cart › Paying at /shop/features/steps/cart.js:3:31
          message: Error: the bank is closed
            | hook: Before
          stack:     at World.<anonymous> (/shop/features/steps/cart.js:3:31)
          file: features/cart.feature
    "#]],
    );
}

#[test]
fn cucumber_ruby() {
    check(
        &fixture("cucumber-ruby.json"),
        expect![[r#"
        failed Cart › Totals (line 10) at ./features/step_definitions/cart.rb:5:0
          message: 10 is not 11 (RuntimeError)
            | step: Then the total is 11
          stack: ./features/step_definitions/cart.rb:5:in `/^the total is (\d+)$/'
            | features/cart.feature:10:in `Then the total is 11'
            | features/cart.feature:7:in `Then the total is <total>'
          file: features/cart.feature
        passed Cart › Totals (line 11)
          file: features/cart.feature
        failed Cart › Coupons at features/cart.feature:14:0
          message: the step's status is undefined
            | step: When I redeem a coupon
          file: features/cart.feature
        skipped Cart › Gifts
          file: features/cart.feature
        failed Cart › Paying at ./features/step_definitions/cart.rb:1:0
          message: the bank is closed (RuntimeError)
            | hook: features/step_definitions/cart.rb:1
          stack: ./features/step_definitions/cart.rb:1:in `Before'
          file: features/cart.feature
    "#]],
    );
}

#[test]
fn behave() {
    check(
        &fixture("behave.json"),
        expect![[r#"
        failed Cart › Totals -- @1.1 at features/cart.feature:7:0 1ms
          message: ASSERT FAILED: 10 is not 11
            | step: Then the total is 11
          file: features/cart.feature
        passed Cart › Totals -- @1.2
          file: features/cart.feature
        failed Cart › Coupons at features/cart.feature:14:0
          message: the step's status is undefined
            | step: When I redeem a coupon
          file: features/cart.feature
        failed Cart › Gifts at features/cart.feature:17:0 1ms
          message: the step's status is error
            | step: When I wrap it
          file: features/cart.feature
        failed Cart › Paying at features/cart.feature:20:0
          message: no step failed, but the scenario has the status hook_error
          file: features/cart.feature
    "#]],
    );
}

#[test]
fn rspec_after_other_output() {
    check(
        &fixture("rspec.json"),
        expect![[r#"
        passed Cart › adds
          file: spec/cart_spec.rb
        failed Cart › totals at /shop/spec/cart_spec.rb:3:0 18ms
          message: expected: 30
            |      got: 20
            |
            | (compared using ==)
          stack: /shop/spec/cart_spec.rb:3:in `block (2 levels) in <top (required)>'
          file: spec/cart_spec.rb
        skipped Cart › prints
          file: spec/cart_spec.rb
        failed Cart › saves at /shop/spec/cart_spec.rb:5:0
          message: KeyError: key not found: :coupon
          stack: /shop/spec/cart_spec.rb:5:in `fetch'
            | /shop/spec/cart_spec.rb:5:in `block (2 levels) in <top (required)>'
          file: spec/cart_spec.rb
        passed Cart bank › pays
          file: spec/cart_spec.rb
        problem
          text: An error occurred in an `after(:context)` hook.
            | Failure/Error: after(:context) { raise 'the bank is closed' }
            |
            | RuntimeError:
            |   the bank is closed
            | # ./spec/cart_spec.rb:7:in `block (3 levels) in <top (required)>'
          type: global-error
          file: spec/cart_spec.rb
    "#]],
    );
}
