//! The entries of a trace, within a limit on how much is inflated, whatever sizes the archive claims.

use reporting::json::{self, Fields, Value};
use reporting::{Findings, lines, text};
use std::io::{BufReader, Read, Seek};
use zip::ZipArchive;

const MAX_INFLATED_BYTES: u64 = 256 * 1024 * 1024;
const MAX_FILE_BYTES: u64 = 4 * 1024 * 1024;

pub trait Source: Read + Seek {}

impl<T: Read + Seek> Source for T {}

pub struct Archive<'a> {
    zip: ZipArchive<&'a mut dyn Source>,
    allowance: u64,
}

impl Archive<'_> {
    pub fn open(source: &mut dyn Source) -> zip::result::ZipResult<Archive<'_>> {
        Ok(Archive { zip: ZipArchive::new(source)?, allowance: MAX_INFLATED_BYTES })
    }

    pub fn names_ending(&self, suffix: &str) -> Vec<String> {
        self.zip.file_names().filter(|name| name.ends_with(suffix) && !name.contains('/')).map(str::to_owned).collect()
    }

    /// Calls `visit` with each line of an entry that is whole JSON.
    pub fn each_record(&mut self, name: &str, findings: &mut Findings, visit: &mut dyn FnMut(Value)) {
        let entry = match self.zip.by_name(name) {
            Ok(entry) if entry.size() <= self.allowance => entry,
            Ok(_) => {
                return findings.incomplete(format!(
                    "{name} was skipped: the trace inflates to over {} MiB",
                    MAX_INFLATED_BYTES >> 20
                ));
            }
            Err(error) => return findings.incomplete(format!("{name} could not be read: {error}")),
        };
        // One byte more lets the reader reach the end, where it checks the sum.
        let size = entry.size();
        self.allowance -= size;
        let result = lines::each(BufReader::new(entry.take(size + 1)), |line| match json::parse(line) {
            json::Document { value, damage: None } => visit(value),
            _ if line.is_empty() => {}
            _ => findings.incomplete(format!("a line of {name} that is damaged, too long or too deep was skipped")),
        });
        if let Err(error) = result {
            findings.incomplete(format!("{name} could not be read to its end: {error}"));
        }
    }

    pub fn text(&mut self, name: &str) -> Option<String> {
        self.start_of(name, MAX_FILE_BYTES).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn body(&mut self, content: &Value) -> Option<Vec<u8>> {
        self.start_of(&entry_name(content)?, text::MAX_TEXT_BYTES as u64)
    }

    fn start_of(&mut self, name: &str, limit: u64) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        let entry = self.zip.by_name(name).ok().filter(|_| self.allowance > 0)?;
        entry.take(limit.min(self.allowance)).read_to_end(&mut bytes).ok()?;
        self.allowance -= bytes.len() as u64;
        Some(bytes)
    }
}

/// The entry that a body or an attachment refers to: by path in format 10, by hash before it.
pub fn entry_name(reference: &Value) -> Option<String> {
    let value = |keys: [&str; 2]| keys.into_iter().map(|key| reference.text(key)).find(|value| !value.is_empty());
    value(["_file", "file"]).map(str::to_owned).or_else(|| Some(format!("resources/{}", value(["_sha1", "sha1"])?)))
}
