//! A plugin on its author's test bench.
//!
//! Invariant (nothing real): it holds every grant that it wants, but behind `kb` and `http` are only
//! the stand-ins given here. The caller must not apply what it prepares.

use crate::capability::Identity;
use crate::grant::Grants;
use crate::plugin::{Engaged, Terms};
use crate::{Catalog, Error, Grant, Origin, Plugin, settings};
use glassbox_model::{Attrs, Timestamp};
use serde::Deserialize;
use serde_json::Value;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// What is absent answers "unavailable".
#[derive(Clone, Debug, Default)]
pub struct StandIns {
    pub entries: Option<Vec<KbEntry>>,
    pub endpoint: Option<CannedResponse>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KbEntry {
    pub id: String,
    #[serde(default)]
    pub created: Timestamp,
    pub fields: Attrs,
    pub vector: Option<Vec<f32>>,
}

/// The answer to every request. A body that is no string is sent as JSON.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CannedResponse {
    pub status: u16,
    pub body: Value,
}

impl Catalog {
    pub fn on_trial(&self, file: &Path, settings: &Value, assets: &Path, stand_ins: StandIns) -> Result<Plugin, Error> {
        let component = self.load_file(file, None)?;
        let manifest = &component.about.manifest;
        settings::check(manifest, settings)?;
        let (grants, assets) = (Grants::usable(manifest, &Grant::ALL), Some(assets.to_owned()));
        let identity = Arc::new(Identity { grants, assets, stand_ins, ..Identity::new(&manifest.name, Origin::File) });
        let terms = Terms { settings: Some(settings.to_string()), ..Terms::default() };
        Ok(Plugin::new(Engaged { component, identity, terms, loading: Duration::ZERO, understudy: None }))
    }
}
