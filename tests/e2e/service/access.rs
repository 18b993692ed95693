use super::{TOKEN, configure, serve};
use crate::support::{Project, Service};
use serde_json::json;
use std::io::{self, Write};
use std::net::TcpStream;

const NO_TOKEN: (&str, &str) = ("authorization", "");

#[test]
fn every_route_needs_the_token_but_the_contracts_open_ones() {
    let (_project, service) = serve(json!({}));
    let mut open = Vec::new();
    for (path, methods) in service.get("/openapi.json").ok()["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys() {
            let (method, url) = (method.to_uppercase(), path.replace(['{', '}'], ""));
            match service.send(&method, &url, &[NO_TOKEN], "") {
                answer if answer.status == 200 => open.push(path.clone()),
                answer => answer.refuses(401, &["a token is needed", "server.authToken"]),
            }
        }
    }
    assert_eq!(open, ["/healthz", "/readyz", "/openapi.json", "/openapi.yaml"]);
    for page in ["/", "/web/", "/docs"] {
        assert!(service.send("GET", page, &[NO_TOKEN], "").text.contains("<html"), "{page}");
    }
    service.send("POST", "/mcp", &[NO_TOKEN], "{}").refuses(401, &[]);

    for wrong in [&format!("Bearer {TOKEN}0"), &format!("Bearer {}", &TOKEN[1..])] {
        service.send("GET", "/api/status", &[("authorization", wrong)], "").refuses(401, &["the token is wrong"]);
    }
    service.send("GET", &format!("/api/status?token={TOKEN}"), &[NO_TOKEN], "").refuses(401, &[]);
    service.send("GET", "/api/status", &[("authorization", &format!("bearer  {TOKEN}"))], "").ok();
    assert!(!service.log().contains(TOKEN), "{}", service.log());
}

#[test]
fn the_consoles_token_holds_until_the_first_config() {
    let project = Project::new();
    let mut service = Service::start(&project);
    assert_eq!(service.get("/healthz").ok(), json!({"status": "ok", "state": "bootstrap", "authRequired": true}));
    service.send("PUT", "/api/config", &[NO_TOKEN], "{}").refuses(401, &["console"]);
    service.post("/api/repos", &json!({"name": "shop", "url": "/srv/shop.git"})).refuses(409, &["PUT /api/config"]);

    let saved = service.put("/api/config", &json!({"version": 1})).ok();
    service.get("/api/status").refuses(401, &["the token is wrong"]);
    service.token = saved["authToken"].as_str().unwrap().to_owned();
    assert_eq!(service.get("/api/status").ok()["state"], "ready");
    assert!(!service.log().contains(&service.token));
}

#[test]
fn a_new_token_holds_at_once() {
    let (project, mut service) = serve(json!({}));
    let new = service.post("/api/config/regenerate-token", &json!({})).ok();
    service.get("/api/status").refuses(401, &[]);
    service.token = new["authToken"].as_str().unwrap().to_owned();
    service.get("/api/status").ok();

    // Neither a slip in an editor nor a config that names no token opens the service.
    service.put("/api/config", &json!({"version": 1})).ok();
    service.send("GET", "/api/status", &[NO_TOKEN], "").refuses(401, &[]);
    project.configure("{ broken");
    service.send("GET", "/api/status", &[NO_TOKEN], "").refuses(401, &[]);
    assert!(service.get("/api/status").ok()["configError"].as_str().unwrap().contains("line 1"));
    project.configure(r#"{"repos": [{"name": "shop", "url": "/srv/shop", "auth": "a-misplaced-token"}]}"#);
    assert!(service.get("/api/status").ok()["configError"].as_str().unwrap().ends_with("not a string"));

    std::fs::remove_file(project.base_dir().join("config.json")).unwrap();
    service.post("/api/repos", &json!({"name": "bank", "url": "/srv/bank.git"})).ok();
    service.send("GET", "/api/status", &[NO_TOKEN], "").refuses(401, &[]);
}

#[test]
fn without_a_token_only_programs_on_this_machine_are_served() {
    let (_project, service) = serve(json!({"server": {}}));
    assert_eq!(service.get("/api/status").ok()["authRequired"], false);
    service.send("GET", "/api/status", &[("origin", &service.url)], "").ok();
    for header in [("host", "rebound.example"), ("x-forwarded-for", "203.0.113.9")] {
        service.send("GET", "/api/status", &[header], "").refuses(403, &["server.authToken"]);
    }
    for origin in ["https://other.example", "null"] {
        service.send("POST", "/api/sync", &[("origin", origin)], "{}").refuses(403, &["server.allowedOrigins"]);
    }
}

#[test]
fn a_public_address_is_never_served_without_a_token() {
    let project = Project::new().with_env("HOST", "0.0.0.0");
    configure(&project, json!({"server": {}}));
    let service = Service::start(&project);
    service.send("GET", "/api/status", &[NO_TOKEN], "").refuses(401, &["console"]);
    assert_eq!(service.get("/api/status").ok()["authRequired"], true);
}

#[test]
fn only_a_listed_origin_may_read_answers() {
    let (_project, service) = serve(json!({"server": {"authToken": TOKEN, "allowedOrigins": ["https://ci.example/"]}}));
    let preflight = |origin| {
        let headers = [NO_TOKEN, ("origin", origin), ("access-control-request-headers", "authorization")];
        service.send("OPTIONS", "/debug", &headers, "").headers.get("access-control-allow-origin").cloned()
    };
    assert_eq!(preflight("https://ci.example").unwrap(), "https://ci.example");
    assert_eq!(preflight("https://ci.example.net"), None);
}

#[test]
fn the_banners_curl_call_works() {
    let (project, service) = serve(json!({}));
    let log = service.log();
    assert!(log.contains(&format!("{}/docs", service.url)), "{log}");
    let output = project.bare(&format!("export no_proxy=* TOKEN={TOKEN}; {}", &log[log.find("echo").unwrap()..]));
    let answer: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&answer["status"], &answer["result"]["modelUsed"]), (&json!("completed"), &json!(false)), "{answer}");
}

#[test]
fn a_start_that_cannot_work_says_why() {
    let (_running, service) = serve(json!({}));
    let project = Project::new().with_env("HOST", "127.0.0.1");
    project.refuses(&["serve", "--port", service.url.rsplit(':').next().unwrap()], &["in use", "PORT"]);
    project.configure("{\"server\": {\"port\": 70000}}");
    project.refuses(&["serve"], &["server.port"]);
    project.with_env("PORT", "eighty").refuses(&["serve"], &["PORT is \"eighty\""]);
}

#[test]
fn bad_requests_are_refused_in_one_shape() {
    let (_project, service) = serve(json!({}));
    service.get("/api/nothing").refuses(404, &["/docs"]);
    service.get("/debug").refuses(405, &["Allow"]);
    service.get("/api/sessions?limit=many").refuses(400, &["limit"]);
    service.get("/api/sessions/%ff").refuses(400, &["UTF-8"]);
    service.get("/api/sessions/rec_none/replay").refuses(404, &["rec_none"]);
    service.send("POST", "/debug", &[], "{\"repo\": ").refuses(400, &["not valid JSON"]);
    service.send("POST", "/debug", &[], "[".repeat(100_000)).refuses(400, &["recursion limit"]);
    service.post("/debug", &json!({"repo": "shop"})).refuses(400, &["question"]);
    service.post("/debug", &json!({"repo": "shop", "question": "Why?", "stream": 1})).refuses(400, &["stream"]);
    service.post("/debug", &json!({"repo": "bank", "question": "Why?"})).refuses(404, &["bank", "shop"]);
    // By hand, as reqwest would send the body without waiting for leave, and might miss the answer.
    let mut asking = TcpStream::connect(service.url.trim_start_matches("http://")).unwrap();
    let head = format!("authorization: Bearer {TOKEN}\r\nexpect: 100-continue\r\ncontent-length: {}", (16 << 20) + 1);
    write!(asking, "POST /debug HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n{head}\r\n\r\n").unwrap();
    let answer = io::read_to_string(asking).unwrap();
    assert!(
        answer.starts_with("HTTP/1.1 413") && answer.contains("too_large") && answer.contains("16 MiB"),
        "{answer}"
    );
    service.send("POST", "/debug", &[], "\u{feff}{\"repo\": \"SHOP\",\r\n\"question\": \"Why?\"}\r\n").ok();
    service.send("POST", "/debug", &[], r#"{"repo": "shop", "question": "\ud83d\ude00 \\ud83d \ud83d"}"#).ok();
    assert_eq!(service.get("/sessions").ok()["items"][0]["question"], "😀 \\ud83d \u{fffd}");
}
