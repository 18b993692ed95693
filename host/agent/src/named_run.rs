//! The run that a question names, which must not be another repository's.

use crate::agent::AgentState;
use crate::{Error, Result};
use glassbox_model::Run;
use glassbox_store::Store;
use serde::Deserialize;
use std::path::{Path, PathBuf};

#[derive(Deserialize)]
struct Details {
    #[serde(default)]
    repo: String,
}

/// The whole id, from its start or from `latest`.
pub async fn find(agent: &AgentState, repo: &str, given: &str) -> Result<String> {
    let config = agent.home.config()?;
    let mut repos: Vec<_> = config.repos.iter().map(|repo| (repo.name.clone(), agent.home.workdir(repo))).collect();
    // Two repositories may share a folder.
    repos.sort_by_key(|(name, _)| name != repo);
    let (wanted, is_latest) = (repo.to_owned(), given == "latest");
    let named = if is_latest { None } else { Some(agent.runs.find(given).await?) };
    let found = agent.record.read(move |store| {
        for run in named.map_or_else(|| store.list(None), |run| Ok(vec![run]))? {
            let owner = owner(store, &run, &repos)?;
            if !is_latest || owner.as_ref() == Some(&wanted) {
                return Ok(Some((run.id, owner)));
            }
        }
        Ok(None)
    });
    match found.await? {
        Some((id, Some(owner))) if owner != repo => Err(Error::Invalid(format!(
            "runId: {id} is a run of the repository {owner:?}\n  ask about that one, or give a run of {repo:?}"
        ))),
        Some((id, _)) => Ok(id),
        None => Err(Error::Invalid(format!(
            "runId: the repository {repo:?} has no run\n  give a run's id, a log or a command"
        ))),
    }
}

/// Among the configured repositories. A run is stored with its repository when it ends; until then its folder tells.
fn owner(
    store: &Store,
    run: &Run,
    repos: &[(String, PathBuf)],
) -> std::result::Result<Option<String>, glassbox_store::Error> {
    let details: Option<Details> = store.details(&run.id)?;
    let owner = repos.iter().find(|(name, workdir)| match &details {
        Some(Details { repo }) => repo.to_lowercase() == name.to_lowercase(),
        None => workdir.canonicalize().is_ok_and(|root| Path::new(&run.cwd).starts_with(root)),
    });
    Ok(owner.map(|(name, _)| name.clone()))
}
