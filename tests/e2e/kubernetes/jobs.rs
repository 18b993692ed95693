//! What a Job runs, sees and hands back.

use super::{COMMIT, Site, config, printed};
use crate::model_server::{Dialect, KEY, ModelServer, Step};
use crate::support::{Mcp, Project, Service, assert_shows, merged};
use serde_json::{Value, json};
use std::fs;

const SECRET: &str = "plum-orchard-42";
const PYTEST: &str = "pytest -p no:cacheprovider test_pricing.py";

/// With one more fault than its commit has.
pub fn shop() -> Project {
    let project = Project::copy_of("tests/fixtures/examine").with_python().with_env("PYTHONDONTWRITEBYTECODE", "1");
    printed(project.write(".gitignore", "__pycache__").bare(COMMIT));
    let source = fs::read_to_string(project.path("pricing.py")).unwrap();
    assert!(source.contains("return 0"));
    project.write("pricing.py", source.replace("return 0", "return 1"));
    project
}

#[test]
#[ignore = "needs a Kubernetes cluster and pytest"]
fn a_fault_has_the_same_facts_as_locally_in_an_image_without_glassbox() {
    let site = Site::start(shop());
    site.configure(json!({"image": "localhost/tests:1"}), json!({}));
    site.project.write("glassbox.toml", "[run]\nexamine_ms = 200000");
    let local = site.project.run(&["--sandbox-id", "local"], PYTEST);
    let in_job = site.run(PYTEST);
    assert_shows(&in_job, &["rate_for(country='de') → 1", "just edited"]);
    // The pytest here has plugins, and so prints other lines.
    let facts = |mut summary: Value| {
        summary
            .as_object_mut()
            .unwrap()
            .retain(|name, _| !["run_id", "execution_time_ms", "omitted"].contains(&&**name));
        summary
    };
    assert_eq!(facts(in_job), facts(local));
    assert_shows(&site.service.get("/api/runs/latest/query?type=output").ok(), &["FAILED"]);
    site.project.refuses(&["examine", "latest", "order"], &["was confined"]);
    site.jobs.await_no_job();
}

#[test]
#[ignore = "needs a Kubernetes cluster"]
fn a_run_in_a_job_has_the_repositorys_commit_and_history() {
    let site = Site::start(Project::new());
    site.project.write("test_a.py", "from a import a\ndef test_a():\n    assert a() == 1\n");
    printed(site.project.write("a.py", "def a():\n    return 0\n").bare(COMMIT));
    site.project.write("a.py", "def a():\n    return 2 - 1\n").write("glassbox.toml", "[run]\nexamine_ms = 200000");
    assert_eq!(site.run("pytest")["status"], "OK");
    site.project.write("a.py", "def a():\n    return 2 + 1\n");
    assert_shows(&site.run("pytest"), &["newly failing", "return 2 - 1", "return 2 + 1"]);
    let (head, view) = (printed(site.project.bare("git rev-parse HEAD")), site.service.get("/api/runs/latest").ok());
    assert_shows(&view, &[&head[..7]]);
}

#[test]
#[ignore = "needs a Kubernetes cluster"]
fn a_pod_gets_the_checkout_but_no_token_no_hidden_file_and_no_credential() {
    let site = Site::start(Project::new());
    let remote = format!("git remote add origin https://me:{SECRET}@example.test/app");
    printed(site.project.write("a.txt", "shown").bare(&format!("{COMMIT} && {remote}")));
    // Outside /tmp, so that it needs a volume of its own.
    let packages = tempfile::tempdir_in("/var/tmp").unwrap();
    fs::write(packages.path().join("b.txt"), "lent").unwrap();
    std::os::unix::fs::symlink(packages.path(), site.project.path("node_modules")).unwrap();
    site.project.write("private/key", SECRET).write("notes", "the-services-own-key");
    fs::write(site.project.base_dir().join("auth.json"), json!({"openai": "the-services-own-key"}).to_string())
        .unwrap();
    site.configure(
        json!({"user": 1234}),
        json!({"mode": "read-write", "hide": ["private"], "folders": [packages.path()]}),
    );

    let script = format!(
        "echo $(cat a.txt) $(cat node_modules/b.txt) $(cat notes) as $(id -u) from $(git remote get-url origin)
         echo files: $(grep -rl {SECRET} . | grep -vc look.sh) $(ls /var/run/secrets {base} 2>/dev/null | wc -l)
         grep -E 'CapEff|NoNewPrivs|Seccomp:' /proc/self/status | tr -d '\\t'
         echo changed >a.txt; touch /bin/new; [[ -n $BASH ]]",
        base = site.project.base_dir().display()
    );
    site.project.write("look.sh", script);
    assert_eq!(site.run("source look.sh")["status"], "OK");
    let output = site.service.get("/api/runs/latest/query?type=output").ok();
    assert_shows(&output, &["shown lent [redacted] as 1234 from https://example.test/app", "files: 0 0"]);
    assert_shows(&output, &["CapEff:0000000000000000", "NoNewPrivs:1", "Seccomp:2", "Read-only file system"]);
    assert_eq!(fs::read_to_string(site.project.path("a.txt")).unwrap(), "shown");
    site.configure(json!({}), json!({"containers": ["db"]}));
    site.post(json!({"command": "true", "containers": ["db"]})).refuses(403, &["cannot follow Docker's"]);
}

#[test]
#[ignore = "needs a Kubernetes cluster"]
fn a_job_has_its_limits_and_policies_and_a_cancel_deletes_it_and_keeps_the_evidence() {
    let mut site = Site::start(Project::new());
    let (hosts, limits) =
        (["192.0.2.7:5432", "*.example.test", "127.0.0.1:80"], json!({"memoryMb": 900, "diskMb": 700}));
    site.configure(json!({"cpus": 1.5}), json!({"network": "allow-known", "hosts": hosts, "limits": limits}));
    site.begin("echo under way; sleep 600");

    let (job, pod) = (site.jobs.list("jobs").remove(0), site.jobs.list("pods").remove(0));
    let limits = &pod["spec"]["containers"][0]["resources"]["limits"];
    assert_eq!(*limits, json!({"cpu": "1500m", "ephemeral-storage": "700Mi", "memory": "900Mi"}));
    let policies = site.jobs.list("networkpolicies");
    let named = |name: &Value| policies.iter().find(|policy| policy["metadata"]["name"] == *name).unwrap();
    let (closing, own) = (named(&json!("glassbox-jobs")), named(&job["metadata"]["name"]));
    let every_job = json!({"matchExpressions": [{"key": "glassbox/job", "operator": "Exists"}]});
    assert_eq!(closing["spec"], json!({"podSelector": every_job, "policyTypes": ["Ingress", "Egress"]}));
    assert_eq!(own["spec"]["podSelector"]["matchLabels"]["glassbox/job"], pod["metadata"]["labels"]["glassbox/job"]);
    let rule = json!({"ports": [{"port": 5432, "protocol": "TCP"}], "to": [{"ipBlock": {"cidr": "192.0.2.7/32"}}]});
    assert_eq!(own["spec"]["egress"], json!([rule]));
    assert_eq!(site.jobs.kubectl(&["logs", pod["metadata"]["name"].as_str().unwrap()]), "");

    assert!(site.service.stop().success());
    assert!(site.jobs.list("jobs").is_empty());
    assert_eq!(site.project.query(&["summary"])["summary"]["status"], "KILLED");
    assert_shows(&site.project.query(&["output"]), &["under way"]);
    assert_shows(&site.project.query(&["warnings"]), &["cannot reach *.example.test", "cannot reach 127.0.0.1"]);
    super::in_the_end("only the closing policy is left", || site.jobs.list("pods,networkpolicies").len() == 1);
}

#[test]
#[ignore = "needs a Kubernetes cluster, pytest and the MCP client"]
fn the_agents_commands_and_questions_and_execute_all_run_in_jobs() {
    let site = Site::start(shop());
    let (host, git) = ("__import__('socket').gethostname()", json!({"commit": "HEAD", "path": "pricing.py"}));
    let calls = [
        ("shell", json!({"command": "hostname; echo wrong >&2; exit 7"})),
        ("git_history", git),
        ("run_test", json!({"command": PYTEST})),
        ("examine_test", json!({"run_id": "latest", "question": "probe", "args": ["pricing.py:7", "country", host]})),
    ];
    site.project.write("glassbox.toml", "[run]\nexamine = false");
    let results = agent_calls(&site.project, &site.service, calls.into());
    assert_shows(&results[0], &["glassbox-", "wrong\n[exit code 7]"]);
    assert_shows(&results[1], &["+def rate_for"]);
    assert_shows(&results[2], &["test_germany", "40 != 23.8"]);
    assert_shows(&results[3], &["'de'", "'glassbox-"]);

    let arguments = json!({"entry_command": "case $(hostname) in glassbox-*) exit 9; esac"});
    let mut mcp = Mcp::connect(&site.project, &[&format!("{}/mcp", site.service.url), &site.service.token]);
    assert_eq!(mcp.call("execute_with_telemetry", arguments)["exit_code"], 9);
    site.jobs.await_no_job();
    let made = site.jobs.list("events").into_iter().filter(|event| event["reason"] == "SuccessfulCreate");
    assert_eq!(made.count(), 5);
}

/// What each call answers.
fn agent_calls(project: &Project, service: &Service, calls: Vec<(&'static str, Value)>) -> Vec<Value> {
    let model = ModelServer::start(Dialect::OpenAi, move |asked| match calls.get(asked.number) {
        Some((tool, arguments)) => Step::call(tool, arguments.clone()),
        None => Step::call("conclude", json!({"summary": "Done.", "rootCause": "", "fix": "", "confidence": 0})),
    });
    fs::write(project.base_dir().join("auth.json"), json!({"openai": KEY}).to_string()).unwrap();
    project.configure(&merged(config(project, json!({}), json!({})), json!({"model": model.config()})).to_string());
    service.post("/debug", &json!({"repo": "app", "question": "Why?", "stream": false})).ok();
    model.asked().iter().skip(1).map(|asked| json!(asked.last)).collect()
}

#[test]
fn with_no_cluster_nothing_runs_on_the_service_instead() {
    let project = Project::new();
    let missing = project.path("missing");
    let project = project.with_env("KUBECONFIG", missing.to_str().unwrap());
    project.configure(&config(&project, json!({}), json!({"mode": "read-write"})).to_string());
    let service = Service::start(&project);
    let reply = service.post("/api/runs", &json!({"repo": "app", "command": "touch ran", "waitMs": 0})).ok();
    assert_eq!(reply["summary"]["status"], "KILLED");
    assert_shows(&reply["summary"]["reason"], &["the Job could not be made", "KUBECONFIG"]);
    assert!(!project.path("ran").exists());

    printed(project.bare("git init -q .."));
    let results =
        agent_calls(&project, &service, vec![("shell", json!({"command": "true"})), ("git_history", json!({}))]);
    assert_shows(&results[0], &["the Job could not be made"]);
    assert_shows(&results[1], &["a larger checkout", "permissions.folders"]);

    for (job, field) in [
        (json!({"image": ""}), "job.image"),
        (json!({"user": 0}), "job.user"),
        (json!({"cpus": 0}), "job.cpus"),
        (json!({"deadlineSeconds": 0}), "job.deadlineSeconds"),
    ] {
        service.put("/api/config", &config(&project, job, json!({}))).refuses(400, &[field]);
    }
}
