//! One service for a team: pushed runs, shared fixes, the history and named tokens.

mod access;
mod history;
mod outages;
mod receiving;
mod story;
mod tokens;

use crate::support::{Project, Response, Service, free_port};
use glassbox_sealed::{InMemory, SealedRun, bundle};
use serde_json::{Value, json};
use std::sync::Arc;

const ADMINISTRATOR: &str = "7be1c0de55a94f13-the-administrator";
const TEST: &str = "node --test";
const RIGHT: &str = "exports.total = (net) => Math.round(net * 120) / 100;\n";
const WRONG: &str = "exports.total = (net) => { throw new RangeError('the tax table has no rate for this year'); };\n";

/// A service, and the remote repository "shop".
struct Team {
    home: Project,
    service: Service,
    remote: Project,
}

impl Team {
    fn start() -> Team {
        let (home, remote) = (Project::new(), Project::new());
        home.configure(&json!({"server": {"authToken": ADMINISTRATOR}}).to_string());
        let test = "const test = require('node:test'), assert = require('node:assert'), { total } = require('./tax');
            test('adds the tax', () => assert.equal(total(10), 12));
            test('reaches the bank', () => { if (process.env.BANK_IS_DOWN) throw new Error('the bank hung up on us'); });";
        remote.write("shop/tax.js", RIGHT).write("shop/tax.test.js", test);
        shell(
            &remote,
            "cd shop && git init -qb main && git add -A && GIT_COMMITTER_DATE=2020-01-01T00:00 git commit -qm First",
        );
        Team { service: Service::start(&home), home, remote }
    }

    fn token(&self, name: &str, role: &str, repo: &str) -> String {
        self.home.succeeds(&["token", "create", name, "--role", role, "--repo", repo]).trim().to_owned()
    }

    /// Commits to the remote's main branch, and answers the commit.
    fn commit(&self, path: &str, text: &str) -> String {
        self.remote.write(&format!("shop/{path}"), text);
        // A second apart, as git keeps no finer time.
        let date = "GIT_COMMITTER_DATE=\"@$(( $(date +%s) - 1000 + $(git rev-list --count HEAD) ))\"";
        shell(&self.remote, &format!("cd shop && git add -A && {date} git commit -qm Next && git rev-parse HEAD"))
    }

    fn checkout(&self, token: &str) -> Project {
        let project = Project::new().with_env("GLASSBOX_SERVER", &self.service.url).with_env("GLASSBOX_TOKEN", token);
        shell(&project, &format!("git clone -q {} .", self.remote.path("shop").display()));
        project
    }

    /// As GitHub Actions checks out, with no branch of its own.
    fn job(&self, token: &str, run: u32, attempt: u32) -> Project {
        let variables = [
            ("GITHUB_ACTIONS", "true"),
            ("GITHUB_SERVER_URL", "https://git.example.test"),
            ("GITHUB_REPOSITORY", "acme/shop"),
            ("GITHUB_JOB", "test"),
            ("GITHUB_REF_NAME", "main"),
            ("GITHUB_RUN_ID", &run.to_string()),
            ("GITHUB_RUN_ATTEMPT", &attempt.to_string()),
        ];
        let job = variables.iter().fold(self.checkout(token), |job, (name, value)| job.with_env(name, value));
        shell(&job, "git checkout -q --detach");
        job
    }
}

/// What it printed.
#[track_caller]
fn shell(project: &Project, line: &str) -> String {
    let who = "export GIT_AUTHOR_NAME=Tester GIT_AUTHOR_EMAIL=tester@example.com GIT_COMMITTER_NAME=Tester \
               GIT_COMMITTER_EMAIL=tester@example.com";
    let output = project.bare(&format!("{who}; {line}"));
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

fn call(service: &Service, token: &str, method: &str, path: &str, body: impl AsRef<[u8]>) -> Response {
    service.send(method, path, &[("authorization", &format!("Bearer {token}"))], body)
}

/// A red run as `glassbox push` sends it, to be changed and sent again.
pub struct Bundle {
    pub sealed: SealedRun,
    pub extra: Value,
}

impl Bundle {
    pub fn of_a_red_run(repo: &str) -> Bundle {
        let nowhere = format!("http://127.0.0.1:{}", free_port());
        let project = Project::new().with_env("GLASSBOX_SERVER", &nowhere).with_env("GLASSBOX_REPO", repo);
        project.run(&["--push"], "echo 'Error: the invoice queue is stuck' >&2; exit 2");
        let parcel = std::fs::read_dir(project.base_dir().join("outbox")).unwrap().next().unwrap().unwrap();
        Bundle::read(&std::fs::read(parcel.path()).unwrap())
    }

    pub fn read(bytes: &[u8]) -> Bundle {
        let (sealed, extra) = bundle::read(bytes, &[], Arc::new(InMemory::default())).unwrap();
        Bundle { sealed, extra }
    }

    /// Gives it an id that ends in this number, and answers its address.
    pub fn renumber(&mut self, number: u64) -> String {
        self.sealed.run.id = format!("00000000-0000-4000-8000-{number:012}");
        self.extra["analysis"]["diagnosis"]["run_id"] = self.sealed.run.id.as_str().into();
        format!("/api/runs/{}", self.sealed.run.id)
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        bundle::write(&self.sealed, &self.extra, &[], &mut bytes).unwrap();
        bytes
    }
}
