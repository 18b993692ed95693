//! What routes are written with.
//!
//! Invariant (one table): the router and the OpenAPI document are both made from a [`Table`], and an operation's
//! parameters and answers are read off its handler's signature, so the two cannot drift apart.

mod enums;
mod events;
mod failure;
mod input;
mod openapi;
mod output;
mod table;
mod upload;
mod versions;

pub use events::Events;
pub use failure::{Failure, Result};
pub use input::{Body, Document, LastEventId, Paging, Path, Query};
pub use openapi::{Describe, Operation};
pub use output::{Accepted, Created, Either, Image, Json, List};
pub use table::Table;
pub use upload::{Spooled, Upload};
pub use versions::{IfMatch, Versioned};
