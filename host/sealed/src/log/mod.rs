//! A stored log: blocks of masked text, each with a table of its records.

mod block;
mod file;

pub use block::{Block, BlockBuilder, Entry};
pub use file::{Footer, Writer};

use crate::RunFiles;
use file::Reader;
use glassbox_model::{Attrs, Level, Timestamp};
use serde::{Deserialize, Serialize};
use std::ops::ControlFlow;
use std::sync::mpsc::sync_channel;
use std::{io, thread};

/// A larger file is decompressed on a thread of its own, a few blocks ahead.
const SMALL_FILE_BYTES: u64 = 1 << 20;
const BLOCKS_AHEAD: usize = 4;

/// A stored format: fields are only added.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct LogInfo {
    pub name: String,
    pub stream: String,
    /// Of several, the one that read the most.
    pub parser: Option<String>,
    /// A program's output, as opposed to a service's records.
    pub is_output: bool,
    pub records: u64,
    pub worst_level: Level,
    /// How it ended, if its parser tells; `docs/evidence.md` has the keys.
    pub ending: Attrs,
    pub lines: u64,
    /// Of the text as it is stored.
    pub bytes: u64,
    pub warnings: Vec<String>,
}

/// The parsers of logs, as far as reading a stored one needs them.
pub trait Parsers {
    /// Each record as the log's parser words it for a person; as it is, if that parser is gone or fails.
    fn display(&self, log: &StoredLog, records: &[&str]) -> Vec<String>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    /// Its first line in the source, from 1.
    pub line: u64,
    pub time: Timestamp,
    /// The true time may be up to this many nanoseconds earlier or later.
    pub time_slack: u64,
    pub level: Level,
    /// After the parser's merges; 0 means none.
    pub template: u64,
    /// Before merges, so the same in every run.
    pub own_template: u64,
    /// Empty if it has none.
    pub correlation: &'a str,
    pub text: &'a str,
    pub attrs: Option<&'a Attrs>,
}

/// Where a block of records lies in its log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BlockPlace(u64);

pub struct StoredLog {
    reader: Reader,
    footer: Footer,
}

impl StoredLog {
    pub fn open(files: &dyn RunFiles, name: &str) -> io::Result<StoredLog> {
        Reader::open(files, name).map(|(reader, footer)| StoredLog { reader, footer })
    }

    pub fn footer(&self) -> &Footer {
        &self.footer
    }

    /// Visits the records in order, in bounded memory.
    pub fn for_each(&self, visit: impl FnMut(&Record<'_>) -> ControlFlow<()>) -> io::Result<()> {
        if self.reader.length() <= SMALL_FILE_BYTES {
            return self.visit_blocks(self.reader.blocks(), visit);
        }
        thread::scope(|scope| {
            let (send, blocks) = sync_channel(BLOCKS_AHEAD);
            let read = move || self.reader.blocks().all(|block| send.send(block).is_ok());
            thread::Builder::new().name("read log".into()).spawn_scoped(scope, read)?;
            self.visit_blocks(blocks.into_iter(), visit)
        })
    }

    /// In order. Finding them reads none of their text.
    pub fn blocks(&self) -> io::Result<Vec<BlockPlace>> {
        Ok(self.reader.block_offsets()?.into_iter().map(BlockPlace).collect())
    }

    /// Visits the records of one block, without reading what lies before it.
    pub fn for_each_in(&self, block: BlockPlace, visit: impl FnMut(&Record<'_>) -> ControlFlow<()>) -> io::Result<()> {
        self.visit_blocks(std::iter::once(self.reader.block_at(&mut { block.0 })), visit)
    }

    fn visit_blocks(
        &self,
        blocks: impl Iterator<Item = io::Result<Block>>,
        mut visit: impl FnMut(&Record<'_>) -> ControlFlow<()>,
    ) -> io::Result<()> {
        for block in blocks {
            let flow = block?.visit(&self.footer.merges, &mut visit);
            if flow.ok_or_else(|| self.reader.damaged("a record lies outside its text"))?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Copies it with each block's text changed by `edit`, which must keep every byte in its place.
    pub fn copy_to(&self, mut copy: Writer, edit: impl Fn(&mut String)) -> io::Result<()> {
        for block in self.reader.blocks() {
            let mut block = block?;
            edit(&mut block.text);
            copy.write(&block)?;
        }
        copy.finish(&self.footer)
    }

    /// The start of the text, on which its parser was opened.
    pub fn sample(&self) -> Option<Vec<u8>> {
        let (mut sample, mut blocks) = (Vec::new(), self.reader.blocks());
        while sample.len() < self.footer.sample_bytes {
            sample.extend_from_slice(blocks.next()?.ok()?.text.as_bytes());
        }
        sample.truncate(self.footer.sample_bytes);
        Some(sample)
    }
}
