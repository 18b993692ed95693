//! The `log-parser` world.

pub use crate::bindings::logs::exports::glassbox::plugin::logs::{Batch, LogRecord};
use crate::bindings::logs::exports::glassbox::plugin::logs::{Guest, GuestParser, Parser};
use crate::{Attrs, Confidence, Result};
use std::cell::RefCell;

/// Parses one stream of masked UTF-8 with `\n` line ends.
pub trait LogParser: Sized + 'static {
    /// `sample` is the start of the stream. The most confident parser reads it.
    fn sniff(source: &Attrs, sample: &[u8]) -> Confidence;

    fn open(source: &Attrs, sample: &[u8]) -> Result<Self>;

    /// Adds the records that are complete. Where a chunk ends must not change them.
    fn feed(&mut self, chunk: &[u8], batch: &mut Batch);

    fn finish(&mut self, batch: &mut Batch);

    /// A record as a person would read it in a summary.
    fn display(&self, record: &str) -> String {
        record.to_owned()
    }
}

#[allow(clippy::derivable_impls, reason = "the type is generated")]
impl Default for Batch {
    fn default() -> Batch {
        Batch { records: Vec::new(), attrs: Vec::new(), merges: Vec::new() }
    }
}

#[doc(hidden)]
pub struct Resource<P>(RefCell<P>);

impl<P: LogParser> Guest for P {
    type Parser = Resource<P>;

    fn sniff(source: Attrs, sample: Vec<u8>) -> Confidence {
        <P as LogParser>::sniff(&source, &sample)
    }
}

impl<P: LogParser> GuestParser for Resource<P> {
    fn open(source: Attrs, sample: Vec<u8>) -> Result<Parser> {
        P::open(&source, &sample).map(|parser| Parser::new(Resource(RefCell::new(parser))))
    }

    fn feed(&self, chunk: Vec<u8>) -> Batch {
        let mut batch = Batch::default();
        self.0.borrow_mut().feed(&chunk, &mut batch);
        batch
    }

    fn finish(&self) -> Batch {
        let mut batch = Batch::default();
        self.0.borrow_mut().finish(&mut batch);
        batch
    }

    fn display(&self, records: Vec<String>) -> Vec<String> {
        let parser = self.0.borrow();
        records.iter().map(|record| parser.display(record)).collect()
    }
}
