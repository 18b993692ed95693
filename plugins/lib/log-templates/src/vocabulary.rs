//! The English that tells a value from a statement.

/// Belongs to the number before it: `5 ms` and `2 seconds` are one value each.
pub fn is_unit(word: &[u8]) -> bool {
    let mut buffer = [0; 12];
    matches!(
        lower(word, &mut buffer),
        b"b" | b"kb"
            | b"mb"
            | b"gb"
            | b"tb"
            | b"kib"
            | b"mib"
            | b"gib"
            | b"tib"
            | b"byte"
            | b"bytes"
            | b"ns"
            | b"us"
            | b"ms"
            | b"s"
            | b"sec"
            | b"secs"
            | b"second"
            | b"seconds"
            | b"millis"
            | b"milliseconds"
            | b"min"
            | b"mins"
            | b"minute"
            | b"minutes"
            | b"hour"
            | b"hours"
            | b"day"
            | b"days"
            | b"am"
            | b"pm"
            | b"utc"
            | b"gmt"
    ) || matches!(word, [b'A'..=b'Z', b'S' | b'D', b'T'] | b"CET" | b"CEST")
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
pub fn introduces_status(word: &[u8]) -> bool {
    let mut buffer = [0; 12];
    word.starts_with(b"HTTP/")
        || matches!(
            lower(word, &mut buffer),
            b"status"
                | b"statuscode"
                | b"status_code"
                | b"code"
                | b"exitcode"
                | b"exit_code"
                | b"http"
                | b"returned"
                | b"responded"
                | b"answered"
                | b"response"
                | b"completed"
        )
}

/// The word after it tends to be somebody's or something's name.
pub fn introduces_name(word: &[u8]) -> bool {
    let mut buffer = [0; 12];
    matches!(lower(word, &mut buffer), b"user" | b"username" | b"account" | b"customer" | b"tenant" | b"host")
}

/// Says what happened or how it went, so that messages which differ in it are never one.
pub fn is_outcome(word: &[u8]) -> bool {
    let mut buffer = [0; 12];
    let is_participle = word.len() > 5 && word.ends_with(b"ed") || word.len() > 6 && word.ends_with(b"ing");
    is_participle
        || matches!(
            lower(word, &mut buffer),
            b"true"
                | b"false"
                | b"yes"
                | b"no"
                | b"not"
                | b"ok"
                | b"on"
                | b"off"
                | b"up"
                | b"down"
                | b"good"
                | b"bad"
                | b"success"
                | b"successful"
                | b"successfully"
                | b"fail"
                | b"fails"
                | b"failure"
                | b"error"
                | b"errors"
                | b"warning"
                | b"critical"
                | b"fatal"
                | b"timeout"
                | b"valid"
                | b"invalid"
                | b"available"
                | b"unavailable"
                | b"unreachable"
                | b"healthy"
                | b"unhealthy"
                | b"hit"
                | b"miss"
                | b"found"
                | b"lost"
                | b"sent"
                | b"paid"
                | b"done"
                | b"complete"
                | b"start"
                | b"stop"
                | b"begin"
                | b"end"
                | b"open"
                | b"close"
                | b"dead"
                | b"died"
                | b"alive"
                | b"full"
                | b"empty"
                | b"reset"
                | b"broken"
                | b"corrupt"
                | b"forbidden"
                | b"ready"
                | b"busy"
                | b"idle"
                | b"stale"
                | b"undefined"
                | b"login"
                | b"logout"
                | b"in"
                | b"out"
        )
}

/// Empty if `word` is longer than any that is listed here.
fn lower<'a>(word: &[u8], buffer: &'a mut [u8; 12]) -> &'a [u8] {
    let Some(lowered) = buffer.get_mut(..word.len()) else { return &[] };
    lowered.iter_mut().zip(word).for_each(|(to, from)| *to = from.to_ascii_lowercase());
    lowered
}
