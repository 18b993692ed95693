//! A loaded plugin. What can be asked of each kind is in `calls`.

use crate::bindings::plugin;
use crate::capability::State;
use crate::error::excerpt;
use crate::grant::{Grant, Grants};
use crate::instance::{Instance, exported};
use crate::runtime::Runtime;
use crate::{Error, Fault, Roots};
use glassbox_model::Attrs;
use std::fmt;
use std::sync::Arc;
use wasmtime::component::InstancePre;

const MAX_NAME_BYTES: usize = 64;
const NO_SETTINGS: &str = "{}";

/// What a plugin says about itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    pub name: String,
    pub version: String,
    pub description: String,
    pub wants: Vec<String>,
    pub config_schema: String,
    pub attrs: Attrs,
}

/// Where a plugin came from, which decides what it is granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Bundled { is_chosen: bool },
    File,
}

impl Origin {
    fn granted(self) -> &'static [Grant] {
        match self {
            Origin::Bundled { .. } => &Grant::ALL,
            Origin::File => &[Grant::RunFiles],
        }
    }
}

/// Cheap to clone. Each call gets a fresh instance, so calls share nothing and may run at once.
#[derive(Clone)]
pub struct Plugin(Arc<Loaded>);

struct Loaded {
    manifest: Manifest,
    origin: Origin,
    grants: Grants,
    runtime: Arc<Runtime>,
    linked: InstancePre<State>,
}

impl Plugin {
    /// `label` stands for the plugin until it has said its name.
    pub(crate) fn load(runtime: Arc<Runtime>, label: &str, wasm: &[u8], origin: Origin) -> Result<Plugin, Fault> {
        let linked = runtime.link(wasm)?;
        let state = State::new(label, Grants::default(), None, &runtime.limits);
        let manifest = describe(Instance::new(&runtime, &linked, state)?)?;
        let grants = Grants::usable(&manifest, origin.granted());
        Ok(Plugin(Arc::new(Loaded { manifest, origin, grants, runtime, linked })))
    }

    pub fn name(&self) -> &str {
        &self.0.manifest.name
    }

    pub fn manifest(&self) -> &Manifest {
        &self.0.manifest
    }

    /// Whether `--plugin` named it.
    pub fn is_chosen(&self) -> bool {
        self.0.origin != Origin::Bundled { is_chosen: false }
    }

    pub fn is_bundled(&self) -> bool {
        matches!(self.0.origin, Origin::Bundled { .. })
    }

    pub(crate) fn holds(&self, grant: Grant) -> bool {
        self.0.grants.holds(grant)
    }

    /// Runs `job` on a fresh, configured instance, and puts the plugin's name to any fault.
    pub(crate) fn with_instance<T>(
        &self,
        roots: Option<&Roots>,
        job: impl FnOnce(Instance) -> Result<T, Fault>,
    ) -> Result<T, Error> {
        self.instantiate(roots).and_then(job).map_err(|fault| fault.of(self.name()))
    }

    fn instantiate(&self, roots: Option<&Roots>) -> Result<Instance, Fault> {
        let Loaded { grants, runtime, linked, .. } = &*self.0;
        let state = State::new(self.name(), grants.clone(), roots.cloned(), &runtime.limits);
        let mut instance = Instance::new(runtime, linked, state)?;
        let guest = exported!(instance, plugin)?;
        instance.call(|store| guest.call_configure(store, NO_SETTINGS))??;
        Ok(instance)
    }
}

impl fmt::Debug for Plugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Plugin").field(&self.name()).finish()
    }
}

fn describe(mut instance: Instance) -> Result<Manifest, Fault> {
    let guest = exported!(instance, plugin)?;
    let plugin::Manifest { name, version, description, wants, config_schema, attrs } =
        instance.call(|store| guest.call_describe(store))?;
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    if name.is_empty() || name.len() > MAX_NAME_BYTES || !is_plain {
        let rule = format!("1 to {MAX_NAME_BYTES} letters, digits, `-`, `_` and `.`");
        return Err(Fault::BadAnswer(format!("its name \"{}\" is not {rule}", excerpt(&name))));
    }
    Ok(Manifest { name, version, description, wants, config_schema, attrs: Attrs(attrs) })
}
