use super::classify;
use crate::Kind::{self, *};

#[track_caller]
fn check(expected: Kind, lines: &[&str]) {
    let wrong: Vec<_> = lines.iter().map(|line| (line, classify(line))).filter(|(_, kind)| *kind != expected).collect();
    assert!(wrong.is_empty(), "not {expected:?}: {wrong:#?}");
}

#[test]
fn errors_of_compilers_linters_and_package_managers() {
    check(
        Error,
        &[
            "cart.c:5:15: error: ‘struct cart’ has no member named ‘totl’",
            "cart.c:1:10: fatal error: tax.h: No such file or directory",
            "link.c:(.text+0xa): undefined reference to `charge'",
            "error[E0308]: mismatched types",
            "./cart.go:2:35: undefined: tax",
            "lint.py:1:8: F401 `os` imported but unused",
            "src/cart.ts(1,7): error TS2322: Type 'string' is not assignable to type 'number'.",
            "src/cart.ts:1:7 - error TS2322: Type 'string' is not assignable to type 'number'.",
            "  3:10  error  'tax' is not defined  no-undef",
            r"C:\shop\Cart.cs(9,20): error CS0103: The name 'tax' does not exist [C:\shop\Shop.csproj]",
            "[ERROR] /shop/Cart.java:[3,9] cannot find symbol",
            "npm error Missing script: \"biuld\"",
            "ERROR: No matching distribution found for reqeusts",
            "│ Error: Unsupported argument",
            "#9 ERROR: process \"/bin/sh -c make\" did not complete successfully: exit code: 2",
            "./deploy.sh: line 4: kubctl: command not found",
            "json.decoder.JSONDecodeError: Expecting value",
            "java.lang.NullPointerException",
            "AssertionError [ERR_ASSERTION]: 107 == 108",
            "@shop/web:build: error TS5023: Unknown compiler option",
            "##[error]A label is required",
        ],
    );
}

#[test]
fn failed_tests() {
    check(
        FailedTest,
        &[
            "--- FAIL: TestTotal (0.00s)",
            "test adds_tax ... FAILED",
            "test_cart.py::test_total FAILED      [ 66%]",
            "______ test_total ______",
            "  ● Cart › adds tax",
            "not ok 2 - adds tax",
            "  1) Cart adds tax:",
            "CartTest > addsTax() FAILED",
            "  Failed Shop.CartTests.AddsTax [12 ms]",
            "[  FAILED  ] Cart.AddsTax (0 ms)",
            "mypy.....................Failed",
            "web-1  | FAIL src/cart.test.js",
        ],
    );
}

#[test]
fn crashes() {
    check(
        Crash,
        &[
            "thread 'main' panicked at src/main.rs:2:25:",
            "panic: runtime error: index out of range [3] with length 3",
            "test_cart.py ..s.Fatal Python error: Aborted",
            "./run.sh: line 3:  4242 Segmentation fault      (core dumped) ./shop",
            "==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x60",
            "WARNING: DATA RACE",
        ],
    );
}

#[test]
fn summaries_and_exit_codes() {
    check(
        Summary,
        &[
            "===== 2 failed, 1 passed in 0.04s =====",
            "Tests:       1 failed, 4 passed, 5 total",
            "test result: FAILED. 1 passed; 2 failed; 0 ignored",
            "[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0",
            "Found 1 error in 1 file (checked 1 source file)",
            "✖ 3 problems (3 errors, 0 warnings)",
            "[INFO] BUILD FAILURE",
            "  2 failing",
        ],
    );
    check(Exit, &["make: *** [Makefile:2: cart.o] Interrupt", "exit status 2", "web-1 exited with code 137"]);
    check(Verdict, &["##[error]Process completed with exit code 1.", "ERROR: Job failed: exit code 1"]);
}

#[test]
fn the_word_error_alone_is_no_failure() {
    check(
        Passed,
        &[
            "test reports_error_codes ... ok",
            "test_cart.py::test_raises[KeyError: x] PASSED    [ 33%]",
            "  ✓ shows an error: card declined (3 ms)",
            "--- PASS: TestFailover (0.00s)",
            "[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 0",
            "    0 Error(s)",
            "found 0 vulnerabilities",
        ],
    );
    check(Progress, &["   Compiling thiserror v2.0.1", "=== RUN   TestError", "tests/test_errors.py ....s... [ 40%]"]);
    check(
        Plain,
        &[
            "gcc -Werror -c src/error.c",
            "set -o pipefail",
            "    except KeyError:",
            "  12 |   throw new Error('FAILED: no price')",
            "finished with no errors",
            "web-1 exited with code 0",
            "FAIL_FAST=1",
        ],
    );
    check(Warning, &["warning: unused variable: `error`", "npm warn deprecated left-pad: fails on Node 22"]);
    check(LoggedError, &["2026-01-05 10:00:00 ERROR pool: connection lost"]);
}

#[test]
fn frames_are_the_projects_or_a_librarys() {
    check(
        Location,
        &["    at total (/shop/cart.js:1:34)", "  File \"/shop/load.py\", line 4, in <module>", " --> a.rs:3:2"],
    );
    check(
        LibraryFrame,
        &[
            "    at Module._load (node:internal/modules/cjs/loader:1091:12)",
            "\tat org.junit.Assert.fail(Assert.java:89)",
            "\t/usr/local/go/src/testing/testing.go:1690 +0xf4",
        ],
    );
}
