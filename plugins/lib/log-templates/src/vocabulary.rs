//! The English that tells a value from a statement.

use log_lines::mix;
use log_lines::scan::PlainWord;

static UNITS: WordSet = WordSet::new(
    "b kb mb gb tb kib mib gib tib byte bytes ns us ms s sec secs second seconds millis milliseconds min mins \
     minute minutes hour hours day days am pm utc gmt",
);
static BEFORE_NAMES: WordSet = WordSet::new("user username account customer tenant host");
static OUTCOMES: WordSet = WordSet::new(
    "true false yes no not ok on off up down good bad success successful successfully fail fails failure \
     error errors warning critical fatal timeout valid invalid available unavailable unreachable healthy \
     unhealthy hit miss found lost sent paid done complete start stop begin end open close dead died alive \
     full empty reset broken corrupt forbidden ready busy idle stale undefined login logout in out",
);

/// Belongs to the number before it: `5 ms` and `2 seconds` are one value each.
#[inline(always)]
pub fn is_unit(word: &[u8]) -> bool {
    UNITS.contains(word) || matches!(word, [b'A'..=b'Z', b'S' | b'D', b'T'] | b"CET" | b"CEST")
}

pub fn is_day_or_month(word: &[u8]) -> bool {
    matches!(
        word,
        b"Mon"
            | b"Tue"
            | b"Wed"
            | b"Thu"
            | b"Fri"
            | b"Sat"
            | b"Sun"
            | b"Jan"
            | b"Feb"
            | b"Mar"
            | b"Apr"
            | b"May"
            | b"Jun"
            | b"Jul"
            | b"Aug"
            | b"Sep"
            | b"Oct"
            | b"Nov"
            | b"Dec"
    )
}

/// Ends the name of a file or a host.
pub fn is_name_ending(word: &[u8]) -> bool {
    matches!(
        word,
        b"com"
            | b"net"
            | b"org"
            | b"edu"
            | b"gov"
            | b"io"
            | b"dev"
            | b"local"
            | b"internal"
            | b"exe"
            | b"dll"
            | b"so"
            | b"jar"
            | b"js"
            | b"ts"
            | b"py"
            | b"rb"
            | b"go"
            | b"rs"
            | b"php"
            | b"css"
            | b"html"
            | b"json"
            | b"xml"
            | b"yml"
            | b"yaml"
            | b"csv"
            | b"txt"
            | b"log"
            | b"pdf"
            | b"png"
            | b"jpg"
            | b"svg"
            | b"zip"
            | b"gz"
            | b"tmp"
    )
}

/// The number after it is an HTTP status or an exit code.
#[inline(always)]
pub fn introduces_status(word: &[u8]) -> bool {
    static INTRODUCERS: WordSet = WordSet::new(
        "status statuscode status_code code exitcode exit_code http returned responded answered response \
         completed",
    );
    word.starts_with(b"HTTP/") || INTRODUCERS.contains(word)
}

/// The word after it tends to be somebody's or something's name.
pub fn introduces_name(word: &[u8]) -> bool {
    BEFORE_NAMES.contains(word)
}

/// Changes how it or the word beside it is read.
#[inline(always)]
pub fn is_marker(word: &[u8], after_dot: bool) -> bool {
    is_unit(word) || is_day_or_month(word) || after_dot && is_name_ending(word) || introduces_status(word)
}

/// Says what happened or how it went, so that messages which differ in it are never one.
#[inline(always)]
pub fn is_outcome(word: &[u8]) -> bool {
    let is_participle = word.len() > 5 && word.ends_with(b"ed") || word.len() > 6 && word.ends_with(b"ing");
    is_participle || OUTCOMES.contains(word)
}

/// Is no unit and no outcome, and introduces no name. It may say no of a word that is none of these.
#[inline(always)]
pub fn is_prose(PlainWord { length, halves, .. }: PlainWord) -> bool {
    static MEANINGFUL: [u64; 64] = {
        let (mut filter, mut index) = ([0; 64], 0);
        while index < 64 {
            filter[index] = UNITS.filter[index] | BEFORE_NAMES.filter[index] | OUTCOMES.filter[index];
            index += 1;
        }
        filter
    };
    let last_three = if length < 3 { 0 } else { bytes_from(halves, length - 3) as u32 };
    let may_be_participle = last_three >> 8 == u32::from_le_bytes(*b"ed\0\0") || last_three.to_le_bytes() == *b"ing\0";
    !may_be_participle && !WordSet::passes(&MEANINGFUL, WordSet::key_of(length, halves))
}

/// Eight bytes of a word, from `start` on.
#[inline(always)]
fn bytes_from([low, high]: [u64; 2], start: usize) -> u64 {
    let shift = 8 * (start as u32 % 8);
    std::hint::select_unpredictable(start < 8, low >> shift | high << 1 << (63 - shift), high >> shift)
}

/// Words in any letter case, in a hash table that is built at compile time.
struct WordSet {
    slots: [u64; 256],
    /// A bit for each word, which turns most others away with one predictable branch.
    filter: [u64; 64],
}

impl WordSet {
    /// `words` are separated by spaces.
    const fn new(words: &str) -> WordSet {
        let (mut slots, mut filter, mut rest) = ([0; 256], [0; 64], words.as_bytes());
        while !rest.is_empty() {
            let mut length = 0;
            while length < rest.len() && rest[length] != b' ' {
                length += 1;
            }
            let key = WordSet::key(rest.split_at(length).0);
            let mut slot = key as u8;
            while slots[slot as usize] != 0 {
                slot = slot.wrapping_add(1);
            }
            slots[slot as usize] = key;
            filter[(key >> 14 & 63) as usize] |= 1 << (key >> 8 & 63);
            rest = rest.split_at(if length < rest.len() { length + 1 } else { length }).1;
        }
        WordSet { slots, filter }
    }

    #[inline(always)]
    fn contains(&self, word: &[u8]) -> bool {
        let key = WordSet::key(word);
        let slots = (0..=u8::MAX).map(|step| self.slots[usize::from(step.wrapping_add(key as u8))]);
        WordSet::passes(&self.filter, key) && slots.take_while(|&slot| slot != 0).any(|slot| slot == key)
    }

    #[inline(always)]
    fn passes(filter: &[u64; 64], key: u64) -> bool {
        filter[(key >> 14 & 63) as usize] >> (key >> 8 & 63) & 1 == 1
    }

    #[inline(always)]
    const fn key(word: &[u8]) -> u64 {
        let length = word.len();
        let halves = match (word.first_chunk(), word.last_chunk(), word.first_chunk(), word.last_chunk(), word) {
            (Some(head), Some(tail), ..) if length <= 16 => {
                [u64::from_le_bytes(*head), u64::from_le_bytes(*tail).unbounded_shr(8 * (16 - length as u32))]
            }
            (None, _, Some(head), Some(tail), _) => {
                [u32::from_le_bytes(*head) as u64 | (u32::from_le_bytes(*tail) as u64) << (8 * (length - 4)), 0]
            }
            (None, .., [first, .., last]) => {
                [*first as u64 | (word[1] as u64) << 8 | (*last as u64) << (8 * (length - 1)), 0]
            }
            (.., [only]) => [*only as u64, 0],
            // No word of a set is empty, or as long.
            _ => [0, 0],
        };
        WordSet::key_of(length, halves)
    }

    /// `halves` are a word's bytes, padded with zeros.
    #[inline(always)]
    const fn key_of(length: usize, [low, high]: [u64; 2]) -> u64 {
        const LOWER_CASE: u64 = 0x2020_2020_2020_2020;
        mix(mix(mix(0, length as u64), low | LOWER_CASE), high | LOWER_CASE)
    }
}
