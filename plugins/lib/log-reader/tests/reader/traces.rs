//! Stack traces stay with their record, and take nothing else along.

use crate::support::check_extents;

#[test]
fn a_node_crash_after_json_is_one_record() {
    check_extents(
        r#"{"level":30,"time":1709287201000,"msg":"up"}
node:events:497
      throw er; // Unhandled 'error' event
      ^

Error: ENOENT: no such file or directory, open 'a.txt'
Emitted 'error' event on ReadStream instance at:
    at emitErrorNT (node:internal/streams/destroy:169:8)
    at process.processTicksAndRejections (node:internal/process/task_queues:82:21) {
  errno: -2,
  code: 'ENOENT',
  error: true
}

Node.js v20.20.2
"#,
        "I1 F2-15",
    );
}

#[test]
fn node_shows_the_source_line_of_a_throw() {
    check_extents(
        r#"10:00:01 WARN slow
file:///srv/app/main.js:3
throw new TypeError("two\nlines");
      ^

TypeError: two
lines
    at file:///srv/app/main.js:3:7

Node.js v20.20.2
restarting
"#,
        "W1 F2-10 -11",
    );
}

#[test]
fn node_errors_that_were_logged() {
    check_extents(
        "\
10:00:01 ERROR pay failed TypeError: x is null
    at pay (pay.js:7:3)
    at async run (main.js:2:1)
Error: outer
    at a (a.js:1:1) {
  [cause]: RangeError: inner
      at b (b.js:1:1)
}
done
TypeError [ERR_INVALID_ARG_TYPE]: not a string
    at c (c.js:1:1)
",
        "E1-3 E4-8 -9 E10-11",
    );
}

#[test]
fn chained_python_tracebacks() {
    check_extents(
        r#"2024-03-01 10:00:01,000 ERROR pay failed
Traceback (most recent call last):
  File "db.py", line 3, in run
    cursor.execute(sql)
    ^^^^^^^^^^^^^^^^^^^
psycopg2.errors.UniqueViolation: duplicate key
DETAIL:  Key (id)=(7) already exists.


The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "pay.py", line 7, in pay
    run()
shop.Declined: ERROR twice
[SQL: INSERT INTO orders]
a bare print
2024-03-01 10:00:02,000 INFO next
"#,
        "E1-16 -17 I18",
    );
}

#[test]
fn an_uncaught_traceback_is_not_part_of_an_info_line() {
    check_extents(
        r#"2024-03-01 10:00:01,000 INFO started
Traceback (most recent call last):
  File "main.py", line 1, in <module>
    start()
KeyError: 'PORT'
Internal Server Error: /pay
Traceback (most recent call last):
  File "views.py", line 9, in pay
shop.models.Cart.DoesNotExist
[01/Mar/2024 10:00:03] "POST /pay HTTP/1.1" 500 145
"#,
        "I1 E2-5 E6-9 E10",
    );
}

#[test]
fn java() {
    check_extents(
        "\
2024-03-01 10:00:01.000 ERROR 7 --- [main] o.s.boot.SpringApplication : Application run failed

org.springframework.beans.BeanCreationException: no bean
named pool
\tat org.springframework.Beans.create(Beans.java:12)
\t... 3 more
Caused by: java.net.ConnectException: refused
\tat java.base/sun.nio.ch.Net.connect0(Native Method)
\t... 12 common frames omitted
2024-03-01 10:00:02.000  INFO 7 --- [main] c.e.Shop : stopping
Exception in thread \"main\" java.lang.IllegalStateException: closed
\tat Shop.main(Shop.java:3)
",
        "E1-9 I10 F11-12",
    );
}

#[test]
fn go() {
    check_extents(
        "\
2024/03/01 10:00:01 listening
panic: runtime error: invalid memory address or nil pointer dereference
[signal SIGSEGV: segmentation violation code=0x1 addr=0x0 pc=0x47e0f6]

goroutine 7 [running]:
main.(*Cart).Total(0x0)
\t/app/cart.go:12 +0x16
panic({0x6b2e40?, 0x8f1c30?})
\t/usr/local/go/src/runtime/panic.go:770 +0x132
created by main.main in goroutine 1
\t/app/main.go:9 +0x1a
exit status 2
2024/03/01 10:00:02 http: panic serving 10.0.0.7:5120: boom
goroutine 9 [running]:
net/http.(*conn).serve.func1()
\t/usr/local/go/src/net/http/server.go:1898 +0xbe
a bare print
",
        "-1 F2-12 E13-16 -17",
    );
}

#[test]
fn zap_lists_functions_without_arguments() {
    check_extents(
        "\
2024-03-01T10:00:04.004Z\tERROR\tpay.go:88\tcharge failed
main.charge
\t/app/pay.go:88
runtime.main
\t/usr/local/go/src/runtime/proc.go:271
2024-03-01T10:00:05.004Z\tINFO\tpay.go:90\tnext
",
        "E1-5 I6",
    );
}

#[test]
fn rust() {
    check_extents(
        "\
thread 'main' (812) panicked at src/main.rs:2:5:
called `Option::unwrap()` on a `None` value
stack backtrace:
   0: rust_begin_unwind
             at /rustc/library/std/src/panicking.rs:652:5
   1: shop::main
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
a bare print
Error: cannot load the catalog

Caused by:
    0: cannot open a.json
    1: No such file or directory (os error 2)
",
        "F1-7 -8 E9-13",
    );
}

#[test]
fn dotnet() {
    check_extents(
        "\
fail: Microsoft.AspNetCore.Server.Kestrel[13]
      An unhandled exception was thrown by the application.
      System.InvalidOperationException: no cart
         at Shop.Pay() in /src/Shop.cs:line 7
         --- End of stack trace from previous location ---
info: Microsoft.Hosting.Lifetime[0]
      Application is shutting down...
Unhandled exception. System.Exception: outer
 ---> System.IO.IOException: inner
   at Shop.Load()
   --- End of inner exception stack trace ---
   at Shop.Main()
",
        "E1-5 I6-7 F8-12",
    );
}

#[test]
fn ruby() {
    check_extents(
        "\
pay.rb:3:in `charge': undefined method `id' for nil (NoMethodError)
\tfrom pay.rb:9:in `<main>'
a bare print
F, [2024-03-01T10:00:01.000001 #812] FATAL -- : [0c5e7b9a-1d2f-4a6b-9c3d-5e7f8a9b0c1d]
[0c5e7b9a-1d2f-4a6b-9c3d-5e7f8a9b0c1d] ActiveRecord::RecordNotFound (Couldn't find Cart):
[0c5e7b9a-1d2f-4a6b-9c3d-5e7f8a9b0c1d]
[0c5e7b9a-1d2f-4a6b-9c3d-5e7f8a9b0c1d] app/models/cart.rb:5:in 'Cart.find'
[0c5e7b9a-1d2f-4a6b-9c3d-5e7f8a9b0c1d] app/controllers/carts_controller.rb:3:in 'show'
I, [2024-03-01T10:00:02.000001 #812]  INFO -- : next
",
        "E1-2 -3 F4-8 I9",
    );
}

#[test]
fn bare_prints_stand_alone() {
    check_extents(
        "\
10:00:01 ERROR pay failed
cart is 7
total is 12
  and this is indented
cart {
  id: 7
}
Error: one
unrelated
Error: two
Error: three
",
        "E1 -2 -3 -4 -5-7 E8 -9 E10 E11",
    );
}

#[test]
fn traces_under_a_prefix_join_only_their_own_service() {
    check_extents(
        r#"web-1  | 10:00:01 ERROR pay failed
web-1  | Traceback (most recent call last):
web-1  |   File "pay.py", line 7, in pay
web-1  |     charge()
web-1  | KeyError: 'card'
web-1  | a bare print
web-1  | 10:00:02 ERROR again
web-2  |     indented, from a replica
"#,
        "E1-5 -6 E7 -8",
    );
}

#[test]
fn traces_whose_lines_each_have_a_header() {
    check_extents(
        "\
Mar  1 10:00:01 web1 shop[77]: Traceback (most recent call last):
Mar  1 10:00:01 web1 shop[77]:   File \"pay.py\", line 7, in pay
Mar  1 10:00:01 web1 shop[77]:     charge()
Mar  1 10:00:01 web1 shop[77]: KeyError: 'card'
Mar  1 10:00:02 web1 kernel: memory map:
Mar  1 10:00:02 web1 kernel:   low zone: 4096 pages
03-01 10:00:03.100  1702  1820 E Runtime: java.lang.IllegalStateException: closed
03-01 10:00:03.100  1702  1820 E Runtime: \tat com.example.Shop.pay(Shop.java:7)
03-01 10:00:03.100  1702  1820 E Runtime: \tat com.example.Shop.main(Shop.java:3)
03-01 10:00:03.200  1702  1820 E Runtime:    padded, and another record
",
        "E1-4 -5 -6 E7-9 E10",
    );
}

#[test]
fn messages_of_several_lines() {
    check_extents("failed: Error: no\nsuch cart\n    at pay (pay.js:7:3)\ndone\n", "E1-3 -4");
    let invalid = "Traceback (most recent call last):\n  File \"a.py\", line 1\nValidationError: 1 error\nname\n  Field required\n";
    check_extents(invalid, "E1-5");
}

#[test]
fn warnings_of_runtimes_are_no_part_of_a_trace() {
    check_extents(
        "\
Error: no
(node:7) [DEP0040] DeprecationWarning: old
(Use `node --trace-deprecation ...` to show where the warning was created)
/app/main.py:3: UserWarning: old
  warnings.warn(text)
",
        "E1 W2-3 W4-5",
    );
}

#[test]
fn a_traceback_is_an_error_whatever_precedes_it() {
    let after = |line| format!("{line}\nTraceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 1\n");
    check_extents(&after("10:00:01 WARNING cache is cold"), "W1 E2-4");
    check_extents(&after("10:00:01 WARNING lookup failed"), "E1-4");
    check_extents(&after("10:00:01 INFO loading:"), "E1-4");
    check_extents(&after("10:00:01 DEBUG lookup failed"), "D1-4");
    check_extents(&after("Mar  1 10:00:01 web1 worker[12]: ERROR job 2 abandoned"), "E1-4");
    check_extents(&(after("10:00:01 ERROR no") + "LINE 1: SELEC\n        ^\n"), "E1-6");
}

#[test]
fn an_object_printed_over_several_lines_has_its_level() {
    check_extents("{\n  \"msg\": \"no\",\n  \"level\": \"error\"\n}\n{\n  \"level\": 3\n}\n", "E1-4 -5-7");
}

#[test]
fn partial_lines_of_a_container_runtime_are_joined() {
    let line = |text| format!("2024-03-01T10:00:01.000000001Z stdout {text}\n");
    check_extents(&["P INFO a long", "P ERROR is its", "F end", "F WARN next"].map(line).concat(), "I1-3 W4");
}

#[test]
fn a_batch_has_the_level_of_its_worst_record() {
    let batch = |numbers: [u8; 3]| {
        let records = numbers.map(|it| format!(r#"{{"severityNumber":{it},"body":{{"stringValue":"m"}}}}"#)).join(",");
        format!("{{\"resourceLogs\":[{{\"scopeLogs\":[{{\"logRecords\":[{records}]}}]}}]}}\n")
    };
    check_extents(&[[9, 17, 9], [9, 9, 13], [9, 9, 9]].map(batch).concat(), "E1 W2 I3");
}
