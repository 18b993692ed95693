//! The plugins, for reading. Installing and granting are for the command line alone.

use super::OfRepo;
use crate::api::{Json, List, Query, Result, Table};
use crate::app::App;
use glassbox_model::Role;
use glassbox_runs::PluginReport;

pub fn routes(table: &mut Table) {
    table
        .get("/api/plugins", "listPlugins", "Plugins with grants, settings, timings and errors", list)
        .needs_for_all_repos(Role::Read)
        .fails(&[404, 409]);
}

/// With `repo`, as that repository's `glassbox.toml` has them.
async fn list(app: App, Query(OfRepo { repo }): Query<OfRepo>) -> Result<Json<List<PluginReport>>> {
    let plugins = app.blocking(move |app| {
        let workspace = repo.map(|name| app.workspaces.open(&name)).transpose()?;
        Ok(app.runs.plugin_reports(workspace.as_ref().map(|workspace| workspace.root()))?)
    });
    Ok(List::whole(plugins.await?))
}
