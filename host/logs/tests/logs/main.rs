//! Tests of the pipeline, with the bundled parsers and with one that misbehaves on demand.

mod parsers;
mod storage;
mod support;
mod text;
mod times;
mod unpacking;
