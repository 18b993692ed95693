//! The first config, together with its model's key.

use super::proposal::{ConfigSaved, Proposal};
use crate::api::{Body, Failure, Json, Query, Result};
use crate::app::App;
use axum::http::StatusCode;
use glassbox_config::{Config, Error, Secret, usual_name};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use std::sync::{Mutex, PoisonError};

/// Otherwise the loser of two set-ups could still replace the winner's key.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

#[derive(Deserialize, JsonSchema)]
pub struct Setup {
    #[schemars(with = "Config")]
    config: Value,
    /// Of the model's provider.
    key: Option<Secret>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SetupOptions {
    /// Check it, and write nothing.
    dry_run: Option<bool>,
}

pub async fn set_up(
    app: App,
    Query(options): Query<SetupOptions>,
    Body(Setup { config, key }): Body<Setup>,
) -> Result<Json<ConfigSaved>> {
    app.blocking(move |app| {
        let _alone = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        let proposal = Proposal::new(app, config);
        // Asked second, as a proposal is only saved over the config that it has seen.
        if app.home.is_configured() {
            return Err(too_late());
        }
        let proposal = proposal?;
        let provider = usual_name(&proposal.config.model.provider);
        key.iter().try_for_each(|key| app.home.check_key(&provider, key))?;
        if options.dry_run == Some(true) {
            return Ok(Json(proposal.preview(app)));
        }
        // The key goes first: until there is a config, the set-up can be repeated.
        key.iter().try_for_each(|key| app.home.set_key(&provider, key, &proposal.config.endpoints_of(&provider)))?;
        match proposal.save(app, false) {
            Err(Error::Changed) => Err(too_late()),
            saved => Ok(Json(saved?.1)),
        }
    })
    .await
}

fn too_late() -> Failure {
    Failure::new(StatusCode::CONFLICT, "glassbox is set up already; nothing was changed\n  change its settings instead")
}
