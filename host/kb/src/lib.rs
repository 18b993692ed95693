//! The knowledge base: reviewed diagnoses, found by their words or by a cause's fingerprint.
//! `docs/knowledge.md` is the manual. Every call blocks: from async code, use `spawn_blocking`.
//!
//! Invariant (reviewed): only an approved entry that is not deleted is ever retrieved. Where review is required,
//! nothing that is unreviewed enters one.
//! Invariant (masked): an entry's texts are masked before they are stored.
//! Invariant (no ranking): the order and the scores of a search are a retriever plugin's.

mod conclusions;
mod embed;
mod entries;
mod entry;
mod error;
mod known;
mod row;
mod search;
mod sent;
mod terms;
mod ties;
mod transfer;
mod wording;

pub use conclusions::{Backer, Concluded, Retraction};
pub use embed::Progress;
pub use entries::{Listing, Page};
pub use entry::{Action, Added, Draft, Edit, Entry, Outcome, Status};
pub use error::Error;
pub use known::is_mended;
pub use search::{Found, Hit, Search};
pub use sent::SentFix;
pub use ties::Tie;
pub use transfer::{Imported, MAX_IMPORT_BYTES};
pub use wording::{is_stock, says_the_same, telling_terms};

use glassbox_config::Home;
use glassbox_model::{Caller, Role};
use glassbox_plugins::Catalog;
use glassbox_store::LazyStore;
use glassbox_store::kb::Reader;
use std::sync::Arc;

pub type Result<T> = std::result::Result<T, Error>;

/// Cheap to clone and to create.
#[derive(Clone)]
pub struct Knowledge {
    home: Home,
    store: LazyStore,
    embedders: Arc<embed::Embedders>,
    /// None for the store's own user.
    caller: Option<Arc<Caller>>,
}

impl Knowledge {
    pub fn new(home: Home, store: LazyStore, catalog: Catalog) -> Knowledge {
        Knowledge { embedders: Arc::new(embed::Embedders::new(catalog)), home, store, caller: None }
    }

    /// The same entries as far as the caller sees them. What is changed through the answer bears the caller's name.
    #[must_use]
    pub fn for_caller(&self, caller: &Caller) -> Knowledge {
        Knowledge { caller: Some(Arc::new(caller.clone())), ..self.clone() }
    }

    fn sees(&self, repo: &str) -> bool {
        self.caller.as_ref().is_none_or(|caller| caller.sees(repo))
    }

    fn check(&self, role: Role, repo: &str) -> Result<()> {
        Ok(self.caller.iter().try_for_each(|caller| caller.check_role(role).and_then(|()| caller.check_repo(repo)))?)
    }

    /// The named repository, or else the caller's; None for all.
    fn repos_within(&self, named: Option<&str>) -> Result<Option<Vec<String>>> {
        Ok(self.caller.as_deref().unwrap_or(&Caller::unrestricted("")).repos_within(named)?)
    }

    /// Without a store, the answer is empty.
    fn read<T: Default>(
        &self,
        work: impl FnOnce(&Reader<'_>) -> std::result::Result<T, glassbox_store::Error>,
    ) -> Result<T> {
        Ok(self.store.existing()?.map(|store| store.read_kb(work)).transpose()?.unwrap_or_default())
    }
}
