//! Investigates a repository with a language model. `docs/agent.md` is the manual.
//!
//! ```text
//! ask, steer ─▶ queue ─▶ round: briefing ─▶ model ⇄ tools ─▶ conclusion ─▶ knowledge base
//!                          └─▶ record ─▶ events, history
//! ```
//!
//! Invariant (stored first): an event is in the record before anyone sees it, and a message before it is acknowledged.
//! Invariant (answered): every tool call gets a result, and every round a `final` event.
//! Invariant (masked): secrets are masked before text is stored or sent to a model.
//! Invariant (append only): a request repeats the one before it and adds to it, or else holds no thinking bound to it.

mod agent;
mod briefing;
mod checkout;
mod conclusion;
mod dialogue;
mod error;
mod event;
mod finding;
mod history;
mod live;
mod masking;
mod named_run;
mod orders;
mod places;
mod prompt;
mod record;
mod round;
mod session;
mod streaming;
mod text;
mod tools;
mod transcript;
mod workers;
mod workspace_cache;

pub use agent::Agent;
pub use error::Error;
pub use event::{Event, Verdict};
pub use session::{Answer, Citation, Conclusion, Failure, Filter, KbHit, Question, Session, Status, Usage};

pub type Result<T> = std::result::Result<T, Error>;

/// No lock here guards state that a panic could leave half changed.
fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
