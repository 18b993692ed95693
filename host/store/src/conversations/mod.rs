//! Conversations with the agent. Their parts are JSON here; the meaning is the `agent` crate's.
//!
//! Invariant (one writer): only its [`Owner`](crate::Owner) writes to a conversation, which every write checks. Other
//! processes leave orders for that one.

mod orders;
mod read;
mod write;

pub use orders::{Order, OrderState};
pub use read::{Filter, Page, StoredEvent};
pub use write::{Change, Head, NewEvent};
