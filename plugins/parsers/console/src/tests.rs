use super::*;
use expect_test::{Expect, expect};
use glassbox_sdk::{AttrsExt, level};

const GITHUB: &str = include_str!("../../../../tests/fixtures/ci-logs/github.log");
const GITLAB: &str = include_str!("../../../../tests/fixtures/ci-logs/gitlab.log");

fn source(stream: &str) -> Attrs {
    vec![("stream".to_owned(), stream.to_owned())]
}

/// Each record, with the step that it starts.
fn parse(log: &[u8], mut chunk_bytes: impl FnMut() -> usize) -> Vec<(LogRecord, Option<String>)> {
    let mut parser = Console::open(&source("file"), log).unwrap();
    let (mut records, mut rest, mut is_finished) = (Vec::new(), log, false);
    while !is_finished {
        let mut batch = Batch::default();
        is_finished = rest.is_empty();
        match rest.split_off(..chunk_bytes().min(rest.len())) {
            Some(chunk) if !is_finished => parser.feed(chunk, &mut batch),
            _ => parser.finish(&mut batch),
        }
        let first = records.len();
        records.extend(batch.records.iter().map(|&record| (record, None)));
        for (index, attrs) in batch.attrs {
            records[first + index as usize].1 = attrs.value("step").map(str::to_owned);
        }
    }
    assert_eq!(records.pop().unwrap().0.length, 0, "an empty record closes the log");
    records
}

#[track_caller]
fn check(log: &str, expect: Expect) {
    let records = parse(log.as_bytes(), || usize::MAX);
    assert_eq!(records, parse(log.as_bytes(), || 1), "the chunk size changed the records");
    let parser = Console::open(&source("file"), log.as_bytes()).unwrap();
    let mut rendered = String::new();
    for (record, step) in records {
        rendered.extend(step.map(|name| format!("[{name}]\n")));
        let name = match record.level {
            level::TRACE => continue,
            level::DEBUG => "debug",
            level::WARN => "warn",
            level::ERROR => "error",
            level::FATAL => "fatal",
            _ => "-",
        };
        let text = parser.display(&log[record.offset as usize..][..record.length as usize]);
        if !text.is_empty() {
            rendered += &format!("{name:5} {}\n", text.replace('\n', "\n      "));
        }
    }
    expect.assert_eq(&rendered);
}

#[test]
fn a_github_job_has_steps_and_its_scripts_are_no_errors() {
    check(
        GITHUB,
        expect![[r#"
        -     Complete job name: test (22)
        [Run actions/checkout@v4]
        debug with:
                fail-on-error: true
        error error: pathspec 'cache' did not match any file(s) known to git
        [Run npm test || echo "error: tests FAILED"]
        debug npm test || echo "error: tests FAILED"
              test -f coverage.json
        -      PASS  src/errors.test.js
        -       ✓ shows an error: card declined (3 ms)
        error  FAIL  src/cart.test.js
        error   ● Cart › adds tax
                  expect(received).toBe(expected) // Object.is equality
                  Expected: 108
                  Received: 107
                    3 | test('adds tax', () => {
                  > 4 |   expect(total([100])).toBe(108);
                    5 | });
                    at Object.toBe (src/cart.test.js:4:24)
        error Tests:       1 failed, 1 passed, 2 total
        error ##[error]Process completed with exit code 1.
        [Post job cleanup]
    "#]],
    );
}

#[test]
fn a_gitlab_verdict_belongs_to_the_last_command() {
    check(
        GITLAB,
        expect![[r#"
        -     Running with gitlab-runner 17.9.0 (c4cbe9dd)
        [get_sources]
        -     Getting source from Git repository
        -     Checking out 3f2a1b9c as detached HEAD (ref is main)...
        [step_script]
        -     Executing "step_script" stage of the job script
        [step_script: pip install -r requirements.txt]
        -     $ pip install -r requirements.txt
        -     Wheels
        -     Downloading mypy 100%
        error ERROR: pip's dependency resolver does not take into account all the packages that are installed.
        [step_script: mypy shop]
        -     $ mypy shop
        error shop/cart.py:3: error: Name "tax" is not defined  [name-defined]
        error Found 1 error in 1 file (checked 4 source files)
        [after_script]
        [cleanup_file_variables]
        [step_script: mypy shop]
        error ERROR: Job failed: exit code 1
    "#]],
    );
}

#[test]
fn the_columns_and_escapes_of_gh_are_dropped() {
    let log = "lint\tLint\t\u{feff}2026-03-01T10:00:00.1000000Z ##[group]Run make lint
lint\tLint\t2026-03-01T10:00:00.2000000Z ^[[36;1mmake lint^[[0m
lint\tLint\t2026-03-01T10:00:00.3000000Z ##[endgroup]
lint\tLint\t2026-03-01T10:00:00.4000000Z ##[group]Run the linters
lint\tLint\t2026-03-01T10:00:01.0000000Z a.go:3:1: ^[[31munused import^[[0m
";
    check(
        log,
        expect![[r#"
        [Run make lint]
        debug make lint
        error a.go:3:1: unused import
    "#]],
    );
    assert_eq!(parse(log.as_bytes(), || 64).last().unwrap().0.time, 1_772_359_201_000_000_000);
}

#[test]
fn other_ci_systems_lose_their_stamps() {
    check(
        "[Pipeline] sh\n[2026-03-01T10:00:00.123Z] + make\n10:00:01  make: *** [all] Error 2\n",
        expect![[r#"
        -     [Pipeline] sh
        -     + make
        error make: *** [all] Error 2
    "#]],
    );
    check(
        "\x1b_bk;t=1772359200000\x07$ make\n",
        expect![[r#"
        -     $ make
    "#]],
    );
    check(
        "2026-03-01T10:00:00.1000000Z ##[section]Starting: Build\n2026-03-01T10:00:00.2000000Z hello\n",
        expect![[r#"
        [Build]
        -     Starting: Build
        -     hello
    "#]],
    );
}

#[test]
fn a_programs_own_stamps_stay_and_redraws_go() {
    check(
        "2026-03-01T10:00:00Z ERROR pool is empty\n 10%\r 60%\r\x1b[2Kdone\n#7 1.25 error: no disk\n",
        expect![[r#"
        error 2026-03-01T10:00:00Z ERROR pool is empty
        -     done
        error error: no disk
    "#]],
    );
}

#[test]
fn a_diagnostic_keeps_its_continuation() {
    check(
        "error[E0425]: cannot find value `tax`
 --> cart.rs:6:26
  |
6 |     tax
  |     ^^^ not found in this scope
help: a constant with a similar name exists

/shop/cart.js
  1:7   warning  'a' is unused       no-unused-vars
  3:10  error    'b' is not defined  no-undef

npm error Missing script: \"biuld\"
npm error   npm run
[ERROR] /shop/Cart.java:[3,9] cannot find symbol
[ERROR]   symbol: variable tax
│ Error: Unsupported argument
│   on main.tf line 3
done
",
        expect![[r#"
            error error[E0425]: cannot find value `tax`
                   --> cart.rs:6:26
                  6 |     tax
                    |     ^^^ not found in this scope
                  help: a constant with a similar name exists
            error /shop/cart.js
                    1:7   warning  'a' is unused       no-unused-vars
                    3:10  error    'b' is not defined  no-undef
            error npm error Missing script: "biuld"
                  npm error   npm run
            error [ERROR] /shop/Cart.java:[3,9] cannot find symbol
                  [ERROR]   symbol: variable tax
            error │ Error: Unsupported argument
                  │   on main.tf line 3
            -     done
        "#]],
    );
}

#[test]
fn a_failed_test_keeps_its_report_and_a_passed_one_is_no_error() {
    check(
        "--- PASS: TestError (0.00s)
--- FAIL: TestTotal (0.00s)
    cart_test.go:9: got 107, want 108
____ test_total ____

>       assert total() == 108
E       assert 107 == 108

test_cart.py:9: AssertionError
==== 1 failed in 0.04s ====
Traceback (most recent call last):
  File \"load.py\", line 4, in <module>
    fail(\"error: no file\")
shop.Empty: no file
",
        expect![[r#"
            -     --- PASS: TestError (0.00s)
            error --- FAIL: TestTotal (0.00s)
                      cart_test.go:9: got 107, want 108
            error ____ test_total ____
                  >       assert total() == 108
                  E       assert 107 == 108
                  test_cart.py:9: AssertionError
            error ==== 1 failed in 0.04s ====
            error Traceback (most recent call last):
                    File "load.py", line 4, in <module>
                      fail("error: no file")
                  shop.Empty: no file
        "#]],
    );
}

#[test]
fn claims_jobs_streams_and_builds_but_no_services() {
    let sniff = |stream, sample: &str| Console::sniff(&source(stream), sample.as_bytes());
    assert_eq!([sniff("file", GITHUB), sniff("file", GITLAB), sniff("stderr", "")], [90, 90, 70]);
    assert_eq!(sniff("file", "cart.c:5:15: error: expected ';'\n"), 40);
    assert_eq!(sniff("file", "listening on 3000\nError: pool is empty\n    at take (pool.js:3:1)\n"), 0);
    assert_eq!(sniff("container", "--- FAIL: TestTotal\n"), 0);
}

#[test]
fn chunk_boundaries_never_change_the_records() {
    let tools = [
        include_str!("../../../../tests/fixtures/ci-logs/tools/pytest.log"),
        include_str!("../../../../tests/fixtures/ci-logs/tools/libtest.log"),
        include_str!("../../../../tests/fixtures/ci-logs/tools/node.log"),
    ];
    let long_line = format!("  {}", "é".repeat(3000));
    let lines: Vec<&str> =
        [GITHUB, GITLAB, &long_line].into_iter().chain(tools).flat_map(|log| log.split('\n')).collect();
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut log = String::new();
        for _ in 0..20 {
            for line in lines[random.usize(..lines.len())..].iter().take(random.usize(1..8)) {
                let end = if random.u8(..8) == 0 { line.floor_char_boundary(random.usize(..80)) } else { line.len() };
                log.extend([&line[..end], if random.u8(..20) == 0 { "" } else { "\n" }]);
            }
        }
        let records = parse(log.as_bytes(), || usize::MAX);
        assert_eq!(records, parse(log.as_bytes(), || random.usize(1..300)), "seed {seed}");
        let ascend = records.windows(2).all(|pair| pair[0].0.offset + u64::from(pair[0].0.length) < pair[1].0.offset);
        assert!(ascend, "seed {seed}: records overlap");
    }
}
