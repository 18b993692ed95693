//! Finds hundreds of short strings in one pass over a text.
//!
//! `aho_corasick` is vectorised only for a few dozen strings, and an automaton takes a dependent step for each byte.
//! This is a shift-or filter that reads two bytes at a step. It tests eight bytes against eight groups of cues, each at
//! an even and at an odd place, and only what passes is compared.

use rustc_hash::FxHashMap;
use std::ops::Range;

const SHORTEST: usize = 3;
/// How many pairs of bytes the filter sees of a cue. Each has a lane of 16 bits.
const LANES: usize = 4;
/// The filter ignores the high bit of each byte, which halves its table.
const PAIR_MASK: u16 = 0x7F7F;
const PAIRS: usize = 1 << 15;
const BLOCK: usize = 16;
/// Every group is ruled out in the last lane.
const NO_MATCH: u64 = 0xFFFF << 48;

pub struct Cues<T> {
    /// For each pair of bytes, a set bit rules out that a cue of that group has the pair in that lane.
    ruled_out: Box<[u64; PAIRS]>,
    by_start: FxHashMap<[u8; SHORTEST], Vec<(String, T)>>,
}

impl<T: Copy> Cues<T> {
    /// Each cue is ASCII, and at least three bytes long.
    pub fn new(cues: impl IntoIterator<Item = (String, T)>) -> Cues<T> {
        let mut by_start: FxHashMap<_, Vec<_>> = FxHashMap::default();
        // What is allowed by both bytes of a pair, by only the first or the second, and whatever they are.
        let (mut by_both, mut by_first, mut by_second, mut always) = (Vec::new(), [0u64; 128], [0u64; 128], 0u64);
        for (cue, meaning) in cues {
            let bytes = cue.as_bytes();
            for (offset, lane) in (0..2).flat_map(|offset| (0..LANES).map(move |lane| (offset, lane))) {
                let bit = 1u64 << (16 * lane + 8 * offset + group(bytes));
                let byte_at = |at: usize| at.checked_sub(offset).and_then(|at| bytes.get(at).copied());
                match (byte_at(2 * lane), byte_at(2 * lane + 1)) {
                    (Some(first), Some(second)) => by_both.push((index([first, second]), bit)),
                    (Some(first), None) => by_first[usize::from(first)] |= bit,
                    (None, Some(second)) => by_second[usize::from(second)] |= bit,
                    (None, None) => always |= bit,
                }
            }
            by_start.entry([bytes[0], bytes[1], bytes[2]]).or_default().push((cue, meaning));
        }
        let mut ruled_out: Vec<u64> =
            (0..PAIRS).map(|pair| !(always | by_first[pair % 128] | by_second[pair >> 8])).collect();
        by_both.into_iter().for_each(|(pair, bit)| ruled_out[pair] &= !bit);
        Cues { ruled_out: ruled_out.try_into().expect("it has an entry for each pair"), by_start }
    }

    /// Visits every occurrence, in the order of their starts.
    pub fn find_in(&self, text: &[u8], visit: &mut dyn FnMut(Range<usize>, T)) {
        let (blocks, remainder) = text.as_chunks::<BLOCK>();
        // The padding moves the last cues through all lanes.
        let mut padded = [[0; BLOCK]; 2];
        padded[0][..remainder.len()].copy_from_slice(remainder);
        let (ruled_out, mut state, mut at) = (&*self.ruled_out, u64::MAX, 0);
        for blocks in [blocks, &padded] {
            for block in blocks {
                for step in 0..BLOCK / 2 {
                    state = state << 16 | ruled_out[index([block[2 * step], block[2 * step + 1]])];
                    if state < NO_MATCH {
                        self.compare(text, at + 2 * (step + 1) - 2 * LANES, state, visit);
                    }
                }
                at += BLOCK;
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn compare(&self, text: &[u8], even: usize, state: u64, visit: &mut dyn FnMut(Range<usize>, T)) {
        let [.., at_even, at_odd] = state.to_le_bytes();
        for (start, ruled_out) in [(even, at_even), (even + 1, at_odd)] {
            let rest = text.get(start..).filter(|_| ruled_out != u8::MAX).unwrap_or_default();
            let Some(cues) = rest.first_chunk::<SHORTEST>().and_then(|first| self.by_start.get(first)) else {
                continue;
            };
            for (cue, meaning) in cues.iter().filter(|(cue, _)| rest.starts_with(cue.as_bytes())) {
                visit(start..start + cue.len(), *meaning);
            }
        }
    }
}

#[inline]
fn index(pair: [u8; 2]) -> usize {
    usize::from(u16::from_le_bytes(pair) & PAIR_MASK)
}

/// Any mix of a group's cues passes the filter, and its shortest cue decides how much is tested. So like goes with like.
fn group(cue: &[u8]) -> usize {
    match (cue.len(), cue[0]) {
        (SHORTEST, b'a'..=b'o') => 0,
        (SHORTEST, b'p'..=b'z') => 1,
        (SHORTEST, b'A'..=b'Z' | b'0'..=b'9') => 2,
        (SHORTEST, _) => 3,
        (4, _) if cue.iter().all(u8::is_ascii_alphabetic) => 4,
        (4, _) => 5,
        (5, _) => 6,
        _ => 7,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_a_plain_search_finds() {
        let all = ["key", "ey:", "keyk", "ke:ke", "y:keyke:ke", ":::"];
        let cues = Cues::new(all.map(|cue| (cue.to_owned(), cue)));
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2_000 {
            let text: String =
                (0..random.usize(..30)).map(|_| random.choice(["key", "ke", "y", ":", "é", "\0"]).unwrap()).collect();
            let mut found = Vec::new();
            cues.find_in(text.as_bytes(), &mut |range, cue| found.push((range.start, cue)));
            let mut wanted: Vec<_> = (0..text.len()).flat_map(|at| all.map(|cue| (at, cue))).collect();
            wanted.retain(|(at, cue)| text.as_bytes()[*at..].starts_with(cue.as_bytes()));
            assert_eq!(found, wanted, "{text:?}");
        }
    }
}
