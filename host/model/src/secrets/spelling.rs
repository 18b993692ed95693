//! Tells by its spelling whether a value is made of words, as names and codes are, or is made up, as secrets are.

const LONGEST_WORD: usize = 24;

fn is_separator(byte: &u8) -> bool {
    matches!(byte, b'_' | b'-' | b'.' | b'/' | b':' | b' ')
}

/// The runs of letters, also split where camel case starts a word, last first.
pub fn words_backwards(mut name: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = name.iter().rposition(u8::is_ascii_alphabetic)? + 1;
        let run =
            |from: usize, wanted: fn(&u8) -> bool| from - name[..from].iter().rev().take_while(|b| wanted(b)).count();
        let start = match run(end, u8::is_ascii_lowercase) {
            start if start == end => run(end, u8::is_ascii_uppercase),
            start if start > 0 && name[start - 1].is_ascii_uppercase() => start - 1,
            start => start,
        };
        let word = &name[start..end];
        name = &name[..start];
        Some(word)
    })
}

fn is_pronounceable(word: &[u8]) -> bool {
    let is_vowel = |byte: &u8| matches!(byte | 0x20, b'a' | b'e' | b'i' | b'o' | b'u' | b'y');
    word.len() <= LONGEST_WORD && word.split(is_vowel).all(|consonants| consonants.len() <= 4)
}

/// `Operator`, `LEFT_PAREN` or `mail-relay-login`, and not `xKqWmZpL`. Other scripts than Latin count as words.
pub fn is_words(value: &[u8]) -> bool {
    let is_phrase = |part: &[u8]| {
        let count = words_backwards(part).count();
        (count <= 1 || count * 3 <= part.len() + 1) && words_backwards(part).all(is_pronounceable)
    };
    value.iter().all(|byte| byte.is_ascii_alphabetic() || is_separator(byte) || !byte.is_ascii())
        && value.split(is_separator).all(is_phrase)
}

/// Words and small numbers with separators between them: `us-east-1`, `prod/db-v2`, `sha256`.
pub fn is_slug(value: &[u8]) -> bool {
    // Most made-up values end here.
    if value.windows(2).any(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic()) {
        return false;
    }
    let may_be_numbered = value.len() < 8 || value.iter().any(is_separator);
    value.split(is_separator).all(|part| {
        let digits = part.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let most_digits = if digits == part.len() { 4 } else { 3 * usize::from(may_be_numbered) };
        digits <= most_digits && is_words(&part[..part.len() - digits])
    })
}

pub fn is_upper_snake(value: &[u8]) -> bool {
    value.iter().all(|&byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

pub fn is_uuid(value: &[u8]) -> bool {
    value.len() == 36
        && value.split(|&byte| byte == b'-').map(<[u8]>::len).eq([8, 4, 4, 4, 12])
        && value.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'-')
}

/// A UUID, or as many hex digits as a commit or a MongoDB object has.
pub fn is_id(value: &[u8]) -> bool {
    is_uuid(value) || (matches!(value.len(), 24 | 40) && value.iter().all(u8::is_ascii_hexdigit))
}

/// A number, also with a unit or an exponent, or a time.
pub fn is_quantity(value: &[u8]) -> bool {
    let unit = value.iter().rev().take_while(|byte| byte.is_ascii_lowercase()).count();
    let number = &value[..value.len() - unit];
    number.iter().any(u8::is_ascii_digit)
        && number.iter().all(|byte| byte.is_ascii_digit() || b"+-.,:/TZeE".contains(byte))
}

pub fn is_email_address(value: &[u8]) -> bool {
    let mut parts = value.split(|&byte| byte == b'@');
    matches!((parts.next(), parts.next(), parts.next()), (Some(_), Some(host), None) if host.contains(&b'.') && is_slug(host))
}
