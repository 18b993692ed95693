//! Loads WASM components and calls them in confinement; `docs/plugins.md` is the manual.
//!
//! [`Plugins`] holds the chosen set, and hands out the [`Plugin`]s of one [`Kind`] at a time.
//! Every call blocks: from async code, use `spawn_blocking`.
//!
//! Invariant (distrust): a call is limited in time, memory and output, and every index, span and
//! path in its answer is checked here, so that callers can use them as they are.
//! Invariant (lazy): nothing is compiled or loaded until a plugin of its kind is asked for.

mod bindings;
mod cache;
mod calls;
mod capability;
mod catalog;
mod error;
mod grant;
mod instance;
mod kind;
mod limits;
mod plugin;
mod runtime;
mod ticker;
mod tokens;

pub use calls::adapter::{Command, EditMode, EnvEdit, Launch, Run, ScratchFile};
pub use calls::logs::Parser;
pub use capability::files::Roots;
pub use catalog::{Bundled, Choice, Options, Plugins};
pub use error::{Error, Fault};
pub use kind::Kind;
pub use limits::Limits;
pub use plugin::{Manifest, Plugin};
pub use tokens::{count_tokens, warm_token_counter};
