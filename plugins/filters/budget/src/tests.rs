use super::*;
use expect_test::{Expect, expect};
use glassbox_sdk::level::ERROR;

#[track_caller]
fn check(token_budget: u32, items: &[(&str, &str)], expect: Expect) {
    let items: Vec<Item> =
        items.iter().map(|(kind, text)| Item { cause: Some(0), ..Item::new(kind, ERROR, text) }).collect();
    let picks = Budget::select(Request { token_budget, attrs: vec![] }, items.clone()).unwrap();
    let shown = |pick: &Pick| {
        let text = &items[pick.index as usize].text;
        let spans = pick.spans.iter().map(|span| text[span.start as usize..span.end as usize].trim_end());
        format!("{}\n--\n", spans.collect::<Vec<_>>().join("\n"))
    };
    expect.assert_eq(&picks.iter().map(shown).collect::<String>());
}

#[test]
fn a_python_chain_keeps_both_exceptions_and_the_own_frames() {
    let record = "ERROR job crashed\nTraceback (most recent call last):\n  File \"app/db.py\", line 9, in save\n    cursor.execute(sql)\n  File \"/v/site-packages/orm/core.py\", line 80, in execute\n    raise err\nsqlite3.IntegrityError: NOT NULL constraint failed\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"/v/site-packages/jobs/run.py\", line 1, in run\n    job()\n  File \"app/jobs.py\", line 4, in job\n    raise SaveFailed() from error\napp.jobs.SaveFailed: could not save";
    check(
        800,
        &[("log", record)],
        expect![[r#"
        ERROR job crashed
          File "app/db.py", line 9, in save
            cursor.execute(sql)
        sqlite3.IntegrityError: NOT NULL constraint failed
          File "app/jobs.py", line 4, in job
            raise SaveFailed() from error
        app.jobs.SaveFailed: could not save
        --
    "#]],
    );
}

#[test]
fn a_large_diff_comes_down_to_what_differs_and_where() {
    let row = |id: u32, qty: &str| {
        format!("      Object {{\n        \"id\": {id},\n        \"note\": \"none\",\n{qty}      }},\n")
    };
    let same: String = (1..40).map(|id| row(id, "        \"qty\": 1,\n")).collect();
    let changed = row(40, "-       \"qty\": 1,\n+       \"qty\": 7,\n");
    let message = format!(
        "expect(received).toEqual(expected)\n\n- Expected  - 1\n+ Received  + 1\n\n  Object {{\n    \"rows\": Array [\n{same}{changed}    ],\n  }}"
    );
    check(
        800,
        &[("test", &message)],
        expect![[r#"
            expect(received).toEqual(expected)
            - Expected  - 1
            + Received  + 1
              Object {
                "rows": Array [
                  Object {
                    "id": 40,
                    "note": "none",
            -       "qty": 1,
            +       "qty": 7,
            --
        "#]],
    );
}

#[test]
fn two_long_values_keep_the_place_where_they_part() {
    let long = |word: &str| format!("{}{word} {}", "aaaaaaaaa ".repeat(200), "bbbbbbbbb ".repeat(200));
    let message = format!("expect(received).toBe(expected)\nExpected: {}\nReceived: {}", long("LEFT"), long("RIGHT"));
    let items = vec![Item::new("test", ERROR, &message)];
    let picks = Budget::select(Request { token_budget: 4_000, attrs: vec![] }, items).unwrap();
    let kept: String = picks[0].spans.iter().map(|span| &message[span.start as usize..span.end as usize]).collect();
    assert!(kept.contains("LEFT") && kept.contains("RIGHT") && kept.len() < message.len() / 4, "{kept}");
}

#[test]
fn under_pressure_a_later_error_beats_an_earlier_ones_callers() {
    let first = "Error: first\n    at a (src/a.js:1:1)\n    at b (src/b.js:2:2)\n    at c (src/c.js:3:3)";
    check(
        22,
        &[("log", first), ("log", "Error: second")],
        expect![[r#"
        Error: first
            at a (src/a.js:1:1)
        --
        Error: second
        --
    "#]],
    );
}

#[test]
fn a_page_keeps_its_dialog_and_what_the_test_looked_for() {
    let links: String = (0..30).map(|n| format!("  [link \"Page {n}\"]\n")).collect();
    let tree = format!(
        "[navigation]\n{links}[main]\n  [text \"Balance: 0\"]\n  [text \"Welcome\"]\n[dialog \"Cookies\"]\n  [button \"Accept\"]"
    );
    check(
        42,
        &[("test", "balance is wrong"), ("accessibility-tree", &tree)],
        expect![[r#"
        balance is wrong
        --
          [text "Balance: 0"]
          [text "Welcome"]
        [dialog "Cookies"]
          [button "Accept"]
        --
    "#]],
    );
}

#[test]
fn an_error_page_is_read_without_its_markup() {
    let page = format!(
        "<html><style>{}</style><h1>Bad Gateway</h1>\n<p>upstream closed</p></html>",
        "a{color:red}".repeat(60)
    );
    check(
        800,
        &[("network", &page)],
        expect![[r#"
        Bad Gateway
        upstream closed
        --
    "#]],
    );
}

#[test]
fn bare_numbers_are_no_repeats() {
    check(
        800,
        &[("test", "Expected value to be equal to:\n  200\nReceived:\n  500")],
        expect![[r#"
        Expected value to be equal to:
          200
        Received:
          500
        --
    "#]],
    );
}
