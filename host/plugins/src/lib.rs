//! Loads WASM components and calls them in confinement; `docs/plugins.md` is the manual.
//!
//! The [`Catalog`] lasts as long as the process. For each run it chooses the [`Plugins`], which hand
//! out the [`Plugin`]s of one [`Kind`] at a time. The [`Library`] holds what the user installed and granted.
//! Every call blocks: from async code, use `spawn_blocking`.
//!
//! Invariant (distrust): a call is limited in time, memory and output, and every index, span and
//! path in its answer is checked here, so that callers can use them as they are.
//! Invariant (lazy): a plugin that nobody chose is not loaded until its kind is asked for.

mod bindings;
mod cache;
mod calls;
mod capability;
mod catalog;
mod choice;
mod component;
mod contents;
mod engine;
mod error;
mod exports;
mod grant;
mod instance;
mod kind;
mod library;
mod limits;
mod plugin;
mod resources;
mod runtime;
mod set;
mod settings;
mod ticker;
mod usage;

pub use cache::cache_dir;
pub use calls::adapter::{Command, EditMode, EnvEdit, Launch, Run, ScratchFile};
pub use calls::knowledge::{Embedder, Model, Query, Ranked};
pub use calls::logs::Parser;
pub use capability::endpoint::{Endpoint, Response};
pub use capability::files::{OpenFile, Roots};
pub use capability::kb::{Hit, KbAnswer, KbEntry, KbIndex, Statistics};
pub use capability::secret_files::is_secret;
pub use catalog::{Bundled, Catalog, Found, MAX_COMPONENT_BYTES, Options};
pub use choice::Choice;
pub use component::{About, Manifest, is_name, parse_sha256, sha256_of};
pub use contents::{Compressed, Contents, Dictionary, Packed};
pub use error::{Error, Fault};
pub use glassbox_model::{Origin, Usage, Wish};
pub use grant::Grant;
pub use kind::Kind;
pub use library::{Installed, Library};
pub use limits::Limits;
pub use plugin::{Plugin, claimants};
pub use resources::Resources;
pub use set::Plugins;
