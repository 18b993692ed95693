//! Which files the host may read on behalf of a command.
//!
//! Invariant (no detour): the kernel resolves a confined command's path, and what it finds is then read through its
//! descriptor. So no link leads outside, even one that is swapped in between the two.

mod by_name;
#[cfg(target_os = "linux")]
mod linux;

#[cfg(not(target_os = "linux"))]
use by_name::find;
#[cfg(target_os = "linux")]
use linux::find;
use std::any::Any;
use std::io;
use std::ops::Deref;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// The default reaches every file. Clones share their state.
#[derive(Clone, Debug, Default)]
pub struct Reach(Option<Arc<Fence>>);

#[derive(Debug)]
struct Fence {
    root: PathBuf,
    hidden: Vec<PathBuf>,
    view: OnceLock<(OwnedFd, Arc<dyn Any + Send + Sync>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Links {
    Followed,
    Refused,
}

/// A path to read a file or folder by, while this is held.
pub struct Located {
    path: PathBuf,
    _descriptor: Option<OwnedFd>,
}

impl Reach {
    /// All are free of links.
    pub fn within(root: PathBuf, hidden: Vec<PathBuf>) -> Reach {
        Reach(Some(Arc::new(Fence { root, hidden, view: OnceLock::new() })))
    }

    /// From now on `folder` stands for the root: the command's view of it, which lasts as long as `owner`.
    pub fn look_through(&self, folder: OwnedFd, owner: Arc<dyn Any + Send + Sync>) {
        if let Some(fence) = &self.0 {
            fence.view.get_or_init(|| (folder, owner));
        }
    }

    pub fn is_limited(&self) -> bool {
        self.0.is_some()
    }

    /// Whether a path that is free of links is, or lies in, a hidden one.
    pub fn hides(&self, real: &Path) -> bool {
        self.0.iter().flat_map(|fence| &fence.hidden).any(|hidden| real.starts_with(hidden))
    }

    pub fn locate(&self, path: &Path) -> io::Result<Located> {
        self.find(path, Links::Followed)
    }

    /// For a path that was resolved and then checked by its name, which a link made since would get around.
    pub fn locate_without_links(&self, real: &Path) -> io::Result<Located> {
        self.find(real, Links::Refused)
    }

    fn find(&self, path: &Path, links: Links) -> io::Result<Located> {
        let Some(fence) = &self.0 else { return Ok(Located { path: path.to_owned(), _descriptor: None }) };
        let outside = || io::Error::other("it lies outside the repository's own files");
        let below = Path::new(".").join(path.strip_prefix(&fence.root).map_err(|_| outside())?);
        let (located, real) = find(fence, &below, links)?.ok_or_else(outside)?;
        if self.hides(&real) { Err(outside()) } else { Ok(located) }
    }
}

impl PartialEq for Reach {
    fn eq(&self, other: &Reach) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }
}

impl Eq for Reach {}

impl Deref for Located {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.path
    }
}
