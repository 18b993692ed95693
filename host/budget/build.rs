//! Lays tiktoken's o200k_base vocabulary out as a table that needs no loading.

#[path = "src/tokens/slots.rs"]
mod slots;

use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    let vocabulary = tiktoken_rs::o200k_base()?;
    let mut bytes = Vec::new();
    let mut table = vec![0_u32; slots::SLOTS];
    // The ordinary tokens' ranks have no gap; the special ones come after the first.
    for token in (0..).map_while(|rank| vocabulary.decode_bytes(&[rank]).ok()) {
        let free = slots::probes(&token).find(|&slot| table[slot] == 0).ok_or("the table is full")?;
        table[free] = u32::try_from(bytes.len() << slots::LENGTH_BITS)? | u32::from(u8::try_from(token.len())?);
        bytes.extend(token);
    }

    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(out.join("tokens.bytes"), bytes)?;
    std::fs::write(out.join("tokens.slots"), table.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<u8>>())?;
    println!("cargo::rerun-if-changed=src/tokens/slots.rs");
    Ok(())
}
