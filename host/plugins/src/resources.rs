//! A plugin that is picked by itself, outside a run's set: an embedder, or one on its author's test bench.

use crate::capability::Identity;
use crate::component::Component;
use crate::grant::Grants;
use crate::plugin::{Engaged, Terms};
use crate::{Catalog, Endpoint, Error, Fault, Found, Grant, Kind, Origin, Plugin, settings};
use serde_json::{Map, Value};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

/// What the operator gives a plugin. What is absent answers "unavailable" or "not-found".
#[derive(Clone, Default)]
pub struct Resources {
    pub settings: Map<String, Value>,
    pub endpoint: Option<Arc<dyn Endpoint>>,
    /// The folder that `read-asset` reads, in place of the files installed with the plugin.
    pub assets: Option<PathBuf>,
}

impl Catalog {
    /// A bundled embedder holds what it wants, and any other what the user granted.
    pub fn embedder(&self, found: &Found, resources: Resources) -> Result<Plugin, Error> {
        let (component, identity) = self.identify(found, None)?;
        if !component.about.kinds.contains(&Kind::Embedder) {
            return Err(Fault::OtherKind(Kind::Embedder).of(&identity.name));
        }
        with_resources(component, identity, resources)
    }

    /// It holds every grant that it wants, so the caller gives it only fakes, and does not
    /// apply what it prepares.
    pub fn load_for_testing(&self, file: &Path, resources: Resources) -> Result<Plugin, Error> {
        let component = self.load_file(file, None)?;
        let manifest = &component.about.manifest;
        let identity =
            Identity { grants: Grants::usable(manifest, &Grant::ALL), ..Identity::new(&manifest.name, Origin::File) };
        with_resources(component, identity, resources)
    }
}

fn with_resources(component: Arc<Component>, identity: Identity, resources: Resources) -> Result<Plugin, Error> {
    let settings = Value::Object(resources.settings);
    settings::check(&component.about.manifest, &settings)?;
    let assets = resources.assets.or(identity.assets);
    let identity = Arc::new(Identity { assets, endpoint: resources.endpoint, ..identity });
    let terms = Terms { settings: Some(settings.to_string()), ..Terms::default() };
    Ok(Plugin::new(Engaged { component, identity, terms, loading: Duration::ZERO, fallback: None }))
}
