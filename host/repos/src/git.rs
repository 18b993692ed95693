//! Runs git so that it asks nothing, ends in time and outlives nothing.

use crate::{Error, Result};
use glassbox_config::Secret;
use glassbox_exec::{Ending, Job, Lease};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use tokio_util::sync::CancellationToken;

const TIME_LIMIT: Duration = Duration::from_secs(600);
pub const MAX_OUTPUT: usize = 1 << 20;
const LONGEST_MESSAGE: usize = 500;
const NOT_FOUND: i32 = 127;

/// Set when we are started from a hook, and they would point git at another repository.
const INHERITED: &str = "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY GIT_NAMESPACE";
const VARIABLES: [(&str, &str); 7] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("GCM_INTERACTIVE", "never"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_ALLOW_PROTOCOL", ""),
    ("LC_ALL", "C"),
];
const SETTINGS: [&str; 7] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=",
    "core.logAllRefUpdates=true",
    "submodule.recurse=false",
    "diff.ignoreSubmodules=all",
    "gc.autoDetach=false",
    "maintenance.autoDetach=false",
];

/// All its commands share one time limit.
#[derive(Clone)]
pub struct Git {
    pub options: Vec<String>,
    pub env: Vec<(String, String)>,
    pub token: Option<Secret>,
    cwd: PathBuf,
    cancel: CancellationToken,
    began: Instant,
    time_limit: Duration,
}

pub struct Output {
    pub succeeded: bool,
    pub text: String,
    /// Its standard error, as one line.
    pub said: String,
    _scratch: Lease,
}

impl Git {
    pub fn new(cancel: CancellationToken) -> Git {
        Git {
            options: SETTINGS.iter().flat_map(|setting| ["-c", setting]).map(str::to_owned).collect(),
            env: VARIABLES.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
            token: None,
            cwd: "/".into(),
            cancel,
            began: Instant::now(),
            time_limit: glassbox_config::duration_from_env("GLASSBOX_SYNC_TIMEOUT_MS").unwrap_or(TIME_LIMIT),
        }
    }

    pub fn within(self, time_limit: Duration) -> Git {
        Git { time_limit: self.time_limit.min(time_limit), ..self }
    }

    /// The folders are named, so git never looks for a repository further up.
    pub fn inside(&self, workdir: &Path) -> Git {
        let mut git = Git { cwd: workdir.to_owned(), ..self.clone() };
        git.options.extend(["--git-dir=.git", "--work-tree=."].map(str::to_owned));
        git
    }

    /// For a step that must not stop halfway: it ignores a cancellation, and has the whole time limit.
    pub fn to_the_end(&self) -> Git {
        Git { cancel: CancellationToken::new(), began: Instant::now(), ..self.clone() }
    }

    pub fn set(&mut self, setting: String) {
        self.options.extend(["-c".to_owned(), setting]);
    }

    pub fn time_left(&self) -> Result<Duration> {
        if self.cancel.is_cancelled() {
            return Err(Error::Canceled);
        }
        self.time_limit.checked_sub(self.began.elapsed()).ok_or(Error::TimedOut(self.time_limit))
    }

    /// What a command prints that must succeed.
    pub async fn run(&self, args: &[&str]) -> Result<String> {
        let output = self.attempt(args).await?;
        if output.succeeded { Ok(output.text) } else { Err(Error::of_git(args[0], &output.said)) }
    }

    /// None if the command answers no.
    pub async fn ask(&self, args: &[&str]) -> Result<Option<String>> {
        let output = self.attempt(args).await?;
        Ok(output.succeeded.then_some(output.text))
    }

    pub async fn attempt(&self, args: &[&str]) -> Result<Output> {
        let unused = std::env::temp_dir().join(format!("glassbox-git-{}", uuid::Uuid::new_v4().simple()));
        self.attempt_with(args, unused).await
    }

    /// `scratch` is removed with the output, or when this process dies.
    pub async fn attempt_with(&self, args: &[&str], scratch: PathBuf) -> Result<Output> {
        let words = self.options.iter().map(String::as_str).chain(args.iter().copied());
        let (stdout, stderr) = (BoundedBuffer::default(), BoundedBuffer::default());
        let job = Job {
            line: format!("unset {INHERITED}; exec git {}", quoted(words)?),
            cwd: self.cwd.clone(),
            env: self.env.clone(),
            inherits_stdin: false,
            timeout: Some(self.time_left()?),
            scratch,
            stdout: Box::new(stdout.clone()),
            stderr: Box::new(stderr.clone()),
        };
        let finished = glassbox_exec::run(job, self.cancel.clone()).await?;
        match finished.ending {
            Ending::TimedOut => Err(Error::TimedOut(self.time_limit)),
            Ending::Canceled => Err(Error::Canceled),
            Ending::Exited(NOT_FOUND) => Err(Error::NoGit),
            ending => Ok(Output {
                succeeded: ending == Ending::Exited(0),
                text: stdout.text().trim_end().to_owned(),
                said: self.one_line(&stderr.text()),
                _scratch: finished.lease,
            }),
        }
    }

    /// A remote's own words are in it too.
    fn one_line(&self, said: &str) -> String {
        const FILLER: [&str; 7] = [
            "hint:",
            "Please ",
            "and the repository",
            "Aborting",
            "@@@@",
            "Warning: Permanently",
            "Could not read from",
        ];
        let token = self.token.as_ref().map(Secret::expose).filter(|token| !token.is_empty());
        let said = token.map_or_else(|| said.to_owned(), |token| said.replace(token, "[token]"));
        let lines = said.lines().map(|line| line.trim_start_matches("fatal:").trim_start_matches("error:").trim());
        let telling = lines.filter(|line| !line.is_empty() && !FILLER.iter().any(|start| line.starts_with(start)));
        telling.collect::<Vec<_>>().join(" ").chars().filter(|c| !c.is_control()).take(LONGEST_MESSAGE).collect()
    }
}

/// Such as "2.47.3".
pub async fn git_version() -> Result<String> {
    let line = Git::new(CancellationToken::new()).run(&["version"]).await?;
    Ok(line.trim_start_matches("git version ").to_owned())
}

/// As a shell reads them.
pub fn quoted<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<String> {
    shlex::try_join(words).map_err(|_| Error::failed("a setting holds a NUL character", "remove it from the config"))
}

#[derive(Clone, Default)]
struct BoundedBuffer(Arc<Mutex<Vec<u8>>>);

impl BoundedBuffer {
    fn text(&self) -> String {
        String::from_utf8_lossy(&self.0.lock().unwrap_or_else(PoisonError::into_inner)).into_owned()
    }
}

impl Write for BoundedBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let room = MAX_OUTPUT - kept.len();
        kept.extend(&bytes[..bytes.len().min(room)]);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
