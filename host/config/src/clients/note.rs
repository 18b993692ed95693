//! Adds a note to the end of an agent's instructions, such as `AGENTS.md`, and takes it out again.
//!
//! Invariant (the rest is untouched): the file is edited as bytes, so removing the note gives back what was there.

use super::{Added, Edit, Edited, edit_file};
use crate::Result;
use glassbox_model::saved_text;
use std::ops::Range;
use std::path::Path;

const START: &str = "<!-- glassbox:start -->";
const END: &str = "<!-- glassbox:end -->";
/// Enough to see whether a mark shares its line.
const BYTES_BESIDE: usize = 64;

/// With `force`, a note with other words is replaced.
pub fn add_note(path: &Path, note: &str, force: bool) -> Result<Added> {
    let conflict = ("it has a note of glassbox's with other words", "to replace that note, add --force");
    edit_file(path, 0o666, (!force).then_some(conflict), |bytes| {
        let file = File::of(bytes);
        let (block, line_end) = (file.encode(&format!("{START}\n{note}\n{END}")), file.encode("\n"));
        Ok(match file.note()? {
            Some(old) if file.words_of(&old) == note => Edit::Needless,
            Some(old) => Edit::Replacing([&bytes[..old.start], &block, &bytes[old.end..]].concat()),
            None if bytes.is_empty() => Edit::New([block, line_end].concat()),
            None if bytes.ends_with(&line_end) => Edit::New([bytes, &line_end, &block, &line_end].concat()),
            // The file still lacks its last line end, by which the removal knows.
            None => Edit::New([bytes, &line_end, &line_end, &block].concat()),
        })
    })
}

/// Says whether there was one. It refuses a note that `is_only_ours` denies.
pub fn remove_note(path: &Path, is_only_ours: impl Fn(&str) -> bool) -> Result<bool> {
    super::remove_from(path, "it has a note of glassbox's with other words", |bytes| {
        let file = File::of(bytes);
        let (Some(note), line_end) = (file.note()?, file.encode("\n")) else { return Ok(Edit::Needless) };
        let edit = if is_only_ours(&file.words_of(&note)) { Edit::New } else { Edit::Replacing };
        let (before, after) = (&bytes[..note.start], &bytes[note.end..]);
        let without_gap = before.strip_suffix(&line_end.repeat(2)[..]);
        let rest = after.strip_prefix(&line_end[..]).unwrap_or(after);
        Ok(edit(match without_gap {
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

    /// Only one that has a line to itself, as a sentence may quote it.
    fn find_mark(&self, mark: &str, from: usize) -> Option<Range<usize>> {
        let mut all = std::iter::successors(self.find(mark, from), |found| self.find(mark, found.end));
        all.find(|found| {
            let before = self.decode(found.start.saturating_sub(BYTES_BESIDE)..found.start);
            let after = self.decode(found.end..self.bytes.len().min(found.end + BYTES_BESIDE));
            let beside = [before.rsplit('\n').next(), after.split('\n').next()];
            beside.into_iter().flatten().all(|text| text.trim_matches([' ', '\t', '\u{feff}']).is_empty())
        })
    }

    fn decode(&self, part: Range<usize>) -> String {
        let byte_order_mark = if self.wide.is_some() { &self.bytes[..2] } else { &[] };
        saved_text(&[byte_order_mark, &self.bytes[part]].concat())
    }

    fn words_of(&self, note: &Range<usize>) -> String {
        self.decode(note.clone()).trim_start_matches(START).trim_end_matches(END).trim().to_owned()
    }

    /// With its marks.
    fn note(&self) -> Edited<Option<Range<usize>>> {
        let Some(start) = self.find_mark(START, 0) else { return Ok(None) };
        let next = self.find_mark(START, start.end).map_or(usize::MAX, |next| next.start);
        let end = self.find_mark(END, start.end).filter(|end| end.start < next);
        Ok(Some(start.start..end.ok_or(format!("it has {START} without {END}"))?.end))
    }
}
