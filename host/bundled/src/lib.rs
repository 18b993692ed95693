//! The plugins that are built into the binary. `build.rs` compiles them, so that no run has to.

use glassbox_plugins::{Bundled, Compressed, Contents, Dictionary, Packed};

include!(concat!(env!("OUT_DIR"), "/bundled.rs"));

pub fn all() -> Vec<Bundled> {
    PLUGINS.iter().map(|(name, packed)| Bundled { name, contents: Contents::Packed(packed) }).collect()
}
