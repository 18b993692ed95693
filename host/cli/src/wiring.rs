//! Puts the parts together, for the binary and the library alike. Not part of the public API.

use glassbox_config::{Home, SharedFiles};
use glassbox_plugins::{Catalog, Choice, Library, Options};
use glassbox_runs::{Error, Runs, Settings};
use glassbox_store::services::Services;
use glassbox_store::{LazyStore, SharedSettings};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const DATABASE_URL: &str = "GLASSBOX_DATABASE_URL";
const OBJECT_STORE: &str = "GLASSBOX_OBJECT_STORE";

/// Makes the process's one config and store, which every other part gets through the answer.
pub fn runs(mut settings: Settings, base_dir: Option<PathBuf>, choice: &Choice) -> Result<Runs, Error> {
    settings.base_dir = base_dir.unwrap_or(settings.base_dir);
    let (home, store) = home_and_store(&settings.base_dir)?;
    #[cfg(feature = "cluster")]
    let cluster = Arc::new(glassbox_kube::Kubernetes);
    #[cfg(not(feature = "cluster"))]
    let cluster = Arc::new(glassbox_runs::NoCluster);
    Runs::new(settings, home, store, catalog(), choice.clone(), cluster)
}

/// Neither is opened yet.
pub fn home_and_store(base_dir: &Path) -> Result<(Home, LazyStore), Error> {
    let variable =
        |name| std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
    let services = match (variable(DATABASE_URL), variable(OBJECT_STORE)) {
        (None, None) => Services::default(),
        (database, objects) => services(base_dir, database, objects).map_err(Error::Invalid)?,
    };
    let store = LazyStore::new(base_dir, services);
    let shared = store.is_shared().then(|| Box::new(SharedSettings(store.clone())) as Box<dyn SharedFiles>);
    Ok((Home::with(base_dir, shared), store))
}

#[cfg(feature = "cluster")]
fn services(base_dir: &Path, database: Option<String>, objects: Option<String>) -> Result<Services, String> {
    use glassbox_fleet::{ObjectStore, Postgres};
    let database = database.map(|url| Postgres::new(&url)).transpose();
    let database = database.map_err(|problem| format!("{DATABASE_URL} cannot be used: {problem}"))?;
    // Enough for one replica. A second one, with a base directory of its own, is told that it needs the same store.
    let own_folder = || {
        Home::new(base_dir).create_base_dir().ok()?;
        Some(url::Url::from_file_path(std::path::absolute(base_dir.join("objects")).ok()?).ok()?.into())
    };
    let objects = ObjectStore::new(&objects.or_else(own_folder).unwrap_or_default());
    let objects = objects.map_err(|problem| format!("{OBJECT_STORE} cannot be used: {problem}"))?;
    Ok(Services { database: database.map(|database| Arc::new(database) as _), objects: Some(Arc::new(objects)) })
}

#[cfg(not(feature = "cluster"))]
fn services(_: &Path, database: Option<String>, _: Option<String>) -> Result<Services, String> {
    Err(format!(
        "{} is set, and this glassbox was built without the feature `cluster`\n  use the image, build it with \
         `--features cluster`, or unset the variable",
        if database.is_some() { DATABASE_URL } else { OBJECT_STORE }
    ))
}

pub fn catalog() -> Catalog {
    Catalog::new(glassbox_bundled::all(), Options { library: Library::of_user(), ..Options::default() })
}
