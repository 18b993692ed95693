//! `--pod`, and its likes over MCP, over HTTP and in `glassbox.toml`.

use super::{Namespace, beside_cluster, in_the_end, pod};
use crate::support::{Project, Service, assert_hides, assert_shows, flatten, free_port};
use serde_json::{Value, json};

/// It prints what is written to /in, and ends when that says so.
const ECHO: &str = "mkfifo /in; echo 'ERROR from before'; while :; do eval \"$(cat /in)\"; done";

/// A shell line that has a container of [`ECHO`] run a script.
fn tell(namespace: &Namespace, target: &str, script: &str) -> String {
    let line = format!("until [ -p /in ]; do sleep 0.1; done; echo {} >/in", shlex::try_quote(script).unwrap());
    format!("kubectl -n {} exec {target} -- sh -c {}", namespace.0, shlex::try_quote(&line).unwrap())
}

/// A shell line that waits until kubectl prints a text.
fn until(namespace: &Namespace, arguments: &str, text: &str) -> String {
    format!("until kubectl -n {} {arguments} 2>&1 | grep -q '{text}'; do sleep 0.5; done", namespace.0)
}

fn logs(project: &Project) -> Value {
    project.query(&["backend_logs", "--levels", "full"])
}

#[test]
#[ignore = "needs a Kubernetes cluster"]
fn each_container_gives_what_it_logged_during_the_run_once_and_masked() {
    let (namespace, project) = (Namespace::new(), beside_cluster(Project::new()));
    namespace.start(&pod("api", &[("app", ECHO), ("proxy", ECHO)]));
    namespace.start(&pod("other", &[("app", ECHO)]));
    in_the_end("they have logged", || namespace.kubectl(&["logs", "api", "--all-containers"]).lines().count() == 2);
    let line = [
        tell(&namespace, "other", "echo ERROR of another pod"),
        tell(&namespace, "api -c proxy", "for n in $(seq 30); do echo INFO line-$n; done"),
        tell(&namespace, "api -c app", "echo ERROR no such table: carts password=plum-orchard-42 >&2"),
        until(&namespace, "logs api -c app", "carts"),
        until(&namespace, "logs api -c proxy", "line-30"),
        "exit 1".to_owned(),
    ];
    project.write("test.sh", line.join("\n"));
    let selectors = [format!("{}/app=api", namespace.0), format!("{}/api", namespace.0)];
    let summary = project.run(&["--pod", &selectors[0], "--pod", &selectors[1]], "sh test.sh");
    assert_shows(&summary, &["api/app", "no such table: carts"]);
    let logs = logs(&project);
    assert_shows(&logs, &["[api/proxy]", "[api/app]"]);
    assert_hides(&json!([summary, logs]), &["from before", "another pod", "plum-orchard-42", "not read", "no pod"]);
    let numbers =
        Vec::from_iter(flatten(&logs).split(' ').filter_map(|word| word.strip_prefix("line-")?.parse::<u8>().ok()));
    assert_eq!(numbers, Vec::from_iter(1..=30));
}

#[test]
#[ignore = "needs a Kubernetes cluster"]
fn a_crash_shows_with_its_code_its_last_lines_and_the_restart() {
    let (namespace, project) = (Namespace::new(), beside_cluster(Project::new()));
    namespace.start(&pod("api", &[("app", ECHO)]));
    let line = [
        tell(&namespace, "api", "sleep 0.5; echo FATAL the pool is exhausted; exit 3"),
        until(&namespace, "get pod api -o jsonpath={..restartCount}", "1"),
        tell(&namespace, "api", "echo INFO listening again"),
        until(&namespace, "logs api", "again"),
        "exit 1".to_owned(),
    ];
    project.write("test.sh", line.join("\n"));
    project.write("glassbox.toml", format!("[run]\npods = ['{}/api']", namespace.0));
    let summary = project.run(&[], "sh test.sh");
    assert_shows(&summary, &["pod api exited with code 3", "pod api restarted", "the pool is exhausted"]);
    assert_shows(&logs(&project), &["the pool is exhausted", "listening again"]);
}

#[test]
#[ignore = "needs a Kubernetes cluster"]
fn pods_that_come_and_go_during_the_run_are_followed_with_their_warning_events() {
    let (namespace, project) = (Namespace::new(), beside_cluster(Project::new()));
    let mut template = pod("api", &[("app", "echo ERROR the migration is missing; sleep 600")]);
    template["spec"]["containers"][0]["readinessProbe"] = json!({"exec": {"command": ["false"]}, "periodSeconds": 1});
    let template = json!({"metadata": {"labels": {"app": "api"}}, "spec": template["spec"]});
    let spec = json!({"selector": {"matchLabels": {"app": "api"}}, "template": template});
    let deployment = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "api"}, "spec": spec});
    let line = [
        format!("kubectl -n {} create -f api.json >created", namespace.0),
        until(&namespace, "get events", "Unhealthy"),
        format!("kubectl -n {} delete deployment api --cascade=foreground >deleted", namespace.0),
        "exit 1".to_owned(),
    ];
    project.write("api.json", deployment.to_string()).write("test.sh", line.join("\n"));
    let arguments =
        json!({"entry_command": "sh test.sh", "target_pods": [format!("{}/api", namespace.0)], "wait_ms": 0});
    let reply = project.mcp(&[]).call("run_test_and_get_summary", arguments);
    assert_shows(&reply, &["the migration is missing", "Readiness probe failed", "was deleted"]);
    assert_hides(&reply, &["incomplete", "exited", "is not running", "DNS"]);
}

#[test]
#[ignore = "needs a Kubernetes cluster"]
fn pods_that_do_not_run_say_why_and_one_that_is_not_there_lists_the_others() {
    let (namespace, project) = (Namespace::new(), beside_cluster(Project::new()));
    let (mut dead, mut unplaced) =
        (pod("dead", &[("app", "echo FATAL no database; exit 4")]), pod("unplaced", &[("app", "")]));
    (dead["spec"]["restartPolicy"], unplaced["spec"]["nodeSelector"]) = ("Never".into(), json!({"disk": "none"}));
    [dead, unplaced].iter().for_each(|pod| namespace.create(pod));
    let has_settled = |pods: String| pods.contains("Failed") && pods.contains("Unschedulable");
    in_the_end("they have settled", || has_settled(flatten(&namespace.list("pods").into())));
    let run = |name: &str, line| project.run(&["--pod", &format!("{}/{name}", namespace.0)], line);
    assert_shows(
        &run("dead", "false"),
        &["pod dead is not running: before the run it exited with code 4", "no database"],
    );
    assert_shows(&run("unplaced", "false"), &["pod unplaced is not running: Unschedulable"]);
    let summary = run("daed", "true");
    assert_eq!(summary["status"], "OK");
    assert_shows(&summary["warnings"], &["no pod matches", "it has: dead, unplaced"]);
    assert_shows(&run(",", "true")["warnings"], &["were not read", "labels such as"]);
}

#[test]
fn a_cluster_that_cannot_be_had_is_a_warning() {
    let project = Project::new();
    let server = json!({"server": format!("http://127.0.0.1:{}", free_port())});
    let contexts = json!([{"name": "a", "context": {"cluster": "a"}}]);
    let down = json!({"current-context": "a", "clusters": [{"name": "a", "cluster": server}], "contexts": contexts});
    project.write("down", down.to_string()).write("broken", "users: [token: plum-orchard-42");
    for (file, words) in [("missing", "check KUBECONFIG"), ("broken", "not valid"), ("down", "cannot be reached")] {
        let mut command = project.command(&["run", "--json", "--pod", "app=api", "--", "true"]);
        let output = command.env("KUBECONFIG", project.path(file)).env("NO_PROXY", "127.0.0.1").output().unwrap();
        let reply: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!((output.status.code(), &reply["summary"]["status"]), (Some(0), &json!("OK")));
        assert_shows(&reply["summary"]["warnings"], &["pods app=api were not read", words]);
        assert_hides(&reply, &["plum-orchard-42"]);
    }
}

#[test]
#[ignore = "needs a Kubernetes cluster"]
fn a_confined_run_follows_only_the_selectors_that_its_permissions_list() {
    let (namespace, project) = (Namespace::new(), beside_cluster(Project::new()));
    namespace.start(&pod(
        "api",
        &[("app", "while :; do echo ERROR the queue is full for plum-orchard-42; sleep 0.2; done")],
    ));
    let selector = format!("{}/app=api", namespace.0);
    let permit = |pods: &[&str], job: Value| {
        let repo = json!({"name": "app", "workdir": project.dir(), "permissions": {"pods": pods}, "job": job});
        project.configure(&json!({"repos": [repo], "server": {"authToken": "plum-orchard-42"}}).to_string());
    };
    permit(&[], Value::Null);
    let mut command = project.command(&["serve"]);
    command.env("GLASSBOX_JOB_NAMESPACE", &namespace.0).env("GLASSBOX_JOB_OPEN_NETWORK", "1");
    let service = Service::of(&project, command);
    let run = |pods: &[&str]| {
        service.post("/api/runs", &json!({"repo": "app", "command": "sleep 1; false", "pods": pods, "waitMs": 0}))
    };
    run(&[&selector]).refuses(403, &["permissions.pods"]);
    project.write("glassbox.toml", format!("[run]\npods = ['{selector}']"));
    for job in [Value::Null, json!({"image": super::WITH_GLASSBOX})] {
        permit(&[], job.clone());
        let unread = run(&[]).ok();
        assert_shows(&unread, &["were not read", "permissions.pods"]);
        assert_hides(&unread, &["the queue is full"]);
        permit(&[&selector], job);
        assert_shows(&run(&[&selector]).ok(), &["the queue is full for [redacted]"]);
    }
}
