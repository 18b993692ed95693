use crate::{Attrs, Level, Timestamp};

/// Where a parser found one message in a stream; the `log-record` of `wit/plugin.wit`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LogRecord {
    pub offset: u64,
    pub time: Timestamp,
    pub template: u64,
    pub length: u32,
    pub correlation_start: u32,
    pub correlation_length: u16,
    pub level: Level,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LogBatch {
    pub records: Vec<LogRecord>,
    /// By index into `records`.
    pub attrs: Vec<(u32, Attrs)>,
    /// Pairs of templates that turned out to be one.
    pub merges: Vec<(u64, u64)>,
}

/// By the host's clock, the lines of a stream from `line` (from 1) up to the next arrival had
/// been written by `time`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arrival {
    pub line: u64,
    pub time: Timestamp,
}
