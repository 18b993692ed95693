//! One module per command, each with its `Args` and `execute`.

pub mod digest;
pub mod kb;
pub mod logs;
pub mod mcp;
pub mod plugin;
pub mod query;
pub mod review;
pub mod run;
pub mod runs;
pub mod savepoint;
