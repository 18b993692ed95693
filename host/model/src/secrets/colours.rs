//! Colour codes can stand inside a name or a value, as in `\e[3mapi_key\e[0m\e[2m=\e[0m…`, and hide a secret.

use std::borrow::Cow;

const ESCAPE: u8 = 0x1b;

/// Applies `mask` to the text without its colours, and then to the text as it is written.
pub fn mask_through<'a>(text: &'a str, mut mask: impl FnMut(&str) -> Option<String>) -> Cow<'a, str> {
    if let Some(plain) = strip(text)
        && let Some(masked) = mask(&plain)
    {
        let restored = restore(text, &plain, &masked);
        return Cow::Owned(mask(&restored).unwrap_or(restored));
    }
    mask(text).map_or(Cow::Borrowed(text), Cow::Owned)
}

/// The text without its colour codes; None if it has none.
pub fn strip(text: &str) -> Option<String> {
    let mut plain = String::new();
    let mut copied = 0;
    for start in memchr::memchr_iter(ESCAPE, text.as_bytes()) {
        let Some(code) = text.as_bytes()[start + 1..].strip_prefix(b"[") else { continue };
        let numbers = code.iter().take_while(|&&byte| byte.is_ascii_digit() || byte == b';').count();
        if code.get(numbers) == Some(&b'm') {
            plain.push_str(&text[copied..start]);
            copied = start + numbers + 3;
        }
    }
    (copied > 0).then(|| plain + &text[copied..])
}

/// Each line keeps its colours, which tell parsers something, unless masking changed it.
fn restore(coloured: &str, plain: &str, masked: &str) -> String {
    let lines = coloured.split_inclusive('\n').zip(plain.split_inclusive('\n')).zip(masked.split_inclusive('\n'));
    lines.map(|((coloured, plain), masked)| if plain == masked { coloured } else { masked }).collect()
}
