//! A config that a caller has sent: checked against the present one, then previewed or saved.

use super::changes::{SettingChange, changes};
use super::{Setting, Shown, checks, whole};
use crate::access::needs_token;
use crate::api::{Failure, Result};
use crate::app::App;
use crate::routes::secrets;
use glassbox_config::{Config, Error, Secret};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use std::path::PathBuf;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConfigSaved {
    config: Shown,
    /// The host or the port has changed.
    restart_required: bool,
    /// The token that the service made, because the config needed one and named none; or a new one in an imported file.
    #[serde(skip_serializing_if = "Option::is_none")]
    auth_token: Option<Secret>,
    changes: Vec<SettingChange>,
    /// The secrets to give again: they came as ********, and the service has none for that server.
    missing_secrets: Vec<Setting>,
    warnings: Vec<String>,
    /// Where an import has kept the file that it replaced.
    #[serde(skip_serializing_if = "Option::is_none")]
    replaced_file: Option<PathBuf>,
}

pub struct Proposal {
    /// The present config that it was checked against, whole.
    pub before: Value,
    pub config: Config,
    document: Value,
    new_token: Option<Secret>,
    changes: Vec<SettingChange>,
    missing_secrets: Vec<Setting>,
    warnings: Vec<String>,
}

impl Proposal {
    /// A config that names no token keeps the present one, so that no call can leave the service open.
    pub fn new(app: &App, mut given: Value) -> Result<Proposal> {
        let before = whole(&app.home)?;
        let (old, _) = Config::checked(before.clone())?;
        checks::check_token(&given)?;
        let mut missing_secrets = secrets::restore(&mut given, &before);
        missing_secrets.retain(|secret| secret.field != "server.authToken");
        let (mut config, mut document) = Config::checked(given)?;
        let mut warnings = checks::check(app, &old, &config)?;
        if matches!((&old.server.auth_token, &config.server.auth_token), (Some(old), Some(new)) if old != new) {
            warnings.push("it has another access token, so the present one stops working for every client".to_owned());
        }
        let mut new_token = None;
        if config.server.auth_token.is_none() && needs_token(app, &old) {
            let token = old.server.auth_token.clone().unwrap_or_else(|| new_token.insert(Secret::random()).clone());
            document["server"]["authToken"] = json!(token);
            config.server.auth_token = Some(token);
        }
        let changes = changes(&old, &config);
        Ok(Proposal { before, config, document, new_token, changes, missing_secrets, warnings })
    }

    pub fn check_secrets(&self) -> Result<()> {
        let Some(Setting { field, .. }) = self.missing_secrets.first() else { return Ok(()) };
        let problem = match field.as_str() {
            "auth.tokenEnv" => "its token is for the former server; clear it and save, then name it again",
            "url" | "model.baseUrl" => secrets::OF_ANOTHER_SERVER,
            _ => "the saved one is for another server, and is not sent to this one; give it again",
        };
        Err(Failure::invalid(format!("{field}: {problem}")))
    }

    pub fn preview(self, app: &App) -> ConfigSaved {
        let config = Shown::of(json!(self.config));
        ConfigSaved { auth_token: None, ..self.answer(app, config) }
    }

    /// Also answers the config whole. Fails with [`Error::Changed`] if that is no longer the one it was checked against.
    pub fn save(mut self, app: &App, is_import: bool) -> glassbox_config::Result<(Value, ConfigSaved)> {
        app.home.keep_keys_from(&self.config)?;
        let (mut replaced_file, before) = (None, app.home.config()?);
        let config = app.home.replace(|_| {
            if whole(&app.home)? != self.before {
                return Err(Error::Changed);
            } else if is_import && !self.changes.is_empty() && app.home.has_config() {
                replaced_file = Some(app.home.set_config_aside(true)?);
            }
            Ok(self.document.clone())
        })?;
        super::audit(app, &before, &config);
        app.syncs.cancel_outdated(&config);
        if is_import && json!(config.server.auth_token) != self.before["server"]["authToken"] {
            self.new_token.clone_from(&config.server.auth_token);
        }
        let document = whole(&app.home)?;
        Ok((document.clone(), ConfigSaved { replaced_file, ..self.answer(app, Shown::of(document)) }))
    }

    fn answer(self, app: &App, config: Shown) -> ConfigSaved {
        let Proposal { config: Config { server, .. }, new_token, changes, missing_secrets, warnings, .. } = self;
        let restart_required = (server.host, server.port) != app.configured_address;
        ConfigSaved {
            config,
            restart_required,
            auth_token: new_token,
            changes,
            missing_secrets,
            warnings,
            replaced_file: None,
        }
    }
}
