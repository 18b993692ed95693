//! What can go wrong with a plugin, in words for the person who chose it.

use crate::{Grant, Kind};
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
    #[error(
        "a run fetches no plugin\n  install it first, and then give its name: glassbox plugin install {source_text}"
    )]
    NotFetched { source_text: String },
    #[error(
        "plugin \"{plugin}\" does not accept {}: {problem}\n  `glassbox plugin inspect` shows the settings that it takes",
        if key.is_empty() { "its settings in glassbox.toml".to_owned() } else { format!("the setting `{}`", key.join(".")) }
    )]
    Setting { plugin: String, key: Vec<String>, problem: String },
    #[error("there is no folder to keep plugins in\n  set GLASSBOX_HOME to an absolute path")]
    NoHome,
    #[error(
        "cannot write to {}: {reason}\n  check the free space and the permissions there, or set GLASSBOX_HOME",
        home.display()
    )]
    Unwritable { home: PathBuf, reason: String },
    #[error("cannot take the asset {}: {reason}; nothing was installed", path.display())]
    Asset { path: PathBuf, reason: String },
    #[error("plugin \"{plugin}\" {fault}")]
    Plugin { plugin: String, fault: Fault },
}

impl Error {
    /// As opposed to a file that can never work, such as one with a bad manifest.
    pub(crate) fn is_misbehaviour_on_loading(&self) -> bool {
        matches!(self, Error::Plugin { fault, .. } if fault.is_misbehaviour() && !matches!(fault, Fault::BadAnswer(_)))
    }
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
    #[error("is not installed; if you trust it, run: {0}")]
    NotInstalled(String),
    #[error("was not loaded: its hash is {actual}, but the pin is {pinned}; get that build, or change the pin")]
    OtherHash { actual: String, pinned: String },
    #[error("was not loaded: its file holds the plugin \"{0}\"; list it under that name")]
    OtherName(String),
    #[error("is no {}; `glassbox plugin list` shows what each plugin is", .0.name())]
    OtherKind(Kind),
    #[error("was denied \"{}\", which lets it {}; to allow that, run: {command}", grant.name(), grant.meaning())]
    Denied { grant: Grant, command: String },
    #[error("was refused a file: {0}")]
    Refused(String),
    #[error("wrote to standard output, which was dropped")]
    Printed,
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
    pub(crate) fn is_misbehaviour(&self) -> bool {
        use Fault::{BadAnswer, Flooded, Looped, OutOfMemory, Trapped};
        matches!(self, Looped(_) | OutOfMemory(_) | Flooded(_) | Trapped(_) | BadAnswer(_))
    }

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
