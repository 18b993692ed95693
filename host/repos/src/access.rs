//! How git reaches a remote, and which of its branches is wanted.

use crate::error::NOT_A_PAGE;
use crate::git::{Git, quoted};
use crate::{Error, Result};
use glassbox_config::{Home, Remote, Repo};
use std::path::Path;
use url::Url;

/// `printf` is part of the shell, so the token is in no process's arguments.
const HELPER: &str = r#"!f() { if [ "$1" = get ]; then printf 'username=%s\npassword=%s\n' "$GLASSBOX_GIT_USER" "$GLASSBOX_GIT_TOKEN"; fi; }; f"#;
const BRANCHES_NAMED: usize = 10;

pub struct Access {
    pub git: Git,
    /// Without credentials.
    pub url: String,
    pub branch: String,
}

impl Access {
    /// Asks the remote, so a wrong URL, key, token or branch shows before anything is changed.
    pub async fn to(home: &Home, repo: &Repo, remote: Remote, git: Git) -> Result<Access> {
        let (git, url) = Access::prepare(home, repo, remote, git).await?;
        let branch = wanted_branch(&git, &url, repo.branch.as_deref()).await?;
        Ok(Access { git, url, branch })
    }

    /// Gives git the key or the token, and answers the URL to use.
    pub async fn prepare(home: &Home, repo: &Repo, remote: Remote, mut git: Git) -> Result<(Git, String)> {
        git.env.push(("GIT_ALLOW_PROTOCOL".to_owned(), "file:git:http:https:ssh".to_owned()));
        let web = Url::parse(&remote.url).ok().filter(|url| url.scheme().starts_with("http"));
        match (web, &remote.host) {
            (Some(web), _) => offer_token(&mut git, repo, &web)?,
            (None, Some(_)) => {
                let command = ssh_command(home, repo, &git).await?;
                git.env.push(("GIT_SSH_COMMAND".to_owned(), command));
            }
            (None, None) => {}
        }
        Ok((git, address(home, &remote)))
    }
}

/// As git is given it, and as a clone stores it.
pub fn address(home: &Home, remote: &Remote) -> String {
    let is_path = remote.host.is_none() && !remote.url.starts_with("file://");
    if is_path { home.path_of(&remote.url).to_string_lossy().into_owned() } else { remote.url.clone() }
}

/// Without a token, the user's own credential helpers are asked.
fn offer_token(git: &mut Git, repo: &Repo, url: &Url) -> Result<()> {
    let Some((user, token)) = repo.credentials().filter(|(_, token)| !token.expose().is_empty()) else {
        // It is not quoted, since people put the token itself there.
        let is_named = repo.auth.as_ref().is_some_and(|auth| auth.token_env.is_some());
        let unset = Error::failed("the variable that auth.tokenEnv names is not set", "set it to the token");
        return if is_named { Err(unset) } else { Ok(()) };
    };
    if [&user, token.expose()].iter().any(|text| text.contains(char::is_control)) {
        return Err(Error::failed("the token or its user name holds a line break", "copy it again"));
    }
    // The empty one drops the user's helpers, which would store the token.
    git.set("credential.helper=".to_owned());
    git.set(format!("credential.{}.helper={HELPER}", url.origin().ascii_serialization()));
    git.env.push(("GLASSBOX_GIT_USER".to_owned(), user));
    git.env.push(("GLASSBOX_GIT_TOKEN".to_owned(), token.expose().to_owned()));
    git.token = Some(token);
    Ok(())
}

/// The user's own command comes first, so its options win.
async fn ssh_command(home: &Home, repo: &Repo, git: &Git) -> Result<String> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    let own = match variable("GIT_SSH_COMMAND") {
        Some(command) => Some(command),
        None => git.ask(&["config", "--get", "core.sshCommand"]).await?,
    };
    let program = quoted([variable("GIT_SSH").as_deref().unwrap_or("ssh")])?;
    let mut options =
        ["BatchMode=yes", "ConnectTimeout=30", "StrictHostKeyChecking=accept-new"].map(String::from).to_vec();
    // ssh adds a new host to the first file.
    options.push(format!("UserKnownHostsFile={} ~/.ssh/known_hosts", ssh_path(&home.base_dir().join("known_hosts"))));
    if let Some(key) = repo.auth.as_ref().and_then(|auth| auth.ssh_key.as_deref()) {
        let path = home.path_of(key);
        if let Err(error) = std::fs::File::open(&path) {
            let problem = format!("cannot read the SSH key {}: {error}", path.display());
            return Err(Error::failed(problem, "set auth.sshKey to the path of a private key"));
        }
        options.extend([format!("IdentityFile={}", ssh_path(&path)), "IdentitiesOnly=yes".to_owned()]);
    }
    Ok(format!("{} {}", own.unwrap_or(program), quoted(options.iter().flat_map(|option| ["-o", option]))?))
}

fn ssh_path(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%"))
}

async fn wanted_branch(git: &Git, url: &str, configured: Option<&str>) -> Result<String> {
    let configured = configured.map(|branch| branch.trim_start_matches("refs/heads/"));
    let reference = configured.map_or_else(|| "HEAD".to_owned(), |branch| format!("refs/heads/{branch}"));
    let listing = git.run(&["ls-remote", "--symref", "--", url, &reference]).await?;
    let mut lines = listing.lines().filter_map(|line| line.split_once('\t')).filter(|(_, name)| *name == reference);
    let found = lines.find_map(|(target, _)| configured.or_else(|| target.strip_prefix("ref: refs/heads/")));
    // The default branch's name is the remote's choice.
    if let Some(branch) = found.filter(|branch| !branch.starts_with('-')) {
        return Ok(branch.to_owned());
    }
    let listing = git.run(&["ls-remote", "--heads", "--", url]).await?;
    let names: Vec<_> =
        listing.lines().filter_map(|line| Some(line.split_once("\trefs/heads/")?.1)).take(BRANCHES_NAMED).collect();
    let choose = format!("set `branch` to one that it has: {}", names.join(", "));
    Err(match configured {
        _ if names.is_empty() && !speaks_git(git, url).await? => {
            Error::failed(format!("{url} answers with a web page, not as a git repository"), NOT_A_PAGE)
        }
        _ if names.is_empty() => Error::failed(format!("{url} has no commits"), "push one, and sync again"),
        Some(branch) => Error::failed(format!("{url} has no branch {branch:?}"), choose),
        None => Error::failed(format!("{url} has no default branch"), choose),
    })
}

/// git reads any other answer over HTTP as a plain list of branches, in which a web page has none.
async fn speaks_git(git: &Git, url: &str) -> Result<bool> {
    let mut traced = git.clone();
    traced.env.push(("GIT_TRACE_PACKET".to_owned(), "1".to_owned()));
    Ok(traced.attempt(&["ls-remote", "--heads", "--", url]).await?.said.contains("packet:"))
}
