//! The bytes of a stored log, as the crate's `README.md` lays them out.
//!
//! Invariant (readable for ever): a change of layout gets a new version, and the old ones stay readable.

use super::block::Block;
use crate::{RunFile, RunFiles};
use glassbox_model::Attrs;
use serde::{Deserialize, Serialize};
use std::io::{self, Write};
use zstd::bulk::Compressor;

const MAGIC: &[u8; 6] = b"GBXLOG";
const VERSION: u16 = 2;
const LZ4_VERSION: u16 = 1;
const HEADER_BYTES: u64 = 8;
const FRAME_HEADER_BYTES: usize = 12;
/// No frame expands further, which bounds the memory and time that a log from elsewhere can cost.
const MAX_EXPANSION: usize = 255;
/// Starts a frame of Zstandard that a decoder skips.
const SKIPPABLE_MAGIC: u32 = 0x184D_2A50;
/// Faster levels do not code literals, and then a log's ids and numbers take twice the room.
const LEVEL: i32 = 1;

/// Stored as JSON: fields are only added.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Footer {
    pub parser: Option<String>,
    pub source: Attrs,
    /// The parser was opened on this much of the text's start.
    pub sample_bytes: usize,
    /// Each merged template with the one that stands for it, sorted.
    pub merges: Vec<(u64, u64)>,
}

pub struct Writer {
    file: Box<dyn Write + Send>,
    length: u64,
    compressor: Compressor<'static>,
    packed: Vec<u8>,
}

impl Writer {
    pub fn create(files: &dyn RunFiles, name: &str) -> io::Result<Writer> {
        let mut file = files.create(name)?;
        file.write_all(MAGIC)?;
        file.write_all(&VERSION.to_le_bytes())?;
        Ok(Writer { file, length: HEADER_BYTES, compressor: Compressor::new(LEVEL)?, packed: Vec::new() })
    }

    pub fn write(&mut self, block: &Block) -> io::Result<()> {
        self.write_frame(block.text.as_bytes())?;
        self.write_frame(&postcard::to_allocvec(&block.table).map_err(io::Error::other)?)
    }

    pub fn finish(mut self, footer: &Footer) -> io::Result<()> {
        let footer_offset = self.length;
        self.write_frame(&serde_json::to_vec(footer)?)?;
        self.file.write_all(&footer_offset.to_le_bytes())?;
        self.file.flush()
    }

    fn write_frame(&mut self, content: &[u8]) -> io::Result<()> {
        self.packed.clear();
        self.packed.reserve(zstd::zstd_safe::compress_bound(content.len()));
        let length = self.compressor.compress_to_buffer(content, &mut self.packed)?;
        // A flood of one line would expand too far, so it is padded.
        if let Some(padding) = (content.len() / MAX_EXPANSION).checked_sub(length) {
            self.packed.extend([SKIPPABLE_MAGIC, padding as u32].map(u32::to_le_bytes).as_flattened());
            self.packed.resize(self.packed.len() + padding, 0);
        }
        let stored = if self.packed.len() < content.len() { &self.packed } else { content };
        for number in [stored.len() as u32, content.len() as u32, crc32fast::hash(stored)] {
            self.file.write_all(&number.to_le_bytes())?;
        }
        self.file.write_all(stored)?;
        self.length += (FRAME_HEADER_BYTES + stored.len()) as u64;
        Ok(())
    }
}

pub struct Reader {
    /// For messages.
    place: String,
    file: Box<dyn RunFile>,
    length: u64,
    version: u16,
    footer_offset: u64,
}

impl Reader {
    pub fn open(files: &dyn RunFiles, name: &str) -> io::Result<(Reader, Footer)> {
        let (file, place) = (files.open(name)?, format!("{}/{name}", files.location()));
        let mut reader = Reader { place, length: file.length()?, file, version: 0, footer_offset: 0 };
        let [magic @ .., low, high]: [u8; HEADER_BYTES as usize] = reader.array_at(0)?;
        if magic != *MAGIC {
            return Err(reader.damaged("it does not start like one"));
        }
        let version = u16::from_le_bytes([low, high]);
        if !(LZ4_VERSION..=VERSION).contains(&version) {
            let message = format!("{} has format {version}, from a newer glassbox; upgrade to read it", reader.place);
            return Err(io::Error::new(io::ErrorKind::Unsupported, message));
        }
        reader.version = version;
        reader.footer_offset = u64::from_le_bytes(reader.array_at(reader.length - 8)?);
        let footer = reader.frame_at(&mut reader.footer_offset.clone())?;
        let footer = serde_json::from_slice(&footer).map_err(|_| reader.damaged("its footer is unreadable"))?;
        Ok((reader, footer))
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    /// Ends after the first error.
    pub fn blocks(&self) -> impl Iterator<Item = io::Result<Block>> {
        let mut offset = HEADER_BYTES;
        std::iter::from_fn(move || {
            (offset < self.footer_offset).then(|| self.block_at(&mut offset).inspect_err(|_| offset = u64::MAX))
        })
    }

    /// Where each block starts. Reads only the frames' headers.
    pub fn block_offsets(&self) -> io::Result<Vec<u64>> {
        let past_frame = |offset: u64| {
            let packed_length = u32::from_le_bytes(self.array_at(offset)?);
            self.end_of(offset + FRAME_HEADER_BYTES as u64, packed_length as usize)
        };
        let (mut offsets, mut offset) = (Vec::new(), HEADER_BYTES);
        while offset < self.footer_offset {
            offsets.push(offset);
            offset = past_frame(past_frame(offset)?)?;
        }
        Ok(offsets)
    }

    pub fn block_at(&self, offset: &mut u64) -> io::Result<Block> {
        let text = String::from_utf8(self.frame_at(offset)?).map_err(|_| self.damaged("its text is not UTF-8"))?;
        let table = postcard::from_bytes(&self.frame_at(offset)?).map_err(|_| self.damaged("a table is unreadable"))?;
        Ok(Block { text, table })
    }

    /// Moves `offset` past the frame.
    fn frame_at(&self, offset: &mut u64) -> io::Result<Vec<u8>> {
        let header: [u8; FRAME_HEADER_BYTES] = self.array_at(*offset)?;
        let [packed_length, length, checksum] = [0, 1, 2].map(|field| u32::from_le_bytes(header.as_chunks().0[field]));
        let start = *offset + FRAME_HEADER_BYTES as u64;
        *offset = self.end_of(start, packed_length as usize)?;
        let mut packed = vec![0; packed_length as usize];
        self.file.read_exact_at(&mut packed, start)?;
        let is_intact = crc32fast::hash(&packed) == checksum && length as usize <= packed.len() * MAX_EXPANSION;
        let content = match is_intact {
            true if packed_length == length => Some(packed),
            true if self.version == LZ4_VERSION => lz4_flex::block::decompress(&packed, length as usize).ok(),
            true => zstd::bulk::decompress(&packed, length as usize).ok(),
            false => None,
        };
        content.filter(|content| content.len() == length as usize).ok_or_else(|| self.damaged("a checksum fails"))
    }

    fn array_at<const N: usize>(&self, offset: u64) -> io::Result<[u8; N]> {
        self.end_of(offset, N)?;
        let mut bytes = [0; N];
        self.file.read_exact_at(&mut bytes, offset)?;
        Ok(bytes)
    }

    fn end_of(&self, offset: u64, length: usize) -> io::Result<u64> {
        let end = offset.checked_add(length as u64).filter(|&end| end <= self.length);
        end.ok_or_else(|| self.damaged("it is cut off"))
    }

    pub fn damaged(&self, sign: &str) -> io::Error {
        let message = format!("the stored log {} is damaged: {sign}; run the command or the digest again", self.place);
        io::Error::new(io::ErrorKind::InvalidData, message)
    }
}
