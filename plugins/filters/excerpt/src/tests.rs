use super::*;
use expect_test::{Expect, expect};
use glassbox_sdk::level;

/// Records are parted by `¶`, or else by line. One that reads `[name]` starts a step.
fn output(source: &str, text: &str) -> Vec<Item> {
    let mut step = None;
    let mut items = Vec::new();
    for record in text.split(if text.contains('¶') { '¶' } else { '\n' }).map(|record| record.trim_matches('\n')) {
        if let Some(name) = record.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            step = Some(name);
        } else if !record.is_empty() {
            let mut item = Item { source: source.to_owned(), ..Item::new("output", level::UNKNOWN, record) };
            step.inspect(|name| item.attrs.add("step", name));
            items.push(item);
        }
    }
    items
}

fn select(status: &str, token_budget: u32, items: &[Item]) -> Vec<Pick> {
    let attrs = vec![("status".to_owned(), status.to_owned())];
    Excerpt::select(Request { token_budget, attrs }, items.to_vec()).unwrap()
}

fn shown(pick: &Pick, items: &[Item]) -> String {
    let text = &items[pick.index as usize].text;
    let spans: Vec<&str> = pick.spans.iter().map(|span| &text[span.start as usize..span.end as usize]).collect();
    if spans.is_empty() { text.clone() } else { spans.join("\n…\n") }
}

/// Expects the picks in their order of importance.
#[track_caller]
fn check(status: &str, budget: u32, items: &[Item], expect: Expect) {
    let line = |pick: &Pick| match pick.group.len() {
        0 => format!("{}\n", shown(pick, items)),
        others => format!("{} (×{})\n", shown(pick, items), others + 1),
    };
    expect.assert_eq(&select(status, budget, items).iter().map(line).collect::<String>());
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

#[test]
fn a_short_output_is_kept_whole() {
    check(
        "FAILED",
        800,
        &output("stdout", "Checking the lock\nheld by deploy-7\nbye"),
        expect![[r#"
        bye
        held by deploy-7
        Checking the lock
    "#]],
    );
}

#[test]
fn a_green_run_keeps_its_closing_lines() {
    check(
        "OK",
        800,
        &output("stdout", "error: retrying\nok 1\n3 passed\nDone in 2s"),
        expect![[r#"
        3 passed
        Done in 2s
    "#]],
    );
}

#[test]
fn a_timeout_keeps_the_last_lines() {
    let log = format!("error: cache is cold\n{}=== RUN TestDeadlock", lines(300, |n| format!("--- PASS: Test{n}")));
    check(
        "TIMEOUT",
        30,
        &output("stdout", &log),
        expect![[r#"
        === RUN TestDeadlock
        --- PASS: Test299
        --- PASS: Test298
    "#]],
    );
}

#[test]
fn only_the_failed_step_counts() {
    let log = "[Run ./configure]\nprobe.c:1:1: error: no such header\n[Run make]\ncart.c:5:1: error: expected ';'
##[error]Process completed with exit code 2.\n[Run upload]\nuploaded 3 files";
    check(
        "FAILED",
        800,
        &output("job.log", log),
        expect![[r#"
        cart.c:5:1: error: expected ';'
        ##[error]Process completed with exit code 2.
    "#]],
    );
}

#[test]
fn an_error_that_a_passing_test_provoked_gives_way() {
    let log = format!(
        "Error: card declined\n--- PASS: TestDecline\n{}Error: tax table is empty\n--- FAIL: TestTotal",
        lines(100, |n| format!("=== RUN Test{n}"))
    );
    check(
        "FAILED",
        28,
        &output("stdout", &log),
        expect![[r#"
        --- FAIL: TestTotal
        Error: tax table is empty
        Error: card declined
    "#]],
    );
}

#[test]
fn errors_share_the_budget_and_repeats_fold() {
    let frames = lines(60, |n| format!("    at step{n} (src/steps.js:{n}:1)"));
    let repeats = lines(40, |n| format!("Error: port {n} is taken¶"));
    let log = format!("TypeError: cart is null\n{frames}¶{repeats}RangeError: tax is negative");
    check(
        "FAILED",
        70,
        &output("stderr", &log),
        expect![[r#"
        TypeError: cart is null
            at step0 (src/steps.js:0:1)
            at step1 (src/steps.js:1:1)
            at step2 (src/steps.js:2:1)
        Error: port 0 is taken (×40)
        RangeError: tax is negative
    "#]],
    );
}

#[test]
fn a_long_line_is_cut_around_its_error() {
    let log = format!("test_cart.py {}Fatal Python error: Aborted", ".".repeat(900));
    check(
        "FAILED",
        800,
        &output("stdout", &log),
        expect![[r#"
        Fatal Python error: Aborted
    "#]],
    );
}

#[test]
fn beside_a_report_only_news_is_kept() {
    let mut items = vec![Item::new("test", level::ERROR, "AssertionError: expected 200 to equal 500")];
    items.extend(output("stdout", "✓ lists\n✕ pays\nAssertionError: expected 200 to equal 500\n1 failed"));
    items.extend(output("stderr", "panic: assignment to entry in nil map"));
    items.push(Item::new("log", level::INFO, "served"));
    check(
        "FAILED",
        800,
        &items,
        expect![[r#"
        AssertionError: expected 200 to equal 500
        served
        panic: assignment to entry in nil map
    "#]],
    );
}

#[test]
fn a_diff_comes_down_to_its_changed_lines_however_far_they_are() {
    let same = lines(500, |n| format!("  row {n}¶"));
    let log = format!(
        "FAIL: test_report (t.T.test_report)¶AssertionError: texts differ¶{same}- due 5O¶?      ^¶+ due 50¶{same}"
    );
    check(
        "FAILED",
        800,
        &output("stderr", &log),
        expect![[r#"
        AssertionError: texts differ
        - due 5O
        ?      ^
        + due 50
        FAIL: test_report (t.T.test_report)
          row 499
          row 498
          row 497
    "#]],
    );
}

#[test]
fn a_sanitizer_tells_where_the_memory_was_freed_and_allocated() {
    let stack = |name: &str| {
        let inner = lines(9, |n| format!("    #{n} 0x7f in std::vector::grow{n} /usr/include/c++/12/vector:{n}"));
        format!("{inner}    #9 0x55 in {name} cart.cc:7\n    #10 0x7f in __libc_start_main ../csu/libc-start.c:360")
    };
    let log = format!(
        "==7==ERROR: AddressSanitizer: heap-use-after-free¶READ of size 4 at 0x60 thread T0\n{}¶freed by thread T0 here:\n{}¶\
         previously allocated by thread T0 here:\n{}¶Shadow bytes around the buggy address:¶=>0x0c: fa fa[fd]fd¶\
         Shadow byte legend:¶  Freed heap region:       fd",
        stack("total"),
        stack("clear"),
        stack("add")
    );
    check(
        "FAILED",
        2_000,
        &output("stderr", &log),
        expect![[r#"
        ==7==ERROR: AddressSanitizer: heap-use-after-free
        READ of size 4 at 0x60 thread T0
        …
            #9 0x55 in total cart.cc:7
        freed by thread T0 here:
        …
            #9 0x55 in clear cart.cc:7
        previously allocated by thread T0 here:
        …
            #9 0x55 in add cart.cc:7
    "#]],
    );
}

#[test]
fn a_runners_frames_are_left_out_where_the_test_has_its_own() {
    let log = "Error: no such row\n    at find (cart.js:4:9)\n    at run (node_modules/mocha/lib/runner.js:1:2)";
    check(
        "FAILED",
        800,
        &output("stdout", &format!("{log}¶")),
        expect![[r#"
        Error: no such row
            at find (cart.js:4:9)
    "#]],
    );
}

#[test]
fn a_larger_budget_never_shows_less_and_no_error_is_cut_while_there_is_room() {
    let log = include_str!("../../../../tests/fixtures/ci-logs/tools/pytest.log");
    // An error before a test that passes counts as provoked by it.
    let is_other = |line: &&str| !line.trim().is_empty() && diagnostics::classify(line) != diagnostics::Kind::Passed;
    let others: Vec<&str> = log.lines().filter(is_other).collect();
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let errors: Vec<String> = (0..15).map(|n| format!("RangeError: size {} is too large", 1_000 + n)).collect();
        let record =
            |error: &String| format!("{error}\n    at check (size.js:3:1)¶{}¶", others[random.usize(..others.len())]);
        let items = output("stdout", &errors.iter().map(record).collect::<String>());
        let (mut budget, mut before) = (20, Vec::<String>::new());
        while budget < 3_000 {
            let text: String = select("FAILED", budget, &items).iter().map(|pick| shown(pick, &items) + "\n").collect();
            assert!(before.iter().all(|line| text.contains(line)), "seed {seed}: a budget of {budget} shows less");
            let is_full = text.len() + 400 > 2 * budget as usize;
            assert!(is_full || errors.iter().all(|error| text.contains(error)), "seed {seed}, budget {budget}: {text}");
            before = text.lines().filter(|&line| line != "…").map(str::to_owned).collect();
            budget += random.u32(1..=budget);
        }
    }
}

#[test]
fn picks_are_sound_and_within_the_budget() {
    let log = include_str!("../../../../tests/fixtures/ci-logs/tools/pytest.log").to_owned()
        + include_str!("../../../../tests/fixtures/ci-logs/tools/make-gcc.log")
        + &format!("{} error: {}", "é".repeat(500), "ü".repeat(500));
    let lines: Vec<&str> = log.lines().collect();
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let record = |_| {
            lines[random.usize(..lines.len())..].iter().take(random.usize(1..9)).copied().collect::<Vec<_>>().join("\n")
        };
        let items = output("stdout", &(0..30).map(record).collect::<Vec<_>>().join("¶"));
        let budget = random.u32(..600);
        let picks = select(["FAILED", "TIMEOUT", "OK"][seed as usize % 3], budget, &items);

        let mut indices: Vec<u32> =
            picks.iter().flat_map(|pick| pick.group.iter().copied().chain([pick.index])).collect();
        indices.sort_unstable();
        assert!(indices.is_sorted_by(|a, b| a < b), "seed {seed}: an index is used twice");
        assert!(picks.iter().all(|pick| pick.spans.is_sorted_by(|a, b| a.end < b.start)), "seed {seed}");
        assert!(picks.iter().flat_map(|pick| &pick.spans).all(|span| span.start < span.end), "seed {seed}");
        let bytes: usize = picks.iter().map(|pick| shown(pick, &items).replace("\n…", "").len()).sum();
        assert!(bytes <= 3 * budget as usize, "seed {seed}: {bytes} bytes for {budget} tokens");
    }
}
