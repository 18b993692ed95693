//! The layout of the vocabulary's hash table, which `build.rs` writes and the counter reads.
//!
//! A slot is a little-endian `u32`: a token's offset among all tokens' bytes, shifted over its
//! length. Zero is an empty slot. Tokens lie in the order of their ranks, so slots compare as ranks do.

pub const SLOTS: usize = 1 << 18;
pub const LENGTH_BITS: u32 = 8;

/// The slots in which `token` may lie, in order.
pub fn probes(token: &[u8]) -> impl Iterator<Item = usize> {
    let hash =
        token.iter().fold(0_u32, |hash, &byte| (hash.rotate_left(5) ^ u32::from(byte)).wrapping_mul(0x9e37_79b9));
    ((hash >> (u32::BITS - SLOTS.ilog2())) as usize..).map(|slot| slot % SLOTS)
}
