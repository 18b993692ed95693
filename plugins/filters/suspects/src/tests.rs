use super::*;
use glassbox_sdk::level;

fn test(number: u32, cause: u32, name: &str, message: &str, attrs: &[(&str, &str)]) -> Item {
    let attrs =
        attrs.iter().chain(&[(key::NAME, name)]).map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
    Item { tests: vec![number], cause: Some(cause), attrs, ..Item::new(kind::TEST, level::ERROR, message) }
}

/// `place` is `function:line`. The flags follow the count of passing tests.
fn line(place: &str, tests: &[u32], passing: &str, text: &str) -> Item {
    let (function, number) = place.split_once(':').unwrap();
    let (passing, flags) = passing.split_once(' ').unwrap_or((passing, ""));
    let attrs = [
        (key::FUNCTION, function),
        (key::FILE, "shop.py"),
        (key::FIRST_LINE, "1"),
        (key::LINE, number),
        (key::PASSING, passing),
    ];
    let flags = flags.split_whitespace().map(|flag| flag.split_once('=').unwrap_or((flag, "")));
    let attrs = attrs.into_iter().chain(flags).map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
    Item { tests: tests.to_vec(), attrs, ..Item::new(kind::SUSPECT, 0, text) }
}

#[track_caller]
fn check(items: &[Item], expected: &str) {
    let picks = Suspects::select(Request { token_budget: 0, attrs: Vec::new() }, items.to_vec()).unwrap();
    let place = |pick: &Pick| {
        [key::FUNCTION, key::LINE].map(|key| items[pick.index as usize].attrs.value(key).unwrap()).join(":")
    };
    assert_eq!(Vec::from_iter(picks.iter().take(SHOWN).map(place)).join(" "), expected);
}

#[test]
fn a_function_is_as_suspect_as_its_line_that_fewest_passing_tests_ran() {
    let lines = [
        line("a:2", &[0], "9", ""),
        line("b:5", &[0], "9", ""),
        line("b:6", &[0], "0", ""),
        line("c:8", &[0], "3", ""),
    ];
    check(&[&lines[..], &[test(0, 1, "", "", &[])]].concat(), "b:6 c:8 a:2");
}

#[test]
fn an_edit_comes_before_all_else() {
    let lines = [line("a:2", &[0], "0", "rate"), line("b:5", &[0], "0", ""), line("b:6", &[0], "30 edited", "")];
    check(&[&lines[..], &[test(0, 1, "rate", "", &[])]].concat(), "b:6 a:2");
}

#[test]
fn where_coverage_ties_the_stack_the_words_and_the_wrong_value_decide() {
    let lines = [
        line("a:2", &[0], "0", "x"),
        line("b:5", &[0], "0 returned='1e-05'", "y"),
        line("c:8", &[0], "0", "if transferEncoding:"),
    ];
    let check = |test: Item, expected| check(&[&lines[..], &[test]].concat(), expected);
    check(test(0, 1, "", "", &[]), "a:2 b:5 c:8");
    check(test(0, 1, "", "", &[(key::STACK, "    at c (shop.py:8)\n    at b (shop.py:5)")]), "c:8 b:5 a:2");
    check(test(0, 1, "", "", &[(key::CODE, "get('Transfer-Encoding')")]), "c:8 a:2 b:5");
    check(test(0, 1, "", "assert '/1e-05' == '/0.00001'", &[]), "b:5 a:2 c:8");
    check(test(0, 1, "", "assert 2 == 1e-05", &[(key::CODE, "assert f() == 1e-05")]), "a:2 b:5 c:8");
}

#[test]
fn what_ran_only_as_files_were_loaded_comes_last() {
    check(&[line("a:2", &[0], "0 outside-tests", ""), line("b:5", &[0], "30", ""), test(0, 1, "", "", &[])], "b:5 a:2");
}

#[test]
fn each_cause_has_a_place() {
    let mut items = Vec::from_iter(["a:2", "b:2", "c:2", "d:2", "e:2"].map(|place| line(place, &[0, 1], "0", "")));
    items.extend([
        line("f:2", &[2], "0", ""),
        test(0, 1, "", "", &[]),
        test(1, 2, "", "", &[]),
        test(2, 3, "", "", &[]),
    ]);
    check(&items, "a:2 b:2 c:2 d:2 f:2");
}
