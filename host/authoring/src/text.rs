//! Reading the files that people save, and telling how two texts differ.

use anyhow::anyhow;
use glassbox_model::decode;
use std::path::Path;
use std::{fs, io};

const MAX_DIFFERING_LINES: usize = 20;

/// Text as UTF-8 with `\n` line ends and no byte order mark. A binary file stays as it is.
pub fn read_clean(path: &Path) -> anyhow::Result<Vec<u8>> {
    let bytes = fs::read(path).map_err(failed_to("read", path))?;
    let text = clean(&bytes)?;
    Ok(if text.contains('\0') { bytes } else { text.into_bytes() })
}

pub fn read(path: &Path) -> anyhow::Result<String> {
    Ok(clean(&fs::read(path).map_err(failed_to("read", path))?)?)
}

/// A lone `\r` stays, as in a program's output it redraws a line.
fn clean(bytes: &[u8]) -> io::Result<String> {
    Ok(io::read_to_string(decode(bytes)?)?.replace("\r\n", "\n"))
}

/// Creates the folders above the file too.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> anyhow::Result<()> {
    let folders = path.parent().map_or(Ok(()), fs::create_dir_all);
    folders.and_then(|()| fs::write(path, contents)).map_err(failed_to("write", path))
}

pub fn failed_to(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> anyhow::Error {
    move |error| anyhow!("cannot {verb} {}: {error}", path.display())
}

/// The lines between the common start and the common end. White space at the end of a line does not count,
/// as editors strip it.
pub fn difference(expected: &str, actual: &str) -> Option<String> {
    let [expected, actual] =
        [expected, actual].map(|text| text.trim_end().lines().map(str::trim_end).collect::<Vec<_>>());
    let start = expected.iter().zip(&actual).take_while(|(a, b)| a == b).count();
    let (expected, actual) = (&expected[start..], &actual[start..]);
    let end = expected.iter().rev().zip(actual.iter().rev()).take_while(|(a, b)| a == b).count();
    let mut shown = String::new();
    for (sign, lines) in [('-', expected), ('+', actual)] {
        let differing = &lines[..lines.len() - end];
        shown.extend(differing.iter().take(MAX_DIFFERING_LINES).map(|line| format!("\n{sign} {line}")));
        if differing.len() > MAX_DIFFERING_LINES {
            shown += &format!("\n{sign} … and {} more lines", differing.len() - MAX_DIFFERING_LINES);
        }
    }
    (!shown.is_empty()).then(|| format!("from line {} (- expected, + actual):{shown}", start + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_shows_only_the_lines_that_changed() {
        assert_eq!(difference("a\nb \n\n", "a\nb"), None);
        assert_eq!(difference("a\nb\nc", "a\nx\nc").unwrap(), "from line 2 (- expected, + actual):\n- b\n+ x");
        assert_eq!(difference("a", "a\na").unwrap(), "from line 2 (- expected, + actual):\n+ a");
    }

    #[test]
    fn saved_text_reads_like_clean_text() {
        assert_eq!(clean(b"\xef\xbb\xbfa\r\nb\r\n").unwrap(), "a\nb\n");
        assert_eq!(clean(b"\xff\xfea\0\r\0\n\0").unwrap(), "a\n");
    }
}
