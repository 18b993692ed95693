//! Looks at 16 bytes at a time. In text that never repeats, a loop over single bytes mispredicts a branch or two for
//! every word, and that is most of what reading a line costs.

use wide::u8x16;

#[inline(always)]
pub fn is(block: u8x16, byte: u8) -> u8x16 {
    block.simd_eq(u8x16::splat(byte))
}

#[inline(always)]
pub fn within(block: u8x16, low: u8, high: u8) -> u8x16 {
    (block - u8x16::splat(low)).simd_le(u8x16::splat(high - low))
}

/// The 16 bytes from `at` on, with zeros past the end of the text.
#[inline(always)]
fn block_at(text: &[u8], at: usize) -> u8x16 {
    const PLACES: u8x16 = u8x16::from_array([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);
    if let Some(bytes) = text[at..].first_chunk() {
        u8x16::from_array(*bytes)
    } else if let Some(last) = text.last_chunk() {
        let places = PLACES + u8x16::splat((at + 16 - text.len()) as u8);
        u8x16::from_array(*last).shuffle_zeroing(places)
    } else {
        u8x16::from_array(std::array::from_fn(|place| text.get(at + place).copied().unwrap_or(0)))
    }
}

/// The first place before the last byte that passes `confirm`. `test` must hold for the byte there and the next.
#[inline(always)]
pub fn find_pair(text: &[u8], test: impl Fn(u8x16, u8x16) -> u8x16, confirm: impl Fn(usize) -> bool) -> Option<usize> {
    let first = |start: usize, mut places: u32| {
        while places != 0 {
            let at = start + places.trailing_zeros() as usize;
            if confirm(at) {
                return Some(at);
            }
            places &= places - 1;
        }
        None
    };
    let places = |window: &[u8; 17]| {
        let ([this @ .., _], [_, next @ ..]) = (window, window);
        test(u8x16::from_array(*this), u8x16::from_array(*next)).to_bitmask()
    };
    let Some(last) = text.last_chunk() else {
        return (1..text.len()).map(|end| end - 1).find(|&at| confirm(at));
    };
    let mut start = 0;
    while let Some(window) = text[start..].first_chunk() {
        if let found @ 1.. = places(window)
            && let Some(at) = first(start, found)
        {
            return Some(at);
        }
        start += 16;
    }
    // It overlaps what was searched.
    first(text.len() - 17, places(last))
}

/// For a line and a short `part` that is not empty, where setting up a better search would cost more than it saves.
pub fn find(text: &[u8], part: &[u8]) -> Option<usize> {
    match *part {
        [first, second, ..] => find_pair(
            text,
            |this, next| is(this, first) & is(next, second),
            |at| text[at] == first && text[at..].starts_with(part),
        ),
        _ => text.iter().position(|byte| part.contains(byte)),
    }
}

/// Up to 15 lower-case letters, and then a space or the end of the text. Most words of a message are such.
#[derive(Clone, Copy)]
pub struct PlainWord {
    pub length: usize,
    /// Its bytes as two little-endian numbers, padded with zeros.
    pub halves: [u64; 2],
    /// It has no letter past `f`.
    pub may_be_hex: bool,
}

impl PlainWord {
    #[inline(always)]
    pub fn at(text: &[u8], at: usize) -> Option<PlainWord> {
        const PLACES: u8x16 = u8x16::from_array([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]);
        let block = block_at(text, at);
        let length = within(block, b'a', b'z').to_bitmask().trailing_ones() as usize;
        if !(1..16).contains(&length) || text.get(at + length).is_some_and(|&next| next != b' ') {
            return None;
        }
        let word = block & PLACES.simd_le(u8x16::splat(length as u8));
        let bytes = u128::from_le_bytes(word.to_array());
        let may_be_hex = within(word, b'g', b'z').to_bitmask() == 0;
        Some(PlainWord { length, halves: [bytes as u64, (bytes >> 64) as u64], may_be_hex })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_find_what_a_loop_over_bytes_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3_000 {
            let text = Vec::from_iter((0..random.usize(1..50)).map(|_| random.choice(*b"aabbffggz A\0").unwrap()));
            let at = random.usize(..text.len());
            let part = &text[at..text.len().min(at + random.usize(1..4))];
            assert_eq!(find(&text, part), text.windows(part.len()).position(|window| window == part));

            let word = text[at..].split(|&byte| byte == b' ').next().unwrap();
            let expected = ((1..16).contains(&word.len()) && word.iter().all(u8::is_ascii_lowercase)).then(|| {
                let bytes = word.iter().rfold(0, |bytes, &byte| bytes << 8 | u128::from(byte));
                (word.len(), [bytes as u64, (bytes >> 64) as u64], word.iter().all(u8::is_ascii_hexdigit))
            });
            assert_eq!(PlainWord::at(&text, at).map(|word| (word.length, word.halves, word.may_be_hex)), expected);
        }
    }
}
