//! Every route of the API, a module for each subject.

mod config;
pub mod kb;
mod keys;
mod latest;
pub mod mcp;
mod plugins;
mod repos;
mod run_view;
mod runs;
mod secrets;
mod sessions;
pub mod status;
pub mod sync;
mod team;
mod tokens;

use crate::api::Table;

/// No such repository, one that is not synced or is busy elsewhere, or a full queue.
const OF_NEW_WORK: &[u16] = &[404, 409, 429];

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct OfRepo {
    repo: Option<String>,
}

pub fn table() -> Table {
    let mut table = Table::default();
    table.group("Sessions", sessions::routes);
    table.group("Knowledge", kb::routes);
    table.group("Runs", runs::routes);
    table.group("Runs", run_view::routes);
    table.group("Team", team::routes);
    table.group("Team", tokens::routes);
    table.group("Repositories", repos::routes);
    table.group("Repositories", sync::routes);
    table.group("Models", keys::routes);
    table.group("Config", config::routes);
    table.group("Service", status::routes);
    table.group("Service", plugins::routes);
    table
}
