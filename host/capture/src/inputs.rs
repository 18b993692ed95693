//! Opens the files that a digest or a command names, within the run's reach.

use crate::Upload;
use crate::reports::NEVER_SEARCHED;
use glassbox_logs::{Error, Member, Skipped};
use glassbox_plugins::Roots;
use std::borrow::Cow;
use std::io;
use std::path::Path;
use walkdir::{DirEntry, WalkDir};

const MOST_FILES: usize = 10_000;

pub enum DigestInput<'a> {
    /// A file, a folder or an archive; `-` is standard input.
    Path(&'a Path),
    Upload(&'a Upload),
    Text(&'a str),
}

impl<'a> DigestInput<'a> {
    pub fn name(&self) -> Cow<'a, str> {
        match self {
            DigestInput::Path(path) => path.to_string_lossy(),
            DigestInput::Upload(upload) => upload.name.as_str().into(),
            DigestInput::Text(_) => "text".into(),
        }
    }
}

/// Any kind of input. Without `roots`, no confinement limits a path.
pub fn unpack_input(
    roots: Option<&Roots>,
    input: &DigestInput<'_>,
    visit: &mut dyn FnMut(Member) -> io::Result<()>,
    wants_whole: &dyn Fn(&str, &[u8]) -> bool,
) -> Result<Skipped, Error> {
    match (input, roots) {
        (DigestInput::Path(path), Some(roots)) => unpack(roots, path, visit, wants_whole),
        (DigestInput::Path(path), None) => glassbox_logs::unpack(path, visit, wants_whole),
        (DigestInput::Upload(file), _) => glassbox_logs::unpack_stream((*file).clone(), &file.name, visit, wants_whole),
        (DigestInput::Text(text), _) => {
            glassbox_logs::unpack_stream(text.as_bytes(), &input.name(), visit, wants_whole)
        }
    }
}

/// As [`glassbox_logs::unpack`]. For a confined run, `path` is from the project, and links in a folder are passed over.
pub fn unpack(
    roots: &Roots,
    path: &Path,
    visit: &mut dyn FnMut(Member) -> io::Result<()>,
    wants_whole: &dyn Fn(&str, &[u8]) -> bool,
) -> Result<Skipped, Error> {
    if !roots.reach.is_limited() {
        return glassbox_logs::unpack(path, visit, wants_whole);
    }
    let name = path.display().to_string();
    let top = roots.reach.locate(&roots.project.join(path)).map_err(|source| match source.kind() {
        io::ErrorKind::NotFound => Error::Missing { name: name.clone() },
        _ => Error::Unreadable { name: name.clone(), source },
    })?;
    if top.is_file() {
        return glassbox_logs::unpack_as(&top, &name, visit, wants_whole);
    }
    let is_searched = |entry: &DirEntry| !NEVER_SEARCHED.iter().any(|name| entry.file_name() == *name);
    let entries = WalkDir::new(&*top).sort_by_file_name().into_iter().filter_entry(is_searched).flatten();
    let mut files = entries.filter(|entry| entry.file_type().is_file()).filter_map(|entry| {
        let path = path.join(entry.path().strip_prefix(&*top).ok()?);
        Some((roots.reach.locate(&roots.project.join(&path)).ok().filter(|file| file.is_file())?, path))
    });
    let (mut skipped, mut is_empty) = (Skipped::default(), true);
    for (file, path) in files.by_ref().take(MOST_FILES) {
        skipped.append(glassbox_logs::unpack_as(&file, &path.to_string_lossy(), visit, wants_whole)?);
        is_empty = false;
    }
    skipped.others.extend(is_empty.then(|| format!("{name} holds no regular files")));
    skipped
        .losses
        .extend(files.next().map(|_| format!("only the first {MOST_FILES} files of {name} were read; name fewer")));
    Ok(skipped)
}
