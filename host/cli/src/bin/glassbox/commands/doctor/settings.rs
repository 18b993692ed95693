//! The config, the keys, the model and the repositories.

use super::{Finding, counted};
use glassbox_config::{Config, Error, Home, Key, KeySource, Model, Repo};
use glassbox_llm::Client;
use std::net::IpAddr;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

const OLDEST_GIT: [u32; 2] = [2, 31];

pub async fn check(home: &Home, is_online: bool) -> Vec<Finding> {
    let loaded = home.load();
    let mut findings = match &loaded {
        Ok(config) => config_file(home, config),
        Err(Error::Missing(path)) => {
            let detail = format!("there is none at {}; `run`, `digest` and `mcp` need none", path.display());
            vec![Finding::warning("config", detail, "for the service, run `glassbox init`, or give --base-dir")]
        }
        Err(error) => {
            vec![Finding::of_error("config", error, "correct it, or replace it with `glassbox init --force`")]
        }
    };
    let keys = home.stored_keys();
    findings.push(match &keys {
        Ok(keys) if keys.is_empty() => Finding::ok("keys", format!("none is stored in {}", home.auth_path().display())),
        Ok(keys) => {
            let providers: Vec<&str> = keys.keys().map(String::as_str).collect();
            Finding::ok("keys", format!("for {}, in {}", providers.join(", "), home.auth_path().display()))
        }
        Err(error) => Finding::of_error("keys", error, "correct the file, or remove it"),
    });
    findings.extend(open_to_others("keys", &home.auth_path()));
    let config = loaded.ok();
    if let (Some(config), Ok(_)) = (&config, keys) {
        findings.push(model(home, &config.model, is_online).await);
    }
    let repos = config.as_ref().map_or(&[][..], |config| &config.repos);
    let git = git().await;
    let has_git = git.is_ok();
    findings.push(git.unwrap_or_else(|missing| if repos.is_empty() { missing.optional() } else { missing }));
    for repo in repos.iter().filter(|_| has_git) {
        findings.push(repository(home, repo, is_online).await);
    }
    findings
}

fn config_file(home: &Home, config: &Config) -> Vec<Finding> {
    let (path, repos) = (home.config_path(), counted(config.repos.len(), "repository", "repositories"));
    let mut findings = vec![Finding::ok("config", format!("{}, with {repos}", path.display()))];
    let mut warn = |detail: String, remedy| findings.push(Finding::warning("config", detail, remedy));
    for field in home.unknown_fields().unwrap_or_default() {
        warn(format!("{field} is no field that glassbox knows, and has no effect"), "check its spelling and its place");
    }
    if config.repos.is_empty() {
        warn("there is no repository to ask about".to_owned(), "add one to `repos`");
    }
    if config.server.auth_token.is_none() {
        warn("the service has no token of its own".to_owned(), "set server.authToken to a long random text");
    }
    let has_secret = config.server.auth_token.is_some() || config.repos.iter().any(|repo| repo.credentials().is_some());
    findings.extend(open_to_others("config", path).filter(|_| has_secret));
    findings
}

fn open_to_others(check: &str, path: &Path) -> Option<Finding> {
    let mode = path.metadata().ok()?.permissions().mode() & 0o777;
    let detail = format!("other users may open {}, which holds secrets (mode {mode:o})", path.display());
    (mode & 0o077 != 0).then(|| Finding::warning(check, detail, format!("chmod 600 {}", path.display())))
}

async fn model(home: &Home, model: &Model, is_online: bool) -> Finding {
    let name = format!("{}/{}", model.provider, model.id);
    let failed = |error| Finding::of_error("model", error, "correct `model` in the config");
    let client = match Client::new(home, model) {
        Ok(Some(client)) => client,
        Ok(None) => {
            let detail = format!("{name} has no key, so answers come from the evidence alone");
            return Finding::warning("model", detail, how_to_give_a_key(&model.provider));
        }
        Err(error) => return failed(error),
    };
    if is_online && let Err(error) = client.test().await {
        return failed(error);
    }
    if let Some((detail, remedy)) = client.key_withheld().and_then(|why| why.split_once("\n  ")) {
        return Finding::warning("model", detail.to_owned(), remedy.to_owned());
    }
    let key = home.key(&model.provider).ok().flatten();
    let key = key.map_or_else(|| "without a key".to_owned(), |key| format!("with the key in {}", place_of(&key, home)));
    Finding::ok("model", format!("{name}, {key}; {}", if is_online { "it answers" } else { "--online tries it" }))
}

pub fn place_of(key: &Key, home: &Home) -> String {
    match &key.source {
        KeySource::File => home.auth_path().display().to_string(),
        KeySource::Variable(name) => name.clone(),
    }
}

pub fn how_to_give_a_key(provider: &str) -> String {
    format!("run `glassbox init --api-key KEY`, or set {}", glassbox_config::key_variables(provider).join(" or "))
}

async fn git() -> Result<Finding, Finding> {
    const REMEDY: &str = "install git 2.31 or later";
    let version = glassbox_repos::git_version().await.map_err(|error| Finding::of_error("git", error, REMEDY))?;
    let numbers: Vec<u32> = version.split('.').map_while(|number| number.parse().ok()).collect();
    if numbers.as_slice() < OLDEST_GIT.as_slice() {
        return Err(Finding::error("git", format!("{version} is too old"), REMEDY));
    }
    Ok(Finding::ok("git", version))
}

async fn repository(home: &Home, repo: &Repo, is_online: bool) -> Finding {
    let (check, workdir) = (&format!("repo {}", repo.name), home.workdir(repo));
    let checked =
        if is_online { glassbox_repos::reach(home, repo).await } else { glassbox_repos::check(home, repo).await };
    if let Err(error) = checked {
        return Finding::of_error(check, error, "correct its entry in the config");
    }
    let state = glassbox_repos::state(home, repo).await;
    if !state.synced {
        return Finding::warning(
            check,
            format!("there is no working copy in {}", workdir.display()),
            "run `glassbox sync`",
        );
    }
    if sends_token_in_the_clear(repo) {
        return Finding::warning(check, "its token is sent over plain HTTP", "give an https:// url");
    }
    let place =
        state.commit.map(|commit| format!("{} at {commit:.10} ", state.branch.as_deref().unwrap_or("no branch")));
    let edits = if state.has_local_changes { ", with local changes" } else { "" };
    Finding::ok(check, format!("{}in {}{edits}", place.unwrap_or_default(), workdir.display()))
}

fn sends_token_in_the_clear(repo: &Repo) -> bool {
    let is_loopback = |host: &str| {
        host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    };
    let plain = repo.remote().filter(|remote| remote.url.starts_with("http://") && repo.credentials().is_some());
    plain.and_then(|remote| remote.host).is_some_and(|(host, _)| !is_loopback(&host))
}
