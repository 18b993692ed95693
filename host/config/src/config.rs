//! The fields of `config.json`, their defaults and their checks.

use crate::{Error, Repo, Result, Secret};
use glassbox_model::Caller;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Config {
    pub version: u32,
    pub model: Model,
    pub repos: Vec<Repo>,
    pub knowledge: Knowledge,
    pub server: Server,
    pub agent: AgentLimits,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Model {
    pub provider: String,
    pub id: String,
    /// Another endpoint for the provider: Ollama, llama.cpp, a gateway.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Knowledge {
    /// Turn each conclusion into an entry.
    pub auto_extract: bool,
    /// New entries start as pending.
    pub review_required: bool,
    pub retrieval: Retrieval,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Retrieval {
    #[schemars(range(min = 1, max = 1000))]
    pub top_k: u32,
    #[schemars(range(min = 0, max = 1))]
    pub min_score: f64,
    /// A plugin's name, or an object that names the plugin and sets it up. One that cannot be used
    /// costs only the vector search, so it is checked there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub embedder: Option<serde_json::Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Server {
    pub port: u16,
    pub host: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auth_token: Option<Secret>,
    /// Signs webhooks; the auth token does when this is not set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub webhook_secret: Option<Secret>,
    /// Other web origins whose pages may call the service.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allowed_origins: Vec<String>,
}

/// The first three hold for each question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct AgentLimits {
    pub max_turns: u32,
    pub max_tokens: u32,
    pub max_seconds: u32,
    /// A longer conversation is compacted.
    pub context_tokens: u32,
    /// How many questions are worked on at once.
    pub max_running: u32,
    /// How many more may wait.
    pub max_queued: u32,
}

impl Default for Config {
    fn default() -> Config {
        Config {
            version: VERSION,
            model: Model::default(),
            repos: Vec::new(),
            knowledge: Knowledge::default(),
            server: Server::default(),
            agent: AgentLimits::default(),
        }
    }
}

impl Default for Model {
    fn default() -> Model {
        Model { provider: "anthropic".to_owned(), id: "claude-opus-5-6".to_owned(), base_url: None }
    }
}

impl Default for Knowledge {
    fn default() -> Knowledge {
        Knowledge { auto_extract: true, review_required: true, retrieval: Retrieval::default() }
    }
}

impl Default for Retrieval {
    fn default() -> Retrieval {
        Retrieval { top_k: 5, min_score: 0.1, embedder: None }
    }
}

impl Default for Server {
    fn default() -> Server {
        let host = "127.0.0.1".to_owned();
        Server { port: 8787, host, auth_token: None, webhook_secret: None, allowed_origins: Vec::new() }
    }
}

impl Default for AgentLimits {
    fn default() -> AgentLimits {
        AgentLimits {
            max_turns: 40,
            max_tokens: 2_000_000,
            max_seconds: 900,
            context_tokens: 100_000,
            max_running: 8,
            max_queued: 256,
        }
    }
}

impl Config {
    /// Reads and checks a config as a file's is. The value comes back in the schema's spelling.
    pub fn checked(value: serde_json::Value) -> Result<(Config, serde_json::Value)> {
        crate::lenient::read(value).map(|read| (read.config, read.value)).map_err(Error::Invalid)
    }

    /// Whether a file names any of a config's settings. Every field has a default, so any JSON object reads as one.
    pub fn is_in(value: &serde_json::Value) -> bool {
        crate::lenient::has_a_setting(value)
    }

    /// In any letter case.
    pub fn repo(&self, name: &str) -> Result<&Repo> {
        let wanted = name.trim().to_lowercase();
        self.repos.iter().find(|repo| repo.name.to_lowercase() == wanted).ok_or_else(|| Error::UnknownRepo {
            name: name.chars().take(100).collect(),
            known: self.repos.iter().map(|repo| repo.name.clone()).collect(),
        })
    }

    /// Those that the caller sees.
    pub fn repos_of<'a>(&'a self, caller: &'a Caller) -> impl Iterator<Item = &'a Repo> {
        self.repos.iter().filter(|repo| caller.sees(&repo.name))
    }

    /// As [`Config::repo`], but it tells the caller nothing of the repositories that it does not see.
    pub fn repo_for(&self, caller: &Caller, name: &str) -> Result<&Repo> {
        caller.check_repo(name)?;
        self.repo(name).ok().filter(|repo| caller.sees(&repo.name)).ok_or_else(|| Error::UnknownRepo {
            name: name.chars().take(100).collect(),
            known: self.repos_of(caller).map(|repo| repo.name.clone()).collect(),
        })
    }

    /// The named one, or else the only one that the caller sees. None is only for a caller who sees all.
    pub fn repo_or_only(&self, caller: &Caller, name: Option<&str>) -> Result<Option<String>> {
        match (name, &Vec::from_iter(self.repos_of(caller))[..]) {
            (Some(name), _) => Ok(Some(self.repo_for(caller, name)?.name.clone())),
            (None, [only]) => Ok(Some(only.name.clone())),
            (None, _) if caller.repos.is_none() => Ok(None),
            (None, _) => Err(Error::Invalid("repo is required; name a configured one of this token's".to_owned())),
        }
    }

    /// In the config's order; all of them if none is named.
    pub fn repos_named(&self, names: &[String]) -> Result<Vec<&Repo>> {
        let named = names.iter().map(|name| self.repo(name)).collect::<Result<Vec<_>>>()?;
        Ok(self.repos.iter().filter(|repo| named.is_empty() || named.contains(repo)).collect())
    }

    pub(crate) fn secrets(&self) -> Vec<Secret> {
        let of_repos = self.repos.iter().filter_map(|repo| Some(repo.credentials()?.1));
        self.server.auth_token.iter().chain(&self.server.webhook_secret).cloned().chain(of_repos).collect()
    }

    /// The problem starts with its field.
    pub fn check(&self) -> std::result::Result<(), String> {
        let require = |holds: bool, problem: &str| if holds { Ok(()) } else { Err(problem.to_owned()) };
        let Config { version, model, repos, knowledge: Knowledge { retrieval, .. }, server, agent } = self;
        require(*version <= VERSION, "version: this glassbox reads only version 1; upgrade it")?;
        require(!model.provider.is_empty(), "model.provider: name one, such as \"anthropic\" or \"openai\"")?;
        require(!model.id.is_empty(), "model.id: name one of the provider's models")?;
        require(
            model.base_url.as_deref().is_none_or(is_web_url),
            "model.baseUrl: give an http or https URL, such as \"http://localhost:11434/v1\"",
        )?;
        require((1..=1000).contains(&retrieval.top_k), "knowledge.retrieval.topK: give a number from 1 to 1000")?;
        require((0.0..=1.0).contains(&retrieval.min_score), "knowledge.retrieval.minScore: give a number from 0 to 1")?;
        require(!server.host.is_empty(), "server.host: give an address, such as \"127.0.0.1\"")?;
        require(
            server.auth_token.as_ref().is_none_or(|token| !token.expose().is_empty() && token.fits_a_header()),
            "server.authToken: it goes into a header, so give printable ASCII characters",
        )?;
        require(
            server.allowed_origins.iter().all(|origin| is_web_url(origin)),
            "server.allowedOrigins: give origins, such as \"https://debug.example.com\"",
        )?;
        for (name, limit) in [
            ("maxTurns", agent.max_turns),
            ("maxTokens", agent.max_tokens),
            ("maxSeconds", agent.max_seconds),
            ("contextTokens", agent.context_tokens),
            ("maxRunning", agent.max_running),
        ] {
            require(limit > 0, &format!("agent.{name}: give a number above 0"))?;
        }
        let mut names = HashSet::new();
        for (index, repo) in repos.iter().enumerate() {
            repo.check().map_err(|problem| format!("repos[{index}].{problem}"))?;
            let is_new = names.insert(repo.name.to_lowercase());
            require(
                is_new,
                &format!("repos[{index}].name: another repository is called {:?}; choose another name", repo.name),
            )?;
        }
        Ok(())
    }
}

fn is_web_url(text: &str) -> bool {
    url::Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
}
