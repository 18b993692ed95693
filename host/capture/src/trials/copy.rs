//! Copies another revision out of git, for a trial, and lends it the checkout's dependencies.
//!
//! Invariant (the checkout is only read): neither the work tree, nor the index, nor any ref is touched.

use super::Trials;
use crate::git::{Git, entries};
use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

/// Files that git ignores, that are no output of a build, and that tests need.
const LENT_FILES: [&str; 3] = [".env", "_version.py", ".npmrc"];
const IGNORED: [&str; 6] = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
const UNTRACKED: [&str; 5] = ["ls-files", "-z", "--others", "--exclude-standard", "--directory"];

#[derive(Clone)]
pub struct OtherRevision {
    pub commit: String,
    /// Those that it gets as the checkout has them now, such as a new test's.
    pub present_files: Vec<PathBuf>,
}

impl Trials {
    /// The id of the commit that a name stands for.
    pub async fn commit_named(&self, name: &str) -> Option<String> {
        let name = format!("{name}^{{commit}}");
        let id = Git::at(&self.root).await?.run(&["rev-parse", "--verify", "--end-of-options", &name]).await?;
        Some(String::from_utf8_lossy(&id).trim().to_owned())
    }

    /// Whether a file that git tracks, or a source file, differs from `HEAD`.
    pub async fn has_edits(&self) -> bool {
        let Some(git) = Git::at(&self.root).await else { return false };
        let status = git.run(&["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"]).await;
        let is_edit = |entry: &[u8]| {
            entry[0] != b'?' || glassbox_model::stack::has_source_extension(&String::from_utf8_lossy(entry))
        };
        entries(&status.unwrap_or_default()).any(is_edit)
    }

    /// `index` is a path that a confined command cannot reach.
    pub(super) async fn copy(&self, revision: &OtherRevision, index: &Path, into: &Path) -> io::Result<()> {
        let failed = || io::Error::other("git could not read it");
        let (git, prefix) = (Git::at(&self.root).await.ok_or_else(failed)?, format!("--prefix={}/", into.display()));
        fs::create_dir_all(into)?;
        for args in [["read-tree", "--no-sparse-checkout", &revision.commit], ["checkout-index", "--all", &prefix]] {
            git.run_with_index(index, &args).await.ok_or_else(failed)?;
        }
        let unversioned = [git.run(&IGNORED).await, git.run(&UNTRACKED).await].map(Option::unwrap_or_default).concat();
        for path in entries(&unversioned).map(|path| Path::new(OsStr::from_bytes(path))) {
            self.lend(&Vec::from_iter(path.components()).into_iter().collect::<PathBuf>(), into)?;
        }
        for file in revision.present_files.iter().filter_map(|file| file.strip_prefix(&self.root).ok()) {
            let (from, to) = (self.reach.locate(&self.root.join(file))?, place(into, file)?);
            // In the copy it may be a link, which would be written through.
            let _ = fs::remove_file(&to);
            fs::copy(&*from, to)?;
        }
        // What is hidden from a confined command in the checkout is so in the copy.
        let hidden = self.confinement.iter().flat_map(|confinement| &confinement.sandbox.hidden);
        for path in hidden.filter_map(|path| place(into, path.strip_prefix(&self.root).ok()?).ok()) {
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
        Ok(())
    }

    /// Links a dependency or a setting of the checkout into the copy.
    fn lend(&self, path: &Path, copy: &Path) -> io::Result<()> {
        let (own, name) = (self.root.join(path), path.file_name().unwrap_or_default().to_string_lossy());
        let is_lent = own.join("pyvenv.cfg").exists()
            || ["node_modules", "vendor"].contains(&&*name)
            || LENT_FILES.iter().any(|start| name.starts_with(start));
        if !is_lent || copy.join(path).symlink_metadata().is_ok() {
            return Ok(());
        }
        if name == "node_modules" { self.lend_packages(path, copy) } else { symlink(own, place(copy, path)?) }
    }

    /// One by one, so that a workspace's links lead to the copy's packages, and caches are the copy's own.
    fn lend_packages(&self, folder: &Path, copy: &Path) -> io::Result<()> {
        let Ok(located) = self.reach.locate(&self.root.join(folder)) else {
            return symlink(self.root.join(folder), place(copy, folder)?);
        };
        for entry in fs::read_dir(&*located).into_iter().flatten().flatten() {
            let (name, path) = (entry.file_name().to_string_lossy().into_owned(), folder.join(entry.file_name()));
            let own = self.root.join(&path);
            let real = own.canonicalize().unwrap_or_else(|_| own.clone());
            let is_own = |inside: &&Path| !inside.iter().any(|part| part == "node_modules");
            if name.starts_with('@') && folder.ends_with("node_modules") && entry.file_type()?.is_dir() {
                self.lend_packages(&path, copy)?;
            } else if !name.starts_with(".cache") && !name.starts_with(".vite") {
                let target = real.strip_prefix(&self.root).ok().filter(is_own).map(|inside| copy.join(inside));
                symlink(target.unwrap_or(own), place(copy, &path)?)?;
            }
        }
        Ok(())
    }
}

/// A path in the copy whose folder exists. The revision's own links are not followed.
fn place(copy: &Path, path: &Path) -> io::Result<PathBuf> {
    let folder = path.parent().unwrap_or(Path::new(""));
    if folder.ancestors().any(|above| copy.join(above).is_symlink()) || path.iter().any(|part| part == "..") {
        return Err(io::Error::other(format!("{} lies behind a link there", path.display())));
    }
    fs::create_dir_all(copy.join(folder)).map(|()| copy.join(path))
}
