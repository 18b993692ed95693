//! Chooses what to show of a source that was silent during the run: a backend that died earlier said why at its end.

const LAST_WORDS_RECORDS: usize = 50;
/// The most lines that last words can have.
pub const LAST_WORDS_LINES: usize = 500;
pub(crate) const LAST_WORDS_BYTES: usize = 128 << 10;

/// Whether a line belongs to the one before it, as far as that shows without knowing the format.
pub fn continues_record(line: &[u8]) -> bool {
    line.first().is_none_or(u8::is_ascii_whitespace)
}

/// The index of the first of the last `lines` that are worth showing.
pub fn last_words_start(lines: &[impl AsRef<[u8]>]) -> usize {
    let (mut records, mut bytes) = (0, 0);
    let fitting = lines.iter().rev().take(LAST_WORDS_LINES).map(AsRef::as_ref).take_while(|line| {
        bytes += line.len();
        let fits = records < LAST_WORDS_RECORDS && bytes <= LAST_WORDS_BYTES;
        records += usize::from(!continues_record(line));
        fits
    });
    lines.len() - fitting.count()
}
