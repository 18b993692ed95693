//! Runs and fixes among a team: sending them to its service, receiving them there, and what their history tells.

mod costs;
mod history;
mod memory;
mod push;
mod receive;

pub use costs::Costs;
pub use memory::{Memory, Recall};
pub use push::Pushed;
pub use receive::Received;

use glassbox_inspect::Analysis;
use glassbox_team::CommitFacts;
use serde::{Deserialize, Serialize};

/// What a pushed run's bundle has beside the sealed run. A stored format: fields are only added.
#[derive(Serialize, Deserialize)]
struct Extra {
    analysis: Analysis,
    #[serde(default)]
    commit: CommitFacts,
}
