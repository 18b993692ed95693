//! JSON and logfmt.

use crate::support::check;
use expect_test::expect;
use log_reader::{Fit, Format, Survey};

#[test]
fn pino_and_bunyan() {
    check(
        r#"{"level":30,"time":1709287201000,"pid":7,"hostname":"web1","reqId":"6f1c2a9e77","msg":"an ERROR in quotes: \"x\" \u00e9\ud83d\ude00"}
{"level":40,"time":1709287202000,"pid":7,"hostname":"web1","reqId":"7a2d3b0f881","msg":"an ERROR in quotes: \"x\" \u00e9\ud83d\ude00"}
{"level":50,"time":1709287203000,"err":{"type":"TypeError","message":"x is null","stack":"TypeError: x is null\n    at pay (pay.js:7:3)","code":"E_PAY"},"msg":"request failed"}
{"level":50,"time":1709287204000,"err":{"type":"StockError","message":"none left","stack":"Error: none left\n    at take (stock.js:2:1)"},"msg":"none left"}
{"level":30,"time":1709287205000,"req":{"id":4,"method":"GET","url":"/cart","remotePort":5120},"res":{"statusCode":500},"msg":"request errored"}
{"name":"shop","hostname":"web1","pid":7,"level":60,"host":"db.internal","msg":"cannot connect","time":"2024-03-01T10:00:06.000Z","v":0}
"#,
        expect![[r#"
    I 10:00:01 #6f1c2a9e77 | INFO an ERROR in quotes: "x" é😀
    W 10:00:02 #7a2d3b0f881 | WARN an ERROR in quotes: "x" é😀
    E 10:00:03 | ERROR request failed err.code=E_PAY
      | TypeError: x is null
      |     at pay (pay.js:7:3)
    E 10:00:04 | ERROR none left
      | StockError: none left
      |     at take (stock.js:2:1)
    I 10:00:05 #4 | INFO request errored req.method=GET req.url=/cart res.statusCode=500
    F 10:00:06 | FATAL shop: cannot connect host=db.internal
"#]],
    );
}

#[test]
fn winston_zap_and_slog() {
    check(
        r#"{"level":"warn","message":"slow","timestamp":"2024-03-01 10:00:01","user":{"id":3,"level":"error"}}
{"level":"error","ts":1709287202.5,"caller":"pay/pay.go:88","msg":"charge failed","error":"card declined","stacktrace":"main.charge\n\t/app/pay.go:88"}
{"time":"2024-03-01T11:00:03.000000003+01:00","level":"WARN+2","msg":"retry","err":null,"trace_id":"4bf92f3577b34da6a3ce929d0e0e4736"}
"#,
        expect![[r#"
    W 10:00:01 | WARN slow user.id=3 user.level=error
    E 10:00:02 | ERROR charge failed caller=pay/pay.go:88
      | card declined
      | main.charge
      | →/app/pay.go:88
    W 10:00:03 #4bf92f3577b34da6a3ce929d0e0e4736 | WARN retry
"#]],
    );
}

#[test]
fn structlog_serilog_and_ecs() {
    check(
        r#"{"event": "charge failed", "level": "error", "timestamp": "2024-03-01T10:00:01Z", "exception": "Traceback (most recent call last):\n  File \"pay.py\", line 7, in pay\nKeyError: 'card'"}
{"@t":"2024-03-01T10:00:02.0000002Z","@mt":"Order {OrderId} placed","OrderId":7,"RequestId":"0HN1:00000002"}
{"@t":"2024-03-01T10:00:03Z","@l":"Error","@m":"Order 7 failed","@x":"System.Exception: no\n   at Shop.Pay()","SourceContext":"Shop.Orders.Checkout.PaymentService"}
{"Timestamp":"2024-03-01T10:00:04+00:00","Level":"Warning","MessageTemplate":"Only {Left} left","Properties":{"Left":2,"Sku":"A"}}
{"@timestamp":"2024-03-01T10:00:05Z","log.level":"ERROR","message":"no cart","ecs.version":"1.2.0","error.type":"CartError","error.message":"gone"}
{"asctime":"2024-03-01 10:00:06,000","levelno":40,"levelname":"ERROR","name":"shop","message":"no cart"}
"#,
        expect![[r#"
    E 10:00:01 | ERROR charge failed
      | Traceback (most recent call last):
      |   File "pay.py", line 7, in pay
      | KeyError: 'card'
    I 10:00:02 #0HN1:00000002 | INFO Order 7 placed
    E 10:00:03 | ERROR PaymentService: Order 7 failed
      | System.Exception: no
      |    at Shop.Pay()
    W 10:00:04 | WARN Only 2 left Sku=A
    E 10:00:05 | ERROR no cart
      | CartError: gone
    E 10:00:06 | ERROR shop: no cart
"#]],
    );
}

#[test]
fn opentelemetry() {
    check(
        r#"{"timeUnixNano":"1709287201000000000","severityNumber":17,"body":{"stringValue":"no cart"},"attributes":[{"key":"cart.id","value":{"intValue":"7"}},{"key":"exception.type","value":{"stringValue":"CartError"}}],"traceId":"4bf92f3577b34da6a3ce929d0e0e4736","spanId":"00f067aa0ba902b7"}
{"resourceLogs":[{"resource":{"attributes":[{"key":"host.name","value":{"stringValue":"web1"}}]},"scopeLogs":[{"logRecords":[{"timeUnixNano":"1709287202000000000","severityText":"WARN","body":{"stringValue":"slow"}}]}]}]}
"#,
        expect![[r#"
    E 10:00:01 #4bf92f3577b34da6a3ce929d0e0e4736 | ERROR no cart cart.id=7
      | CartError
    W 10:00:02 | WARN slow
"#]],
    );
}

#[test]
fn lines_wrapped_by_docker_and_journald() {
    check(
        r#"{"log":"ERROR no cart request_id=6f1c2a9e77\n","stream":"stderr","time":"2024-03-01T10:00:01.000000001Z"}
{"log":"\tat Shop.pay(Shop.java:7)\n","stream":"stderr","time":"2024-03-01T10:00:01.000000002Z"}
{"log":"{\"level\":30,\"reqId\":\"7a2d3b0f88\",\"msg\":\"paid\"}\n","stream":"stdout","time":"2024-03-01T10:00:02.000000001Z"}
{"log":"{\"level\":50,\"reqId\":\"8b3e4c1a990\",\"msg\":\"paid\"}\n","stream":"stdout","time":"2024-03-01T10:00:03.000000001Z"}
{"__REALTIME_TIMESTAMP":"1709287204000000","PRIORITY":"3","_PID":"7","MESSAGE":"disk full"}
{"__REALTIME_TIMESTAMP":"1709287205000000","PRIORITY":"6","_PID":"7","MESSAGE":"disk full"}
"#,
        expect![[r#"
    E 10:00:01 #6f1c2a9e77 | ERROR no cart
      | →at Shop.pay(Shop.java:7)
    I 10:00:02 #7a2d3b0f88 | INFO paid
    E 10:00:03 #8b3e4c1a990 | ERROR paid
    E 10:00:04 | ERROR disk full
    I 10:00:05 | INFO disk full
"#]],
    );
}

#[test]
fn access_records_by_status() {
    check(
        r#"{"time":"2024-03-01T10:00:01Z","method":"GET","path":"/cart","status":200}
{"time":"2024-03-01T10:00:02Z","method":"GET","path":"/cart","status":404}
{"time":"2024-03-01T10:00:03Z","method":"GET","path":"/cart","status":502}
"#,
        expect![[r#"
    I 10:00:01 | INFO method=GET path=/cart status=200
    W 10:00:02 | WARN method=GET path=/cart status=404
    E 10:00:03 | ERROR method=GET path=/cart status=502
"#]],
    );
}

#[test]
fn nested_and_damaged_json() {
    check(
        r#"{"level":"info","msg":"order","order":{"id":7,"tags":["a","b"],"lines":[{"sku":"A","n":1},{"sku":"B","n":2}],"note":"","extra":{}},"items":[]}
{"level":"error","msg":"two\nlines","n":1}
{"level":"error","msg":"cut off in the mid
{ level: 'error' }
"#,
        expect![[r#"
    I | INFO order order(id=7 tags=a,b lines=(sku=A n=1),(sku=B n=2) note="" extra={}) items=[]
    E | ERROR two n=1
      | lines
    E | ERROR cut off in the mid
    - | { level: 'error' }
"#]],
    );
}

#[test]
fn logfmt() {
    check(
        r#"time=2024-03-01T10:00:01Z level=ERROR msg="charge failed" err="card \"A\" declined" request_id=6f1c2a9e77 amount=12
ts=2024-03-01T10:00:02Z caller=main.go:9 level=warn msg=cart is empty pid=7
at=info method=GET path="/cart" status=503
method=GET path=/cart status=503
lvl=dbug t=2024-03-01T10:00:05+0000 msg="level=error inside"
"#,
        expect![[r#"
    E 10:00:01 #6f1c2a9e77 | ERROR charge failed amount=12
      | card "A" declined
    W 10:00:02 | WARN cart is empty caller=main.go:9
    I | INFO method=GET path=/cart status=503
    E | ERROR method=GET path=/cart status=503
    D 10:00:05 | DEBUG level=error inside
"#]],
    );
}

#[test]
fn a_survey_tells_records_from_mere_syntax() {
    let fits =
        |sample: &str| [Format::Json, Format::Logfmt, Format::Text].map(|it| Survey::of(sample.as_bytes()).fit(it));
    let crash = "{\"level\":30,\"msg\":\"up\"}\nError: no\n    at a (a.js:1:1)\n    at b (b.js:1:1)\n";
    assert_eq!(fits(crash), [Fit::Records, Fit::None, Fit::Syntax]);
    assert_eq!(fits("{\"total\":3}\n"), [Fit::Syntax, Fit::None, Fit::Syntax]);
    assert_eq!(fits("level=info msg=up\n"), [Fit::None, Fit::Records, Fit::Syntax]);
    assert_eq!(fits("10:00:01 INFO up\n"), [Fit::None, Fit::None, Fit::Records]);
    assert_eq!(fits(""), [Fit::None; 3]);
}
