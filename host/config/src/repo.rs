//! A configured repository and its permissions.

use crate::pattern::from_javascript;
use crate::{Remote, Secret};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::{Component, Path};

const LONGEST_NAME: usize = 100;
const WEEK_SECONDS: u32 = 7 * 24 * 3_600;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Repo {
    pub name: String,
    /// Without one, `workdir` is a checkout that someone else keeps up to date.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auth: Option<RepoAuth>,
    /// The remote's default branch, unless set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// From the base directory; `repos/NAME` unless set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workdir: Option<String>,
    #[serde(default)]
    pub permissions: Permissions,
    /// With it, every command runs as a Kubernetes Job, and none on the service's machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job: Option<Job>,
}

/// Its memory, disk and network are those of the permissions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Job {
    /// With the tests' toolchain and packages, a shell and glibc.
    pub image: String,
    /// The id of the user and the group that commands run as; never root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<u32>,
    /// The most cores that it uses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpus: Option<f64>,
    /// How long its pod may wait for quota, a node and its image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_seconds: Option<u32>,
    /// The most time for a command, whatever a request asks for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline_seconds: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct RepoAuth {
    /// "ssh", "token" or "none". The URL decides which of the other fields apply.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// The path of a private key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ssh_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<Secret>,
    /// The variable that holds the token.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token_env: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub username: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Permissions {
    pub mode: Mode,
    pub bash: Bash,
    pub network: Network,
    /// What `allow-known` may reach beside the remote: `host`, `host:port` or `*.domain`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<String>,
    /// The containers whose logs a run in this repository may follow.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub containers: Vec<String>,
    /// The selectors of the Kubernetes pods whose logs it may follow.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pods: Vec<String>,
    /// Folders outside the repository that its commands see, such as where `node_modules` links to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub folders: Vec<String>,
    /// Files and folders of the repository, from its root, that neither commands nor the agent see.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hide: Vec<String>,
    #[serde(skip_serializing_if = "Limits::is_unset")]
    pub limits: Limits,
}

/// For one command, with all that it starts. Each has a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Limits {
    /// MiB in use; what is only reserved does not count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_mb: Option<u32>,
    /// Processes and threads at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub processes: Option<u32>,
    /// MiB by which its files may grow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disk_mb: Option<u32>,
    /// Summed over all cores.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_seconds: Option<u32>,
}

impl Limits {
    fn is_unset(&self) -> bool {
        *self == Limits::default()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    ReadOnly,
    ReadWrite,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Network {
    #[default]
    Deny,
    AllowKnown,
}

/// Regular expressions, tried on every command of a shell line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Bash {
    /// Left out, a default list applies; an empty list allows nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow: Option<Vec<String>>,
    pub deny: Vec<String>,
}

impl Bash {
    /// With the patterns in the syntax of `fancy_regex`.
    #[must_use]
    pub fn translated(&self) -> Bash {
        let translate = |patterns: &Vec<String>| patterns.iter().map(|pattern| from_javascript(pattern)).collect();
        Bash { allow: self.allow.as_ref().map(translate), deny: translate(&self.deny) }
    }
}

impl Repo {
    pub fn remote(&self) -> Option<Remote> {
        Remote::parse(self.url.as_deref()?).ok()
    }

    /// The user name and token for an HTTPS remote, from `auth` or else from the URL.
    pub fn credentials(&self) -> Option<(String, Secret)> {
        let (in_url, auth) =
            (self.remote().and_then(|remote| remote.credentials), self.auth.clone().unwrap_or_default());
        let from_variable = || Some(Secret::new(&std::env::var(auth.token_env.as_ref()?).ok()?));
        let Some(token) = auth.token.or_else(from_variable) else { return in_url };
        // GitHub, GitLab and Gitea take any name with a token.
        Some((auth.username.unwrap_or_else(|| "x-access-token".to_owned()), token))
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        if !is_folder_name(&self.name) {
            return Err(format!(
                "name: it names a folder, so give up to {LONGEST_NAME} bytes with no slash or control character, that start with neither `.` nor `-`"
            ));
        }
        match &self.url {
            Some(url) => drop(Remote::parse(url).map_err(|problem| format!("url: {problem}"))?),
            None if self.workdir.is_none() => return Err("url: give the repository's URL, or a `workdir`".to_owned()),
            None => {}
        }
        if self.branch.as_deref().is_some_and(|branch| !is_branch_name(branch)) {
            return Err("branch: git does not allow this name; give one such as \"main\"".to_owned());
        }
        let auth = self.auth.clone().unwrap_or_default();
        let token = auth.token.map(|token| token.expose().to_owned());
        let lines = [
            ("workdir", &self.workdir),
            ("auth.sshKey", &auth.ssh_key),
            ("auth.username", &auth.username),
            ("auth.token", &token),
            ("auth.tokenEnv", &auth.token_env),
        ];
        if let Some((field, _)) =
            lines.iter().find(|(_, text)| text.as_ref().is_some_and(|text| text.contains(char::is_control)))
        {
            return Err(format!("{field}: it holds a line break or another control character; remove that"));
        }
        self.job.iter().try_for_each(Job::check).map_err(|problem| format!("job.{problem}"))?;
        self.permissions.check().map_err(|problem| format!("permissions.{problem}"))
    }
}

impl Job {
    fn check(&self) -> Result<(), &'static str> {
        let is_outside = |number: Option<u32>, most| number.is_some_and(|number| !(1..=most).contains(&number));
        if self.image.is_empty() || !self.image.chars().all(|c| c.is_ascii_alphanumeric() || "._-/:@[]".contains(c)) {
            Err("image: give the image that the tests run in, such as \"python:3.13\"")
        } else if is_outside(self.user, i32::MAX.cast_unsigned()) {
            Err("user: no Job runs as root; give an id from 1 to 2147483647")
        } else if self.cpus.is_some_and(|cpus| !(0.01..=1_000.0).contains(&cpus)) {
            Err("cpus: give a number of cores from 0.01 to 1000")
        } else if is_outside(self.start_seconds, WEEK_SECONDS) {
            Err("startSeconds: give from 1 second to a week, or leave it out for the default")
        } else if is_outside(self.deadline_seconds, WEEK_SECONDS) {
            Err("deadlineSeconds: give from 1 second to a week, or leave it out for the default")
        } else {
            Ok(())
        }
    }
}

impl Permissions {
    fn check(&self) -> Result<(), String> {
        for (list, patterns) in [("allow", self.bash.allow.as_deref().unwrap_or_default()), ("deny", &self.bash.deny)] {
            for (index, pattern) in patterns.iter().enumerate() {
                fancy_regex::Regex::new(&from_javascript(pattern))
                    .map_err(|error| format!("bash.{list}[{index}]: this is no regular expression: {error}"))?;
            }
        }
        let Limits { memory_mb, processes, disk_mb, cpu_seconds } = self.limits;
        let limits =
            [("memoryMb", memory_mb), ("processes", processes), ("diskMb", disk_mb), ("cpuSeconds", cpu_seconds)];
        if let Some((name, _)) = limits.iter().find(|(_, limit)| *limit == Some(0)) {
            return Err(format!("limits.{name}: give a number above 0, or leave it out for the default"));
        }
        if let Some(index) = self.folders.iter().position(|path| path.is_empty() || path.contains(char::is_control)) {
            return Err(format!("folders[{index}]: give a folder's path, such as \"/srv/cache/node_modules\""));
        }
        if let Some(index) = self.hide.iter().position(|path| !is_path_inside(path)) {
            return Err(format!(
                "hide[{index}]: give a path from the repository's root, such as \".env\", not a pattern"
            ));
        }
        let is_host =
            |host: &String| !host.is_empty() && !host.contains(|c: char| c.is_whitespace() || "/@\0".contains(c));
        match self.hosts.iter().position(|host| !is_host(host)) {
            Some(index) => Err(format!("hosts[{index}]: give a host such as \"pypi.org\" or \"db:5432\", not a URL")),
            None => Ok(()),
        }
    }
}

fn is_path_inside(path: &str) -> bool {
    Path::new(path).file_name().is_some()
        && Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        && !path.contains(|c: char| c.is_control() || "*?\\".contains(c))
}

fn is_folder_name(name: &str) -> bool {
    (1..=LONGEST_NAME).contains(&name.len())
        && name == name.trim()
        && !name.starts_with(['.', '-'])
        && !name.contains(|c: char| c.is_control() || "/\\".contains(c))
}

/// The rules of git-check-ref-format, and no sign that a command would read as an option.
fn is_branch_name(name: &str) -> bool {
    name.split('/').all(|part| !part.is_empty() && !part.starts_with('.') && !part.ends_with(".lock"))
        && !name.starts_with(['-', '+'])
        && !name.ends_with('.')
        && !name.contains(|c: char| c.is_control() || " ~^:?*[\\".contains(c))
        && !["..", "@{"].iter().any(|banned| name.contains(banned))
        && !["@", "HEAD"].contains(&name)
}
