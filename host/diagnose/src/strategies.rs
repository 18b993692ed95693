//! What a diagnosis asks of the world outside. The host answers with plugins and its store; a test, with plain values.

use crate::KnownIssue;
use crate::fingerprint::Symptoms;
use glassbox_model::{Item, Pick, SelectionRequest};
use glassbox_sealed::log::Parsers;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Every text that these return is masked.
pub struct Strategies<'a> {
    pub filters: &'a dyn Filters,
    pub parsers: &'a dyn Parsers,
    pub knowledge: &'a dyn KnowledgeBase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Chooses which of one log's records are held in memory for the other stage.
    Trim,
    /// Chooses, ranks and cuts the items of the whole run.
    Select,
    /// Ranks the lines that failed tests ran in a trial.
    Suspects,
}

pub trait Filters {
    /// In the order in which they run. One that cannot be loaded is a warning.
    fn of_stage(&self, stage: Stage, warnings: &mut Vec<String>) -> Vec<Box<dyn Filter + '_>>;

    /// Which plugins are missing, and which have misbehaved so far.
    fn notices(&self) -> Vec<String>;
}

pub trait Filter {
    /// None if it failed, which is a warning. Each index in the answer is used once, and each span is sound.
    fn select(&self, request: &SelectionRequest, items: &[Item], warnings: &mut Vec<String>) -> Option<Selection>;

    /// Whether it keeps with a larger budget all that it keeps with a smaller one.
    fn is_monotone(&self) -> bool;
}

pub struct Selection {
    /// The name of the plugin that answered.
    pub filter: String,
    /// The most important first.
    pub picks: Vec<Pick>,
}

pub trait KnowledgeBase {
    /// One for each cause, as far as it can be told. A source that fails is a warning.
    fn recall(&self, repo: &str, causes: &[Symptoms], warnings: &mut Vec<String>) -> Vec<Recollection>;
}

/// What is known of a cause.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Recollection {
    /// The reviewed diagnoses that surely are about it, best first.
    pub known_issues: Vec<KnownIssue>,
    /// What the team's runs say of it, in a sentence.
    pub team: Option<String>,
}
