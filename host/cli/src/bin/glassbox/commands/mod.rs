//! One module per command, each with its `Args` and `execute`.

pub mod backup;
pub mod chat;
pub mod completions;
pub mod digest;
pub mod doctor;
pub mod examine;
pub mod hook;
pub mod init;
pub mod job;
pub mod kb;
pub mod logs;
pub mod man;
pub mod mcp;
pub mod migrate;
pub mod open;
pub mod openapi;
pub mod plugin;
pub mod push;
pub mod query;
pub mod review;
pub mod run;
pub mod runs;
pub mod savepoint;
pub mod serve;
pub mod sync;
pub mod token;
