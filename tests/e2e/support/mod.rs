//! A project folder to run the binary in, and the official MCP client to drive it.

mod http_server;
mod mcp;
mod service;
mod terminal;

pub use http_server::{HttpServer, Reply, Request};
pub use mcp::Mcp;
pub use service::{Event, EventStream, Response, Service};
pub use terminal::Terminal;

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_glassbox");

/// A path in this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap().join(path)
}

/// All tests share it, so that each plugin that is not bundled is compiled once.
pub fn cache_dir() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")
}

/// For a server that cannot be given port 0.
pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// An empty working directory, with a base directory and a temporary folder of its own beside it.
pub struct Project {
    root: TempDir,
    env: Vec<(String, String)>,
}

impl Project {
    pub fn new() -> Project {
        let root = tempfile::Builder::new().prefix("e2e-").tempdir().unwrap();
        for folder in ["project", "tmp"] {
            fs::create_dir(root.path().join(folder)).unwrap();
        }
        Project { root, env: Vec::new() }
    }

    /// A copy of a folder of this repository, such as `tests/fixtures/jest`.
    pub fn copy_of(folder: &str) -> Project {
        let (project, source) = (Project::new(), repository(folder));
        let is_own = |entry: &walkdir::DirEntry| {
            !["node_modules", ".venv", ".run"].iter().any(|name| entry.file_name() == *name)
        };
        for entry in walkdir::WalkDir::new(&source).into_iter().filter_entry(is_own).map(Result::unwrap) {
            let target = project.dir().join(entry.path().strip_prefix(&source).unwrap());
            if entry.file_type().is_dir() {
                fs::create_dir_all(target)
            } else {
                fs::copy(entry.path(), target).map(drop)
            }
            .unwrap();
        }
        project
    }

    /// Links the packages that are installed in a folder of this repository: `tests` or `tests/year-old`.
    pub fn with_node_modules(self, folder: &str) -> Project {
        std::os::unix::fs::symlink(repository(folder).join("node_modules"), self.path("node_modules")).unwrap();
        self
    }

    /// Puts pytest and its plugins on the `PATH`.
    pub fn with_python(self) -> Project {
        let path = format!("{}:{}", repository("tests/.venv/bin").display(), env::var("PATH").unwrap());
        self.with_env("PATH", &path)
    }

    pub fn with_env(mut self, name: &str, value: &str) -> Project {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn dir(&self) -> PathBuf {
        self.root.path().join("project")
    }

    pub fn base_dir(&self) -> PathBuf {
        self.root.path().join("base")
    }

    /// Where plugins are installed, in place of the user's own folder.
    pub fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    /// The `TMPDIR` of the commands, where a run's scratch folder goes.
    pub fn tmp_dir(&self) -> PathBuf {
        self.root.path().join("tmp")
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.dir().join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> &Project {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
        self
    }

    pub fn configure(&self, config: &str) {
        fs::create_dir_all(self.base_dir()).unwrap();
        fs::write(self.base_dir().join("config.json"), config).unwrap();
    }

    /// Any program, in this project's surroundings.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.dir()).stdin(Stdio::null());
        // Those of whoever runs the tests would send runs to their team, and stamp them with their job.
        let is_inherited = |name: &String| {
            ["CI", "JENKINS_URL", "GLASSBOX_SERVER", "GLASSBOX_TOKEN", "GLASSBOX_DATABASE_URL", "GLASSBOX_OBJECT_STORE"]
                .contains(&name.as_str())
                || ["GITHUB_", "GITLAB_", "AWS_"].iter().any(|start| name.starts_with(start))
        };
        env::vars().map(|(name, _)| name).filter(is_inherited).for_each(|name| _ = command.env_remove(name));
        command.env("GLASSBOX_BASE_DIR", self.base_dir()).env("TMPDIR", self.tmp_dir());
        command.env("GLASSBOX_CACHE_DIR", cache_dir());
        command.env("GLASSBOX_HOME", self.home());
        // A busy machine can hold a service up for longer than the default.
        command.env("GLASSBOX_SERVER_TIMEOUT_MS", "60000");
        command.envs(self.env.iter().cloned());
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(args);
        command
    }

    pub fn glassbox(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap()
    }

    /// What a command prints that must succeed.
    #[track_caller]
    pub fn succeeds(&self, args: &[&str]) -> String {
        let output = self.glassbox(args);
        assert!(output.status.success(), "{args:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn refuses(&self, args: &[&str], mentions: &[&str]) {
        let output = self.glassbox(args);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && mentions.iter().all(|word| message.contains(word)), "{args:?}: {message}");
    }

    /// What glassbox prints, which must be JSON.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        let output = self.glassbox(args);
        serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|error| panic!("{args:?} printed no JSON ({error}): {output:?}"))
    }

    /// The `summary` of `glassbox run FLAGS -- LINE`.
    #[track_caller]
    pub fn run(&self, flags: &[&str], line: &str) -> Value {
        self.json(&[&["run", "--json"], flags, &["--", line]].concat())["summary"].take()
    }

    /// The `summary` of `glassbox digest ARGS`.
    #[track_caller]
    pub fn digest(&self, args: &[&str]) -> Value {
        self.json(&[&["digest", "--json"], args].concat())["summary"].take()
    }

    /// `glassbox query latest ARGS`.
    #[track_caller]
    pub fn query(&self, args: &[&str]) -> Value {
        self.json(&[&["query", "--json", "latest"], args].concat())
    }

    /// Runs a shell line without glassbox.
    pub fn bare(&self, line: &str) -> Output {
        self.program("sh").args(["-c", line]).output().unwrap()
    }

    /// `glassbox mcp ARGS`, behind the official client.
    pub fn mcp(&self, args: &[&str]) -> Mcp {
        Mcp::connect(self, &[&[BINARY, "mcp"], args].concat())
    }
}

/// Asserts that each text occurs in the value's strings or numbers.
#[track_caller]
pub fn assert_shows(value: &Value, texts: &[&str]) {
    let shown = flatten(value);
    for text in texts {
        assert!(shown.contains(text), "{text:?} is missing from {value:#}");
    }
}

#[track_caller]
pub fn assert_hides(value: &Value, texts: &[&str]) {
    let shown = flatten(value);
    for text in texts {
        assert!(!shown.contains(text), "{text:?} should not be in {value:#}");
    }
}

/// The values of a reply, unescaped, with spaces between them.
pub fn flatten(value: &Value) -> String {
    match value {
        Value::Array(items) => items.iter().map(flatten).collect::<Vec<_>>().join(" "),
        Value::Object(fields) => fields.values().map(flatten).collect::<Vec<_>>().join(" "),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// An object with the fields of `given` in place of its own.
pub fn merged(mut defaults: Value, given: Value) -> Value {
    defaults.as_object_mut().unwrap().extend(given.as_object().unwrap().clone());
    defaults
}

/// Polls until `is_so`, and fails after a deadline that even an overloaded machine meets.
#[track_caller]
pub fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_so() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
