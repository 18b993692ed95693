//! The `files` interface (grants "run-files" and "project-files").
//!
//! Invariant (rooted): a file is listed or read only if, with every link resolved, it is a regular
//! file inside its root and, in the project, no secret by either name.

use super::secret_files::is_secret;
use super::{Answer, State, refusal};
use crate::bindings::files::{self, FileInfo, Root};
use crate::bindings::types;
use crate::error::excerpt;
use crate::{Fault, Grant};
use glassbox_sources::{Located, Reach};
use globset::{GlobBuilder, GlobSet};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use walkdir::WalkDir;
use wasmtime::component::{HasSelf, Linker};

const MAX_READ_BYTES: u64 = 64 << 20;
const MAX_GLOB_BYTES: usize = 4096;
const MAX_MATCHES: usize = 100_000;
const MAX_VISITED: usize = 2_000_000;

/// The folders that a plugin may be granted to read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Roots {
    /// The run's scratch folder.
    pub run: PathBuf,
    /// The command's working directory.
    pub project: PathBuf,
    /// Narrows the project further, for a confined command.
    pub reach: Reach,
}

/// A file that has no name on the disk. A plugin finds it at `path` in the `run` root.
pub struct OpenFile {
    pub path: String,
    pub file: File,
}

pub(super) fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    files::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
}

/// Whether a path, taken as text, stays inside the folder that it is joined to.
pub(crate) fn stays_inside(path: &str) -> bool {
    !path.contains('\0') && Path::new(path).components().all(|c| matches!(c, Component::Normal(_) | Component::CurDir))
}

impl files::Host for State {
    fn find(&mut self, root: Root, glob: String) -> Answer<Vec<FileInfo>> {
        let glob = glob.trim_start_matches("./");
        let mut found = Folder::open(self, root)?.find(glob).inspect_err(|error| self.note_denied_access(error))?;
        if let Some(open) = self.open_file.as_ref().filter(|open| root == Root::Run && matches(glob, &open.path)) {
            found.push(FileInfo { path: open.path.clone(), size: open.size()? });
            found.sort_by(|a, b| a.path.cmp(&b.path));
        }
        Ok(found)
    }

    fn read(&mut self, root: Root, path: String, offset: u64, length: u32) -> Answer<Vec<u8>> {
        let folder = Folder::open(self, root)?;
        let is_asked_for = |open: &Arc<OpenFile>| root == Root::Run && open.path == path.trim_start_matches("./");
        if let Some(open) = self.open_file.clone().filter(is_asked_for) {
            return self.read_range_of(&path, &open.file, open.size()?, offset, length);
        }
        let (real, size) = folder.file(&path).inspect_err(|error| self.note_denied_access(error))?;
        self.read_range(&path, &real, size, offset, length)
    }
}

impl OpenFile {
    fn size(&self) -> Answer<u64> {
        Ok(self.file.metadata().map_err(|error| unreadable(&self.path, &error))?.len())
    }
}

impl State {
    pub(super) fn read_range(
        &mut self,
        name: &str,
        real: &Path,
        size: u64,
        offset: u64,
        length: u32,
    ) -> Answer<Vec<u8>> {
        let file = File::open(real).map_err(|error| unreadable(name, &error))?;
        self.read_range_of(name, &file, size, offset, length)
    }

    fn read_range_of(&mut self, name: &str, file: &File, size: u64, offset: u64, length: u32) -> Answer<Vec<u8>> {
        let length = size.saturating_sub(offset).min(length.into());
        if length > MAX_READ_BYTES {
            return Err(refusal("limit", format!("one read is at most {} MiB", MAX_READ_BYTES >> 20)));
        }
        self.deadline.add_input(length as usize);
        read_range(file, offset.min(size), length).map_err(|error| unreadable(name, &error))
    }

    fn note_denied_access(&self, error: &types::Error) {
        if error.kind == "denied" {
            self.identity.note(&self.identity.tally.refused, || Fault::Refused(excerpt(&error.message)));
        }
    }
}

struct Folder {
    /// Free of links.
    real: PathBuf,
    hides_secrets: bool,
    reach: Reach,
}

impl Folder {
    fn open(state: &State, root: Root) -> Answer<Folder> {
        let is_project = root == Root::Project;
        state.require(if is_project { Grant::ProjectFiles } else { Grant::RunFiles })?;
        let roots = state.roots.as_ref().ok_or_else(|| refusal("unavailable", "this call has no files"))?;
        let path = if is_project { &roots.project } else { &roots.run };
        let real = path.canonicalize().map_err(|error| unreadable("the root", &error))?;
        // A confined command can put links in its scratch folder too.
        let is_shared = !is_project && roots.reach.is_limited();
        let reach = if is_shared { Reach::within(real.clone(), Vec::new()) } else { roots.reach.clone() };
        Ok(Folder { real, hides_secrets: is_project, reach })
    }

    fn hides(&self, relative: &Path) -> bool {
        self.hides_secrets && is_secret(relative)
    }

    fn resolve(&self, path: &str) -> Answer<PathBuf> {
        let outside = || refusal("denied", format!("{path} lies outside its root"));
        let secret = || refusal("denied", format!("{path} may hold secrets"));
        if !stays_inside(path) {
            return Err(outside());
        }
        if self.hides(Path::new(path)) {
            return Err(secret());
        }
        let real = self.real.join(path).canonicalize().map_err(|error| unreadable(path, &error))?;
        if self.hides(real.strip_prefix(&self.real).map_err(|_| outside())?) { Err(secret()) } else { Ok(real) }
    }

    /// The real path and the size. Opening anything but a regular file could block for ever.
    fn file(&self, path: &str) -> Answer<(Located, u64)> {
        let real = self.reach.locate_without_links(&self.resolve(path)?).map_err(|error| unreadable(path, &error))?;
        let metadata = real.metadata().map_err(|error| unreadable(path, &error))?;
        if !metadata.is_file() {
            return Err(refusal("not-found", format!("{path} is not a regular file")));
        }
        Ok((real, metadata.len()))
    }

    fn info(&self, path: String) -> Option<FileInfo> {
        let (_, size) = self.file(&path).ok()?;
        Some(FileInfo { path, size })
    }

    fn find(&self, glob: &str) -> Answer<Vec<FileInfo>> {
        if glob.len() > MAX_GLOB_BYTES {
            return Err(refusal("limit", format!("a glob is at most {MAX_GLOB_BYTES} bytes")));
        }
        if !stays_inside(glob) {
            return Err(refusal("denied", format!("{glob} lies outside its root")));
        }
        let (literal, pattern) = split_at_wildcard(glob);
        if pattern.is_empty() {
            return Ok(self.info(literal).into_iter().collect());
        }
        let base = &literal[..literal.rfind('/').map_or(0, |slash| slash + 1)];
        let Ok(start) = self.resolve(base) else { return Ok(Vec::new()) };
        let matcher = matcher(glob).map_err(|error| refusal("invalid", error.to_string()))?;
        let depth = if pattern.contains("**") { usize::MAX } else { pattern.matches('/').count() + 1 };

        let walk = WalkDir::new(&start).min_depth(1).max_depth(depth).into_iter();
        let mut found = Vec::new();
        for (visited, entry) in walk.filter_entry(|entry| !self.hides(entry.file_name().as_ref())).flatten().enumerate()
        {
            let Some(below) = entry.path().strip_prefix(&start).ok().and_then(Path::to_str) else { continue };
            let path = format!("{base}{below}");
            if matcher.is_match(&path) {
                found.extend(self.info(path));
            }
            if visited >= MAX_VISITED || found.len() > MAX_MATCHES {
                let limits = format!("a glob may visit {MAX_VISITED} files and match {MAX_MATCHES}; narrow it");
                return Err(refusal("limit", limits));
            }
        }
        found.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(found)
    }
}

fn matcher(glob: &str) -> Result<GlobSet, globset::Error> {
    GlobSet::new([GlobBuilder::new(glob).literal_separator(true).backslash_escape(true).build()?])
}

fn matches(glob: &str, path: &str) -> bool {
    match split_at_wildcard(glob) {
        (literal, "") => literal == path,
        _ => matcher(glob).is_ok_and(|matcher| matcher.is_match(path)),
    }
}

/// The text before the first wildcard, with its escapes undone, and the rest of the glob.
fn split_at_wildcard(glob: &str) -> (String, &str) {
    let mut literal = String::new();
    let mut chars = glob.char_indices();
    while let Some((at, c)) = chars.next() {
        match c {
            '*' | '?' | '[' | '{' => return (literal, &glob[at..]),
            '\\' => literal.extend(chars.next().map(|(_, escaped)| escaped)),
            _ => literal.push(c),
        }
    }
    (literal, "")
}

fn read_range(mut file: &File, offset: u64, length: u64) -> io::Result<Vec<u8>> {
    file.seek(SeekFrom::Start(offset))?;
    let mut bytes = Vec::with_capacity(length as usize);
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn unreadable(path: &str, error: &io::Error) -> types::Error {
    match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => refusal("not-found", format!("no file {path}")),
        _ => refusal("unavailable", format!("cannot read {path}: {error}")),
    }
}
