//! Making and revoking named tokens, for the routes and for the command line on the service's machine.

use glassbox_config::Secret;
use glassbox_model::{Caller, Role, now_ms};
use glassbox_store::{Store, Token};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// It tells them from `server.authToken`, and lets a scanner find one that has leaked.
pub const PREFIX: &str = "gbx_";
const LONGEST_NAME: usize = 64;
const LONGEST_REPO: usize = 200;
const MOST_REPOS: usize = 1_000;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("a token is called {0:?} already; choose another name, or revoke that one first")]
    Taken(String),
    #[error("no token is called {0:?}; the list of tokens has their names")]
    NotFound(String),
    #[error(transparent)]
    Store(#[from] glassbox_store::Error),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    /// Up to 64 letters, digits, spaces and `-_.@`. Reviews and changes are recorded under it.
    pub name: String,
    pub role: Role,
    /// All repositories, unless given.
    pub repos: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CreatedToken {
    #[serde(flatten)]
    pub about: Token,
    /// It is shown only this once.
    pub token: Secret,
}

pub fn create(store: &Store, by: &str, NewToken { name, role, repos }: NewToken) -> Result<CreatedToken, Error> {
    let invalid = |problem: String| Err(Error::Invalid(problem));
    let name = name.trim().to_owned();
    let repos = repos.map(|repos| Vec::from_iter(repos.iter().map(|repo| repo.trim().to_owned())));
    let is_repo = |repo: &String| (1..=LONGEST_REPO).contains(&repo.len()) && !repo.contains(char::is_control);
    if name.chars().count() > LONGEST_NAME
        || !name.starts_with(char::is_alphanumeric)
        || !name.chars().all(|c| c.is_alphanumeric() || " -_.@".contains(c))
    {
        return invalid(format!(
            "name: give up to {LONGEST_NAME} letters, digits, spaces and -_.@, a letter or digit first"
        ));
    } else if name.eq_ignore_ascii_case(Caller::ADMINISTRATOR) {
        return invalid("name: that stands for server.authToken; choose another".to_owned());
    } else if repos.as_ref().is_some_and(|repos| !(1..=MOST_REPOS).contains(&repos.len()) || !repos.iter().all(is_repo))
    {
        return invalid(format!("repos: give 1 to {MOST_REPOS} names of up to {LONGEST_REPO} bytes, or none for all"));
    }
    let of = repos.as_ref().map_or("all repositories".to_owned(), |repos| repos.join(", "));
    let caller = Caller { name: name.clone(), role, repos };
    let about = Token { caller, created_at: now_ms(), created_by: by.to_owned(), revoked_at: None };
    let token = Secret::new(&format!("{PREFIX}{}", Secret::random().expose()));
    if !store.add_token(token.expose(), &about)? {
        return Err(Error::Taken(name));
    }
    store.audit(by, &format!("made the token {name:?}, which may {} in {of}", role.name()))?;
    Ok(CreatedToken { about, token })
}

pub fn revoke(store: &Store, by: &str, name: &str) -> Result<Token, Error> {
    let token = store.revoke_token(name.trim())?.ok_or_else(|| Error::NotFound(name.chars().take(100).collect()))?;
    store.audit(by, &format!("revoked the token {:?}", token.caller.name))?;
    Ok(token)
}
