//! Commands that run as Kubernetes Jobs. `docs/deploy.md` is the manual.
//!
//! ```text
//! service                         pod (`glassbox job`)
//!    │── files, Setting, Task ──▶ │
//!    │◀── SoFar, Follow, Collect ─│   it has no token, so the service follows other pods for it
//!    │◀── Done, the answer ───────│   for a run, the sealed run
//!    │── SecondPass ────────────▶ │   once the service has diagnosed it
//!    │◀── Done, the suspects ─────│
//! ```
//!
//! Invariant (a pod learns no secret): it gets the checkout and the request, and of the service's secrets only those
//! that the checkout holds anyway.

mod messages;
mod pod;
mod relay;
mod session;
mod shipment;
mod tasks;
mod wire;

pub use session::Job;
pub use tasks::unanswered;
