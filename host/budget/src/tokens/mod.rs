//! The token counter that budgets are enforced with: o200k_base, exact.
//!
//! The tokenizer crates build their tables at run time, which costs every `glassbox run` at least
//! 0.15 s and 68 MiB. This one reads a table in the binary; a test holds it to tiktoken's counts.

mod slots;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::LazyLock;

use regex::Regex;

static BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/tokens.bytes"));
static SLOTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/tokens.slots"));

/// The encoding's own pattern, less the look-ahead `\s+(?!\S)`, which `first_piece` makes up for.
static PIECE: LazyLock<Regex> = LazyLock::new(|| {
    let (lead, ending) = (r"[^\r\n\p{L}\p{N}]?", "(?i:'s|'t|'re|'ve|'m|'ll|'d)?");
    let (upper, lower) = (r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]");
    let word = format!("{lead}{upper}*{lower}+{ending}|{lead}{upper}+{lower}*{ending}");
    Regex::new(&format!(r"\A(?:{word}|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|\s*[\r\n]+|\s+)"))
        .expect("a valid pattern")
});

/// The text of a special token, such as `<|endoftext|>`, counts as ordinary text.
pub fn count_tokens(mut text: &str) -> u32 {
    let mut count = 0;
    while let Some(piece) = first_piece(text) {
        count += tokens_in(piece.as_bytes());
        text = &text[piece.len()..];
    }
    u32::try_from(count).unwrap_or(u32::MAX)
}

/// Compiles the counter's pattern now, so that the first count does not wait for it.
pub fn warm_token_counter() {
    LazyLock::force(&PIECE);
}

fn first_piece(text: &str) -> Option<&str> {
    let piece = PIECE.find(text)?.as_str();
    let (last_at, last) = piece.char_indices().next_back()?;
    // A run of blanks leaves its last one to whatever follows.
    let leaves_last = last.is_whitespace() && !matches!(last, '\r' | '\n') && last_at > 0 && piece.len() < text.len();
    Some(if leaves_last { &piece[..last_at] } else { piece })
}

/// A number that orders tokens as their ranks do; `None` if `bytes` is no token.
fn rank(bytes: &[u8]) -> Option<u32> {
    let table = SLOTS.as_chunks().0;
    slots::probes(bytes).map(|at| u32::from_le_bytes(table[at])).take_while(|&slot| slot != 0).find(|slot| {
        let (offset, length) = (slot >> slots::LENGTH_BITS, slot % (1 << slots::LENGTH_BITS));
        BYTES[offset as usize..][..length as usize] == *bytes
    })
}

/// Starts from single bytes, and joins the neighbours of lowest rank, leftmost first, while there are any.
fn tokens_in(piece: &[u8]) -> usize {
    if rank(piece).is_some() {
        return 1;
    }
    let length = piece.len();
    // For the part that starts at each byte: where it ends (`None` once absorbed), and where the one before it starts.
    let mut ends: Vec<Option<usize>> = (1..=length).map(Some).collect();
    let mut before: Vec<Option<usize>> = (0..length).map(|at| at.checked_sub(1)).collect();
    let join = |start: usize, middle: usize, end: usize| Some(Reverse((rank(&piece[start..end])?, start, middle, end)));
    let mut joins: BinaryHeap<_> = (1..length).filter_map(|at| join(at - 1, at, at + 1)).collect();

    let mut parts = length;
    while let Some(Reverse((_, start, middle, end))) = joins.pop() {
        if ends[start] != Some(middle) || ends[middle] != Some(end) {
            continue;
        }
        (ends[start], ends[middle]) = (Some(end), None);
        parts -= 1;
        joins.extend(before[start].and_then(|earlier| join(earlier, start, end)));
        if end < length {
            before[end] = Some(start);
            joins.extend(ends[end].and_then(|later| join(start, end, later)));
        }
    }
    parts
}
