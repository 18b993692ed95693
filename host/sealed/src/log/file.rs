//! The bytes of a stored log, as the crate's `README.md` lays them out.
//!
//! Invariant (readable for ever): a change of layout gets a new version, and the old ones stay readable.

use super::block::Block;
use crate::{RunFile, RunFiles};
use glassbox_model::Attrs;
use serde::{Deserialize, Serialize};
use std::io::{self, Write};

const MAGIC: &[u8; 6] = b"GBXLOG";
const VERSION: u16 = 1;
const HEADER_BYTES: u64 = 8;
const FRAME_HEADER_BYTES: usize = 12;
/// LZ4 cannot expand further, so a larger size is damage.
const MAX_EXPANSION: usize = 255;
/// Compressing a varied log costs as much as parsing it and saves little. So once a file has this
/// size, only text that shrinks by [`CHEAP_RATIO`] is compressed: LZ4 is fastest where it saves most.
const ALWAYS_COMPRESSED_BYTES: u64 = 4 << 20;
const CHEAP_RATIO: usize = 6;
/// One block in so many is compressed regardless, to see whether the text has changed.
const PROBE_INTERVAL: u64 = 32;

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
    blocks: u64,
    /// Whether the last text that was compressed shrank by [`CHEAP_RATIO`].
    compresses_cheaply: bool,
    packed: Vec<u8>,
}

impl Writer {
    pub fn create(files: &dyn RunFiles, name: &str) -> io::Result<Writer> {
        let mut file = files.create(name)?;
        file.write_all(MAGIC)?;
        file.write_all(&VERSION.to_le_bytes())?;
        Ok(Writer { file, length: HEADER_BYTES, blocks: 0, compresses_cheaply: true, packed: Vec::new() })
    }

    pub fn write(&mut self, block: &Block) -> io::Result<()> {
        let compress = self.length < ALWAYS_COMPRESSED_BYTES
            || self.compresses_cheaply
            || self.blocks.is_multiple_of(PROBE_INTERVAL);
        self.blocks += 1;
        self.compresses_cheaply = self.write_frame(block.text.as_bytes(), compress)? * CHEAP_RATIO <= block.text.len();
        self.write_frame(&postcard::to_allocvec(&block.table).map_err(io::Error::other)?, compress).map(drop)
    }

    pub fn finish(mut self, footer: &Footer) -> io::Result<()> {
        let footer_offset = self.length;
        self.write_frame(&serde_json::to_vec(footer)?, true)?;
        self.file.write_all(&footer_offset.to_le_bytes())?;
        self.file.flush()
    }

    /// Returns the length of the content as it was stored.
    fn write_frame(&mut self, content: &[u8], compress: bool) -> io::Result<usize> {
        let mut stored = content;
        if compress {
            let room = lz4_flex::block::get_maximum_output_size(content.len());
            self.packed.resize(self.packed.len().max(room), 0);
            let length = lz4_flex::block::compress_into(content, &mut self.packed).map_err(io::Error::other)?;
            if length < content.len() {
                stored = &self.packed[..length];
            }
        }
        for number in [stored.len() as u32, content.len() as u32, crc32fast::hash(stored)] {
            self.file.write_all(&number.to_le_bytes())?;
        }
        self.file.write_all(stored)?;
        self.length += (FRAME_HEADER_BYTES + stored.len()) as u64;
        Ok(stored.len())
    }
}

pub struct Reader {
    /// For messages.
    place: String,
    file: Box<dyn RunFile>,
    length: u64,
    footer_offset: u64,
}

impl Reader {
    pub fn open(files: &dyn RunFiles, name: &str) -> io::Result<(Reader, Footer)> {
        let (file, place) = (files.open(name)?, format!("{}/{name}", files.location()));
        let mut reader = Reader { place, length: file.length()?, file, footer_offset: 0 };
        let [magic @ .., low, high]: [u8; HEADER_BYTES as usize] = reader.array_at(0)?;
        if magic != *MAGIC {
            return Err(reader.damaged("it does not start like one"));
        }
        let version = u16::from_le_bytes([low, high]);
        if version != VERSION {
            let message = format!("{} has format {version}, from a newer glassbox; upgrade to read it", reader.place);
            return Err(io::Error::new(io::ErrorKind::Unsupported, message));
        }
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
            true => lz4_flex::block::decompress(&packed, length as usize).ok(),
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
