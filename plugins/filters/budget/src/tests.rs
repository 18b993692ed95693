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

#[test]
fn a_diff_keeps_its_signs_and_markers() {
    let same: String = (0..900).map(|n| format!("    row {n} is fine\n")).collect();
    check(
        800,
        &[("test", &format!("assert a == b\n{same}  - due 5O\n  ?      ^\n  + due 50\n  ?      ^\n{same}"))],
        expect![[r#"
            assert a == b
                row 899 is fine
              - due 5O
              ?      ^
              + due 50
              ?      ^
            --
        "#]],
    );
}

#[test]
fn a_further_failure_keeps_only_its_own_values() {
    let failure =
        |got: u32| format!("expect(received).toBe(expected)\nExpected: 5\nReceived: {got}\n    at f (a.js:1:2)");
    check(
        800,
        &[("test", &failure(7)), ("test", &failure(8))],
        expect![[r#"
        expect(received).toBe(expected)
        Expected: 5
        Received: 7
            at f (a.js:1:2)
        --
        Received: 8
        --
    "#]],
    );
}

#[test]
fn a_printed_page_comes_down_to_the_near_match() {
    let links: String =
        (0..40).map(|n| format!("    <a\n      href=\"/{n}\"\n    >\n      Aisle {n}\n    </a>\n")).collect();
    let message = format!(
        "Unable to find a label with the text of: Postcode\n\nIgnored nodes: comments\n<body>\n  <nav>\n{links}  </nav>\n  \
         <h1>\n    Delivery\n  </h1>\n  <label>\n    Post code\n  </label>\n</body>\n    at find (a.test.js:3:1)"
    );
    check(
        800,
        &[("test", &message)],
        expect![[r#"
        Unable to find a label with the text of: Postcode
            Delivery
          <label>
            Post code
            at find (a.test.js:3:1)
        --
    "#]],
    );
}

#[test]
fn a_near_match_stands_out_of_a_long_list() {
    let rows: String = (0..300).map(|n| format!("  [button \"Add article {n} to the order\"]\n")).collect();
    let tree = format!("[main]\n{rows}  [link \"Plase order\"]\n{rows}");
    let message = "Timeout\n  - waiting for getByRole('button', { name: 'Place order' })";
    check(
        800,
        &[("test", message), ("accessibility-tree", &tree)],
        expect![[r#"
        Timeout
          - waiting for getByRole('button', { name: 'Place order' })
        --
          [button "Add article 0 to the order"]
          [button "Add article 1 to the order"]
          [link "Plase order"]
        --
    "#]],
    );
}

#[test]
fn each_stack_of_a_race_keeps_its_heading_and_own_frames() {
    let stack = |name: &str| {
        format!("  shop.{name}()\n      {name}.go:7 +0x1\n  testing.tRunner()\n      /go/src/testing/testing.go:9 +0x2")
    };
    let message = format!(
        "WARNING: DATA RACE\nWrite by goroutine 8:\n{}\nPrevious read by goroutine 7:\n{}",
        stack("add"),
        stack("sum")
    );
    check(
        800,
        &[("test", &message)],
        expect![[r#"
        WARNING: DATA RACE
        Write by goroutine 8:
          shop.add()
              add.go:7 +0x1
        Previous read by goroutine 7:
          shop.sum()
              sum.go:7 +0x1
        --
    "#]],
    );
}

/// Failures, records and pages of many sizes, in which every line that holds `TELLING` should be shown.
fn random_items(random: &mut fastrand::Rng) -> Vec<Item> {
    let item = |number| {
        let (filler, cause) = (random.usize(..60), random.u32(..4));
        let lines = |line: &str| (0..filler).map(|n| format!("{line}{n}\n")).collect::<String>();
        let (kind, text) = match random.u8(..4) {
            0 => (
                "test",
                format!("TELLING {number}\n{0}- TELLING old {number}\n+ TELLING new {number}\n{0}", lines("  row ")),
            ),
            1 => ("log", format!("Error: TELLING\n{}    at TELLING (a.js:1:2)", lines("    at node_modules/a.js:1:"))),
            2 => ("problem", format!("TELLING {number} {}", "word ".repeat(filler * 3))),
            _ => ("accessibility-tree", format!("[navigation]\n{}[alert \"TELLING\"]", lines("  [link] "))),
        };
        Item { cause: Some(cause), overhead: random.u32(..MOST_OVERHEAD), ..Item::new(kind, ERROR, &text) }
    };
    (0..12).map(item).collect()
}

const MOST_OVERHEAD: u32 = 60;

/// The item and the offset of each byte that is kept, and what they cost.
fn kept(items: &[Item], token_budget: u32) -> (std::collections::BTreeSet<(usize, usize)>, u32) {
    let (mut bytes, mut cost) = (std::collections::BTreeSet::new(), 0);
    for pick in Budget::select(Request { token_budget, attrs: vec![] }, items.to_vec()).unwrap() {
        let item = &items[pick.index as usize];
        cost += item.overhead;
        for span in pick.spans.iter().map(|span| span.start as usize..span.end as usize) {
            cost += host::count_tokens(&[as_in_json(&item.text[span.clone()])])[0];
            bytes.extend(span.map(|at| (pick.index as usize, at)));
        }
    }
    (bytes, cost)
}

#[test]
fn a_larger_budget_never_shows_less_and_is_used_before_anything_telling_is_cut() {
    const DEAREST_PIECE: u32 = MOST_OVERHEAD + 75;
    for seed in 0..25 {
        let mut random = fastrand::Rng::with_seed(seed);
        let items = random_items(&mut random);
        let telling = |(index, item): (usize, &Item)| {
            Vec::from_iter(item.text.match_indices("TELLING").map(|(at, _)| (index, at)))
        };
        let telling: Vec<_> = items.iter().enumerate().flat_map(telling).collect();
        let (mut budget, mut before) = (DEAREST_PIECE, Default::default());
        while budget < 4_000 {
            let (bytes, cost) = kept(&items, budget);
            assert!(cost <= budget, "seed {seed}: {cost} tokens for a budget of {budget}");
            assert!(bytes.is_superset(&before), "seed {seed}: a budget of {budget} shows less");
            let is_all_told = telling.iter().all(|place| bytes.contains(place));
            assert!(
                is_all_told || cost + DEAREST_PIECE > budget,
                "seed {seed}: only {cost} of {budget} tokens are used"
            );
            (budget, before) = (budget + random.u32(1..=budget / 2), bytes);
        }
    }
}

#[test]
fn pytests_differing_items_stay_and_its_notes_go() {
    let error = "assert {'a': 1, ...} == {'a': 1, ...}\n  Omitting 9 identical items, use -vv to show\n  Differing items:\n  \
        {'k': 1} != {'k': 2}\n  Use -v to get more diff";
    check(
        800,
        &[("test", error)],
        expect![[r#"
        assert {'a': 1, ...} == {'a': 1, ...}
          Differing items:
          {'k': 1} != {'k': 2}
        --
    "#]],
    );
}

#[test]
fn the_elements_that_matched_are_shown_with_what_tells_them_apart() {
    let button = |id| format!("Ignored nodes: comments\n<button\n  id=\"{id}\"\n>\n  Save\n</button>\n");
    let error = format!("Found multiple elements\n{}{}(If this is intentional, then…)", button("top"), button("end"));
    check(
        800,
        &[("test", &error)],
        expect![[r#"
        Found multiple elements
        <button
          id="top"
          Save
        <button
          id="end"
          Save
        (If this is intentional, then…)
        --
    "#]],
    );
}
