//! A plugin as one run uses it: a component with its grants and settings. The methods of each kind of plugin are in
//! `calls`.

use crate::bindings::plugin;
use crate::capability::{Identity, State};
use crate::component::Component;
use crate::instance::{Instance, exported};
use crate::set::Entry;
use crate::{Error, Fault, Grant, Kind, Manifest, Origin, Roots, Usage};
use glassbox_model::key;
use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

const NO_SETTINGS: &str = "{}";
/// Where a filter stands in the chain if neither the project nor its manifest says.
const DEFAULT_FILTER_ORDER: f64 = 55.0;

/// What the flags and the project say about a plugin.
#[derive(Clone, Default)]
pub(crate) struct Terms {
    pub is_chosen: bool,
    pub order: Option<f64>,
    /// A JSON object that passed the plugin's schema.
    pub settings: Option<String>,
}

/// Cheap to clone. Each call gets a fresh instance, so calls share nothing and may run at once.
#[derive(Clone)]
pub struct Plugin(Arc<Engaged>);

pub(crate) struct Engaged {
    pub component: Arc<Component>,
    pub identity: Arc<Identity>,
    pub terms: Terms,
    pub loading: Duration,
    /// The bundled plugin of the same name, which takes over if this one fails.
    pub fallback: Option<Entry>,
}

impl Plugin {
    pub(crate) fn new(engaged: Engaged) -> Plugin {
        Plugin(Arc::new(engaged))
    }

    pub fn name(&self) -> &str {
        &self.manifest().name
    }

    pub fn manifest(&self) -> &Manifest {
        &self.0.component.about.manifest
    }

    /// Whether `--plugin` or the project named it.
    pub fn is_chosen(&self) -> bool {
        self.0.terms.is_chosen
    }

    pub fn is_bundled(&self) -> bool {
        self.0.identity.origin == Origin::Bundled
    }

    /// Whether it misbehaved in this run, and should not be called again.
    pub fn is_stopped(&self) -> bool {
        self.0.identity.tally.stopped.get().is_some()
    }

    /// The bundled plugin that this one replaces, to take over when it fails.
    pub fn fallback(&self, kind: Kind) -> Option<Plugin> {
        let entry = self.0.fallback.as_ref().filter(|entry| entry.may_be(kind))?;
        entry.load().ok().filter(|plugin| !plugin.is_stopped())
    }

    /// Asks this plugin or, if it fails or was stopped, its fallback. A failure becomes a warning.
    pub fn ask_or_fall_back<T>(
        &self,
        kind: Kind,
        warnings: &mut Vec<String>,
        ask: impl Fn(&Plugin) -> Result<T, Error>,
    ) -> Option<(Plugin, T)> {
        if !self.is_stopped() {
            match ask(self) {
                Ok(answer) => return Some((self.clone(), answer)),
                Err(error) => warnings.push(error.to_string()),
            }
        }
        self.fallback(kind)?.ask_or_fall_back(kind, warnings, ask)
    }

    /// Whether it exports `examiner`, and may start processes.
    pub fn examines(&self) -> bool {
        self.0.component.examines && self.0.identity.grants.holds(Grant::Launch)
    }

    pub(crate) fn kinds(&self) -> &[Kind] {
        &self.0.component.about.kinds
    }

    pub(crate) fn order(&self) -> f64 {
        self.0.terms.order.or_else(|| self.manifest().attrs.number(key::ORDER)).unwrap_or(DEFAULT_FILTER_ORDER)
    }

    pub(crate) fn identity(&self) -> &Identity {
        &self.0.identity
    }

    /// Its fallback, if a failure has loaded it.
    pub(crate) fn loaded_fallback(&self) -> Option<Plugin> {
        self.0.fallback.as_ref()?.if_loaded()
    }

    pub(crate) fn usage(&self) -> Usage {
        Usage {
            name: self.name().to_owned(),
            version: self.manifest().version.clone(),
            origin: self.0.identity.origin,
            sha256: self.0.component.about.sha256.clone(),
            loading: self.0.loading,
            working: self.0.identity.tally.working(),
            was_stopped: self.is_stopped(),
        }
    }

    /// Runs `job` on a fresh, configured instance, and puts the plugin's name to any fault.
    pub(crate) fn with_instance<T>(
        &self,
        roots: Option<&Roots>,
        job: impl FnOnce(Instance) -> Result<T, Fault>,
    ) -> Result<T, Error> {
        self.instantiate(roots).and_then(job).map_err(|fault| self.blame(fault))
    }

    /// A bundled plugin that trips over one input still serves the others, unless that costs minutes.
    pub(crate) fn blame(&self, fault: Fault) -> Error {
        let stops = if self.is_bundled() { matches!(fault, Fault::Looped(_)) } else { fault.is_misbehaviour() };
        let error = fault.of(self.name());
        if stops {
            self.0.identity.tally.stopped.get_or_init(|| error.to_string());
        }
        error
    }

    fn instantiate(&self, roots: Option<&Roots>) -> Result<Instance, Fault> {
        let Component { runtime, linked, .. } = &*self.0.component;
        let state = State::new(self.0.identity.clone(), roots.cloned(), &runtime.limits);
        let mut instance = Instance::new(runtime, linked, state)?;
        let guest = exported!(instance, plugin)?;
        let settings = self.0.terms.settings.as_deref().unwrap_or(NO_SETTINGS);
        instance.call(|store| guest.call_configure(store, settings))??;
        Ok(instance)
    }
}

/// Those of `plugins` that claim an input with a confidence above 0: the chosen ones first, and then the surest.
/// If one fails, its fallback is asked instead.
pub fn claimants(
    plugins: &[Plugin],
    kind: Kind,
    warnings: &mut Vec<String>,
    confidence: impl Fn(&Plugin) -> Result<u8, Error>,
) -> Vec<Plugin> {
    let answers = plugins.iter().filter_map(|plugin| plugin.ask_or_fall_back(kind, warnings, &confidence));
    let mut claims: Vec<_> = answers.filter(|(_, confidence)| *confidence > 0).collect();
    claims.sort_by_key(|(plugin, confidence)| Reverse((plugin.is_chosen(), *confidence)));
    claims.into_iter().map(|(plugin, _)| plugin).collect()
}

impl fmt::Debug for Plugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Plugin").field(&self.name()).finish()
    }
}
