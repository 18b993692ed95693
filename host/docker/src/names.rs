//! Finds the containers that a user means by a name.

use crate::Error;
use crate::engine::Engine;
use crate::error::ApiResult;
use bollard::query_parameters::ListContainersOptions;
use std::collections::{BTreeSet, HashMap};

pub const PROJECT_LABEL: &str = "com.docker.compose.project";
const SERVICE_LABEL: &str = "com.docker.compose.service";
/// Marks the containers of `compose run`, which carry their service's labels.
pub const ONE_OFF_LABEL: &str = "com.docker.compose.oneoff";
/// Fewer digits are more likely a mistyped name, such as "db".
const MIN_ID_DIGITS: usize = 4;
const MAX_SUGGESTIONS: usize = 8;

/// During a restore, two other containers stand for the user's, under its name and one of these.
pub const NEXT_SUFFIX: &str = ".glassbox-next";
pub const PREVIOUS_SUFFIX: &str = ".glassbox-previous";

/// How a name fits a container. The first way that fits any container decides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Name,
    Service,
    Project,
    Id,
}

pub fn fit(wanted: &str, id: &str, name: &str, labels: &HashMap<String, String>) -> Option<Fit> {
    let label = |key| labels.get(key).map(String::as_str);
    let is_one_off = label(ONE_OFF_LABEL) == Some("True");
    let compose = label(PROJECT_LABEL).zip(label(SERVICE_LABEL)).filter(|_| !is_one_off);
    match compose {
        _ if wanted.strip_prefix('/').unwrap_or(wanted) == name => Some(Fit::Name),
        Some((_, service)) if wanted == service => Some(Fit::Service),
        Some(both) if wanted.split_once('/') == Some(both) => Some(Fit::Service),
        Some((project, _)) if wanted == project => Some(Fit::Project),
        _ => (wanted.len() >= MIN_ID_DIGITS && id.starts_with(wanted)).then_some(Fit::Id),
    }
}

pub async fn resolve(engine: &Engine, wanted: &str) -> Result<Vec<String>, Error> {
    let options = ListContainersOptions { all: true, ..Default::default() };
    let mut known = BTreeSet::new();
    let mut fitting = BTreeSet::new();
    for container in engine.api.list_containers(Some(options)).await.doing("list its containers")? {
        // The other names are those of links: `/web/db`.
        let mut names = container.names.iter().flatten().map(|name| name.trim_start_matches('/'));
        let Some(name) = names.find(|name| !name.contains('/')) else { continue };
        let name = name.trim_end_matches(NEXT_SUFFIX).trim_end_matches(PREVIOUS_SUFFIX);
        let fit = fit(wanted.trim(), &container.id.unwrap_or_default(), name, &container.labels.unwrap_or_default());
        fitting.extend(fit.map(|fit| (fit, name.to_owned())));
        known.insert(name.to_owned());
    }
    match fitting.first().map(|(fit, _)| *fit) {
        Some(best) => Ok(fitting.into_iter().filter(|(fit, _)| *fit == best).map(|(_, name)| name).collect()),
        None => Err(Error::UnknownContainer { name: wanted.to_owned(), known: nearest(wanted, known) }),
    }
}

/// The error for a name that was just found to be no container's.
pub async fn unknown(engine: &Engine, name: &str) -> Error {
    resolve(engine, name)
        .await
        .map_or_else(|error| error, |known| Error::UnknownContainer { name: name.to_owned(), known })
}

pub fn nearest(wanted: &str, known: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut known = Vec::from_iter(known);
    known.sort_by_cached_key(|name| (!name.contains(wanted), strsim::levenshtein(wanted, name)));
    let more = known.len().saturating_sub(MAX_SUGGESTIONS);
    known.truncate(MAX_SUGGESTIONS);
    known.extend((more > 0).then(|| format!("and {more} more")));
    known
}
