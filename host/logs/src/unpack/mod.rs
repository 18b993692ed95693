//! Finds the files in what a user points at: a file, a folder, an archive or standard input.
//!
//! Invariant (by content): a name never decides what a file is.
//! Invariant (no extraction): an entry's name is only a label, and never a path that is written.

mod archives;
mod binary;
mod error;
mod meter;

pub use error::Error;

use binary::{may_be_utf16, text_head};
use glassbox_model::decode;
use meter::Meter;
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

/// What a file is, is told from this much of its start.
const HEAD_BYTES: usize = glassbox_model::SAMPLE_BYTES;
/// Archives within archives; a `.tar.gz` counts twice.
const MAX_DEPTH: usize = 5;
/// In one folder or archive, at all depths.
const MAX_FILES: usize = 10_000;
/// Never evidence, and often huge. They are read only when named directly.
const IGNORED_FOLDERS: [&str; 4] = [".git", ".glassbox", "node_modules", "__MACOSX"];

pub struct Member<'a> {
    /// Its path, which goes on inside archives: `logs.zip/web/1.txt`. A gzip's `.gz` is dropped.
    pub name: String,
    /// The first 64 KiB, as UTF-8 if it is text. For a zip: its signature, then its entries' names, one a line.
    pub head: Vec<u8>,
    pub is_text: bool,
    /// The whole content, as UTF-8 if it is text.
    pub reader: Box<dyn Read + Send + 'a>,
}

/// What was not visited, as warnings.
#[derive(Debug, Default)]
pub struct Skipped {
    /// What may have been evidence: a file that could not be opened, the rest of a damaged archive.
    pub losses: Vec<String>,
    /// Binary files, and a folder with no files.
    pub others: Vec<String>,
}

impl Skipped {
    pub fn append(&mut self, mut other: Skipped) {
        self.losses.append(&mut other.losses);
        self.others.append(&mut other.others);
    }

    pub fn into_warnings(self) -> Vec<String> {
        [self.losses, self.others].concat()
    }
}

/// Visits each text file under `path`, in order of name; `-` is standard input.
///
/// `wants_whole` gets the name and the head of each zip or binary file, and may claim it as it is.
pub fn unpack(
    path: &Path,
    visit: &mut dyn FnMut(Member) -> io::Result<()>,
    wants_whole: &dyn Fn(&str, &[u8]) -> bool,
) -> Result<Skipped, Error> {
    if path == "-" {
        return unpack_stream(io::stdin(), "stdin", visit, wants_whole);
    }
    let mut walk = Walk::new(path.display().to_string(), visit, wants_whole);
    if path.is_dir() {
        walk.folder(path)?;
        if walk.files == 0 {
            let others = vec![format!("the folder {} holds no files", walk.root)];
            return Ok(Skipped { losses: walk.warnings, others });
        }
    } else {
        walk.file(path)?;
    }
    Ok(walk.into_skipped())
}

/// As [`unpack`], for one file that goes by another name than its path.
pub fn unpack_as(
    path: &Path,
    name: &str,
    visit: &mut dyn FnMut(Member) -> io::Result<()>,
    wants_whole: &dyn Fn(&str, &[u8]) -> bool,
) -> Result<Skipped, Error> {
    let mut walk = Walk::new(name.to_owned(), visit, wants_whole);
    walk.file_as(path, name.to_owned())?;
    Ok(walk.into_skipped())
}

/// As [`unpack`], for content that has no path.
pub fn unpack_stream(
    content: impl Read + Send,
    name: &str,
    visit: &mut dyn FnMut(Member) -> io::Result<()>,
    wants_whole: &dyn Fn(&str, &[u8]) -> bool,
) -> Result<Skipped, Error> {
    let mut walk = Walk::new(name.to_owned(), visit, wants_whole);
    walk.metered(name, |walk, meter| walk.stream(name, &mut meter.packed(content), Nesting::top(meter)))?;
    Ok(walk.into_skipped())
}

struct Walk<'a> {
    root: String,
    visit: &'a mut dyn FnMut(Member) -> io::Result<()>,
    wants_whole: &'a dyn Fn(&str, &[u8]) -> bool,
    files: usize,
    binaries: Vec<String>,
    warnings: Vec<String>,
}

/// Where a stream lies within the archives of one file.
#[derive(Clone, Copy)]
struct Nesting<'a> {
    meter: &'a Meter,
    depth: usize,
}

impl Nesting<'_> {
    fn top(meter: &Meter) -> Nesting<'_> {
        Nesting { meter, depth: 0 }
    }

    fn inside(self, name: &str) -> Result<Self, Error> {
        let inner = Nesting { depth: self.depth + 1, ..self };
        if inner.depth > MAX_DEPTH { Err(Error::TooDeep { name: name.to_owned() }) } else { Ok(inner) }
    }
}

impl<'a> Walk<'a> {
    fn new(
        root: String,
        visit: &'a mut dyn FnMut(Member) -> io::Result<()>,
        wants_whole: &'a dyn Fn(&str, &[u8]) -> bool,
    ) -> Walk<'a> {
        Walk { root, visit, wants_whole, files: 0, binaries: Vec::new(), warnings: Vec::new() }
    }

    fn folder(&mut self, path: &Path) -> Result<(), Error> {
        // Through links, one file or folder may be reached many times.
        let mut seen = HashSet::new();
        let is_wanted = |entry: &walkdir::DirEntry| {
            let is_ignored = entry.depth() > 0 && IGNORED_FOLDERS.iter().any(|name| entry.file_name() == *name);
            !is_ignored && entry.path().canonicalize().map_or(true, |real| seen.insert(real))
        };
        let mut files = Vec::new();
        for entry in
            walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted)
        {
            match entry {
                Ok(entry) if entry.file_type().is_file() => {
                    self.count_files(1)?;
                    files.push(entry.into_path());
                }
                Err(error) if error.loop_ancestor().is_none() => self.warnings.push(format!("skipped: {error}")),
                _ => {}
            }
        }
        for file in files {
            match self.file(&file) {
                Err(error @ (Error::Missing { .. } | Error::Unreadable { .. })) => {
                    self.warnings.push(error.to_string())
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    fn file(&mut self, path: &Path) -> Result<(), Error> {
        self.file_as(path, path.display().to_string())
    }

    fn file_as(&mut self, path: &Path, name: String) -> Result<(), Error> {
        let file = File::open(path).map_err(|source| match source.kind() {
            io::ErrorKind::NotFound => Error::Missing { name: name.clone() },
            _ => unreadable(&name)(source),
        })?;
        self.metered(&name, |walk, meter| match archives::is_zip_file(&file) {
            true => walk.zip(&name, meter.packed(file), Nesting::top(meter)),
            false => walk.stream(&name, &mut meter.packed(file), Nesting::top(meter)),
        })
    }

    fn metered(&mut self, name: &str, read: impl FnOnce(&mut Self, &Meter) -> Result<(), Error>) -> Result<(), Error> {
        let meter = Meter::default();
        let outcome = read(self, &meter);
        if meter.is_exceeded() {
            return Err(Error::TooLarge { name: name.to_owned() });
        }
        self.warnings.extend(meter.into_warnings());
        outcome
    }

    fn stream(&mut self, name: &str, source: &mut (dyn Read + Send), nest: Nesting) -> Result<(), Error> {
        let mut head = Vec::new();
        source.take(HEAD_BYTES as u64).read_to_end(&mut head).map_err(unreadable(name))?;
        let mut content = Cursor::new(&head).chain(source);
        if let Some(format) = archives::Format::of(&head) {
            self.archive(format, name, &mut content, nest)
        } else if let Some(text) = text_head(&head) {
            self.deliver(name, text.into_bytes(), true, decode(content).map_err(unreadable(name))?)
        } else if (self.wants_whole)(name, &head) {
            self.deliver(name, head.clone(), false, content)
        } else if may_be_utf16(&head) {
            self.warnings.push(format!("skipped {name}: it may be UTF-16 without a byte order mark; save it as UTF-8"));
            Ok(())
        } else {
            self.binaries.push(name.to_owned());
            Ok(())
        }
    }

    fn deliver(&mut self, name: &str, head: Vec<u8>, is_text: bool, reader: impl Read + Send) -> Result<(), Error> {
        let member = Member { name: name.to_owned(), head, is_text, reader: Box::new(reader) };
        (self.visit)(member).map_err(|source| Error::Visit { name: name.to_owned(), source })
    }

    fn count_files(&mut self, count: usize) -> Result<(), Error> {
        self.files += count;
        if self.files > MAX_FILES { Err(Error::TooManyFiles { name: self.root.clone() }) } else { Ok(()) }
    }

    fn into_skipped(self) -> Skipped {
        const NAMED: usize = 3;
        let names = self.binaries[..self.binaries.len().min(NAMED)].join(", ");
        let others = Vec::from_iter(match self.binaries.len() {
            0 => None,
            1 => Some(format!("skipped {names}: it is neither text nor a gzip, zip or tar archive")),
            count => Some(format!("skipped {count} binary files: {names}{}", if count > NAMED { ", …" } else { "" })),
        });
        Skipped { losses: self.warnings, others }
    }
}

fn unreadable(name: &str) -> impl Fn(io::Error) -> Error {
    move |source| Error::Unreadable { name: name.to_owned(), source }
}
