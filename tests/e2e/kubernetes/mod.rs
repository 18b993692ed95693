//! Pods, Jobs and the chart, on the cluster of `scripts/cluster`.

mod chart;
mod jobs;
mod lost_jobs;
mod pods;

use crate::support::{Project, Response, Service, flatten, merged};
use serde_json::{Value, json};
use std::io::Write;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

const WITH_GLASSBOX: &str = "localhost/glassbox:1";
const COMMIT: &str = "git init -q && git add -A && git -c user.name=t -c user.email=t@example.test commit -qm first";

/// Never the user's own cluster.
fn kubeconfig() -> String {
    std::env::var("GLASSBOX_TEST_KUBECONFIG")
        .expect("set GLASSBOX_TEST_KUBECONFIG to what `scripts/cluster start` prints")
}

/// kubectl or helm.
fn tool(program: &str) -> Command {
    let (mut command, cache) = (Command::new(program), kubeconfig() + ".cache");
    command.env("KUBECONFIG", kubeconfig()).env("KUBECACHEDIR", cache).env("NO_PROXY", "127.0.0.1");
    command
}

#[track_caller]
fn printed(output: Output) -> String {
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn feed(command: &mut Command, input: &[u8]) -> String {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    printed(child.wait_with_output().unwrap())
}

/// As `eventually`, for what is slow and costly to ask.
#[track_caller]
fn in_the_end(what: &str, mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(240);
    while !is_so() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(500));
    }
}

/// One for each test. It is deleted when it is dropped.
struct Namespace(String);

impl Namespace {
    fn new() -> Namespace {
        let namespace = Namespace(format!("test-{:08x}", fastrand::u32(..)));
        namespace.kubectl(&["create", "namespace", &namespace.0]);
        namespace.kubectl(&["wait", "--for=create", "--timeout=240s", "serviceaccount/default"]);
        namespace
    }

    /// It admits only pods that meet the strictest Pod Security Standard.
    fn restricted() -> Namespace {
        let namespace = Namespace::new();
        namespace.kubectl(&["label", "namespace", &namespace.0, "pod-security.kubernetes.io/enforce=restricted"]);
        namespace
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = tool("kubectl");
        command.args(["--namespace", &self.0]).args(args);
        command
    }

    #[track_caller]
    fn kubectl(&self, args: &[&str]) -> String {
        printed(self.command(args).output().unwrap())
    }

    #[track_caller]
    fn create(&self, object: &Value) {
        feed(&mut self.command(&["create", "--validate=false", "--filename=-"]), object.to_string().as_bytes());
    }

    #[track_caller]
    fn start(&self, pod: &Value) {
        self.create(pod);
        self.kubectl(&[
            "wait",
            "--for=condition=Ready",
            "--timeout=240s",
            "pod",
            pod["metadata"]["name"].as_str().unwrap(),
        ]);
    }

    #[track_caller]
    fn list(&self, kinds: &str) -> Vec<Value> {
        let list: Value = serde_json::from_str(&self.kubectl(&["get", kinds, "--output=json"])).unwrap();
        list["items"].as_array().unwrap().clone()
    }

    #[track_caller]
    fn await_no_job(&self) {
        in_the_end("no Job and no pod is left", || self.list("jobs,pods").is_empty());
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        let _ = self.command(&["delete", "namespace", &self.0, "--wait=false"]).output();
    }
}

/// With the label `app` set to its name. Each container is a name and a script.
fn pod(name: &str, containers: &[(&str, &str)]) -> Value {
    let container = |(name, script): &(&str, &str)| json!({"name": name, "image": "localhost/busybox:1", "command": ["sh", "-c", script]});
    let spec =
        json!({"terminationGracePeriodSeconds": 0, "containers": Vec::from_iter(containers.iter().map(container))});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"app": name}}, "spec": spec})
}

fn beside_cluster(project: Project) -> Project {
    let cache = kubeconfig() + ".cache";
    project.with_env("KUBECONFIG", &kubeconfig()).with_env("KUBECACHEDIR", &cache).with_env("NO_PROXY", "127.0.0.1")
}

/// A service whose repository `app` is the project's folder, and runs its commands as Jobs.
struct Site {
    service: Service,
    project: Project,
    jobs: Namespace,
}

impl Site {
    /// The cluster enforces no policy.
    fn start(project: Project) -> Site {
        Site::with_network(project, "1")
    }

    fn with_network(project: Project, may_be_open: &str) -> Site {
        let jobs = Namespace::restricted();
        let project = beside_cluster(project).with_env("GLASSBOX_JOB_NAMESPACE", &jobs.0);
        let project = project.with_env("GLASSBOX_JOB_OPEN_NETWORK", may_be_open);
        project.configure(&config(&project, json!({}), json!({})).to_string());
        Site { service: Service::start(&project), project, jobs }
    }

    fn configure(&self, job: Value, permissions: Value) {
        self.project.configure(&config(&self.project, job, permissions).to_string());
    }

    fn post(&self, request: Value) -> Response {
        self.service.post("/api/runs", &merged(json!({"repo": "app", "waitMs": 0}), request))
    }

    #[track_caller]
    fn run(&self, line: &str) -> Value {
        self.post(json!({"command": line})).ok()["summary"].take()
    }

    /// Returns once the command has printed `under way`.
    #[track_caller]
    fn begin(&self, line: &str) {
        self.post(json!({"command": line, "waitMs": 1})).ok();
        in_the_end("the command runs", || {
            let summary = self.service.get("/api/runs/latest/summary?waitMs=1").ok()["summary"].take();
            assert_eq!(summary["status"], "RUNNING", "{summary:#}");
            flatten(&summary).contains("under way")
        });
    }

    /// Waits for the run's end.
    #[track_caller]
    fn latest(&self) -> Value {
        self.service.get("/api/runs/latest/summary?waitMs=0").ok()["summary"].take()
    }
}

fn config(project: &Project, job: Value, permissions: Value) -> Value {
    let job = merged(json!({"image": WITH_GLASSBOX, "cpus": 1}), job);
    let permissions = merged(json!({"bash": {"allow": [""]}}), permissions);
    json!({"repos": [{"name": "app", "workdir": project.dir(), "job": job, "permissions": permissions}]})
}
