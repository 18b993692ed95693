//! Reads a stored log from any line or block, without reading what lies before it.

use super::{Record, StoredLog};
use std::io;
use std::ops::ControlFlow;
use std::sync::OnceLock;

pub struct SeekableLog {
    log: StoredLog,
    offsets: Vec<u64>,
    /// The line of each block's first record, once a search has come by. A blank block has none.
    first_lines: Vec<OnceLock<Option<u64>>>,
}

impl SeekableLog {
    pub fn new(log: StoredLog) -> io::Result<SeekableLog> {
        let offsets = log.reader.block_offsets()?;
        Ok(SeekableLog { first_lines: vec![OnceLock::new(); offsets.len()], log, offsets })
    }

    pub fn log(&self) -> &StoredLog {
        &self.log
    }

    pub fn blocks(&self) -> usize {
        self.offsets.len()
    }

    /// Visits the records of these blocks, in order.
    pub fn for_each_in(
        &self,
        blocks: std::ops::Range<usize>,
        visit: impl FnMut(&Record<'_>) -> ControlFlow<()>,
    ) -> io::Result<()> {
        let offsets = self.offsets.get(blocks).unwrap_or_default();
        self.log.visit_blocks(offsets.iter().map(|&offset| self.log.reader.block_at(&mut { offset })), visit)
    }

    /// The last block whose first record starts at or before `line`, or else the first block.
    pub fn block_of(&self, line: u64) -> io::Result<usize> {
        let (mut low, mut high) = (0, self.blocks());
        while high - low > 1 {
            let middle = low + (high - low) / 2;
            if self.first_line_from(middle)?.is_some_and(|first| first <= line) { low = middle } else { high = middle }
        }
        Ok(low)
    }

    fn first_line_from(&self, block: usize) -> io::Result<Option<u64>> {
        for (block, known) in self.first_lines.iter().enumerate().skip(block) {
            let mut first = known.get().copied().flatten();
            if known.get().is_none() {
                self.for_each_in(block..block + 1, |record| {
                    first = Some(record.line);
                    ControlFlow::Break(())
                })?;
            }
            if known.get_or_init(|| first).is_some() {
                return Ok(first);
            }
        }
        Ok(None)
    }
}
