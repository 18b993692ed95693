//! Calls to a log parser. This is the hot path: a chunk is copied once, into the guest.
//!
//! Invariant (records tile the stream): they ascend, never overlap, and lie within what was fed.

use super::{MAX_CONFIDENCE, ensure};
use crate::bindings::logs;
use crate::instance::{Instance, exported};
use crate::{Error, Fault, Plugin};
use glassbox_model::{Attrs, Level, LogBatch, LogRecord};
use std::fmt;
use wasmtime::component::ResourceAny;

impl Plugin {
    /// How sure the parser is, from 0 to 100, that a stream which starts with `sample` is its own.
    pub fn sniff(&self, source: &Attrs, sample: &[u8]) -> Result<u8, Error> {
        self.with_instance(None, |mut instance| {
            let guest = exported!(instance, logs)?;
            Ok(instance.call(|store| guest.call_sniff(store, &source.0, sample))?.min(MAX_CONFIDENCE))
        })
    }

    pub fn open_parser(&self, source: &Attrs, sample: &[u8]) -> Result<Parser, Error> {
        self.with_instance(None, |mut instance| {
            let guest = exported!(instance, logs)?;
            let resource = instance.call(|store| guest.parser().call_open(store, &source.0, sample))??;
            let stream = Stream { instance, guest, resource, fed: 0, next_offset: 0 };
            Ok(Parser { plugin: self.clone(), stream: Ok(stream) })
        })
    }
}

/// Parses one stream. After an error its instance is gone, and every call repeats that error.
pub struct Parser {
    plugin: Plugin,
    stream: Result<Stream, Fault>,
}

struct Stream {
    instance: Instance,
    guest: logs::Guest,
    resource: ResourceAny,
    fed: u64,
    /// The first offset at which the next record may start.
    next_offset: u64,
}

impl Parser {
    /// The records that are complete with this chunk, which may end anywhere.
    pub fn feed(&mut self, chunk: &[u8]) -> Result<LogBatch, Error> {
        self.with_stream(|stream| {
            stream.fed += chunk.len() as u64;
            let instance = stream.instance.given(chunk.len());
            let batch = instance.call(|store| stream.guest.parser().call_feed(store, stream.resource, chunk))?;
            stream.checked_batch(batch)
        })
    }

    /// The records that were held back.
    pub fn finish(&mut self) -> Result<LogBatch, Error> {
        self.with_stream(|stream| {
            let batch = stream.instance.call(|store| stream.guest.parser().call_finish(store, stream.resource))?;
            stream.checked_batch(batch)
        })
    }

    /// Each record as a person would read it in a summary.
    pub fn display(&mut self, records: &[&str]) -> Result<Vec<String>, Error> {
        self.with_stream(|Stream { instance, guest, resource, .. }| {
            let records: Vec<String> = records.iter().map(|&record| record.to_owned()).collect();
            let instance = instance.given(records.iter().map(String::len).sum());
            let texts = instance.call(|store| guest.parser().call_display(store, *resource, &records))?;
            ensure!(texts.len() == records.len(), "it displayed {} records as {} texts", records.len(), texts.len());
            Ok(texts)
        })
    }

    fn with_stream<T>(&mut self, job: impl FnOnce(&mut Stream) -> Result<T, Fault>) -> Result<T, Error> {
        self.stream.as_mut().map_err(|fault| fault.clone()).and_then(job).map_err(|fault| {
            self.stream = Err(fault.clone());
            self.plugin.blame(fault)
        })
    }
}

impl fmt::Debug for Parser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Parser").field(&self.plugin.name()).finish()
    }
}

impl Stream {
    fn checked_batch(&mut self, batch: logs::Batch) -> Result<LogBatch, Fault> {
        for &logs::LogRecord { offset, length, correlation_start, correlation_length, .. } in &batch.records {
            let end = offset.saturating_add(length.into());
            ensure!(offset >= self.next_offset, "the record at byte {offset} does not follow the one before");
            ensure!(end <= self.fed, "the record at byte {offset} ends after the {} bytes it was fed", self.fed);
            ensure!(
                correlation_length == 0 || correlation_start.saturating_add(correlation_length.into()) <= length,
                "the correlation id of the record at byte {offset} lies outside it"
            );
            self.next_offset = end.max(offset + 1);
        }
        let count = batch.records.len();
        for &(index, _) in &batch.attrs {
            ensure!((index as usize) < count, "it gave attrs to the index {index}, out of {count} records");
        }
        Ok(LogBatch {
            // The two types have one size, so this reuses the allocation.
            records: batch.records.into_iter().map(lift_record).collect(),
            attrs: batch.attrs.into_iter().map(|(index, attrs)| (index, Attrs(attrs))).collect(),
            merges: batch.merges,
        })
    }
}

fn lift_record(record: logs::LogRecord) -> LogRecord {
    let logs::LogRecord { offset, time, template, length, correlation_start, correlation_length, level } = record;
    LogRecord { offset, time, template, length, correlation_start, correlation_length, level: Level(level) }
}
