//! Runs the three stages: prepare lines, parse them, store blocks.
//!
//! A small stream goes through them on the caller's thread. In a large one each stage has a thread,
//! and short queues between them bound the memory.

mod clock;
mod lines;
mod merges;
mod parsing;
mod records;

use glassbox_model::value::stream;
use glassbox_model::{Arrival, Attrs, Masker, key, kind};
use glassbox_plugins::Plugins;
use glassbox_sealed::log::{Block, Footer, LogInfo, Record, Writer};
use lines::{Lines, MAX_LINE_BYTES, PIECE_BYTES};
use parsing::{Parsed, Parsing};
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::sync::mpsc::sync_channel;
use std::thread;

/// As `wit/plugin.wit` promises.
const MAX_SAMPLE_BYTES: usize = 256 << 10;
/// Up to here, threads cost more than they save.
const SMALL_BYTES: usize = 4 * PIECE_BYTES;
/// Enough to keep a stage busy while its neighbour waits for a core.
const QUEUE_LENGTH: usize = 8;

pub struct Input<'a> {
    pub name: String,
    /// `stdout`, `stderr`, `container` or `file`.
    pub stream: &'static str,
    pub reader: Box<dyn Read + Send + 'a>,
    /// Empty for a log that was not watched as it was written.
    pub arrivals: Vec<Arrival>,
}

/// Reads the input to its end, into `writer`. The masker learns the secrets that it names.
///
/// `observe` sees each record as it is stored, which saves reading a large log again.
pub fn ingest(
    plugins: &Plugins,
    masker: &Masker,
    input: Input<'_>,
    mut writer: Writer,
    mut observe: impl FnMut(&Record<'_>) + Send,
) -> io::Result<LogInfo> {
    let name = masker.mask(&input.name).into_owned();
    let mut source = Attrs::default().with(key::NAME, &name).with(key::STREAM, input.stream);
    if input.stream == stream::FILE && input.arrivals.is_empty() {
        source.flag(key::FINISHED);
    }
    let mut lines = Lines::new(glassbox_model::decode(input.reader)?, masker, !input.arrivals.is_empty());
    let mut start = String::new();
    while start.len() <= SMALL_BYTES
        && let Some(chunk) = lines.next_chunk()?
    {
        start.push_str(&chunk);
    }
    let sample_end = memchr::memrchr(b'\n', &start.as_bytes()[..start.len().min(MAX_SAMPLE_BYTES)]);
    let sample = &start[..sample_end.map_or(0, |end| end + 1)];

    let mut store = |block: Block| {
        block.visit(&[], &mut |record| {
            observe(record);
            ControlFlow::Continue(())
        });
        writer.write(&block)
    };
    let mut parsing = Parsing::new(plugins, &source, sample, input.arrivals);
    parsing.push(&start).map_or(Ok(()), &mut store)?;
    if start.len() > SMALL_BYTES {
        run_in_parallel(&mut lines, &mut parsing, &mut store)?;
    }
    let (last_block, Parsed { parser, records, worst_level, ending, lines: line_count, bytes, merges, mut warnings }) =
        parsing.finish();
    last_block.map_or(Ok(()), &mut store)?;

    let reads_output =
        parser.as_ref().is_some_and(|parser| parser.manifest().attrs.get(key::EVIDENCE) == Some(kind::OUTPUT));
    let is_output = reads_output || matches!(input.stream, stream::STDOUT | stream::STDERR);
    let parser = parser.map(|parser| parser.name().to_owned());
    writer.finish(&Footer { parser: parser.clone(), source: source.clone(), sample_bytes: sample.len(), merges })?;

    if lines.cut_lines > 0 {
        let subject =
            if lines.cut_lines == 1 { "1 line was".into() } else { format!("{} lines were", lines.cut_lines) };
        warnings.push(format!("in {name}, {subject} cut at {} KiB", MAX_LINE_BYTES >> 10));
    }
    warnings.iter_mut().for_each(|warning| masker.mask_in_place(warning));
    Ok(LogInfo {
        name,
        stream: input.stream.to_owned(),
        parser,
        is_output,
        records,
        worst_level,
        ending,
        lines: line_count,
        bytes,
        warnings,
    })
}

/// A stage that stops drops its queues, which stops the others.
fn run_in_parallel(
    lines: &mut Lines<impl Read>,
    parsing: &mut Parsing,
    store: impl FnMut(Block) -> io::Result<()> + Send,
) -> io::Result<()> {
    thread::scope(|scope| {
        let (send_chunk, chunks) = sync_channel::<String>(QUEUE_LENGTH);
        let (send_block, blocks) = sync_channel::<Block>(QUEUE_LENGTH);
        let parse =
            move || chunks.iter().filter_map(|chunk| parsing.push(&chunk)).all(|block| send_block.send(block).is_ok());
        let store = move || blocks.iter().try_for_each(store);
        thread::Builder::new().name("parse log".into()).spawn_scoped(scope, parse)?;
        let storing = thread::Builder::new().name("store log".into()).spawn_scoped(scope, store)?;
        while let Some(chunk) = lines.next_chunk()?
            && send_chunk.send(chunk).is_ok()
        {}
        drop(send_chunk);
        storing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
