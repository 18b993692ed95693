/// A hash of the words that hold no digit. It is stored, so it must not change between releases.
pub fn shape(text: &str) -> u64 {
    const FNV_OFFSET: u64 = 0xcbf2_9ce4_8422_2325;
    const FNV_PRIME: u64 = 0x100_0000_01b3;
    let (mut hash, mut before_word, mut has_digit) = (FNV_OFFSET, FNV_OFFSET, false);
    for byte in text.bytes().chain([b' ']) {
        if byte.is_ascii_alphanumeric() || byte == b'-' || !byte.is_ascii() {
            has_digit |= byte.is_ascii_digit();
            hash = (hash ^ u64::from(byte)).wrapping_mul(FNV_PRIME);
        } else {
            if has_digit {
                hash = before_word;
            }
            (before_word, has_digit) = (hash, false);
        }
    }
    hash
}

#[cfg(test)]
mod tests {
    use super::shape;

    #[test]
    fn a_shape_ignores_ids_and_numbers_but_not_words() {
        assert_eq!(shape("job 7 of a1b2-abcd done in 3.5ms"), shape("job 12 of ffff-0c0c done in 10.25ms"));
        assert_ne!(shape("job 7 done"), shape("job 7 failed"));
    }
}
