//! A cause's fingerprint: what another run of the same fault shows too, whether it is watched live, read from its
//! printed log or read from a report.
//!
//! Invariant (no symptoms): a cause that shows only a symptom, such as a timeout or a 500, matches nothing.
//! Invariant (stored format): entries of the knowledge base hold these hashes, so a change to them needs a migration.

mod causes;
mod failure;
mod gist;
mod headline;
mod leads;
mod message;
mod origin;
mod quote;
mod signature;
mod symptom;
#[cfg(test)]
mod tests;
mod unsigned;

pub(crate) use causes::Evidence;
pub use quote::Quote;
pub use signature::Signature;

use glassbox_model::Run;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::collections::{BTreeSet, HashSet};

/// A stored format: fields are only added.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Fingerprint {
    /// The hashes by which it is looked up. A cause that shows only a symptom has none.
    pub keys: Vec<String>,
    /// What is compared. Fingerprints of version 0.1.0 have none, and are compared by `keys`, `others` and `timedOutAt`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    pub signature: Option<Signature>,
    pub others: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timed_out_at: Option<String>,
    /// One line for people.
    pub headline: String,
    /// The identities of the tests that failed of it.
    pub tests: Vec<String>,
    pub run_id: String,
    pub command: String,
    /// A hash of where it ran: `make` in another folder is another command.
    pub workspace: String,
    /// When that run began, in epoch milliseconds.
    pub seen_at: i64,
}

impl Fingerprint {
    /// A short name for it.
    pub fn id(&self) -> String {
        let unsigned = || {
            let keys = unsigned::keys_but_timeout(self).iter().chain(&self.timed_out_at).map(String::as_str);
            String::from_iter(BTreeSet::from_iter(keys))
        };
        hash(&self.signature.as_ref().map_or_else(unsigned, Signature::name))[..8].to_owned()
    }

    /// Whether nothing in it tells its cause from others.
    pub fn is_symptom(&self) -> bool {
        self.keys.is_empty()
    }

    /// Whether both stand for one cause.
    pub fn is_same_as(&self, other: &Fingerprint) -> bool {
        match (&self.signature, &other.signature) {
            (Some(own), Some(others)) => own == others || own.repeats(others, &HashSet::new()),
            (None, None) => self.keys == other.keys || unsigned::show_each_other(self, other, &HashSet::new()),
            _ => false,
        }
    }

    pub fn has_command_of(&self, run: &Run) -> bool {
        !run.is_digest && run.command == self.command && hash(run.workspace()) == self.workspace
    }
}

/// A cause in the run at hand, as the knowledge base is asked about it. The team's service is sent it, so fields are only
/// added.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Symptoms {
    pub fingerprint: Fingerprint,
    pub error: Option<Quote>,
    /// The test, where the summary has no cause that names it.
    #[serde(skip)]
    pub(crate) test: Option<String>,
    /// The keys of what also occurs where all is well.
    noise: HashSet<String>,
    unsigned: Option<unsigned::Unsigned>,
}

impl Symptoms {
    /// Each fingerprint that it [repeats](Symptoms::repeats) has one of these among its keys.
    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.fingerprint.keys.iter().chain(self.unsigned.iter().flat_map(unsigned::Unsigned::keys))
    }

    pub fn repeats(&self, earlier: &Fingerprint) -> bool {
        match (&self.fingerprint.signature, &earlier.signature) {
            (Some(own), Some(earlier)) => own.repeats(earlier, &self.noise),
            _ => self.unsigned.as_ref().is_some_and(|own| own.repeats(earlier, &self.noise)),
        }
    }
}

fn hash(text: &str) -> String {
    Sha256::digest(text)[..6].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn pattern(text: &str) -> regex::Regex {
    regex::Regex::new(text).expect("a valid pattern")
}

/// Equal, unless one input does not tell.
fn agree<T: PartialEq>(one: &Option<T>, other: &Option<T>) -> bool {
    one.is_none() || other.is_none() || one == other
}
