//! What can go wrong with a plugin, in words for the person who chose it.

use std::path::PathBuf;
use std::time::Duration;

const MAX_QUOTED_CHARS: usize = 400;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "no plugin \"{name}\"\n  available: {}\n  use one of these names, or give --plugin the path of a .wasm file",
        known.join(", ")
    )]
    Unknown { name: String, known: Vec<String> },
    #[error(
        "cannot read the plugin file {}: {reason}\n  check the path, or use one of these names: {}",
        path.display(), known.join(", ")
    )]
    Unreadable { path: PathBuf, reason: String, known: Vec<String> },
    #[error("plugin \"{name}\" is named by both --plugin and --without\n  drop one of the two")]
    ChosenAndExcluded { name: String },
    #[error("two plugins given with --plugin are called \"{name}\"\n  drop one of the two, or rename it")]
    SameName { name: String },
    #[error("plugin \"{plugin}\" {fault}")]
    Plugin { plugin: String, fault: Fault },
}

/// What a plugin is or did. Each message continues the sentence `plugin "NAME" …`.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    #[error("is not WebAssembly; give the .wasm file that its build wrote")]
    NotWasm,
    #[error("is a core WebAssembly module, not a component; wrap it with `wasm-tools component new`")]
    CoreModule,
    #[error("is damaged ({0}); build or download it again")]
    Damaged(String),
    #[error("is a component, but no glassbox plugin: it does not export {0}; build it against wit/plugin.wit")]
    NotAPlugin(&'static str),
    #[error(
        "was built for version {0} of the plugin interface, and this glassbox has {ours}; rebuild it against that",
        ours = crate::kind::WIT_VERSION
    )]
    OtherVersion(String),
    #[error("does not fit the plugin interface ({0}); rebuild it against wit/plugin.wit")]
    Mismatch(String),
    #[error("could not be started: {0}")]
    NoRuntime(String),
    #[error("was denied: it does not hold the \"{0}\" grant")]
    Denied(&'static str),
    #[error("was stopped: it looped past its {} s", .0.as_secs_f32())]
    Looped(Duration),
    #[error("was stopped: it ran out of its {} MiB of memory", .0 >> 20)]
    OutOfMemory(usize),
    #[error("was stopped: it flooded its output past {} MiB", .0 >> 20)]
    Flooded(usize),
    #[error("trapped: {0}")]
    Trapped(String),
    #[error("gave a bad answer: {0}")]
    BadAnswer(String),
    /// The plugin answered with an error of its own.
    #[error("failed: {message} ({kind})")]
    Reported { kind: String, message: String },
}

impl Fault {
    pub(crate) fn of(self, plugin: &str) -> Error {
        Error::Plugin { plugin: plugin.to_owned(), fault: self }
    }
}

impl From<crate::bindings::types::Error> for Fault {
    fn from(error: crate::bindings::types::Error) -> Fault {
        Fault::Reported { kind: excerpt(&error.kind), message: excerpt(&error.message) }
    }
}

/// A plugin's text as one short line, which cannot steer a terminal.
pub(crate) fn excerpt(text: &str) -> String {
    let mut chars = text.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut line: String = chars.by_ref().take(MAX_QUOTED_CHARS).collect();
    line.extend(chars.next().map(|_| '…'));
    line
}
