//! Tests of the host with real components, mostly `tests/fixtures/plugins/unruly`.

mod answers;
mod bundled;
mod cache;
mod capabilities;
mod choosing;
mod frozen;
mod limits;
mod support;
