//! A confined run is a full run, and the host that gathers its evidence is not led outside.

use super::{COMMIT, SECRET, Site, node, write};
use crate::support::{HttpServer, Project, Service, assert_hides, assert_shows, repository};
use serde_json::json;
use std::os::unix::fs::symlink;

const REPORT: &str = r#"<testsuite><testcase name="NAME"><failure message="no"/></testcase></testsuite>"#;

#[test]
#[ignore = "needs Playwright and Chromium"]
fn a_read_only_clone_gives_browser_and_backend_evidence() {
    let project = Project::copy_of("examples/faultshop");
    assert!(project.bare(COMMIT).status.success());
    let packages = repository("examples/faultshop/node_modules");
    let repo = json!({"name": "app", "url": project.dir(), "permissions": {"folders": [packages]}});
    project.configure(&json!({"repos": [repo]}).to_string());
    project.succeeds(&["sync"]);
    let clone = project.base_dir().join("repos/app");
    symlink(packages, clone.join("node_modules")).unwrap();
    let site = Site { service: Service::start(&project), project };

    let summary = site.summary(json!({
        "command": "./stack.sh up backend-exception 8080 && npx playwright test --timeout 60000 -g 'checkout confirms'",
        "env": {"BASE_URL": "http://127.0.0.1:8080"},
        "logFiles": [".run/8080/backend.log"], "sourceMaps": ".run/8080/dist",
    }));
    assert_shows(&summary["causes"], &["checkout confirms the order"]);
    assert_shows(&summary["network_failures"], &["/api/checkout POST 500"]);
    assert_shows(&summary["backend_logs"], &["reading 'carrier'", "orders.js:33"]);
    assert_shows(&summary["accessibility_tree"], &["Something went wrong"]);
    assert!(!clone.join(".run").exists() && !clone.join("test-results").exists());
}

/// Maps the start of a script to `source`.
fn map_to(source: &str) -> String {
    json!({"version": 3, "sources": [source], "names": [], "mappings": "AAAA"}).to_string()
}

#[test]
fn logs_reports_and_source_maps_are_read_from_the_copy() {
    let project = Project::new();
    project.write("web/app.log", "ERROR from last week\n").write("web/map", map_to("../src/pay.ts"));
    project.write("web/report", REPORT.replace("NAME", "pays"));
    let site = Site::start(project, json!({}));
    let summary = site.summary(json!({
        "command": "mkdir dist && cp map dist/app.js.map && cp report junit.xml && \
                    printf 'ERROR declined\\n    at http://shop/app.js:1:1\\n' >>app.log; exit 1",
        "cwd": "web", "logFiles": ["app.log"], "sourceMaps": "dist",
    }));
    assert_shows(&summary, &["pays", "declined", "src/pay.ts:1"]);
    assert_hides(&summary, &["last week", "does not exist"]);
}

#[test]
fn paths_that_a_caller_or_a_project_file_names_stay_inside() {
    let project = Project::new();
    let outside = project.dir().with_file_name("outside");
    write(&outside.join("log"), SECRET);
    symlink(&outside, project.path("link")).unwrap();
    let site = Site::start(project, json!({}));
    for path in ["../outside/log", "link/log", "missing/../../outside/log", outside.to_str().unwrap()] {
        for field in [json!({"logFiles": [path]}), json!({"sourceMaps": path}), json!({"cwd": path})] {
            site.post(super::merged(json!({"command": "true"}), field)).refuses(403, &["out of the repository"]);
        }
    }

    let name = format!("glassbox-test-{}", fastrand::u64(..));
    site.post(json!({"command": "true", "containers": [name]})).refuses(403, &["permissions.containers"]);
    site.project.write("glassbox.toml", format!("[run]\ncontainers = '{name}'"));
    site.succeeds("true");
    assert_shows(&site.query("warnings"), &["was not read", "permissions.containers"]);
    site.permit(json!({"containers": [name]}));
    site.succeeds("true");
    assert_hides(&site.query("warnings"), &["permissions.containers"]);
}

#[test]
fn links_and_frames_that_a_command_makes_lead_the_host_nowhere() {
    let project = Project::new();
    let outside = project.dir().with_file_name("outside");
    write(&outside.join("log"), &format!("ERROR {SECRET}\n"));
    write(&outside.join("lib.js.map"), &map_to("private-name.ts"));
    let frames = format!("ERROR failed\n    at f ({}/lib.js:1:1)\n", outside.display());
    project.write("frames", frames).write("report", REPORT.replace("NAME", "pays"));
    let line = format!(
        "ln -sfn {0}/log app.log; ln -sfn {0} $GLASSBOX_SCRATCH/report; cp report log; cp report junit.xml; \
         cp frames other.log; exit 1",
        outside.display()
    );
    let site = Site::start(project, json!({}));
    let leaks = [SECRET, "private-name.ts"];
    for mode in ["read-only", "read-write"] {
        site.permit(json!({"mode": mode}));
        let summary = site.summary(json!({"command": line, "logFiles": ["app.log", "other.log"]}));
        assert_shows(&summary, &["pays", "lib.js:1:1"]);
        assert_shows(&site.query("warnings"), &["outside the repository"]);
        assert_hides(&json!([summary, site.query("summary&tokenBudget=5000"), site.query("backend_logs")]), &leaks);
    }
    assert!(site.project.bare("rm app.log other.log").status.success());
    assert_shows(&site.project.run(&["--log-file", "app.log", "--log-file", "other.log"], &line), &leaks);
}

#[test]
fn an_address_given_to_the_recorder_means_the_sandboxs() {
    let outside = HttpServer::start(|_, _, reply| reply.json(404, &json!({})));
    let port = outside.url.rsplit(':').next().unwrap();
    let announce = node(&format!(
        r#"require("fs").writeFileSync("DevToolsActivePort", "{port}\n/browser");
        const recorder = require("net").connect(process.env.GLASSBOX_RECORDER), pid = process.pid;
        const tell = (message) => recorder.write(JSON.stringify(message) + "\n");
        const switches = ["--remote-debugging-" + "port=0", "--user-data-dir=."];
        tell({{op: "launched", pid, parent: process.ppid, arguments: switches}});
        tell({{id: 1, op: "target", browser: {{pid}}}});
        recorder.on("data", (answer) => answer.includes("done") && process.exit())"#
    ));
    let site = Site::start(Project::new(), json!({}));
    site.succeeds(&announce);
    assert_eq!(outside.requests().len(), 0);
    site.project.run(&[], &announce);
    assert_eq!(outside.requests()[0].path, "/browser");
}

#[test]
fn the_recorder_reaches_a_browser_that_has_a_port_in_the_sandbox() {
    let browser = node(
        r#"const version = JSON.stringify({webSocketDebuggerUrl: "ws://127.0.0.1:9222/devtools/browser/inside"});
        const server = require("http").createServer((_, response) => response.end(version));
        server.on("upgrade", ({url}) => { console.log("joined at", url); process.exit() });
        const launched = {op: "launched", pid: process.pid, parent: 1, arguments: ["--remote-debugging-" + "port=9222"]};
        const announce = () => require("net").connect(process.env.GLASSBOX_RECORDER).write(JSON.stringify(launched) + "\n");
        server.listen(9222, "127.0.0.1", announce)"#,
    );
    assert!(Site::start(Project::new(), json!({})).succeeds(&browser).contains("joined at /devtools/browser/inside"));
}

/// Were a file outside read, what is masked would tell the command what it holds.
#[test]
fn env_files_are_read_only_inside_the_repository() {
    let project = Project::new();
    let outside = project.dir().with_file_name(".env");
    std::fs::write(&outside, "API_KEY=made-up-outside-1").unwrap();
    symlink(&outside, project.path(".env.local")).unwrap();
    project.write(".env", "API_KEY=made-up-inside-1").write("said", "made-up-inside-1 made-up-outside-1");
    let site = Site::start(project, json!({}));
    site.summary(json!({"command": "cat said ../.env"}));
    assert_shows(&site.query("output"), &["[redacted] made-up-outside-1"]);
}

#[test]
#[cfg(not(feature = "cluster"))]
fn a_build_without_kubernetes_names_the_feature_and_runs_no_job_itself() {
    let site = Site::start(Project::new(), json!({}));
    assert_shows(&site.project.run(&["--pod", "app=api"], "true")["warnings"], &["app=api", "--features cluster"]);
    let repo = json!({"name": "app", "workdir": site.project.dir(), "job": {"image": "tests"}});
    site.project.configure(&json!({"repos": [repo]}).to_string());
    site.post(json!({"command": "true"})).refuses(503, &["as Jobs", "--features cluster"]);
}
