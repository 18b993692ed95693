//! What `glassbox plugin new`, `build` and `test` do; `docs/plugin-guide.md` is the manual.
//!
//! Invariant (self-contained): a project needs nothing of ours but the binary, which carries the
//! WIT, the SDKs and the templates.
//! Invariant (the author's files stay): only the component and, when asked, expectations are overwritten.

mod build;
mod fixtures;
mod project;
mod scaffold;
mod text;

pub use fixtures::{Finding, Verdict};
pub use project::{Language, Project};
