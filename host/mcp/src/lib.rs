//! glassbox's MCP tools, as routes for any rmcp server and as a server of their own.
//!
//! Invariant (stdout is the protocol's): nothing else is ever printed there.

mod arguments;
mod calls;
mod catalog;
mod http;
mod server;
mod session;

pub use http::{Confined, HttpService, http_service};
pub use server::{serve_stdio, tool_router};
