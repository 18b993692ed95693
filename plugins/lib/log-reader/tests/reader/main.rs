//! Logs in, records out. Only `support` knows the reader's API.

mod headers;
mod properties;
mod structured;
mod support;
mod templates;
mod times;
mod traces;
