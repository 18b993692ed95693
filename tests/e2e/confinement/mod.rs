//! A repository's permissions, tried through the service on files and servers that each test makes.

mod agent_tools;
mod evidence;
mod examine;
mod files;
mod git;
mod limits;
mod machines;
mod network;
mod processes;
mod shown;

use crate::support::{Project, Response, Service, flatten, merged};
use serde_json::{Value, json};
use std::fs;
use std::path::Path;

const SECRET: &str = "plum-orchard-42";
const COMMIT: &str = "git init -q && git add -A && git -c user.name=t -c user.email=t@example.test commit -qm first";

/// A service whose repository `app` is the project's folder.
struct Site {
    service: Service,
    project: Project,
}

impl Site {
    fn start(project: Project, permissions: Value) -> Site {
        configure(&project, permissions, json!({}));
        Site { service: Service::start(&project), project }
    }

    fn permit(&self, permissions: Value) {
        configure(&self.project, permissions, json!({}));
    }

    fn post(&self, request: Value) -> Response {
        self.service.post("/api/runs", &merged(json!({"repo": "app", "waitMs": 0}), request))
    }

    #[track_caller]
    fn summary(&self, request: Value) -> Value {
        self.post(request).ok()["summary"].take()
    }

    #[track_caller]
    fn query(&self, query_type: &str) -> Value {
        self.service.get(&format!("/api/runs/latest/query?type={query_type}")).ok()
    }

    /// Whether it succeeds, and what it prints.
    #[track_caller]
    fn attempt(&self, line: &str) -> (bool, String) {
        let summary = self.summary(json!({"command": line}));
        (summary["status"] == "OK", flatten(&self.query("output")))
    }

    #[track_caller]
    fn succeeds(&self, line: &str) -> String {
        let (has_succeeded, output) = self.attempt(line);
        assert!(has_succeeded, "{line}: {output}");
        output
    }

    #[track_caller]
    fn prevents(&self, line: &str) {
        self.prevents_each([line]);
    }

    /// Each line must fail in the repository, and work without confinement.
    #[track_caller]
    fn prevents_each(&self, lines: impl IntoIterator<Item = impl AsRef<str>>) {
        let lines: Vec<String> = lines.into_iter().map(|line| format!("({})", line.as_ref())).collect();
        let (has_succeeded, output) = self.attempt(&lines.join(" || "));
        assert!(!has_succeeded, "one of {lines:?} works: {output}");
        let bare = self.project.bare(&lines.join(" && "));
        assert!(bare.status.success(), "one of {lines:?} fails anyway: {bare:?}");
    }
}

/// Every command is allowed unless `permissions` say otherwise, so that what stops one is the kernel.
fn configure(project: &Project, permissions: Value, config: Value) {
    let permissions = merged(json!({"bash": {"allow": [""]}}), permissions);
    let repos = json!([{"name": "app", "workdir": project.dir(), "permissions": permissions}]);
    project.configure(&merged(json!({"repos": repos}), config).to_string());
}

fn committed(project: Project) -> Project {
    let output = project.write("a.txt", "original\n").bare(COMMIT);
    assert!(output.status.success(), "{output:?}");
    project
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn node(script: &str) -> String {
    format!("node -e '{script}'")
}
