//! The HTTP service, through the real binary.

mod access;
mod changes;
mod connections;
mod conversations;
mod durability;
mod keys;
mod knowledge;
mod mcp;
mod openapi;
mod runs;
mod settings;
mod story;
mod streams;
mod uploads;
mod webhooks;

use crate::model_server::{Dialect, Gate, KEY, ModelServer, Step};
use crate::support::{Project, Service, eventually, merged};
use serde_json::{Value, json};

const TOKEN: &str = "0f4c2a9b71d8e365-the-token";

/// Configures the project's own folder as the repository "shop". `more` replaces fields of the config.
fn configure(project: &Project, more: Value) {
    let permissions = json!({"bash": {"allow": ["^(node|echo|sleep)\\b"]}});
    let repo = json!({"name": "shop", "workdir": project.dir(), "permissions": permissions});
    let config = json!({"version": 1, "repos": [repo], "server": {"authToken": TOKEN}});
    project.configure(&merged(config, more).to_string());
}

fn serve(more: Value) -> (Project, Service) {
    let project = Project::new();
    configure(&project, more);
    let service = Service::start(&project);
    (project, service)
}

/// A service whose model says a few words, and concludes once the gate is open.
struct Held {
    project: Project,
    service: Service,
    gate: Gate,
    _model: ModelServer,
}

impl Held {
    fn start(mut more: Value) -> Held {
        let (gate, project) = (Gate::new(), Project::new().with_env("OPENAI_API_KEY", KEY));
        let step = Step::say("Let me look at it. ").and_call("conclude", conclusion()).held_by(&gate);
        let model = ModelServer::start(Dialect::OpenAi, move |_| step.clone());
        more["model"] = model.config();
        configure(&project, more);
        Held { service: Service::start(&project), project, gate, _model: model }
    }
}

fn conclusion() -> Value {
    json!({"summary": "The pool is too small.", "rootCause": "POOL_SIZE is 1 <!channel>", "fix": "Raise it.", "confidence": 0.9})
}

fn question(more: Value) -> Value {
    merged(json!({"repo": "shop", "question": "Why does checkout hang?"}), more)
}

/// Makes the project's folder a git repository, and answers the URL of a bare clone of it.
fn publish(project: &Project) -> String {
    let commit = "git -c user.name=Tester -c user.email=tester@example.com commit -qm First";
    let made =
        project.bare(&format!("git init -qb main && git add -Af && {commit} && git clone -q --bare . ../remote.git"));
    assert!(made.status.success(), "{made:?}");
    format!("file://{}", project.dir().with_file_name("remote.git").display())
}

/// The job, once it has ended.
fn sync(service: &Service) -> Value {
    let job = format!("/api/sync/{}", service.post("/api/sync", &json!({})).ok()["jobId"].as_str().unwrap());
    eventually("the sync ends", || service.get(&job).ok()["status"] != "running");
    service.get(&job).ok()
}
