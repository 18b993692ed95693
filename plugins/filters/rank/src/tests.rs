use super::*;
use expect_test::{Expect, expect};
use glassbox_sdk::level::{ERROR, FATAL, INFO, WARN};

/// `attrs` are `key=value` words.
fn item(kind: &str, level: u8, tests: &[u32], text: &str, attrs: &str) -> Item {
    let pair = |word: &str| {
        word.split_once('=').map_or((word.to_owned(), String::new()), |(k, v)| (k.to_owned(), v.to_owned()))
    };
    let count = tests.len().max(1) as u64;
    Item {
        tests: tests.to_vec(),
        count,
        attrs: attrs.split_whitespace().map(pair).collect(),
        ..Item::new(kind, level, text)
    }
}

fn test(number: u32, message: &str) -> Item {
    Item { time: number.into(), ..item("test", ERROR, &[number], message, &format!("location=a.js:{number}")) }
}

#[track_caller]
fn check(items: Vec<Item>, expect: Expect) {
    let picks = Rank::select(Request { token_budget: 800, attrs: vec![] }, items.clone()).unwrap();
    let line = |pick: &Pick| {
        let cause = pick.cause.map_or("-".to_owned(), |cause| cause.to_string());
        format!("{cause} {}{}\n", items[pick.index as usize].text, " +".repeat(pick.group.len()))
    };
    expect.assert_eq(&picks.iter().map(line).collect::<String>());
}

#[test]
fn a_quiet_line_of_the_failed_request_beats_a_warning_that_passing_tests_have() {
    check(
        vec![
            test(1, "expect(received).toBe(expected)"),
            item("network", WARN, &[1], "conflict", "request=5 status=409 method=POST url=http://a/pay"),
            item("log", WARN, &[1], "slow disk", "request=5 passing=4"),
            item("log", INFO, &[1], "INFO POST /pay 409 3ms", "request=5"),
            item("log", INFO, &[1], "card declined by the issuer", "request=5 last"),
            item("network", WARN, &[1], "icon", "request=6 status=404 resource=other url=http://a/favicon.ico"),
        ],
        expect![[r#"
            0 expect(received).toBe(expected)
            0 conflict
            0 card declined by the issuer
        "#]],
    );
}

#[test]
fn failures_with_one_lead_are_one_cause_and_causes_take_turns() {
    check(
        vec![
            test(1, "expect(a).toBe(b)"),
            test(2, "expect(c).toBe(d)"),
            test(3, "Timeout"),
            item("log", ERROR, &[1, 2], "pool exhausted", "request=5"),
            item("network", ERROR, &[1, 2], "internal", "request=5 status=500 url=http://a/x"),
            item("page-error", ERROR, &[3], "x is not a function", ""),
        ],
        expect![[r#"
            0 expect(a).toBe(b)
            1 Timeout
            1 x is not a function
            0 pool exhausted
            0 internal
            0 expect(c).toBe(d)
        "#]],
    );
}

#[test]
fn a_crash_is_the_cause_of_the_refused_connections_after_it() {
    check(
        vec![
            test(1, "expect(a).toBe(b)"),
            test(2, "goto failed"),
            item("log", FATAL, &[1], "out of file handles", "last-of-source"),
            item("network", ERROR, &[2], "refused", "request=9 failure=ECONNREFUSED url=http://a/y"),
        ],
        expect![[r#"
            0 expect(a).toBe(b)
            0 out of file handles
            0 refused
            0 goto failed
        "#]],
    );
}

#[test]
fn with_no_error_the_response_that_shares_the_failures_words_comes_first() {
    let response = |time, text, request| Item {
        time,
        ..item("network", INFO, &[1], text, &format!("request={request} status=200"))
    };
    check(
        vec![
            test(1, "expect: balance to be 10, was 0"),
            response(1, "{\"balances\":[]}", 1),
            response(2, "{\"theme\":\"dark\"}", 2),
            item("accessibility-tree", INFO, &[1], "[text \"0\"]", ""),
        ],
        expect![[r#"
            0 expect: balance to be 10, was 0
            0 [text "0"]
            0 {"balances":[]}
            0 {"theme":"dark"}
        "#]],
    );
}

/// Tests that failed at these lines of one file, with these messages.
fn failures(messages: &[(u32, &str)]) -> Vec<Item> {
    let at =
        |(number, &(line, message)): (u32, &(u32, &str))| Item { attrs: test(line, "").attrs, ..test(number, message) };
    (1..).zip(messages).map(at).collect()
}

#[test]
fn one_raise_is_one_cause_that_lists_its_values_after_the_other_causes() {
    let messages =
        [(7, "KeyError: north"), (7, "KeyError: south"), (7, "KeyError: north"), (7, "TypeError: no"), (9, "assert 0")];
    check(
        failures(&messages),
        expect![[r#"
        0 KeyError: north +
        1 TypeError: no
        2 assert 0
        0 KeyError: south
    "#]],
    );
}

#[test]
fn failures_at_different_lines_stay_apart() {
    let messages = [(1, "KeyError: 'id'"), (2, "KeyError: 'id'"), (3, "assert 1 == 2"), (4, "assert 1 == 2")];
    check(
        failures(&messages),
        expect![[r#"
        0 KeyError: 'id'
        1 KeyError: 'id'
        2 assert 1 == 2
        3 assert 1 == 2
    "#]],
    );
}

#[test]
fn a_fault_of_the_environment_is_one_cause_at_any_line() {
    check(
        (1..=7).map(|line| test(line, "Error: connect ECONNREFUSED 127.0.0.1:5432")).collect(),
        expect![[r#"
        0 Error: connect ECONNREFUSED 127.0.0.1:5432 + + +
        0 Error: connect ECONNREFUSED 127.0.0.1:5432
        0 Error: connect ECONNREFUSED 127.0.0.1:5432
        0 Error: connect ECONNREFUSED 127.0.0.1:5432
    "#]],
    );
}

#[test]
fn a_cause_in_other_words_comes_before_the_fourth_in_the_same() {
    let alike = (1..=5).map(|line| test(line, &format!("assert {line} == 0")));
    check(
        alike.chain([test(6, "OSError: read-only")]).collect(),
        expect![[r#"
        0 assert 1 == 0
        1 assert 2 == 0
        2 assert 3 == 0
        3 OSError: read-only
        4 assert 4 == 0
        5 assert 5 == 0
    "#]],
    );
}

#[test]
fn in_a_bare_log_the_rare_error_beats_the_flood() {
    let flood = |level, text| Item { count: 9_000, ..item("log", level, &[], text, "total=9000") };
    check(
        vec![
            flood(WARN, "slow"),
            flood(ERROR, "upstream timed out"),
            item("log", ERROR, &[], "disk full", ""),
            flood(INFO, "ok"),
        ],
        expect![[r#"
            - disk full
            - upstream timed out
            - slow
        "#]],
    );
}

#[test]
fn a_refusal_that_another_test_expects_is_still_shown_where_it_fails_one() {
    check(
        vec![
            test(1, "assert 404 == 200"),
            item("network", WARN, &[1], "no such item", "request=1 status=404 passing=1 green"),
        ],
        expect![[r#"
        0 assert 404 == 200
        0 no such item
    "#]],
    );
}

#[test]
fn refusals_by_two_services_are_two_causes() {
    check(
        vec![test(1, "connect ECONNREFUSED 127.0.0.1:5432"), test(2, "connect ECONNREFUSED 127.0.0.1:6379")],
        expect![[r#"
        0 connect ECONNREFUSED 127.0.0.1:5432
        1 connect ECONNREFUSED 127.0.0.1:6379
    "#]],
    );
}

#[test]
fn one_raise_is_one_cause_whatever_its_values_say() {
    let messages = [
        (7, "DbError: no such table: users"),
        (7, "DbError: no such table: orders"),
        (9, "[StateError: unexpected 0xabcdef0123"),
        (9, "StateError: unexpected 0xabcdef0124"),
    ];
    check(
        failures(&messages),
        expect![[r#"
        0 DbError: no such table: users
        1 [StateError: unexpected 0xabcdef0123
        0 DbError: no such table: orders
        1 StateError: unexpected 0xabcdef0124
    "#]],
    );
}

#[test]
fn failures_that_name_one_reason_are_one_cause_and_a_bare_status_is_no_reason() {
    let refusal = |test, body, attrs| item("network", WARN, &[test], body, attrs);
    check(
        vec![
            test(1, "expected 200, got 400"),
            test(2, "expected 401, got 400"),
            test(3, "expected 201, got 404"),
            test(4, "expected 204, got 404"),
            refusal(1, "tenant header missing", "status=400 url=http://a/carts passing=1"),
            refusal(2, "tenant header missing", "status=400 url=http://a/orders"),
            refusal(3, "{\"detail\":\"Not Found\"}", "status=404 url=http://a/tags"),
            refusal(4, "{\"detail\":\"Not Found\"}", "status=404 url=http://a/notes"),
        ],
        expect![[r#"
            0 expected 200, got 400
            1 expected 201, got 404
            2 expected 204, got 404
            0 tenant header missing
            1 {"detail":"Not Found"}
            2 {"detail":"Not Found"}
            0 tenant header missing
            0 expected 401, got 400
        "#]],
    );
}

#[test]
fn an_exception_that_an_in_process_client_passes_on_is_one_cause_on_any_route() {
    let raised = |number| item("test", ERROR, &[number], "KeyError: 'agent'", "location=views.py:9 file=tests.py");
    let answer = |test, attrs| item("network", ERROR, &[test], "Server Error", attrs);
    check(
        vec![
            raised(1),
            raised(2),
            answer(1, "status=500 in-process url=/a"),
            answer(2, "status=500 in-process url=/b"),
        ],
        expect![[r#"
            0 KeyError: 'agent' +
            0 Server Error
            0 Server Error
        "#]],
    );
}

#[test]
fn the_first_causes_last_statement_comes_before_a_fourth_cause() {
    let mut items = Vec::from_iter((1..=4).map(|number| test(number, &format!("assert 0 == {number}"))));
    items.push(item("sql", INFO, &[1], "select id from carts", "rows=0"));
    check(
        items,
        expect![[r#"
        0 assert 0 == 1
        1 assert 0 == 2
        2 assert 0 == 3
        0 select id from carts
        3 assert 0 == 4
    "#]],
    );
}
