use super::*;
use expect_test::{Expect, expect};
use glassbox_sdk::AttrsExt;
use report_checks::{assert_well_formed, render, survives_damage, tests_path};
use std::fs;
use std::io::{Cursor, Write};
use std::process::Command;
use zip::write::SimpleFileOptions;

const CONTEXT: &str =
    r#"{"version":8,"type":"context-options","origin":"library","wallTime":1000000,"monotonicTime":0}"#;

fn archive(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in entries {
        zip.start_file(*name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored)).unwrap();
        zip.write_all(contents).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn read_records(records: &[u8]) -> Report {
    read(Cursor::new(archive(&[("trace.trace", records)])))
}

fn snapshot(time: usize, html: &str) -> String {
    format!(
        r#"{{"type":"frame-snapshot","snapshot":{{"frameId":"f","frameUrl":"http://a.test/","isMainFrame":true,"timestamp":{time},"html":{html}}}}}"#
    )
}

/// Runs the fixture's failing test with the Playwright under `installation`, and reads its trace.
fn real_trace(installation: &str) -> Report {
    let folder = std::env::temp_dir().join(format!("glassbox-trace-{}-{}", std::process::id(), installation.len()));
    fs::create_dir_all(&folder).unwrap();
    for name in ["playwright.config.mjs", "library.spec.mjs"] {
        fs::copy(tests_path("fixtures/reports/playwright").join(name), folder.join(name)).unwrap();
    }
    std::os::unix::fs::symlink(tests_path(installation), folder.join("node_modules")).unwrap();
    let mut playwright = Command::new(folder.join("node_modules/.bin/playwright"));
    let run = playwright.args(["test", "--timeout=120000", "-g", "borrows"]).current_dir(&folder).output().unwrap();
    let trace = fs::read(folder.join("test-results/library-loans-borrows-a-book/trace.zip"));
    fs::remove_dir_all(&folder).unwrap();
    read(Cursor::new(trace.unwrap_or_else(|_| panic!("no trace: {run:?}"))))
}

#[track_caller]
fn check_real(installation: &str, actions: Expect, tree: Expect) {
    let report = real_trace(installation);
    let all = render(&report);
    let of_kind = |kind: &'static str| report.events.iter().filter(move |event| event.kind == kind);
    let request =
        |path: &str| of_kind("network").find(|event| event.attrs.value("url").unwrap().ends_with(path)).expect(&all);
    assert_well_formed(&report);
    assert_eq!(report.warnings, [""; 0]);

    let [test] = &report.tests[..] else { panic!("{all}") };
    assert_eq!((&*test.name, &*test.outcome), ("loans › borrows a book", "failed"));
    assert_eq!((test.attrs.value("file"), test.location.as_ref().unwrap().line), (Some("library.spec.mjs"), 49));
    assert!(test.message.contains("Received: \"Card has expired\""), "{all}");
    let during = test.started..=reporting::time::after(test.started, test.duration_ms + 1);
    assert!(
        test.started > 1_600_000_000_000_000_000 && report.events.iter().all(|event| during.contains(&event.time)),
        "{all}"
    );

    let told = of_kind("action").map(|action| {
        let line = action.attrs.value("location").unwrap().rsplit(':').next().unwrap();
        let text = action.text.split(" 127.0.0.1").next().unwrap();
        format!("{line} {text}{}\n", if action.attrs.has("failed") { " FAILED" } else { "" })
    });
    actions.assert_eq(&told.collect::<String>());
    assert_eq!(report.events.iter().flat_map(|event| event.attrs.values("secret")).collect::<Vec<_>>(), ["tulip-8841"]);
    assert_eq!(all.matches("tulip-8841").count(), 1, "{all}");

    let (loan, book) = (request("/api/loans"), request("/api/books"));
    assert_eq!(loan.text, r#"{"error":"Card has expired"}"#);
    assert_eq!(
        ["status", "resource", "request-body"].map(|key| loan.attrs.value(key).unwrap()),
        ["409", "fetch", r#"{"book":7}"#]
    );
    assert!(loan.attrs.values("response-header").any(|header| header == "content-type: application/json"));
    assert_eq!((&*book.text, book.attrs.value("resource")), (r#"{"id":7}"#, Some("api")));
    assert_eq!(request("/").attrs.value("status"), Some("302"));
    assert_eq!(request("/api/reset").attrs.value("failure"), Some("net::ERR_EMPTY_RESPONSE"));
    assert!(request("/api/slow").attrs.has("unanswered"));

    let logged = of_kind("console").find(|event| event.text == "loan refused 409").expect(&all);
    assert!(logged.attrs.value("stack").unwrap().ends_with("/app.js:5:11"));
    let thrown = of_kind("page-error").next().expect(&all);
    assert!(thrown.text == "TypeError: no due date" && thrown.attrs.value("stack").unwrap().contains("/app.js:7:9"));

    let pages: Vec<&str> = of_kind("dom").map(|event| event.text.as_str()).collect();
    assert!(pages[0].contains(">Ready<") && pages.windows(2).all(|pair| pair[0] != pair[1]), "{all}");
    for part in ["value=\"A-1001\"", "checked", ">Card has expired<", ">Opening hours<", ">Loans<"] {
        assert!(pages[pages.len() - 1].contains(part), "{part} in {all}");
    }
    tree.assert_eq(&of_kind("accessibility-tree").next().expect(&all).text);
}

#[test]
#[ignore = "needs Playwright and Chromium"]
fn a_trace_of_the_newest_playwright() {
    check_real(
        "node_modules",
        expect![[r#"
        41 POST
        42 navigate
        43 fill "A-1001" getByLabel('Card')
        44 fill *** getByLabel('PIN')
        45 check getByRole('checkbox')
        46 wait for event "pageerror"
        47 click getByRole('button', { name: 'Borrow' })
        49 expect "toHaveText" getByRole('status') FAILED
    "#]],
        expect![[r#"
        [heading "Loans"]
        [text "Card"]
        [textbox "Card" [value=A-1001]]
        [text "PIN"]
        [textbox "PIN" [value=***]]
        [checkbox "Remind me" [checked]]
        [text "Remind me"]
        [button "Borrow"]
        [status "Card has expired"]
        [iframe]
          [link "Opening hours"]"#]],
    );
}

#[test]
#[ignore = "needs Playwright and Chromium"]
fn a_trace_of_a_year_old_playwright() {
    check_real(
        "year-old/node_modules",
        expect![[r#"
        41 POST "/api/books"
        42 navigate to "/"
        43 fill "A-1001" getByLabel('Card')
        44 fill *** getByLabel('PIN')
        45 check getByRole('checkbox')
        46 wait for event "pageerror"
        47 click getByRole('button', { name: 'Borrow' })
        49 expect "toHaveText" getByRole('status') FAILED
    "#]],
        expect![[r#"
        [heading "Loans"]
        [text "Card"]
        [textbox "Card" [value=A-1001]]
        [text "PIN"]
        [textbox "PIN" [value=***]]
        [checkbox "Remind me" [checked]]
        [text "Remind me"]
        [button "Borrow"]
        [status "Card has expired"]
        [iframe]
          [link "Opening hours"]"#]],
    );
}

fn library_trace() -> String {
    [
        CONTEXT,
        r#"{"type":"before","callId":"call@1","startTime":1,"class":"Frame","method":"fill","params":{"selector":"input","value":"42"}}"#,
        r#"{"type":"log","callId":"call@1","message":"  locator resolved to <input type=\"password\"/>"}"#,
        &snapshot(2, r#"["HTML",{},["BODY",{},["H1",{},"Pay"],["P",{},"Wait"]]]"#),
        &snapshot(3, "[[1,5]]"),
        r#"{"type":"after","callId":"call@1","endTime":4}"#,
        r#"{"type":"before","callId":"call@2","startTime":5,"class":"Frame","method":"click","params":{"selector":"internal:role=button"}}"#,
        r#"{"type":"log","callId":"call@2","message":"waiting for getByRole('button')"}"#,
        &snapshot(6, r#"["HTML",{},["BODY",{},[[2,1]],["P",{"style":"display: none"},[[2,2]]],[[9,9]]]]"#),
        r#"{"type":"after","callId":"call@2","endTime":9,"error":{"message":"Timeout 4ms exceeded."}}"#,
        r#"{"type":"before","callId":"call@3","startTime":10,"class":"Page","method":"close"}"#,
    ]
    .join("\n")
}

#[test]
fn a_trace_without_a_runner_has_events_and_no_test() {
    let stacks = br#"{"files":["/shop/pay.py"],"stacks":[[2,[[0,7,1,"pay"]]]]}"#;
    let zip = archive(&[("trace.trace", library_trace().as_bytes()), ("trace.stacks", stacks)]);
    expect![[r#"
        action @1000001
          text: fill input
          duration-ms: 3
          secret: 42
        action @1000005
          text: click getByRole('button')
            | Timeout 4ms exceeded.
          duration-ms: 4
          failed:
          location: /shop/pay.py:7
        action @1000010
          text: close
          unfinished:
        accessibility-tree @1000010
          text: [heading "Pay"]
          url: http://a.test/
        dom @1000002
          text: <body>
            |   <h1>Pay</h1>
            |   <p>Wait</p>
          url: http://a.test/
        dom @1000006
          text: <body>
            |   <h1>Pay</h1>
            |   <p hidden>Wait</p>
          url: http://a.test/
    "#]]
    .assert_eq(&render(&read(Cursor::new(zip))));
}

#[test]
fn a_page_that_doubles_with_each_snapshot_stays_bounded() {
    let doubled = (1..40).map(|time| snapshot(time, r#"["DIV",{},[[1,0]],[[1,0]]]"#));
    let records: Vec<String> = [CONTEXT.to_owned(), snapshot(0, r#""x""#)].into_iter().chain(doubled).collect();
    let report = read_records(records.join("\n").as_bytes());
    assert!(report.events.last().unwrap().text.ends_with("[…]"));
    assert!(report.events.iter().all(|event| event.text.len() < 33 * 1024));
}

#[test]
fn an_entry_that_claims_too_much_is_refused_unread() {
    let mut zip = archive(&[("trace.trace", CONTEXT.as_bytes())]);
    let directory = zip.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    zip[directory + 24..directory + 28].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    assert_eq!(read(Cursor::new(zip)).warnings, ["trace.trace was skipped: the trace inflates to over 256 MiB"]);
}

#[test]
fn an_unknown_format_is_read_with_a_warning() {
    let report = read_records(library_trace().replace("\"version\":8", "\"version\":11").as_bytes());
    assert!(report.warnings[0].contains("format 11") && !report.events.is_empty());
}

#[test]
fn damage_never_panics() {
    survives_damage(library_trace().as_bytes(), |_| true, read_records);
    survives_damage(&archive(&[("trace.trace", library_trace().as_bytes())]), |_| false, |zip| read(Cursor::new(zip)));
}

/// A page error as Playwright makes it of an entry in Firefox's log.
fn firefox_error(time: usize, text: &str, frames: &str) -> String {
    let (name, message) = text.split_once(": ").unwrap_or(("", text));
    let error = format!(r#"{{"name":"{name}","message":"{message}","stack":"{text}\n{frames}"}}"#);
    format!(r#"{{"type":"event","method":"pageError","time":{time},"params":{{"error":{{"error":{error}}}}}}}"#)
}

#[test]
fn firefoxs_own_complaints_are_no_page_errors() {
    let records = [
        CONTEXT,
        &firefox_error(1, "SecurityError: before any init script", "undefined"),
        r#"{"type":"before","callId":"1","startTime":2,"method":"addInitScript","params":{"source":"localStorage.a = 1"}}"#,
        &firefox_error(3, "SecurityError: The operation is insecure.", "undefined"),
        &firefox_error(4, "Cookie “a” rejected", "undefined"),
        &firefox_error(5, "Content-Security-Policy: blocked a script at http://b.test/a.js from running", "undefined"),
        &firefox_error(6, "Loading module from “http://a.test/a.js” was blocked", "undefined"),
        &firefox_error(7, "uncaught exception: 42", "undefined"),
        &firefox_error(8, "RangeError: no", r"    at repeat (self-hosted:4:2)\n    at f (http://a.test/a.js:1:2)"),
    ];
    expect![[r#"
        action @1000002
          text: addInitScript
          unfinished:
        page-error @1000001
          text: SecurityError: before any init script
        browser-issue @1000004
          text: Cookie “a” rejected
          type: cookie
        browser-issue @1000005
          text: Content-Security-Policy: blocked a script at http://b.test/a.js from running
          type: csp
          url: http://b.test/a.js
        console @1000006
          text: Loading module from “http://a.test/a.js” was blocked
        page-error @1000007
          text: uncaught exception: 42
        page-error @1000008
          text: RangeError: no
          stack:     at f (http://a.test/a.js:1:2)
        warning: Firefox gave no stack for a page error. For rejections it does with `javascript.options.asyncstack_capture_debuggee_only: false` in `firefoxUserPrefs`
    "#]].assert_eq(&render(&read_records(records.join("\n").as_bytes())));
}

#[test]
fn only_the_response_that_firefox_blocked_is_a_failure() {
    let request = |millis: usize| {
        format!(
            r#"{{"snapshot":{{"startedDateTime":"1970-01-01T00:16:40.00{millis}Z","_resourceType":"fetch",
            "request":{{"method":"POST","url":"http://b.test/","bodySize":9}},
            "response":{{"status":200,"content":{{"text":"hidden"}}}}}}}}"#
        )
        .replace('\n', "")
    };
    let blocked =
        "Cross-Origin Request Blocked: no reading at http://b.test/. (Reason: header missing). Status code: 200.";
    let (records, requests) = ([CONTEXT, &firefox_error(5, blocked, "undefined")].join("\n"), [1, 3, 7].map(request));
    let zip = archive(&[("trace.trace", records.as_bytes()), ("trace.network", requests.join("\n").as_bytes())]);
    expect![[r#"
        console @1000005
          text: Cross-Origin Request Blocked: no reading at http://b.test/. (Reason: header missing). Status code: 200.
          url: http://b.test/
        network @1000007
          text: hidden
          method: POST
          url: http://b.test/
          resource: fetch
          status: 200
          request-body: (9 bytes, not recorded)
        network @1000001
          text: hidden
          method: POST
          url: http://b.test/
          resource: fetch
          status: 200
          request-body: (9 bytes, not recorded)
        network @1000003
          method: POST
          url: http://b.test/
          resource: fetch
          request-body: (9 bytes, not recorded)
          failure: blocked by CORS: header missing
    "#]]
    .assert_eq(&render(&read(Cursor::new(zip))));
}

#[test]
fn a_console_messages_objects_are_spelled_out() {
    let check = |text: &str, argument: &str, expected: &str| {
        let message = format!(r#"{{"type":"console","text":"{text}","args":[{{"value":"got"}},{argument}]}}"#);
        assert_eq!(read_records([CONTEXT, &message].join("\n").as_bytes()).events[0].text, expected);
    };
    check("got {a: Array(1)}", r#"{"preview":"{a: Array(1)}","value":{"a":[1]}}"#, r#"got {"a":[1]}"#);
    let entries = r#"[["a",{"type":"array","value":[{"type":"number","value":1},{"type":"undefined"}]}]]"#;
    check("got Object(1)", &format!(r#"{{"preview":"a,","value":{entries}}}"#), r#"got {"a":[1,"undefined"]}"#);
    check("got Error: no", r#"{"preview":"[object Object]","value":{}}"#, "got Error: no");
}
