//! Every route and every MCP tool, with every role, and with the token of another repository.

use super::{ADMINISTRATOR, Bundle, Team, call, shell};
use crate::support::{Mcp, eventually};
use serde_json::{Value, json};

const ROLES: [&str; 3] = ["read", "contribute", "administer"];
/// Nothing that another repository's token is answered may hold one of these.
const OF_THE_SHOP: [&str; 4] = ["invoice queue", "Why does checkout hang", "The cart forgets", "checkouts"];

/// By their ids in the OpenAPI document. An operation that is in none of these is for administrators of all repositories.
const OPEN: &str = "health readiness openapiJson openapiYaml";
const BY_ROLE: [&str; 3] = [
    "listSessions listRunningSessions listSessionRepos getSession replaySession sessions session listEntries listEntryRepos
     searchEntries exportEntries getEntry listEntryTies kbList listRuns listRunRepos getRunSummary queryRun getRun
     listRunTests getRunTest getRunTimeline getRunEntry listRunLogLines listRunSnapshots getRunScreenshot getRunTokens
     recallCauses getCosts getCaller listRepos getSync getStatus",
    "debug steerSession abortSession steer addEntry startRun digestFiles pushRun sendFix startSync cancelSync",
    "deleteSession reviewEntries editEntry deleteEntry approveEntry rejectEntry restoreEntry tieEntry untieEntry kbApprove
     kbReject kbEdit",
];
const READERS_OF_ALL: &str = "metrics listPlugins";
/// They name no repository, and answer with what is the caller's.
const LISTS: &str = "listRunningSessions listSessionRepos listEntryRepos listRunRepos getCaller listRepos getStatus";

/// The repositories "shop" and "bank", and one of everything in the shop.
struct World {
    team: Team,
    run: String,
    bundle: Vec<u8>,
    entry: String,
    session: String,
    sync: String,
}

impl World {
    fn start() -> World {
        let team = Team::start();
        shell(&team.home, "mkdir checkouts bank");
        let repo = |name, folder| json!({"name": name, "workdir": team.home.path(folder), "permissions": {"bash": {"allow": ["^echo"]}}});
        let config =
            json!({"server": {"authToken": ADMINISTRATOR}, "repos": [repo("shop", "checkouts"), repo("bank", "bank")]});
        team.home.configure(&config.to_string());
        let (service, mut bundle) = (&team.service, Bundle::of_a_red_run("shop"));
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let run = text(&service.send("PUT", &bundle.renumber(1), &[], bundle.bytes()).ok()["id"]);
        let entry = json!({"repo": "shop", "problem": "The cart forgets its items", "status": "approved"});
        let entry = text(&service.post("/api/kb", &entry).ok()["entry"]["id"]);
        let session =
            text(&service.post("/debug", &json!({"repo": "shop", "question": "Why does checkout hang?"})).ok()["id"]);
        let sync = text(&service.post("/api/sync", &json!({"repo": "shop"})).ok()["jobId"]);
        eventually("the sync ends", || service.get(&format!("/api/sync/{sync}")).ok()["status"] != "running");
        World { bundle: bundle.bytes(), team, run, entry, session, sync }
    }

    /// Each operation's id, method and path; those that delete come last.
    fn operations(&self) -> Vec<(String, String, String)> {
        let mut all = Vec::new();
        for (path, methods) in self.team.service.get("/openapi.json").ok()["paths"].as_object().unwrap() {
            let id = [("sessions", &self.session), ("kb", &self.entry), ("runs", &self.run)];
            let id = id.iter().find(|(kind, _)| path.contains(kind)).map_or("", |(_, id)| id);
            let path = path.replace("{id}", id).replace("{jobId}", &self.sync).replace("{name}", "none");
            let path =
                ["{number}", "{entry}", "{tie}", "{provider}"].iter().fold(path, |path, name| path.replace(name, "0"));
            for (method, operation) in methods.as_object().unwrap() {
                all.push((operation["operationId"].as_str().unwrap().to_owned(), method.to_uppercase(), path.clone()));
            }
        }
        all.sort_by_key(|(id, ..)| id.starts_with("delete"));
        all
    }

    /// A sound request about the shop, or with `is_named` false, about no repository.
    fn ask(&self, token: &str, (id, method, path): &(String, String, String), is_named: bool) -> (u16, String) {
        let mut fields = json!({
            "question": "Why?", "problem": "Another", "command": "echo", "causes": [], "runId": self.run,
            "ids": [self.entry], "action": "approve", "id": "kb_01JB7YK9477FT5SS68D57VXAJ8",
        });
        if is_named {
            fields["repo"] = "shop".into();
        }
        let (body, kind) = match id.as_str() {
            "pushRun" => (self.bundle.clone(), "application/octet-stream"),
            "digestFiles" => {
                let form = "--cut\r\ncontent-disposition: form-data; name=\"files\"; filename=\"a.log\"\r\n\r\nup\r\n--cut--\r\n";
                (form.into(), "multipart/form-data; boundary=cut")
            }
            "steerSession" | "steer" => (br#"{"message": "And?"}"#.into(), "application/json"),
            "editEntry" | "kbEdit" => (br#"{"fix": "Keep them"}"#.into(), "application/json"),
            // Past the door these are refused as unfit, so that they change nothing and reach no provider.
            _ if role_of(id).is_none() => (b"[".into(), "application/json"),
            _ => (fields.to_string().into(), "application/json"),
        };
        let words = if id == "searchEntries" { "&q=cart" } else { "" };
        let query = format!("?type=output{words}{}", if is_named { "&repo=shop" } else { "" });
        let headers = [("authorization", &*format!("Bearer {token}")), ("content-type", kind)];
        let answer = self.team.service.send(
            method,
            &format!("{path}{query}"),
            &headers,
            if method == "GET" { &[][..] } else { &body },
        );
        (answer.status, answer.text)
    }
}

fn is_in(list: &str, id: &str) -> bool {
    list.split_whitespace().any(|listed| listed == id)
}

fn role_of(id: &str) -> Option<usize> {
    BY_ROLE.iter().position(|list| is_in(list, id))
}

#[test]
#[ignore = "needs the sandbox"]
fn every_route_takes_the_roles_that_it_should_and_tells_another_repository_nothing() {
    let world = World::start();
    let (team, operations) = (&world.team, world.operations());
    let stranger = team.token("stranger", "administer", "bank");
    let own = ROLES.map(|role| team.token(role, role, "SHOP"));
    let of_all = ROLES.map(|role| team.home.succeeds(&["token", "create", &format!("{role} all"), "--role", role]));
    let listed = BY_ROLE.iter().chain(&[OPEN, READERS_OF_ALL]).flat_map(|list| list.split_whitespace());
    listed.for_each(|id| assert!(operations.iter().any(|operation| operation.0 == id), "{id} is no operation"));

    for operation @ (id, ..) in operations.iter().filter(|(id, ..)| !is_in(OPEN, id)) {
        for is_named in [true, false] {
            let (status, text) = world.ask(&stranger, operation, is_named);
            assert!(OF_THE_SHOP.iter().all(|words| !text.contains(words)), "{id}: {text}");
            assert!(status != 200 || !text.contains("shop"), "{id}: {text}");
            assert!([403, 404].contains(&status) || !is_named || is_in(LISTS, id), "{id}: {status} {text}");
        }
    }
    assert_eq!(team.service.get(&format!("/api/kb/{}", world.entry)).ok()["fix"], "");
    let moved = call(&team.service, &own[2], "PUT", &format!("/api/kb/{}", world.entry), r#"{"repo": "bank"}"#);
    moved.refuses(403, &["only for SHOP"]);
    let borrowed = json!({"repo": "bank", "question": "Why?", "runId": world.run}).to_string();
    call(&team.service, &stranger, "POST", "/debug", borrowed).refuses(404, &["run not found"]);

    for operation @ (id, ..) in operations.iter().filter(|(id, ..)| !is_in(OPEN, id)) {
        for (rank, role) in ROLES.iter().enumerate() {
            let may_in_own = role_of(id).is_some_and(|needed| rank >= needed);
            let may_in_all = may_in_own || is_in(READERS_OF_ALL, id) || rank == 2;
            // A new administrator's token would end this test's own.
            let tokens = [(&*own[rank], may_in_own), (of_all[rank].trim(), may_in_all)];
            for (token, may) in tokens.into_iter().filter(|(_, may)| !(*may && id == "regenerateToken")) {
                let (status, text) = world.ask(token, operation, true);
                assert!(status < 500 && status != 401 && (status != 403) == may, "{role}, {id}: {status} {text}");
                let has_no_such_part =
                    ["getRunTest", "getRunEntry", "getRunScreenshot", "untieEntry"].contains(&id.as_str());
                assert!(
                    status < 300 || token != own[rank] || !may || has_no_such_part,
                    "{role}, {id}: {status} {text}"
                );
            }
        }
    }
    call(&team.service, of_all[2].trim(), "POST", "/api/config/regenerate-token", "").ok();
}

#[test]
#[ignore = "needs the MCP client and the sandbox"]
fn every_tool_takes_the_roles_that_it_should_and_tells_another_repository_nothing() {
    let world = World::start();
    let team = &world.team;
    let connect = |token: &str| Mcp::connect(&team.home, &[&format!("{}/mcp", team.service.url), token]);
    let arguments = |tool: &str, run: &str, repo: Option<&str>| {
        let query = if tool == "search_knowledge" { json!("cart") } else { json!({"type": "output"}) };
        json!({
            "repo": repo, "run_id": run, "query": query, "entry_command": "echo", "question": "order", "text": "up",
            "root_cause": "A lock", "fix": "Free it", "trace_id": "req_1", "millisecond_offset": 0,
        })
    };
    let reading = ["query_telemetry", "search_knowledge", "inspect_trace_correlation", "get_dom_snapshot_at_time"];

    let mut stranger = connect(&team.token("stranger", "administer", "bank"));
    let tools = Vec::from_iter(stranger.tools().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()));
    assert!(reading.iter().all(|name| tools.iter().any(|tool| tool == name)), "{tools:?}");
    for tool in &tools {
        for run in [&world.run, &world.run[..8], "latest"] {
            let refusal = stranger.error(tool, arguments(tool, run, Some("shop")));
            assert!(["only for bank", "un not found"].iter().any(|words| refusal.contains(words)), "{tool}: {refusal}");
        }
        let unnamed = stranger.order(json!({"call": tool, "arguments": arguments(tool, &world.run, None)})).to_string();
        assert!(OF_THE_SHOP.iter().all(|words| !unnamed.contains(words)), "{tool}: {unnamed}");
    }
    // A label is anyone's to choose, and must not lead to another repository's runs.
    let label = team.service.get(&format!("/api/runs/{}", world.run)).ok()["run"]["cwd"].take();
    let planted = stranger.call("digest_logs", json!({"text": "up", "sandbox_id": label}));
    let runs = stranger.text("query_telemetry", json!({"run_id": planted["run_id"], "query": {"type": "runs"}}));
    assert!(!runs.contains(&world.run), "{runs}");

    for (rank, role) in ROLES.iter().enumerate() {
        let mut mcp = connect(&team.token(role, role, "shop"));
        for tool in &tools {
            let answer = mcp.order(json!({"call": tool, "arguments": arguments(tool, &world.run, None)})).to_string();
            let may = rank > 0 || reading.contains(&tool.as_str());
            assert!(
                answer.contains("may only read") != may && !answer.contains("un not found"),
                "{role}, {tool}: {answer}"
            );
        }
        assert!(mcp.text("search_knowledge", arguments("search_knowledge", "", None)).contains("The cart forgets"));
    }
}
