//! Who asks the service, and what they may do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Each may do all that those before it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Read,
    Contribute,
    Administer,
}

impl Role {
    pub const ALL: [Role; 3] = [Role::Read, Role::Contribute, Role::Administer];

    pub fn name(self) -> &'static str {
        match self {
            Role::Read => "read",
            Role::Contribute => "contribute",
            Role::Administer => "administer",
        }
    }
}

impl std::str::FromStr for Role {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Role, &'static str> {
        let role = Role::ALL.into_iter().find(|role| role.name().eq_ignore_ascii_case(name.trim()));
        role.ok_or("a role is read, contribute or administer")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Caller {
    /// That of its token.
    pub name: String,
    pub role: Role,
    /// Null for all of them.
    pub repos: Option<Vec<String>>,
}

/// Something that a caller may not do. The message names the remedy.
#[derive(Debug)]
pub struct Forbidden(pub String);

impl std::fmt::Display for Forbidden {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Forbidden {}

impl Caller {
    /// The name of whoever has `server.authToken`, or needs no token.
    pub const ADMINISTRATOR: &str = "administrator";

    /// One who may do everything.
    pub fn unrestricted(name: impl Into<String>) -> Caller {
        Caller { name: name.into(), role: Role::Administer, repos: None }
    }

    pub fn sees(&self, repo: &str) -> bool {
        self.repos.as_ref().is_none_or(|repos| repos.iter().any(|own| own.eq_ignore_ascii_case(repo.trim())))
    }

    pub fn check_role(&self, needed: Role) -> Result<(), Forbidden> {
        if self.role >= needed {
            return Ok(());
        }
        let (name, own, needed) = (&self.name, self.role.name(), needed.name());
        Err(Forbidden(format!("the token {name:?} may only {own}; this needs one that may {needed}")))
    }

    pub fn check_repo(&self, repo: &str) -> Result<(), Forbidden> {
        if self.sees(repo) { Ok(()) } else { Err(self.limited(&format!("{:?}", crate::cut(repo, 100)))) }
    }

    /// The named repository, or else the caller's own; None for all.
    pub fn repos_within(&self, named: Option<&str>) -> Result<Option<Vec<String>>, Forbidden> {
        match named {
            Some(repo) => self.check_repo(repo).map(|()| Some(vec![repo.trim().to_owned()])),
            None => Ok(self.repos.clone()),
        }
    }

    pub fn check_all_repos(&self) -> Result<(), Forbidden> {
        if self.repos.is_none() { Ok(()) } else { Err(self.limited("all repositories")) }
    }

    fn limited(&self, needed: &str) -> Forbidden {
        let own = self.repos.as_deref().unwrap_or_default().join(", ");
        Forbidden(format!("the token {:?} is only for {own}; this needs one for {needed}", self.name))
    }
}
