//! Text logs: level, time, correlation id and message.

use crate::support::{check, check_after};
use expect_test::expect;

#[test]
fn python_logging() {
    check(
        "\
2024-03-01 10:00:01,120 - shop.cart - WARNING - cart 12 has no ERROR handler
2024-03-01 10:00:02,120 - root - INFO - 0 errors
2024-03-01 10:00:03,120 ERROR [shop.pay] charge failed request_id=6f1c2a9e77 amount=12
ERROR:shop.db:connection lost
WARNING:root:disk 91% full
CRITICAL:payments:gave up
",
        expect![[r#"
    W 10:00:01 | WARN shop.cart: cart 12 has no ERROR handler
    I 10:00:02 | INFO 0 errors
    E 10:00:03 #6f1c2a9e77 | ERROR [shop.pay] charge failed amount=12
    E | ERROR shop.db: connection lost
    W | WARN disk 91% full
    F | FATAL payments: gave up
"#]],
    );
}

#[test]
fn python_servers() {
    check(
        r#"[2024-03-01 10:00:01,500] ERROR in app: Exception on /pay [POST]
127.0.0.1 - - [01/Mar/2024 10:00:02] "POST /pay HTTP/1.1" 500 -
[01/Mar/2024 10:00:03] "GET /missing HTTP/1.1" 404 179
Not Found: /missing
INFO:     127.0.0.1:51234 - "GET /cart?id=3 HTTP/1.1" 500 Internal Server Error
INFO:     Started server process [4211]
[2024-03-01 11:00:04 +0100] [7] [CRITICAL] WORKER TIMEOUT (pid:9)
[2024-03-01 10:00:05,001: ERROR/ForkPoolWorker-2] Task mail.send raised
2024-03-01 10:00:06.123 | WARNING  | shop.cart:add:42 - out of stock
2024-03-01 10:00:07 [error    ] charge failed                  order=7 trace_id=4bf92f3577b34da6a3ce929d0e0e4736
 * Running on http://127.0.0.1:5000
"#,
        expect![[r#"
    E 10:00:01 | ERROR app: Exception on /pay [POST]
    E 10:00:02 | ERROR POST /pay 500
    W 10:00:03 | WARN GET /missing 404 179
    - | Not Found: /missing
    I | INFO GET /cart?id=3 500 Internal Server Error
    I | INFO Started server process [4211]
    F 10:00:04 | FATAL WORKER TIMEOUT (pid:9)
    E 10:00:05 | ERROR ForkPoolWorker-2: Task mail.send raised
    W 10:00:06 | WARN shop.cart:add:42: out of stock
    E 10:00:07 #4bf92f3577b34da6a3ce929d0e0e4736 | ERROR charge failed order=7
    - |  * Running on http://127.0.0.1:5000
"#]],
    );
}

#[test]
fn java() {
    check("\
2024-03-01 10:00:01,001 ERROR [http-nio-8080-exec-1] com.example.shop.web.CartController: no cart for id 7
10:00:02.002 [main] WARN  c.e.shop.Pool - only 2 connections left
2024-03-01T10:00:03.003Z  INFO 4211 --- [shop] [           main] o.s.b.w.embedded.tomcat.TomcatWebServer  : Tomcat started on port 8080
2024-03-01 10:00:04.004 ERROR [shop,4bf92f3577b34da6a3ce929d0e0e4736,00f067aa0ba902b7] 1 --- [nio-8080-exec-2] c.e.Orders : [Errno 5] kept
01-Mar-2024 10:00:05.005 SEVERE [main] org.apache.catalina.core.StandardContext.startInternal Context failed
[WARN ] 2024-03-01 10:00:06.006 [pool-1-thread-2] Mailer - slow
2024-03-01 10:00:07,007 ERROR java.lang.IllegalStateException: closed
", expect![[r#"
    E 10:00:01 | ERROR CartController: no cart for id 7
    W 10:00:02 | WARN c.e.shop.Pool: only 2 connections left
    I 10:00:03 | INFO TomcatWebServer: Tomcat started on port 8080
    E 10:00:04 #4bf92f3577b34da6a3ce929d0e0e4736 | ERROR c.e.Orders: [Errno 5] kept
    E 10:00:05 | ERROR startInternal: Context failed
    W 10:00:06 | WARN Mailer - slow
    E 10:00:07 | ERROR java.lang.IllegalStateException: closed
"#]]);
}

#[test]
fn rails() {
    check(
        r#"I, [2024-03-01T10:00:01.000001 #812]  INFO -- : [0c5e7b9a-1d2f-4a6b-9c3d-5e7f8a9b0c1d] Started POST "/orders" for 10.0.0.7
W, [2024-03-01T10:00:02.000002 #812]  WARN -- : [0c5e7b9a-1d2f-4a6b-9c3d-5e7f8a9b0c1d] Can't verify CSRF token authenticity.
[1d6f8c0b-2e3a-4b7c-8d4e-6f8a9b0c1d2e] Completed 422 Unprocessable Entity in 4ms
Completed 500 Internal Server Error in 12ms (ActiveRecord: 0.4ms)
  Order Load (0.3ms)  SELECT "orders".* FROM "orders"
"#,
        expect![[r#"
    I 10:00:01 #0c5e7b9a-1d2f-4a6b-9c3d-5e7f8a9b0c1d | INFO Started POST "/orders" for 10.0.0.7
    W 10:00:02 #0c5e7b9a-1d2f-4a6b-9c3d-5e7f8a9b0c1d | WARN Can't verify CSRF token authenticity.
    W #1d6f8c0b-2e3a-4b7c-8d4e-6f8a9b0c1d2e | Completed 422 Unprocessable Entity in 4ms
    E | Completed 500 Internal Server Error in 12ms (ActiveRecord: 0.4ms)
      |   Order Load (0.3ms)  SELECT "orders".* FROM "orders"
"#]],
    );
}

#[test]
fn web_servers() {
    check(
        r#"10.0.0.7 - - [01/Mar/2024:03:00:01 -0700] "GET /error HTTP/1.1" 200 512 "-" "curl/8.5.0"
10.0.0.7 - ada [01/Mar/2024:10:00:02 +0000] "GET /error HTTP/1.1" 503 512 "-" "curl/8.5.0"
10.0.0.7 - - [01/Mar/2024:10:00:03 +0000] "GET /error HTTP/1.1" 403 512 "-" "curl/8.5.0"
2024/03/01 10:00:04 [error] 29#29: *17 connect() failed (111: Connection refused), request: "GET /api HTTP/1.1"
2024/03/01 10:00:05 [emerg] 1#1: unknown directive "lisen"
[Fri Mar 01 10:00:06.123456 2024] [proxy:error] [pid 12:tid 140] [client 10.0.0.7:5120] AH00898: bad gateway
[GIN] 2024/03/01 - 10:00:07 | 502 |    1.204ms |       127.0.0.1 | POST     "/orders"
GET /cart 404 2.118 ms - 139
retrying GET /cart 500 times
"#,
        expect![[r#"
    I 10:00:01 | INFO GET /error 200 512
    E 10:00:02 | ERROR GET /error 503 512
    W 10:00:03 | WARN GET /error 403 512
    E 10:00:04 | ERROR connect() failed (111: Connection refused), request: "GET /api HTTP/1.1"
    F 10:00:05 | FATAL unknown directive "lisen"
    E 10:00:06 | ERROR [client 10.0.0.7:5120] AH00898: bad gateway
    E 10:00:07 | ERROR POST /orders 502
    W | GET /cart 404 2.118 ms - 139
    - | retrying GET /cart 500 times
"#]],
    );
}

#[test]
fn syslog_and_journald() {
    check(
        r#"Mar  1 10:00:01 web1 sshd[812]: Accepted publickey for deploy
Mar  1 10:00:02 web1 kernel: Out of memory: Killed process 9
Mar  1 10:00:03 web1 shop[77]: ERROR no cart
Mar  1 10:00:04 web1 shop[77]: {"level":"warn","msg":"slow","ms":900}
2024-03-01T10:00:05+0000 web1 systemd[1]: shop.service: Failed with result 'exit-code'.
<11>Mar  1 10:00:06 web1 shop[77]: disk full
<14>Mar  1 10:00:07 web1 shop[77]: disk full
<12>1 2024-03-01T10:00:08.000Z web1 shop 77 - - queue is long
"#,
        expect![[r#"
    - 10:00:01 | sshd: Accepted publickey for deploy
    F 10:00:02 | kernel: Out of memory: Killed process 9
    E 10:00:03 | shop: ERROR no cart
    W 10:00:04 | shop: WARN slow ms=900
    - 10:00:05 | systemd: shop.service: Failed with result 'exit-code'.
    E 10:00:06 | shop: ERROR disk full
    I 10:00:07 | shop: INFO disk full
    W 10:00:08 | shop | WARN queue is long
"#]],
    );
}

#[test]
fn klog_and_logcat() {
    check(
        r#"E0301 10:00:01.000123       1 controller.go:114] "sync failed" err="not found"
I0301 10:00:02.000123       1 controller.go:114] "sync failed" err="not found"
03-01 10:00:03.100  1702  1820 W Battery: E is low
03-01 10:00:04.100 E/Camera( 1702): no device
D/Camera  ( 1702): opened
I/O error: disk
I think so
"#,
        expect![[r#"
    E 10:00:01 | ERROR controller.go:114: "sync failed" err="not found"
    I 10:00:02 | INFO controller.go:114: "sync failed" err="not found"
    W 10:00:03 | WARN Battery: E is low
    E 10:00:04 | ERROR Camera: no device
    D | DEBUG Camera  ( 1702): opened
    - | I/O error: disk
    - | I think so
"#]],
    );
}

#[test]
fn databases() {
    check(
        "\
2024-03-01 10:00:01.001 UTC [61] LOG:  checkpoint starting: time
2024-03-01 10:00:02.002 UTC [77] ERROR:  duplicate key value violates unique constraint \"orders_pkey\"
2024-03-01 10:00:02.002 UTC [77] DETAIL:  Key (id)=(7) already exists.
2024-03-01 10:00:02.002 UTC [77] STATEMENT:  INSERT INTO orders
\tVALUES (7)
2024-03-01 10:00:03.003 UTC [78] shop@orders FATAL:  too many connections
2024-03-01T10:00:04.000004Z 0 [Warning] [MY-010068] [Server] CA certificate is self signed.
1:M 01 Mar 2024 10:00:05.005 * Ready to accept connections
1:M 01 Mar 2024 10:00:06.006 # Failed opening the RDB file
1:M 01 Mar 2024 10:00:07.007 - Accepted 10.0.0.7:5120
",
        expect![[r#"
    I 10:00:01 | INFO checkpoint starting: time
    E 10:00:02 | ERROR duplicate key value violates unique constraint "orders_pkey"
      | DETAIL:  Key (id)=(7) already exists.
      | STATEMENT:  INSERT INTO orders
      | →VALUES (7)
    F 10:00:03 | FATAL too many connections
    W 10:00:04 | WARN [MY-010068] [Server] CA certificate is self signed.
    I 10:00:05 | INFO Ready to accept connections
    W 10:00:06 | WARN Failed opening the RDB file
    D 10:00:07 | DEBUG Accepted 10.0.0.7:5120
"#]],
    );
}

#[test]
fn go_rust_dotnet_node_and_php() {
    check(
        "\
2024/03/01 10:00:01 listening with error pages on :8080
2024/03/01 10:00:02 main.go:31: error: no such table
2024/03/01 10:00:03 WARN slow query ms=900
2024-03-01T10:00:04.004Z\terror\torders/pay.go:88\tcharge failed\t{\"order\": 7, \"requestId\": \"6f1c2a9e77\"}
ERRO[0005] charge failed                                 order=7
[2024-03-01T10:00:06Z WARN  shop::db] pool is empty
[10:00:07 ERR] Order 7 failed
fail: Shop.Orders[13]
      Connection id \"0HN1\" failed.
[Nest] 812  - 03/01/2024, 10:00:08 PM   ERROR [OrdersService] no stock
error: no stock
[2024-03-01 10:00:09] production.ERROR: no stock
",
        expect![[r#"
    - 10:00:01 | listening with error pages on :8080
    E 10:00:02 | ERROR main.go:31: no such table
    W 10:00:03 | WARN slow query ms=900
    E 10:00:04 #6f1c2a9e77 | ERROR orders/pay.go:88: charge failed order=7
    E | ERROR charge failed order=7
    W 10:00:06 | WARN shop::db: pool is empty
    E 10:00:07 | ERROR Order 7 failed
    E | ERROR Shop.Orders[13]
      |       Connection id "0HN1" failed.
    E 22:00:08 | ERROR Nest: [OrdersService] no stock
    E | ERROR no stock
    E 10:00:09 | ERROR no stock
"#]],
    );
}

#[test]
fn prefixes_of_docker_compose_and_kubernetes() {
    check(
        r#"web-1  | 2024-03-01 10:00:01,000 ERROR no cart
db-1   | 2024-03-01 10:00:02.002 UTC [61] LOG:  ready
api-1  | {"level":40,"time":1709287203000,"msg":"slow"}
cache  | plain words
2024-03-01T10:00:04.000000004Z WARN low memory
2024-03-01T10:00:05.5+00:00 stderr F level=error msg="no route"
[pod/web-5d9c/app] E0301 10:00:06.000123 1 main.go:9] no config
"#,
        expect![[r#"
    E 10:00:01 | web-1 | ERROR no cart
    I 10:00:02 | db-1 | INFO ready
    W 10:00:03 | api-1 | WARN slow
    - | cache | plain words
    W 10:00:04 | WARN low memory
    E 10:00:05 | ERROR no route
    E 10:00:06 | web-5d9c/app | ERROR main.go:9: no config
"#]],
    );
}

#[test]
fn colours_do_not_hide_the_level() {
    check("\
\x1b[2m2024-03-01T10:00:01.000001Z\x1b[0m \x1b[31mERROR\x1b[0m \x1b[2mshop::pay\x1b[0m\x1b[2m:\x1b[0m declined \x1b[3mrequest_id\x1b[0m=6f1c2a9e77
\x1b[2m2024-03-01T10:00:02.000001Z\x1b[0m \x1b[33m WARN\x1b[0m \x1b[2mshop::pay\x1b[0m\x1b[2m:\x1b[0m declined \x1b[3mrequest_id\x1b[0m=7a2d3b0f881
\x1b[31merror\x1b[39m: no stock
", expect![[r#"
    E 10:00:01 #6f1c2a9e77 | ERROR shop::pay: declined
    W 10:00:02 #7a2d3b0f881 | WARN shop::pay: declined
    E | ERROR no stock
"#]]);
}

#[test]
fn a_level_word_in_a_message_is_no_level() {
    check(
        "\
2024/03/01 10:00:01 got ERROR from upstream
2024/03/01 10:00:02 error rate is 0
2024/03/01 10:00:03 Sending WARNING mail
2024/03/01 10:00:04 [INFO] ERROR: is how it starts
status: ERROR
3 ERROR lines
Warning signs were seen
finished at 2024-03-01 10:00:05 without error
",
        expect![[r#"
    - 10:00:01 | got ERROR from upstream
    - 10:00:02 | error rate is 0
    - 10:00:03 | Sending WARNING mail
    I 10:00:04 | INFO ERROR: is how it starts
    - | status: ERROR
    - | 3 ERROR lines
    - | Warning signs were seen
    - | finished at 2024-03-01 10:00:05 without error
"#]],
    );
}

#[test]
fn correlation_ids_in_any_spelling() {
    check(
        r#"10:00:01 INFO paid X-Request-ID: 6f1c2a9e77
10:00:02 INFO [reqId=6f1c2a9e77] paid
10:00:03 INFO paid traceparent=00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01 twice
10:00:04 INFO paid trace.id=4bf92f3577b34da6 correlation_id="c-20240301-7"
10:00:05 INFO shop.api.orders [req-0c5e7b9a-1d2f-4a6b-9c3d-5e7f8a9b0c1d 7 -] paid
10:00:06 INFO paid order_id=6f1c2a9e77 request_id=-
10:00:07 INFO paid (request id: 6f1c2a9e77).
"#,
        expect![[r#"
    I 10:00:01 #6f1c2a9e77 | INFO paid
    I 10:00:02 #6f1c2a9e77 | INFO paid
    I 10:00:03 #4bf92f3577b34da6a3ce929d0e0e4736 | INFO paid twice
    I 10:00:04 #c-20240301-7 | INFO paid trace.id=4bf92f3577b34da6
    I 10:00:05 #req-0c5e7b9a-1d2f-4a6b-9c3d-5e7f8a9b0c1d | INFO shop.api.orders: paid
    I 10:00:06 | INFO paid order_id=6f1c2a9e77 request_id=-
    I 10:00:07 #6f1c2a9e77 | INFO paid (request id: 6f1c2a9e77).
"#]],
    );
}

#[test]
fn the_sample_shows_a_level_column_behind_words() {
    check(
        "\
7 2024-03-01 10:00:01 east billing core info invoice sent
8 2024-03-01 10:00:02 west mail relay ERROR queue stuck
9 2024-03-01 10:00:03 east billing core WARN retry with ERROR flag
10 2024-03-01 10:00:04 west mail relay INFO queue empty
",
        expect![[r#"
    I 10:00:01 | INFO core: invoice sent
    E 10:00:02 | ERROR relay: queue stuck
    W 10:00:03 | WARN core: retry with ERROR flag
    I 10:00:04 | INFO relay: queue empty
"#]],
    );
}

#[test]
fn one_line_is_sample_enough() {
    check(
        "2024-03-01 10:00:01 worker ERROR queue stuck",
        expect![[r#"
        E 10:00:01 | ERROR worker: queue stuck
    "#]],
    );
    check(
        "03-01 10:00:03.100  1702  1820 E Camera: no device",
        expect![[r#"
        E 10:00:03 | ERROR Camera: no device
    "#]],
    );
}

#[test]
fn formats_that_first_appear_after_the_sample() {
    let log = r#"2024-03-01 10:00:01 [warn] slow
{"level":50,"time":1709287202000,"msg":"no cart"}
level=error msg="no route"
{"total":3}
a=1 b=2
"#;
    check_after(
        "starting\nstarting\nstarting\n",
        log,
        expect![[r#"
        W 10:00:01 | WARN slow
        E 10:00:02 | ERROR no cart
        E | ERROR no route
        - | {"total":3}
        - | a=1 b=2
    "#]],
    );
}
