use crate::services::Services;
use crate::{DATABASE, Result, Store};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// A store that is opened on first use. Clones share it.
#[derive(Clone)]
pub struct LazyStore(Arc<(PathBuf, Services, OnceLock<Store>)>);

impl LazyStore {
    pub fn new(base_dir: &Path, services: Services) -> LazyStore {
        LazyStore(Arc::new((base_dir.to_owned(), services, OnceLock::new())))
    }

    /// The same store through a connection of its own, so that a commit on one holds up no reader on the other.
    #[must_use]
    pub fn with_own_connection(&self) -> LazyStore {
        let (base_dir, services, _) = &*self.0;
        if self.is_shared() { self.clone() } else { LazyStore::new(base_dir, services.clone()) }
    }

    /// Whether replicas on other machines may use it too.
    pub fn is_shared(&self) -> bool {
        self.services().database.is_some()
    }

    pub fn services(&self) -> &Services {
        &self.0.1
    }

    pub fn open(&self) -> Result<&Store> {
        let (base_dir, services, opened) = &*self.0;
        if let Some(store) = opened.get() {
            return Ok(store);
        }
        let store = Store::open(base_dir, services.clone())?;
        Ok(opened.get_or_init(|| store))
    }

    /// None if nothing was ever stored, so that a reader creates nothing.
    pub fn existing(&self) -> Result<Option<&Store>> {
        (self.is_shared() || self.0.0.join(DATABASE).exists()).then(|| self.open()).transpose()
    }
}
