//! Reads a safetensors file by ranges, so that it need not fit in memory twice.

use glassbox_sdk::host::read_asset;
use glassbox_sdk::{Error, Result};
use serde_json::Value;

pub const FILE: &str = "model.safetensors";
const MOST_BYTES: u32 = 16 << 20;

pub fn whole(name: &str) -> Result<Vec<u8>> {
    read_asset(name, 0, MOST_BYTES)
        .map_err(|_| Error::new("not-found", format!("the weights' folder has no readable {name}")))
}

fn damaged(what: &str) -> Error {
    Error::invalid(format!("{FILE} {what}; it must be a whole BERT model in 32-bit floats"))
}

pub struct Tensors {
    header: Value,
    start: u64,
}

impl Tensors {
    pub fn open() -> Result<Tensors> {
        let length = read_asset(FILE, 0, 8)?.try_into().map(u64::from_le_bytes).ok();
        let length = length.filter(|&length| length < MOST_BYTES.into()).ok_or_else(|| damaged("has no header"))?;
        let header =
            serde_json::from_slice(&read_asset(FILE, 8, length as u32)?).map_err(|_| damaged("has no header"))?;
        Ok(Tensors { header, start: 8 + length })
    }

    /// A tensor that must have just `count` numbers.
    pub fn all(&self, name: &str, count: usize) -> Result<Vec<f32>> {
        let (start, end) = self.range(name)?;
        if end - start == 4 * count as u64 {
            self.part(name, 0, count)
        } else {
            Err(damaged(&format!("has another shape of {name}")))
        }
    }

    pub fn part(&self, name: &str, first: usize, count: usize) -> Result<Vec<f32>> {
        let (start, end) = self.range(name)?;
        let (offset, length) = (start + 4 * first as u64, 4 * count);
        let bytes = read_asset(FILE, self.start + offset, length as u32)?;
        if bytes.len() < length || offset + length as u64 > end {
            return Err(damaged(&format!("ends within {name}")));
        }
        Ok(bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
    }

    fn range(&self, name: &str) -> Result<(u64, u64)> {
        let tensor = self.header.get(name).or_else(|| self.header.get(format!("bert.{name}")));
        let offsets = tensor.filter(|tensor| tensor["dtype"] == "F32").map(|tensor| &tensor["data_offsets"]);
        let range = offsets.and_then(|offsets| offsets[0].as_u64().zip(offsets[1].as_u64()));
        range.filter(|(start, end)| start <= end).ok_or_else(|| damaged(&format!("lacks {name}")))
    }
}
