use super::*;

#[track_caller]
fn check(printed: &str, expected: &[&str]) {
    let mut transcript = Transcript::default();
    printed.lines().for_each(|line| transcript.read(line));
    let mut told = Vec::new();
    for Part { results, problems, totals } in transcript.finish() {
        for Outcome { test, .. } in results {
            let line = test.location.map(|at| at.line.to_string()).unwrap_or_default();
            let output = test.attrs.value(key::OUTPUT).and_then(|text| text.lines().last()).unwrap_or_default();
            told.push(format!("{} {}|{line}|{}|{output}", test.outcome, test.name, test.message));
        }
        told.extend(problems.iter().map(|event| format!("{} {}", event.attrs.value(key::TYPE).unwrap(), event.text)));
        told.extend(totals.map(|totals| format!("{} {} {}", totals.passed, totals.failed, totals.skipped)));
    }
    assert_eq!(told, expected);
}

#[test]
fn a_result_takes_the_last_error_before_it() {
    check(
        "a.test.ts:\n(pass) cart > builds [0.27ms]\nerror: logged\n      at serve (/a/app.ts:9:1)\n1 | x\n2 | y\n    ^\n\
         error: expect(received).toBe(expected)\n\nError: 1\n\n      at <anonymous> (/a/a.test.ts:2:3)\n\
         (fail) cart > rounds [3.28ms]\n(todo) later\n✗ waits [103.11ms]\n  ^ this test timed out after 100ms.\n\
         error: once\n(pass) settles (attempt 2)\n\n2 tests failed:\n(fail) cart > rounds [3.28ms]\n\n \
         2 pass\n 1 todo\n 2 fail\nRan 5 tests across 1 file. [189.00ms]",
        &[
            "passed cart › builds|||",
            "failed cart › rounds|2|expect(received).toBe(expected)\n\nError: 1|      at serve (/a/app.ts:9:1)",
            "skipped later|||",
            "timed-out waits||this test timed out after 100ms.|",
            "flaky settles||once|",
            "2 2 1",
        ],
    );
}

#[test]
fn only_an_error_that_counts_as_failed_is_a_load_error() {
    let error = format!("a.test.ts:\n\n{UNHANDLED}\n{RULE}\nerror: no\n{RULE}\n");
    check(&format!("{error} 0 pass\n 1 fail\n 1 error\nRan 1 test across 1 file."), &["load-error no", "0 1 0"]);
    check(&format!("{error} 1 pass\n 0 fail\n 1 error\nRan 1 test across 1 file."), &["global-error no", "1 0 0"]);
}

#[test]
fn a_run_that_bails_out_is_counted_by_its_results() {
    check("a.test.ts:\nerror: no\n(fail) b\nRan 3 tests across 1 file. [4.00ms]", &["failed b||no|", "2 1 0"]);
}

#[test]
fn other_runners_marks_are_no_results() {
    check("✓ src/a.test.ts (3)\n 3 pass\nRan 3 tests in 0.1s", &[]);
}
