//! What a summary shows of a failure, and how that grows with the budget.

use crate::support::{Project, assert_hides, assert_shows, flatten};
use serde_json::{Value, json};
use std::collections::BTreeSet;

#[test]
#[ignore = "needs pytest"]
fn pytest_failures_keep_their_values_function_statement_and_markers() {
    let project = Project::new().with_python();
    project.write("rates.py", "def rate_of(currency):\n    raise LookupError(f'no rate for {currency}')\n");
    let tests = r#"
import pytest, rates
@pytest.mark.parametrize("n", range(3), ids=lambda n: "a long case " * 30 + f"number {n}")
def test_rate(n):
    rates.rate_of(["gold", "tin", "lead"][n])
def test_refuses():
    with pytest.raises(ValueError):
        int(
            "-12"
        )
def test_label():
    assert "due in 30 days" == "due in 3O days"
"#;
    let causes = project.write("test_a.py", tests).run(&[], "pytest --junitxml=../r.xml")["causes"].take();
    assert_eq!((&causes[0]["failures"], causes.as_array().unwrap().len()), (&json!(3), 3), "{causes:#}");
    assert_shows(&causes[0], &["gold", "tin", "lead", "number 0]", "number 2]"]);
    assert_eq!(
        [&causes[0]["at"], &causes[0]["function"], &causes[1]["function"]],
        [&json!("rates.py:2"), &json!("rate_of"), &Value::Null]
    );
    assert_eq!(causes[1]["code"], r#"with pytest.raises(ValueError): int("-12")"#);
    assert_shows(&causes[2]["error"], &["- due in 3O days\n  ?         ^\n  + due in 30 days"]);
    assert_shows(&project.digest(&["../r.xml"])["causes"][0], &["gold", "tin", "lead", "rate_of"]);
}

#[test]
#[ignore = "needs Node.js"]
fn the_changed_lines_of_a_huge_diff_are_shown_wherever_they_are() {
    let test = r"
const same = '  an unchanged line of the report\n'.repeat(12000);
require('node:test')('report', () => {
  throw new Error(`differs\n${same}- net: ${70 + 1}\n+ net: ${70 + 2}\n${same}+ tax: ${70 + 3}\n${same}`);
});";
    let summary = Project::new().write("a.test.js", test).run(&[], "node --test a.test.js");
    assert_shows(&summary["causes"][0]["error"], &["- net: 71\n+ net: 72", "+ tax: 73"]);
}

#[test]
#[ignore = "needs gcc"]
fn a_sanitizer_tells_where_memory_was_allocated_and_freed() {
    let source = "#include <stdlib.h>\nchar *open_buffer(void) { return malloc(8); }\n\
        void close_buffer(char *b) { free(b); }\nint main(void) { char *b = open_buffer(); close_buffer(b); return *b; }";
    let project = Project::new();
    assert!(project.write("a.c", source).bare("cc -g -fsanitize=address a.c").status.success());
    let summary = project.run(&[], "./a.out");
    assert_shows(&summary["output"], &["freed by", "close_buffer a.c:3", "allocated by", "open_buffer a.c:2"]);
    assert_hides(&summary, &["Shadow byte", "libc"]);
}

/// Many repeats of one failure, and after them some that differ, with diffs and stacks.
fn report(random: &mut fastrand::Rng) -> String {
    let case = |name: String, text: String| format!("<testcase name='{name}'><failure>{text}</failure></testcase>");
    let repeat = |n| case(format!("pays {n}"), format!("RangeError: amount {n}7 is odd\n    at check (pay.js:3:1)"));
    let other = |n: usize| {
        let same: String = (0..random.usize(..40)).map(|row| format!("  row{n}x{row}\n")).collect();
        let frames: String =
            (0..random.usize(1..7)).map(|depth| format!("\n    at f{n}x{depth} (cart.js:{n}{depth}:1)")).collect();
        case(format!("other{n}"), format!("Error: list{n} differs\n{same}- old{n}\n+ new{n}\n{same}{frames}"))
    };
    format!("<testsuite>{}</testsuite>", (0..150).map(repeat).chain((1..6).map(other)).collect::<String>())
}

#[test]
fn a_larger_budget_shows_no_less_and_is_used_up_before_a_failure_is_left_out() {
    let project = Project::new();
    let first = project.write("r.xml", report(&mut fastrand::Rng::with_seed(7))).digest(&["r.xml"]);
    assert_eq!(first["causes"][0]["failures"], 150);
    assert_shows(&first["causes"], &["amount 17", "new1", "new2", "new3", "new4", "new5"]);

    let words = |causes: &Value| -> BTreeSet<String> {
        flatten(causes).split(|c: char| !c.is_alphanumeric()).map(str::to_owned).collect()
    };
    let mut before = BTreeSet::new();
    for budget in [200, 240, 300, 410, 560, 777, 1_300, 4_000] {
        let reply = project.query(&["summary", "--budget", &budget.to_string()]);
        let shown = words(&reply["summary"]["causes"]);
        assert!(shown.is_superset(&before), "{budget} tokens lack {:?}", before.difference(&shown));
        let tokens = glassbox_budget::count_tokens(&reply.to_string());
        let is_whole = reply["summary"]["omitted"] == json!({});
        assert!((tokens + 70 > budget || is_whole) && tokens <= budget, "{tokens} of {budget} tokens: {reply}");
        before = shown;
    }
}
