//! Adds a note to the end of an agent's instructions, such as `AGENTS.md`, and takes it out again.
//!
//! Invariant (the rest is untouched): the file is edited as bytes, so removing the note gives back what was there.

use super::{Added, Edit, Edited, edit_file};
use crate::Result;
use std::ops::Range;
use std::path::Path;

const START: &str = "<!-- glassbox:start -->";
const END: &str = "<!-- glassbox:end -->";

/// With `force`, a note with other words is replaced.
pub fn add_note(path: &Path, note: &str, force: bool) -> Result<Added> {
    let conflict = ("it has a note of glassbox's with other words", "to replace that note, add --force");
    edit_file(path, 0o644, (!force).then_some(conflict), |bytes| {
        let file = File::of(bytes);
        let (block, line_end) = (file.encode(&format!("{START}\n{note}\n{END}")), file.encode("\n"));
        Ok(match file.note()? {
            Some(old) if bytes[old.clone()] == block => Edit::Needless,
            Some(old) => Edit::Replacing([&bytes[..old.start], &block, &bytes[old.end..]].concat()),
            None if bytes.is_empty() => Edit::New([block, line_end].concat()),
            None if bytes.ends_with(&line_end) => Edit::New([bytes, &line_end, &block, &line_end].concat()),
            // The file still lacks its last line end, by which the removal knows.
            None => Edit::New([bytes, &line_end, &line_end, &block].concat()),
        })
    })
}

/// Says whether there was one.
pub fn remove_note(path: &Path) -> Result<bool> {
    super::remove_from(path, |bytes| {
        let file = File::of(bytes);
        let (Some(note), line_end) = (file.note()?, file.encode("\n")) else { return Ok(None) };
        let (before, after) = (&bytes[..note.start], &bytes[note.end..]);
        let without_gap = before.strip_suffix(&line_end.repeat(2)[..]);
        let rest = after.strip_prefix(&line_end[..]).unwrap_or(after);
        Ok(Some(match without_gap {
            Some(text) if after.is_empty() => text.to_vec(),
            Some(text) => [text, &line_end, rest].concat(),
            None => [before, rest].concat(),
        }))
    })
}

struct File<'a> {
    bytes: &'a [u8],
    /// How it spells a unit of UTF-16, if it is in that encoding.
    wide: Option<fn(u16) -> [u8; 2]>,
    line_end: &'static str,
}

impl File<'_> {
    fn of(bytes: &[u8]) -> File<'_> {
        let wide: Option<fn(u16) -> [u8; 2]> = match bytes {
            [0xff, 0xfe, ..] => Some(u16::to_le_bytes),
            [0xfe, 0xff, ..] => Some(u16::to_be_bytes),
            _ => None,
        };
        let mut file = File { bytes, wide, line_end: "\n" };
        let is_used = |line_end: &&str| file.find(line_end, 0).is_some();
        file.line_end = ["\r\n", "\n", "\r"].into_iter().find(is_used).unwrap_or("\n");
        file
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        let text = text.replace('\n', self.line_end);
        self.wide.map_or_else(|| text.as_bytes().to_vec(), |spell| text.encode_utf16().flat_map(spell).collect())
    }

    fn find(&self, text: &str, from: usize) -> Option<Range<usize>> {
        let wanted = self.encode(text);
        let start = from + self.bytes[from..].windows(wanted.len()).position(|window| window == wanted)?;
        Some(start..start + wanted.len())
    }

    /// With its marks.
    fn note(&self) -> Edited<Option<Range<usize>>> {
        let Some(start) = self.find(START, 0) else { return Ok(None) };
        let next = self.find(START, start.end).map_or(usize::MAX, |next| next.start);
        let end = self.find(END, start.end).filter(|end| end.start < next);
        Ok(Some(start.start..end.ok_or(format!("it has {START} without {END}"))?.end))
    }
}
