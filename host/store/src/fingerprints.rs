//! What ties an entry of the knowledge base to runs: the fingerprints of the causes that it was
//! recorded against, and the run that confirmed it. These are stored formats: fields are only added.

use serde::{Deserialize, Serialize};

/// What stays the same about a cause from run to run. Its texts have lost their ids, times and ports.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Fingerprint {
    /// Of the first symptom and the first lead.
    pub hash: String,
    /// How the tests failed.
    pub symptoms: Vec<Feature>,
    /// The evidence, the most telling first.
    pub leads: Vec<Feature>,
    /// The keys of what the run also showed where all was well.
    pub noise: Vec<String>,
    /// The identities of the tests that failed.
    pub tests: Vec<String>,
    pub run_id: String,
    pub command: String,
    /// When that run began, in epoch milliseconds.
    pub seen_at: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Feature {
    pub kind: String,
    pub text: String,
    /// The file and function that it came from; empty if unknown.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub origin: String,
    pub force: Force,
}

/// How much a feature says by itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Force {
    /// Nothing is wrong with it on its face: a quiet line, a page, a successful response.
    #[default]
    Quiet,
    /// Something went wrong, for any of many reasons: an assertion, a failed request, a warning.
    Alarm,
    /// It names what went wrong, in whichever test that surfaces: an exception.
    Decisive,
}

/// The run in which the tests of a recorded cause passed again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Confirmation {
    pub run_id: String,
    /// In epoch milliseconds.
    pub at: u64,
}
