//! A component that is compiled and has described itself. Runs share it.

use crate::bindings::plugin;
use crate::capability::{Identity, State};
use crate::error::excerpt;
use crate::instance::{Instance, exported};
use crate::kind::{examines, kinds_of};
use crate::runtime::Runtime;
use crate::{Contents, Fault, Grant, Kind};
use glassbox_model::Attrs;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::sync::Arc;
use wasmtime::component::InstancePre;

const MAX_NAME_BYTES: usize = 64;
const MAX_SCHEMA_BYTES: usize = 256 << 10;

/// What a plugin says about itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub name: String,
    pub version: String,
    pub description: String,
    pub wants: Vec<String>,
    pub config_schema: String,
    pub attrs: Attrs,
}

impl Manifest {
    /// Less the names that this glassbox does not know.
    pub fn wanted(&self) -> impl Iterator<Item = Grant> {
        Grant::ALL.into_iter().filter(|grant| self.wants.iter().any(|wanted| wanted == grant.name()))
    }
}

/// All that is known of a component without using it. A stored format: fields are only added.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct About {
    pub manifest: Manifest,
    pub kinds: Vec<Kind>,
    pub sha256: String,
    pub bytes: u64,
}

pub(crate) struct Component {
    pub about: About,
    pub examines: bool,
    pub runtime: Arc<Runtime>,
    pub linked: InstancePre<State>,
}

impl Component {
    /// `stranger` stands for the plugin until it has said its name.
    pub fn load(
        runtime: Arc<Runtime>,
        stranger: Identity,
        contents: Contents,
        sha256: String,
    ) -> Result<Component, Fault> {
        let kinds = kinds_of(contents)?;
        let linked = runtime.link(contents, &sha256)?;
        let state = State::new(Arc::new(stranger), None, &runtime.limits);
        let manifest = describe(Instance::new(&runtime, &linked, state)?)?;
        Ok(Component {
            about: About { manifest, kinds, sha256, bytes: contents.size() as u64 },
            examines: examines(contents),
            runtime,
            linked,
        })
    }
}

pub fn sha256_of(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// Reads a hash as tools print it: in either letter case, with or without `sha256:` before it.
pub fn parse_sha256(text: &str) -> Option<String> {
    let text = text.trim().to_ascii_lowercase();
    let digits = text.strip_prefix("sha256:").unwrap_or(&text);
    (digits.len() == 64 && digits.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| digits.to_owned())
}

/// Whether a plugin or an asset may be called so.
pub fn is_name(name: &str) -> bool {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    is_plain && name.len() <= MAX_NAME_BYTES && name.bytes().any(|byte| byte != b'.')
}

fn describe(mut instance: Instance) -> Result<Manifest, Fault> {
    let guest = exported!(instance, plugin)?;
    let plugin::Manifest { name, version, description, wants, config_schema, attrs } =
        instance.call(|store| guest.call_describe(store))?;
    if !is_name(&name) {
        let rule = format!("1 to {MAX_NAME_BYTES} letters, digits, `-`, `_` and `.`");
        return Err(Fault::BadAnswer(format!("its name \"{}\" is not {rule}", excerpt(&name))));
    }
    if config_schema.len() > MAX_SCHEMA_BYTES {
        return Err(Fault::BadAnswer(format!("its schema is larger than {} KiB", MAX_SCHEMA_BYTES >> 10)));
    }
    // These two are shown when the user is asked for grants, and must not be able to forge that question.
    let (version, description) = (excerpt(&version), excerpt(&description));
    Ok(Manifest { name, version, description, wants, config_schema, attrs: Attrs(attrs) })
}
