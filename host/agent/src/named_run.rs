//! The run that a question names, which must not be another repository's.

use crate::agent::AgentState;
use crate::{Error, Result};
use glassbox_store::{Origin, RunFilter};

/// The whole id, from its start or from `latest`.
pub async fn find(agent: &AgentState, repo: &str, given: &str) -> Result<String> {
    if given == "latest" {
        let repos = [repo.to_owned()];
        let newest = agent
            .record
            .read(move |store| store.matching(&RunFilter { repos: Some(&repos), ..RunFilter::default() }, 1));
        return newest.await?.pop().map(|run| run.id).ok_or_else(|| {
            Error::Invalid(format!("runId: the repository {repo:?} has no run\n  give a run's id, a log or a command"))
        });
    }
    let id = agent.runs.find(given).await?.id;
    let stored = agent.record.read({
        let id = id.clone();
        move |store| {
            let of_this_machine = [Origin::Local, Origin::Confined];
            let own =
                RunFilter { id: Some(&id), repos: Some(&[]), or_origins: &of_this_machine, ..RunFilter::default() };
            Ok((store.repo_of(&id)?.unwrap_or_default().0, store.matching(&own, 1)?.is_empty()))
        }
    });
    // A run of this machine has any folder's name, so there only a configured repository counts as another.
    let (config, (owner, is_pushed)) = (agent.home.config()?, stored.await?);
    match config.repo(&owner).map(|owner| &owner.name).ok().or(is_pushed.then_some(&owner)) {
        Some(owner) if owner != repo => Err(Error::Invalid(format!(
            "runId: {id} is a run of the repository {owner:?}\n  ask about that one, or give a run of {repo:?}"
        ))),
        _ => Ok(id),
    }
}
