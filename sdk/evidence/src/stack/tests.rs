use super::*;

fn show(frame: &Frame<'_>) -> String {
    let column = frame.column.map(|column| format!(" {column}")).unwrap_or_default();
    format!("{} | {} | {}{column}", frame.function.unwrap_or("-"), frame.file, frame.line)
}

#[rustfmt::skip]
const FRAMES: &[(Syntax, &str, &str)] = &[
    (Syntax::V8, "    at pay (/my shop/app/(cart)/pay.ts:7:12)", "pay | /my shop/app/(cart)/pay.ts | 7 12"),
    (Syntax::V8, "    at /my shop/app/(cart)/pay.ts:7:12", "- | /my shop/app/(cart)/pay.ts | 7 12"),
    (Syntax::V8, "at async file:///shop/pay.mjs:7:12 {", "- | file:///shop/pay.mjs | 7 12"),
    (Syntax::V8, "…  at new Cart (http://shop.test:8080/a.js?t=1:7:12)", "new Cart | http://shop.test:8080/a.js?t=1 | 7 12"),
    (Syntax::V8, "at http://shop.test:8080/:7:12", "- | http://shop.test:8080/ | 7 12"),
    (Syntax::V8, r"at A.b [as c] (C:\Program Files (x86)\a.js:1:2)", r"A.b [as c] | C:\Program Files (x86)\a.js | 1 2"),
    (Syntax::V8, "at eval (eval at run (/a.js:1:2), <anonymous>:3:4)", "eval | /a.js | 1 2"),
    (Syntax::V8, "at pay (src/pay.ts:7)\r", "pay | src/pay.ts | 7"),
    (Syntax::V8, "at node:internal/main/run_main_module:28:49", "- | node:internal/main/run_main_module | 28 49"),
    (Syntax::V8, r#"at pay (/pay.js:7:12) {"id":"(1)"}"#, "pay | /pay.js | 7 12"),
    (Syntax::Firefox, "pay/<@http://shop.test:80/@fs/a.js:7:12", "pay/< | http://shop.test:80/@fs/a.js | 7 12"),
    (Syntax::Firefox, "global code@https://shop.test/a.js:7:12", "global code | https://shop.test/a.js | 7 12"),
    (Syntax::Firefox, "@file:///a.js:7:12", "- | file:///a.js | 7 12"),
    (Syntax::Vitest, " ❯ Module.pay src/my pay.ts:7:12", "Module.pay | src/my pay.ts | 7 12"),
    (Syntax::Vitest, " ❯ pay.test.ts:7:12", "- | pay.test.ts | 7 12"),
    (Syntax::Python, "  File \"/my shop/pay.py\", line 7, in <module>", "<module> | /my shop/pay.py | 7"),
    (Syntax::Python, "    |   File \"pay.py\", line 7", "- | pay.py | 7"),
    (Syntax::Pytest, "tests/test_pay.py:7: in test_pay", "test_pay | tests/test_pay.py | 7"),
    (Syntax::Jvm, "\tat shop.Pay.run(Pay.java:7) ~[shop.jar:1.0]", "shop.Pay.run | Pay.java | 7"),
    (Syntax::Jvm, "\tat shop.PayTest.pays in full(PayTest.kt:7)", "shop.PayTest.pays in full | PayTest.kt | 7"),
    (Syntax::Dotnet, r"   at Shop.Pay(Int32 a) in C:\My Shop\Pay.cs:line 7", r"Shop.Pay(Int32 a) | C:\My Shop\Pay.cs | 7"),
    (Syntax::Ruby, "\tfrom /shop/pay.rb:7:in `block in pay'", "block in pay | /shop/pay.rb | 7"),
    (Syntax::Ruby, "pay.rb:7:in 'Cart#pay': declined (RuntimeError)", "Cart#pay | pay.rb | 7"),
    (Syntax::Ruby, "     # ./spec/pay_spec.rb:7:in `pay'", "pay | ./spec/pay_spec.rb | 7"),
    (Syntax::Ruby, "[req-7] app/pay.rb:7:in `pay'", "pay | app/pay.rb | 7"),
    (Syntax::Go, "\t/my shop/pay.go:7 +0x1d", "- | /my shop/pay.go | 7"),
    (Syntax::Php, "#0 /shop/Pay.php(7): Cart->pay('a')", "Cart->pay | /shop/Pay.php | 7"),
    (Syntax::Perl, "  at t/pay.t line 7.", "- | t/pay.t | 7"),
    (Syntax::Native, "    #3 0x4f1 in pay(int, char) /shop/pay.cc:7:12", "pay(int, char) | /shop/pay.cc | 7 12"),
    (Syntax::Native, "#1  0x00004f in pay (a=1) at pay.c:7", "pay | pay.c | 7"),
    (Syntax::Native, "    #0 pay pay.c:7 (shop+0x12)", "pay | pay.c | 7"),
    (Syntax::Native, "#0      pay (file:///pay.dart:7:12)", "pay | file:///pay.dart | 7 12"),
    (Syntax::Native, "   by 0x1091A3: pay (pay.c:7)", "pay | pay.c | 7"),
    (Syntax::Bare, "node_modules/@shop/pay/index.js:7", "- | node_modules/@shop/pay/index.js | 7"),
    (Syntax::Bare, r"C:\shop\pay.py:7:", r"- | C:\shop\pay.py | 7"),
];

#[test]
fn frames_of_each_runtime() {
    for &(syntax, line, expected) in FRAMES {
        let found = frame(line).unwrap_or_else(|| panic!("no frame in {line}"));
        assert_eq!((found.syntax, show(&found).as_str()), (syntax, expected));
        let place = &line[found.place.clone()];
        assert!(place.starts_with(found.file) && place.ends_with(&found.column.unwrap_or(found.line).to_string()));
        assert!(is_frame(line));
    }
}

#[test]
fn lookalikes_are_no_frames() {
    #[rustfmt::skip]
    let lines = [
        "", "at ", "at 12:30:45", "at 2026-01-02T12:30:45", "at 01/02/2026 12:30:45", "at least one (of two)",
        "at db.example.com:5432", "at http://shop.test:8080", "at noon (12:30)", "10.0.0.1:80", "see pay.js:7",
        "pay.c:7:1: error: no", "ann@example.com:22", "#12 [build 2/3] RUN make", "#3 0.512 done", "1: one",
        "❯ pay.test.ts (3)", "File \"a\" is missing", "at pay.js:99999999999", "... and more",
    ];
    for line in lines {
        assert_eq!((frame(line), is_frame(line)), (None, false), "{line}");
    }
}

#[test]
fn owners() {
    #[rustfmt::skip]
    let libraries = [
        r"at run (C:\shop\node_modules\jest\run.js:1:2)", "at f (node:fs:1:2)", "at f (internal/timers.js:1:2)",
        "at Array.map (<anonymous>)", "at async Promise.all (index 0)", "map@[native code]",
        "File \"/opt/lib/python3.12/json/decoder.py\", line 1", "File \"<frozen runpy>\", line 1",
        "at app//org.junit.Assert.fail(Assert.java:89)", "at java.base/java.lang.Thread.run(Thread.java:1)",
        "at a.B.c(Native Method)", "... 12 more", "at System.Linq.Enumerable.First()", "#2 {main}",
        "/go/pkg/mod/a@v1/a.go:1 +0x1", "/opt/go/src/testing/testing.go:1", "at /rustc/abc/library/core/src/a.rs:1:2",
        "rack (3.0.8) lib/rack/lint.rb:7:in `call'", "at a.B.c(Native Method) ~[na:na]", "at f (node_modules/a/a.js)",
        "2: core::panicking::panic", "#4 0x7f (/lib/libc.so.6+0x29)", "#1 /shop/vendor/a/A.php(1): f()",
        "#0 0x7f in free ../../src/libsanitizer/asan/asan_malloc_linux.cpp:52", "#5 0x55 in _start (/shop/pay+0x10)",
        "at f (https://shop.test/__cypress/runner/cypress_runner.js:1:2)",
    ];
    #[rustfmt::skip]
    let own = [
        "at f (src/testing/setup.ts:1:2)", "at f (/shop/my-vendor/vendor.js:1:2)", "internal/pay/pay.go:1",
        "at System.start (src/system.js:1:2)", "at Shop.Cart.Pay()", "at shop.Pay.run(Unknown Source)", "3: shop::pay",
        "File \"/shop/lib/python_tools/a.py\", line 1", "#1 0x55 in pay (/shop/pay+0x11)",
    ];
    libraries.iter().for_each(|line| assert_eq!(owner(line), Some(Owner::Library), "{line}"));
    own.iter().for_each(|line| assert_eq!(owner(line), Some(Owner::User), "{line}"));
}

#[test]
fn go_and_rust_name_the_function_above() {
    let text = "panic: no\nmain.(*Cart).Pay(0x1, {0x2})\n\t/shop/pay.go:7 +0x1d\ncreated by main.run in goroutine 1\n\
        \t/shop/run.go:9 +0x2\n   3: shop::pay\n      at ./src/pay.rs:7:12\nError: no\n at a.js:1:2";
    let expected = [
        "main.(*Cart).Pay | /shop/pay.go | 7",
        "main.run | /shop/run.go | 9",
        "shop::pay | ./src/pay.rs | 7 12",
        "- | a.js | 1 2",
    ];
    assert_eq!(frames(text).map(|frame| show(&frame)).collect::<Vec<_>>(), expected);
    assert_eq!(frames(text).map(|frame| &text[frame.place]).last(), Some("a.js:1:2"));
}

#[test]
fn places_in_prose() {
    let text =
        "thread 'a' panicked at src/pay.rs:7:12:\nin /a.php on line 3, db.example.com:5432, list.get(3), [b.go:4]";
    let found: Vec<&str> = places(text).map(|found| &text[found.place]).collect();
    assert_eq!(found, ["src/pay.rs:7:12", "/a.php on line 3", "b.go:4"]);
    let found = places("in org.junit.Assert.fail(Assert.java:89), app/[id]/a.ts?t=1:2").map(|found| show(&found));
    assert_eq!(found.collect::<Vec<_>>(), ["org.junit.Assert.fail | Assert.java | 89", "- | app/[id]/a.ts?t=1 | 2"]);
}

#[test]
fn no_part_of_a_frame_panics() {
    for (_, line, _) in FRAMES {
        for (at, _) in line.char_indices() {
            let (head, tail) = line.split_at(at);
            for text in [head, tail, &format!("{head}é{tail}"), &format!("{tail}{head}")] {
                owner(text);
                frames(text).chain(places(text)).for_each(|found| assert!(text[found.place].starts_with(found.file)));
            }
        }
    }
}
