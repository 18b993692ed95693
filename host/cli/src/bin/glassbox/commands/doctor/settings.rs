//! The config, the keys, the model and the repositories.

use super::{Finding, counted};
use glassbox_config::{Config, Error, Home, Key, KeySource, Repo};
use glassbox_llm::{Client, Trial};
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
        findings.extend(model(home, config, is_online).await);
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
    let mut findings = vec![Finding::ok("config", format!("{}, with {repos}", home.config_place()))];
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

async fn model(home: &Home, Config { model, agent, .. }: &Config, is_online: bool) -> Vec<Finding> {
    let name = format!("{}/{}", model.provider, model.id);
    let failed = |error| Finding::of_error("model", error, "correct `model` in the config");
    let warning = |(detail, remedy): (String, String)| Finding::warning("model", detail, remedy);
    let client = match Client::new(home, model) {
        Ok(Some(client)) => client,
        Ok(None) => {
            let detail = format!("{name} has no key, so answers come from the evidence alone");
            let no_key = (detail, how_to_give_a_key(&model.provider));
            return [no_key].into_iter().chain(glassbox_llm::known_retirement(model)).map(warning).collect();
        }
        Err(error) => return vec![failed(error)],
    };
    let (trial, retirement, room) = if is_online {
        let trial = match client.test().await {
            Ok(trial) => trial,
            Err(error) => return vec![failed(error)],
        };
        (Some(trial), client.retirement().await, client.context_tokens(agent.context_tokens).await)
    } else {
        (None, glassbox_llm::known_retirement(model), agent.context_tokens)
    };
    let key = home.key(&model.provider).ok().flatten();
    let key = key.map_or_else(|| "without a key".to_owned(), |key| format!("with the key in {}", place_of(&key, home)));
    let room =
        if room < agent.context_tokens { format!("; its context has room for {room} tokens") } else { String::new() };
    let first = match (client.key_withheld().and_then(|why| why.split_once("\n  ")), trial) {
        (Some((detail, remedy)), _) => warning((detail.to_owned(), remedy.to_owned())),
        (_, None) => Finding::ok("model", format!("{name}, {key}; --online tries it")),
        (_, Some(Trial::CallsTools)) => {
            Finding::ok("model", format!("{name}, {key}; it answers and calls tools{room}"))
        }
        (_, Some(Trial::AnswersOnly)) => warning((
            format!("{name}, {key}; it answers, but called no tool when asked to{room}"),
            "choose a model that can call tools; without them it cannot read or run anything".to_owned(),
        )),
    };
    [first].into_iter().chain(retirement.map(warning)).collect()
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
