use std::io;
use std::path::PathBuf;
use std::time::Duration;

pub(crate) const NOT_A_PAGE: &str = "give the URL that the repository is cloned from, and a token if it needs a login";

/// No message holds a token.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("git is not installed, or not on the PATH\n  install git 2.31 or later")]
    NoGit,
    #[error("{problem}\n  {remedy}")]
    Failed { problem: String, remedy: String },
    #[error(
        "it did not finish within {0:?}\n  check the network; for a large repository, raise GLASSBOX_SYNC_TIMEOUT_MS"
    )]
    TimedOut(Duration),
    #[error("it was canceled")]
    Canceled,
    #[error("cannot write {path}: {source}\n  check the free space and the permissions of its folder")]
    Write { path: PathBuf, source: io::Error },
    #[error(transparent)]
    Exec(#[from] glassbox_exec::Error),
}

impl Error {
    pub(crate) fn failed(problem: impl Into<String>, remedy: impl Into<String>) -> Error {
        Error::Failed { problem: problem.into(), remedy: remedy.into() }
    }

    pub(crate) fn writing(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Error {
        |source| Error::Write { path: path.into(), source }
    }

    /// Some servers take a token in the query of their URL.
    pub(crate) fn without_query_of(self, url: &str) -> Error {
        match (self, url.split_once('?').filter(|(_, query)| !query.is_empty())) {
            (Error::Failed { problem, remedy }, Some((_, query))) => Error::failed(problem.replace(query, "…"), remedy),
            (error, _) => error,
        }
    }

    /// From what git printed.
    pub(crate) fn of_git(command: &str, said: &str) -> Error {
        const TOKEN: &str = "set auth.token or auth.tokenEnv to a token that may read the repository";
        const NETWORK: &str = "check the url and the network";
        const URL: &str = "check the url, and that the key or token may read the repository";
        const REMEDIES: [(&str, &str); 18] = [
            ("is this a git repository?", NOT_A_PAGE),
            ("unable to update url base from redirection", NOT_A_PAGE),
            ("authentication failed", TOKEN),
            ("could not read username", TOKEN),
            ("could not read password", TOKEN),
            ("returned error: 403", TOKEN),
            ("unprotected private key", "make the key private with `chmod 600`"),
            ("host key", "if the server's key has changed for a good reason, remove the old one from known_hosts"),
            (
                "permission denied (",
                "set auth.sshKey to a key that may read the repository; one with a passphrase must be in ssh-agent",
            ),
            ("ssh: not found", "install the OpenSSH client"),
            ("certificate", "add the server's authority to the system's certificates, or name it in GIT_SSL_CAINFO"),
            ("could not resolve", NETWORK),
            ("connect to", NETWORK),
            ("no space left", "free some disk space"),
            (".lock", "another git is at work there; if none is, remove the lock file"),
            ("not found", URL),
            ("does not appear to be a git repository", URL),
            ("not a git repository", "move the damaged working copy away, and sync again"),
        ];
        let lower = said.to_lowercase();
        let remedy = REMEDIES.iter().find(|(sign, _)| lower.contains(sign)).map(|(_, remedy)| *remedy);
        Error::failed(format!("git {command} failed: {said}"), remedy.unwrap_or("mend what git names, and sync again"))
    }
}
