//! Finds secrets where quotes are escaped for HTML, a URL, CSV or JSON, as in `&quot;password&quot;:&quot;…`.
//!
//! The text around the name is decoded, and all rules read that.

use super::scan::{self, Find, Scan};
use super::syntax::*;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Escaping {
    Html,
    Url,
    /// .NET writes a quote in JSON as `\u0022`.
    Unicode,
    Csv,
}

const ENTITIES: [(&[&str], u8); 5] = [
    (&["&quot;", "&#34;", "&#034;", "&#x22;"], b'"'),
    (&["&apos;", "&#39;", "&#039;", "&#x27;"], b'\''),
    (&["&lt;"], b'<'),
    (&["&gt;"], b'>'),
    (&["&amp;"], b'&'),
];

/// Reads the text around a secret name if an escaped quote closes that, and returns whether one does.
pub fn around_name(scan: &mut Scan, name: &Range<usize>) -> bool {
    let text = scan.text;
    let escaping = match rest(text, name.end) {
        [b'&', ..] => Escaping::Html,
        [b'%', ..] => Escaping::Url,
        [b'\\', b'u', ..] => Escaping::Unicode,
        [b'"', b'"', ..] if text[..name.start].ends_with(b"\"\"") => Escaping::Csv,
        _ => return false,
    };
    around_quote(scan, name.end, escaping)
}

/// The same for a value that starts at `at`: `password: &#39;x&#39;`.
pub fn around_value(scan: &mut Scan, at: usize) -> bool {
    // Text that is decoded already is not decoded again.
    scan.decoded_until != usize::MAX && around_quote(scan, at, Escaping::Html)
}

fn around_quote(scan: &mut Scan, quote: usize, escaping: Escaping) -> bool {
    let text = scan.text;
    if !matches!(decoded_at(text, quote, escaping), Some((b'"' | b'\'', _))) {
        return false;
    }
    if quote >= scan.decoded_until {
        // A plain quote ends the attribute or the string that holds the escaped text.
        let is_inside = |byte: u8| !is_line_break(byte) && (byte != b'"' || escaping == Escaping::Csv);
        let start = skip_back(text, quote, quote - scan.decoded_until, is_inside);
        let end = skip(text, quote, is_inside);
        scan.decoded_until = end;
        read(scan, start..skip_back(text, end, end - start, |byte| byte == b'\\'), escaping);
    }
    true
}

fn read(scan: &mut Scan, range: Range<usize>, escaping: Escaping) {
    let text = &scan.text[..range.end];
    // For each decoded byte, where it is written.
    let (mut decoded, mut places) = (Vec::new(), Vec::new());
    let mut at = range.start;
    while at < text.len() {
        let (byte, end) = decoded_at(text, at, escaping).unwrap_or((text[at], at + 1));
        decoded.push(byte);
        places.push(at);
        // No mark may split an escape of the JSON around.
        if let [b'\\', escaped @ b'!'..=b'~', ..] = text[at..]
            && end == at + 1
        {
            decoded.push(escaped);
            places.push(at);
            at += 2;
        } else {
            at = end;
        }
    }
    places.push(text.len());
    let inner = scan::run(Scan { decoded_until: usize::MAX, ..Scan::new(&decoded, scan.known) });
    let written = |range: Range<usize>| places[range.start]..places[range.end];
    for Find { range, quote, origin } in inner.finds {
        let find = Find { range: written(range), quote: written(quote), origin };
        scan.finds.extend((!find.range.is_empty()).then_some(find));
    }
}

/// The printable ASCII character that an escape at `at` stands for, and where the escape ends.
fn decoded_at(text: &[u8], at: usize, escaping: Escaping) -> Option<(u8, usize)> {
    let hex = |digits: [u8; 2]| {
        let byte = u8::from_str_radix(str::from_utf8(&digits).ok()?, 16).ok()?;
        (b' '..=b'~').contains(&byte).then_some(byte)
    };
    match (escaping, rest(text, at)) {
        (Escaping::Html, [b'&', ..]) => {
            ENTITIES.iter().find_map(|(entities, byte)| Some((*byte, skip_one_of(text, at, entities)?)))
        }
        (Escaping::Url, [b'%', high, low, ..]) => Some((hex([*high, *low])?, at + 3)),
        (Escaping::Url, [b'+', ..]) => Some((b' ', at + 1)),
        (Escaping::Unicode, [b'\\', b'u', b'0', b'0', high, low, ..]) => Some((hex([*high, *low])?, at + 6)),
        (Escaping::Unicode, [b'\\', b'\\', ..]) => Some((b'\\', at + 2)),
        (Escaping::Csv, [b'"', b'"', ..]) => Some((b'"', at + 2)),
        _ => None,
    }
}
